"""The networks built on the start of a ResNet-18: the disc's outliner and the gate.

So few discs are outlined in public data, and so few pictures are of the kinds to refuse, that an encoder which has seen
ImageNet is much the better on new cameras. Its batch normalisation is folded into the convolutions.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from retivas.errors import InputError
from retivas.model.card import REFUSED_KINDS
from retivas.model.views import View
from retivas.training.default.network import VesselInlet

_DECODER_WIDTH = 32


class Block(nn.Module):
    """A basic residual block (He et al. 2016), whose parts bear the names that published weights give them."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.conv2 = nn.Conv2d(before, after, 3, stride, 1), nn.Conv2d(after, after, 3, 1, 1)
        self.downsample = nn.Sequential(*([nn.Conv2d(before, after, 1, stride)] if stride > 1 else []))

    def forward(self, features: Tensor) -> Tensor:
        return (self.conv2(self.conv1(features).relu()) + self.downsample(features)).relu()


class Encoder(nn.Module):
    """The first five of ResNet-18's eight blocks. The first two stay as they are, and the vessels join after them."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256))
        self.inlet = VesselInlet(64)
        for early in (self.conv1, self.layer1):
            early.requires_grad_(False)

    def forward(self, pixels: Tensor, vessels: Tensor) -> list[Tensor]:
        """Return features at a sixteenth, an eighth and a quarter of the resolution."""
        quarter = self.layer1(functional.max_pool2d(self.conv1(pixels).relu(), 3, 2, 1)) + self.inlet(vessels)
        eighth = self.layer2(quarter)
        return [self.layer3(eighth), eighth, quarter]


class _Viewer(nn.Module):
    """A network that is shown (N, 4, H, W) red, green, blue and field, and (N, 1, H, W) vessels, all from 0 to 1."""

    def inputs(self, shown: np.ndarray | View) -> list[np.ndarray]:
        assert isinstance(shown, View)
        return [shown.picture, shown.vessels[..., None]]


class Outliner(_Viewer):
    """Maps a close-up to the logits of the disc, the cup and the upper half. Its sides are multiples of 16."""

    positions = 4
    """Crops are flipped but not turned, since the fovea lies only a few degrees below the disc."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.narrow = nn.ModuleList(nn.Sequential(nn.Conv2d(width, _DECODER_WIDTH, 1)) for width in (256, 128, 64))
        self.up = nn.ModuleList(nn.Conv2d(_DECODER_WIDTH, _DECODER_WIDTH, 3, 1, 1) for _ in self.narrow)
        self.head = nn.Conv2d(_DECODER_WIDTH, 3, 1)

    def _normalised(self, close_up: Tensor) -> Tensor:
        """Centre each colour on its mean in the field, and scale it by a spread between its own and all three's."""
        pixels, field = close_up[:, :3], close_up[:, 3:]
        share = field.mean((2, 3), keepdim=True) + 1e-6
        centred = (pixels - (pixels * field).mean((2, 3), keepdim=True) / share) * field
        spread = ((centred * centred).mean((2, 3), keepdim=True) / share).sqrt()
        return centred / ((spread + spread.mean(1, keepdim=True)) / 2 + 0.004)

    def forward(self, picture: Tensor, vessels: Tensor) -> list[Tensor]:
        decoded = None
        for narrow, up, skip in zip(
            self.narrow, self.up, self.encoder(self._normalised(picture), vessels), strict=True
        ):
            features = narrow(skip)
            if decoded is not None:
                features = features + functional.interpolate(decoded, scale_factor=2.0, mode="bilinear")
            decoded = (features + up(features)).relu()
        return [functional.interpolate(3 * self.head(decoded), scale_factor=4.0, mode="bilinear")]


class Gate(_Viewer):
    """Maps a whole picture to the logits of its kind."""

    positions = 1

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.context = nn.Sequential(nn.Conv2d(256, 96, 3, 2, 1), nn.ReLU(), nn.Conv2d(96, 96, 3, 1, 1), nn.ReLU())
        self.head = nn.Conv2d(2 * 96, len(REFUSED_KINDS) + 1, 1)

    def _normalised(self, picture: Tensor) -> Tensor:
        """Keep the hue, drop the exposure, and strengthen fine detail so that vessels show at this size."""
        field = picture[:, 3:]
        pixels = picture[:, :3] * field
        level = pixels.mean((1, 2, 3), keepdim=True) / (field.mean((2, 3), keepdim=True) + 1e-6) + 0.02
        local = functional.avg_pool2d(torch.cat([pixels, field], 1), 8)
        local = functional.interpolate(local, scale_factor=8.0, mode="bilinear")
        mean = local[:, :3] / (local[:, 3:] + 1e-4)
        detail = (pixels - mean) / (mean.mean(1, keepdim=True) + 0.3 * level)
        return ((pixels / level - 1 + 8 * detail) * field).clamp(-4, 4)

    def forward(self, picture: Tensor, vessels: Tensor) -> list[Tensor]:
        features = self.context(self.encoder(self._normalised(picture), vessels)[0])
        pooled = torch.cat([features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)], 1)
        return [self.head(pooled).flatten(1)]


def without_batch_norm(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return named weights with each batch normalisation folded into the convolution before it."""
    folded = dict(weights)
    for norm in [name.removesuffix(".running_var") for name in weights if name.endswith(".running_var")]:
        conv = norm[:-1] + "0" if norm.endswith(".1") else norm.replace("bn", "conv")
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        folded[f"{conv}.weight"] = weights[f"{conv}.weight"] * gain.view(-1, 1, 1, 1)
        folded[f"{conv}.bias"] = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
    return folded


def read_encoder(path: Path) -> Encoder:
    """Return an encoder with the ResNet-18 weights of a safetensors file."""
    encoder = Encoder()
    try:
        weights = without_batch_norm(safetensors.torch.load_file(path))
        encoder.load_state_dict({name: weights[name] for name in encoder.state_dict() if "inlet" not in name}, False)
    except (OSError, safetensors.SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is not a safetensors file of ResNet-18's weights: {error}") from error
    return encoder
