"""The network that outlines the optic disc in a close-up: the start of a ResNet-18, and a light decoder.

So few discs are outlined in public data that an encoder which has seen ImageNet is much the better on new cameras.
"""

from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from retivas.errors import InputError

_DECODER_WIDTH = 32


class Block(nn.Module):
    """A basic residual block (He et al. 2016), whose parts bear the names that published weights give them."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, features: Tensor) -> Tensor:
        changed = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu()))
        return (changed + self.downsample(features)).relu()


class Encoder(nn.Module):
    """The first five of ResNet-18's eight blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256))

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Features at a sixteenth, an eighth and a quarter of the resolution."""
        quarter = self.layer1(functional.max_pool2d(self.bn1(self.conv1(pixels)).relu(), 3, 2, 1))
        eighth = self.layer2(quarter)
        return [self.layer3(eighth), eighth, quarter]


class Outliner(nn.Module):
    """(N, 4, H, W) red, green, blue and field, 0 to 1, to the disc's logits. H and W are multiples of 16."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.narrow = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, _DECODER_WIDTH, 1, bias=False), nn.BatchNorm2d(_DECODER_WIDTH))
            for width in (256, 128, 64)
        )
        self.up = nn.ModuleList(nn.Conv2d(_DECODER_WIDTH, _DECODER_WIDTH, 3, 1, 1) for _ in self.narrow)
        self.head = nn.Conv2d(_DECODER_WIDTH, 1, 1)

    def forward(self, close_up: Tensor) -> Tensor:
        return self.logits(self.normalise(close_up))

    def normalise(self, close_up: Tensor) -> Tensor:
        """Each colour about its mean in the field, over a spread midway between its own and all three's."""
        pixels, field = close_up[:, :3], close_up[:, 3:]
        share = field.mean((2, 3), keepdim=True) + 1e-6
        centred = (pixels - (pixels * field).mean((2, 3), keepdim=True) / share) * field
        spread = ((centred * centred).mean((2, 3), keepdim=True) / share).sqrt()
        return torch.cat([centred / ((spread + spread.mean(1, keepdim=True)) / 2 + 0.004), field], 1)

    def logits(self, normalised: Tensor) -> Tensor:
        decoded = None
        for narrow, up, skip in zip(self.narrow, self.up, self.encoder(normalised[:, :3]), strict=True):
            features = narrow(skip)
            if decoded is not None:
                features = features + functional.interpolate(decoded, scale_factor=2.0, mode="bilinear")
            decoded = (features + up(features)).relu()
        return functional.interpolate(3 * self.head(decoded), scale_factor=4.0, mode="bilinear")


def from_resnet(path: Path) -> Outliner:
    """A new outliner whose encoder has the ResNet-18 weights in a safetensors file."""
    outliner = Outliner()
    try:
        weights = safetensors.torch.load_file(path)
        outliner.encoder.load_state_dict({name: weights[name] for name in outliner.encoder.state_dict()})
    except (OSError, safetensors.SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is not a safetensors file of ResNet-18's weights: {error}") from error
    return outliner
