"""Making other cameras and worse photographs out of the training set, a batch at a time on the device."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

_LARGEST_FIELD = 1760
"""No crop shows a field at more pixels across, so squares that are already large are enlarged less."""
_STRAYS = 0.25
"""The share of close-ups that are taken anywhere in the square, so that other things are not taken for a disc."""


@dataclass(frozen=True)
class Views:
    """How crops are cut from the stored squares."""

    size: int
    zoom: tuple[float, float]
    shift: float
    """How far the crop's centre may lie from the square's, in halves of its side."""
    subject: Literal["vessels", "field", "disc"] = "vessels"
    """A crop of the field stands for a whole photograph, and so gets a round field of its own."""

    @property
    def whole_field(self) -> bool:
        return self.subject == "field"


def turned(square: Tensor, position: int) -> Tensor:
    """A (C, S, S) square in one of its eight positions."""
    square = square.mT if position & 4 else square
    return square.flip([axis for axis in (1, 2) if position & axis])


def _mean_in_field(pixels: Tensor, field: Tensor) -> Tensor:
    return ((pixels * field).sum((2, 3), keepdim=True) + 1) / (field.sum((2, 3), keepdim=True) + 1)


class Augmenter:
    """Draws random views of 8-bit (C, S, S) squares whose first channels are red, green, blue and field."""

    def __init__(self, views: Views, batch: int, device: torch.device, harshness: float = 1.0) -> None:
        self.views, self.batch, self.device, self.harshness = views, batch, device, harshness
        self.axis = (torch.arange(views.size, device=device) + 0.5) * (2 / views.size) - 1
        index = torch.arange(8.0, device=device)
        self.dct = torch.cos((2 * index + 1) * index[:, None] * math.pi / 16) / 2
        self.dct[0] /= math.sqrt(2)
        self.jpeg_steps = (1 + 0.6 * (index + index[:, None]))[None, None, None, :, None, :]
        self.blood, self.exudate, self.choroid, self.contrast_spread = (
            torch.tensor(colour, device=device).view(1, 3, 1, 1)
            for colour in ((0.4, 1.0, 0.7), (0.45, 1.0, 0.5), (1.0, 0.75, 0.4), (0.55, 0.0, 0.7))
        )

    def __call__(self, squares: Sequence[Tensor]) -> Tensor:
        """A crop of each square, from 0 to 1. The photograph is degraded; the other channels move with it."""
        crops = self._crop(squares)
        # Three in ten stay nearly clean, because most real photographs are. A few are very poor.
        degraded = self._uniform(0.3, 1) * torch.where(self._chance(0.15), 1.8, 1.0)
        self.strength = (torch.where(self._chance(0.3), 0.12, degraded) * self.harshness).clamp(max=1.1)
        pixels, field = crops[:, :3], crops[:, 3:4]
        cut = self.axis.abs()[:, None] > self._uniform(0.7, 0.95)
        if self.views.subject == "vessels":
            pixels = self._reflex(pixels, crops[:, 4:5])
        elif self.views.subject == "field":
            field = field * (self.axis**2 + self.axis[:, None] ** 2 < 1)
        else:
            pixels = self._decoy(pixels, crops[:, 4:5])
            cut = self.axis[:, None] + self._uniform(0, 0.2) * self.axis**2 > self._uniform(-0.1, 0.8)
        field = field * ~(cut & self._chance(0.15))
        # The field finder may take in a little of the dark rim, or stop short of it.
        soft = functional.avg_pool2d(field, 7, 1, 3, count_include_pad=False)
        found = (soft > torch.where(self._chance(0.5), 0.5, self._uniform(0.02, 0.98))).float()
        pixels = self._light(self._pigment(self._lesions(pixels), field))
        pixels, blur = self._focus(self._burn(pixels, field) if self.views.subject == "disc" else pixels)
        pixels = self._camera(pixels * field)
        if self.views.subject == "vessels":
            # People draw a vessel as wide as it looks, so its label grows with the blur.
            crops[:, 4:5] = crops[:, 4:5].lerp(functional.max_pool2d(crops[:, 4:5], 3, 1, 1), (blur / 5).clamp(0, 1))
        return torch.cat([pixels, found, crops[:, 4:]], 1)

    def _crop(self, squares: Sequence[Tensor]) -> Tensor:
        views = self.views
        side = torch.tensor([float(square.shape[-1]) for square in squares], device=self.device).view(-1, 1, 1, 1)
        # Quarter turns on the pixel grid, which resampling does not blur. A disc's would give its size away.
        exact = self._chance(0 if views.subject == "disc" else 0.3)
        angle = self._uniform(0, 2 * math.pi)
        angle = torch.where(exact, (angle / (math.pi / 2)).round() * (math.pi / 2), angle)
        least, most = views.zoom[0], (_LARGEST_FIELD / side).clamp(max=views.zoom[1])
        zoom = torch.where(exact, 1.0, least * (most / least) ** self._uniform(0, 1))
        span = (1.0 if views.whole_field else views.size / side) / zoom
        reach = views.shift + (1 - span).clamp(min=0) * 0.5 if views.whole_field else views.shift
        if views.subject == "disc":
            reach = torch.where(self._chance(_STRAYS), 1 - span, reach)
        distance, bearing = reach * self._uniform(0, 1).sqrt(), self._uniform(0, 2 * math.pi)
        centre_x, centre_y = (
            (distance * along * side / 2).round() * 2 / side for along in (bearing.cos(), bearing.sin())
        )
        # Stretching and bending make new vessel trees out of the few that are labelled.
        stretch = (self._uniform(-0.08, 0.08) * ~exact).exp()
        bend = self._normal(2, 5, 5) * self._uniform(0, 0.03) * ~exact
        bend = functional.interpolate(bend, (views.size,) * 2, mode="bicubic")
        x = (self.axis + bend[:, :1]) * (span * stretch * torch.where(self._chance(0.5), -1.0, 1.0))
        y = (self.axis[:, None] + bend[:, 1:]) * (span / stretch)
        cos, sin = angle.cos(), angle.sin()
        grids = torch.stack([centre_x + x * cos - y * sin, centre_y + x * sin + y * cos], -1)
        crops = [
            functional.grid_sample(square[None].float(), grid, mode="bicubic", align_corners=False)
            for square, grid in zip(squares, grids, strict=True)
        ]
        return torch.cat(crops).div_(255).clamp_(0, 1)

    def _reflex(self, pixels: Tensor, vessels: Tensor) -> Tensor:
        """A bright streak along wide veins as well as arteries, as young and dark eyes have."""
        depth = functional.avg_pool2d(functional.avg_pool2d(vessels, 7, 1, 3), 3, 1, 1)
        streak = ((depth - self._uniform(0.75, 0.92)) * 8).clamp(0, 1)
        return pixels * (1 + streak * self.blood * self._uniform(0, 0.16) * self._sometimes(0.3))

    def _decoy(self, pixels: Tensor, disc: Tensor) -> Tensor:
        """A pale round patch, like a scar or a lens flare, in the middle of most crops that show no disc."""
        from_centre = torch.hypot(
            self.axis - self._uniform(-0.15, 0.15), self.axis[:, None] - self._uniform(-0.15, 0.15)
        )
        from_centre = from_centre + self._noise(24, self.views.size) * self._uniform(0, 0.07)
        patch = ((self._uniform(0.3, 0.65) - from_centre) / self._uniform(0.03, 0.35)).clamp(0, 1)
        patch = patch * (self._chance(0.7) & (disc.amax((2, 3), keepdim=True) < 0.5))
        pale = (self.exudate + 0.15 * self._normal(3, 1, 1)) * self._uniform(0.2, 1.1)
        return (pixels + patch * pale * torch.where(self._chance(0.5), pixels, 0.35)).clamp(0, 1)

    def _lesions(self, pixels: Tensor) -> Tensor:
        """Haemorrhages, exudates, choroidal vessels and mottling, painted at half resolution."""
        size = self.views.size // 2
        unit = 3 if self.views.whole_field else 1  # an overview shows the retina three times smaller

        def blobs(cell: int, level: float) -> Tensor:
            shape = self._noise(max(cell // unit, 2), size) + 0.35 * self._noise(2, size) + 0.6 * self._noise(48, size)
            return ((shape - level - self._uniform(0, 0.8)) * self._uniform(1, 5)).clamp(0, 1)

        dark = torch.maximum(blobs(4, 2.0), blobs(14, 1.7)) * self._uniform(0.1, 0.5) * self._sometimes(0.35)
        bright = torch.maximum(blobs(3, 1.6), blobs(16, 1.9)) * self._uniform(0.1, 0.9) * self._sometimes(0.35)
        bands = torch.exp(-((self._noise(21 // unit, size) / self._uniform(0.15, 0.5)) ** 2))
        bands = bands * self._uniform(-0.06, 0.25) * self._sometimes(0.25)
        mottling = (self._noise(15 // unit, size) + 0.5 * self._noise(6 // unit, size)) * self._uniform(0, 0.14)
        bands = bands + mottling * self.strength * self._sometimes(0.3)
        change = 1 - dark * self.blood + bright * self.exudate + bands * self.choroid
        return pixels * functional.interpolate(change, scale_factor=2.0, mode="bilinear")

    def _pigment(self, pixels: Tensor, field: Tensor) -> Tensor:
        """How much contrast red and blue carry, which differs most between dark and light fundi."""
        level = _mean_in_field(pixels, field)
        contrast = (self.contrast_spread * self._normal(3, 1, 1) * self.strength).exp()
        return level * (pixels.clamp(min=1e-3) / level) ** contrast

    def _light(self, pixels: Tensor) -> Tensor:
        """Colour, uneven light and haze."""
        strength = self.strength
        mixing = torch.eye(3, device=self.device) + 0.07 * strength[..., 0] * self._normal(3, 3, 1)[..., 0]
        pixels = (mixing[..., None, None] * pixels[:, None]).sum(2).clamp(min=1e-3)
        pixels = pixels ** (strength * (0.25 * self._normal(1, 1, 1) + 0.12 * self._normal(3, 1, 1))).exp()
        level = pixels.mean((2, 3), keepdim=True)
        light = 0.25 * self._normal(1, 4, 4) + 0.06 * self._normal(3, 4, 4)
        light = light + 0.22 * self._normal(3, 1, 1) + self._uniform(-0.9, 0.35)
        haze = (self._uniform(0, 0.65) + 0.12 * self._normal(1, 4, 4)).clamp(0, 0.8) * strength * self._chance(0.5)
        veil = torch.lerp(level, level.mean(1, keepdim=True), self._uniform(0, 1)) * self._uniform(0.8, 1.5)
        gain = (light * strength).exp()
        return pixels * self._spread(gain * (1 - haze)) + self._spread(gain * haze * veil)

    def _burn(self, pixels: Tensor, field: Tensor) -> Tensor:
        """Overexposure. The disc's edge is plainest in red, which is the first colour to burn out."""
        red = _mean_in_field(pixels[:, :1], field)
        gain = (self._uniform(0.75, 1.4) / red).clamp(min=1)
        gains = torch.cat([gain, gain ** self._uniform(0.2, 1), self._uniform(0, 1.5)], 1)
        return torch.where(self._chance(0.35), (pixels * gains).clamp(0, 1), pixels)

    def _focus(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Blurred or sharpened pixels, and the blur's standard deviation, which is negative for sharpening."""
        sigma = self._uniform(0.4, 1.2 if self.views.whole_field else 3.2) * self.strength.clamp(min=0.3)
        amount = torch.where(self._sometimes(0.45), 1.0, self._uniform(-1.2, 0) * self._sometimes(0.4))
        return torch.lerp(pixels, self._blur(pixels, sigma), amount), sigma * amount

    def _camera(self, pixels: Tensor) -> Tensor:
        """Noise, saturation, monochrome sensors and JPEG."""
        size = self.views.size
        grain = self._normal(3, size, size) * self._uniform(0, 1)
        grain = grain + functional.interpolate(self._normal(3, size // 2, size // 2), scale_factor=2.0, mode="bilinear")
        pixels = (pixels + grain * (0.03 * self._uniform(0, 1) ** 4 * self.strength)).clamp(0, 1)
        luma = 0.299 * pixels[:, :1] + 0.587 * pixels[:, 1:2] + 0.114 * pixels[:, 2:]
        chroma = functional.interpolate(functional.avg_pool2d(pixels - luma, 2), scale_factor=2.0, mode="bilinear")
        blocks = luma.view(self.batch, 1, size // 8, 8, size // 8, 8)
        step = self.jpeg_steps * (self._uniform(1, 8) * self.strength / 255)[..., None, None]
        spectrum = torch.einsum("ui,ncyixj,vj->ncyuxv", self.dct, blocks, self.dct)
        blocks = torch.einsum("ui,ncyuxv,vj->ncyixj", self.dct, (spectrum / step).round() * step, self.dct)
        pixels = torch.where(self._sometimes(0.35), blocks.reshape(luma.shape) + chroma, pixels)
        pixels = torch.where(self._sometimes(0.05), torch.where(self._chance(0.6), pixels[:, 1:2], luma), pixels)
        return (pixels.clamp(0, 1) * 255).round() / 255

    def _blur(self, pixels: Tensor, sigma: Tensor) -> Tensor:
        kernel = torch.exp(-0.5 * (torch.arange(-7, 8, device=self.device) / sigma) ** 2)
        kernel = (kernel / kernel.sum(-1, keepdim=True)).repeat(1, 3, 1, 1).view(-1, 1, 1, 15)
        planes = functional.pad(pixels, (7, 7, 7, 7), mode="replicate").contiguous().flatten(0, 1)[None]
        planes = functional.conv2d(planes, kernel, groups=len(kernel))
        return functional.conv2d(planes, kernel.view(-1, 1, 15, 1), groups=len(kernel)).view(pixels.shape)

    def _noise(self, cell: int, size: int) -> Tensor:
        """Smooth noise of about unit variance that changes over `cell` pixels."""
        count = size // cell + 2
        return functional.interpolate(self._normal(1, count, count), (size, size), mode="bicubic")

    def _spread(self, coarse: Tensor) -> Tensor:
        return functional.interpolate(coarse, (self.views.size,) * 2, mode="bilinear", align_corners=True)

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(self.batch, *shape, device=self.device)

    def _uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self.batch, 1, 1, 1, device=self.device)

    def _chance(self, probability: float) -> Tensor:
        return self._uniform(0, 1) < probability

    def _sometimes(self, probability: float) -> Tensor:
        """As `_chance`, but never for the nearly clean crops."""
        return self._chance(probability) & (self.strength > 0.2)
