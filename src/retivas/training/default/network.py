"""The two U-Nets of the default model. Each takes raw pixels, so training and inference normalise alike."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Shape:
    """Channels and residual blocks at each level, from half resolution down."""

    widths: tuple[int, ...]
    down: tuple[int, ...]
    up: tuple[int, ...]
    background: float
    """Standard deviation, in pixels, of the window over which lighting is evened out."""


VESSELS = Shape((16, 32, 48, 64, 96, 128), (1, 1, 2, 3, 3, 2), (1, 1, 2, 1, 1), 24)
LANDMARKS = Shape((8, 16, 32, 48, 64, 96), (0, 1, 2, 2, 2, 2), (1, 1, 1, 1, 1), 40)


class Smooth(nn.Module):
    """A Gaussian blur of each channel, with zeros beyond the edge."""

    kernel: Tensor

    def __init__(self, sigma: float, channels: int) -> None:
        super().__init__()
        self.reach, self.channels = round(2.5 * sigma), channels
        kernel = torch.exp(-0.5 * (torch.arange(-self.reach, self.reach + 1) / sigma) ** 2)
        self.register_buffer("kernel", (kernel / kernel.sum()).repeat(channels, 1, 1, 1), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        maps = functional.conv2d(maps, self.kernel, padding=(0, self.reach), groups=self.channels)
        return functional.conv2d(maps, self.kernel.transpose(2, 3), padding=(self.reach, 0), groups=self.channels)


class Normalise(nn.Module):
    """Each colour over its local mean inside the field, in units of green's local contrast; then the field."""

    def __init__(self, background: float) -> None:
        super().__init__()
        self.near, self.far = Smooth(background / 16, 4), Smooth(6, 2)

    def forward(self, photograph: Tensor) -> Tensor:
        field = photograph[:, 3:]
        lifted = (photograph[:, :3] + 4 / 255) * field
        quarter = torch.cat([functional.avg_pool2d(lifted, 4), functional.avg_pool2d(field, 4)], 1)
        local = self.near(functional.avg_pool2d(quarter, 4)) + 1e-6
        mean = local[:, :3] / local[:, 3:]
        departure = (quarter[:, 1:2] / _enlarge(mean[:, 1:2], 4) - quarter[:, 3:]).abs().clamp(max=0.25)
        spread = self.far(functional.avg_pool2d(torch.cat([departure, quarter[:, 3:]], 1), 4))
        gain = 0.5 / (spread[:, :1] / (spread[:, 1:] + 1e-6) + 0.004)
        relative = lifted * _enlarge(gain / mean, 16) - field * _enlarge(gain, 16)
        return torch.cat([relative.clamp(-8, 8), field], 1)


def _enlarge(maps: Tensor, factor: int) -> Tensor:
    return functional.interpolate(maps, scale_factor=float(factor), mode="bilinear")


class Layer(nn.Module):
    """Convolution and ReLU; residual where the shape is kept, and then close to the identity at first."""

    def __init__(self, before: int, after: int, *, stride: int = 1, kernel: int = 3) -> None:
        super().__init__()
        self.conv = nn.Conv2d(before, after, kernel, stride, 1)
        self.residual = stride == 1
        if not self.residual:
            nn.init.kaiming_normal_(self.conv.weight)

    def forward(self, features: Tensor) -> Tensor:
        changed = self.conv(features)
        return (changed.add_(features) if self.residual else changed).relu_()


class UNet(nn.Module):
    """(N, 4, H, W) red, green, blue and field, 0 to 1, to three maps of logits. H and W are multiples of 64."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        widths = shape.widths
        self.normalise = Normalise(shape.background)
        self.down = nn.ModuleList(
            nn.Sequential(
                Layer(before, width, stride=2, kernel=3 if level else 4), *(Layer(width, width) for _ in range(count))
            )
            for level, (before, width, count) in enumerate(zip((4, *widths), widths, shape.down, strict=False))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(widths[i + 1], widths[i], 1) for i in range(len(shape.up)))
        self.up = nn.ModuleList(
            nn.Sequential(*(Layer(width, width) for _ in range(count)))
            for width, count in zip(widths, shape.up, strict=False)
        )
        self.head = nn.Conv2d(widths[0], 3 * 4, 1)

    def forward(self, photograph: Tensor) -> Tensor:
        return self.logits(self.normalise(photograph))

    def logits(self, features: Tensor) -> Tensor:
        """Of a photograph that is already normalised."""
        skips = []
        for down in self.down:
            features = down(features)
            skips.append(features)
        for level in reversed(range(len(self.up))):
            with_context = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.up[level](with_context.add_(skips[level]))
        return functional.pixel_shuffle(self.head(features), 2)
