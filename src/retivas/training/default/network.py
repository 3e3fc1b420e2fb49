"""The two U-Nets of the default model."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from retivas.model.normalise import LANDMARK_BACKGROUND, VESSEL_BACKGROUND, normalised
from retivas.model.views import View


@dataclass(frozen=True)
class Shape:
    """Channels and residual blocks at each level, from half resolution down."""

    widths: tuple[int, ...]
    down: tuple[int, ...]
    up: tuple[int, ...]
    background: float
    """Standard deviation, in pixels, of the window over which lighting is evened out."""
    visibility: bool = False
    """Whether it is also shown the lighting, and maps where vessels could be seen."""
    sees_vessels: bool = False


VESSELS = Shape((16, 32, 48, 64, 96, 128), (1, 1, 2, 3, 3, 2), (1, 1, 2, 1, 1), VESSEL_BACKGROUND, visibility=True)
LANDMARKS = Shape((8, 16, 32, 48, 64, 96), (0, 1, 2, 2, 2, 2), (1, 1, 1, 1, 1), LANDMARK_BACKGROUND, sees_vessels=True)
COARSE_LEVEL = 3
"""The level at which the lighting enters and visibility leaves."""


class VesselInlet(nn.Conv2d):
    """Brings a map of vessels to features at a quarter of its resolution. It adds nothing until it is trained."""

    def __init__(self, width: int) -> None:
        super().__init__(1, width, 8, 4, 2, bias=False)
        nn.init.zeros_(self.weight)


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
    """Maps a normalised picture, whose sides are multiples of 64, to three maps of logits.

    With `Shape.visibility`, a second output has the logits of visibility, at a sixteenth of the resolution.
    """

    positions = 8
    """In how many of a square's positions it may be shown a crop."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        widths = shape.widths
        self.shape = shape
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
        self.head = nn.Parameter(0.1 * torch.randn(widths[0], 3 * 4))
        self.head_bias = nn.Parameter(torch.zeros(3 * 4))
        self.inlet = VesselInlet(widths[1]) if shape.sees_vessels else None
        self.lighting = self.visibility = None
        if shape.visibility:
            self.lighting = nn.Conv2d(4, widths[COARSE_LEVEL], 1)
            self.visibility = nn.Sequential(
                nn.Conv2d(widths[COARSE_LEVEL], 32, 3, 1, 1), nn.ReLU(), nn.Conv2d(32, 1, 1)
            )
            for weight in self.lighting.parameters():
                nn.init.zeros_(weight)

    def inputs(self, shown: np.ndarray | View) -> list[np.ndarray]:
        """Return the (H, W, C) arrays that `forward` takes in batches, for one picture or view."""
        if isinstance(shown, View):
            return [normalised(shown.picture, self.shape.background)[0], shown.vessels[..., None]]
        return list(normalised(shown, self.shape.background))

    def forward(self, features: Tensor, beside: Tensor) -> list[Tensor]:
        """Return the logits, given the picture and, `beside` it, its lighting or its vessels."""
        blocks, *coarse = self.blocks(features, beside)
        return [functional.pixel_shuffle(blocks.permute(0, 3, 1, 2).contiguous(), 2), *coarse]

    def blocks(self, features: Tensor, beside: Tensor | None = None) -> list[Tensor]:
        """As `forward`, but with the maps as (N, H / 2, W / 2, 12): each map's 2 x 2 block of pixels in turn."""
        skips, coarse = [], []
        for level, down in enumerate(self.down):
            features = down(features)
            if level == 1 and self.inlet is not None:
                features = features + self.inlet(beside)
            if level == COARSE_LEVEL and self.lighting is not None:
                features = features + self.lighting(beside)
            skips.append(features)
        for level in reversed(range(len(self.up))):
            with_context = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.up[level](with_context.add_(skips[level]))
            if level == COARSE_LEVEL and self.visibility is not None:
                coarse.append(self.visibility(features))
        return [features.permute(0, 2, 3, 1) @ self.head + self.head_bias, *coarse]
