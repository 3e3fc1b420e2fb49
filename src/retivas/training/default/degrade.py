"""Making other eyes, other cameras and worse photographs out of a batch of crops."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from retivas.training.default.crops import centres
from retivas.training.default.sampler import Sampler


def _mean_in_field(pixels: Tensor, field: Tensor) -> Tensor:
    return ((pixels * field).sum((2, 3), keepdim=True) + 1) / (field.sum((2, 3), keepdim=True) + 1)


class Degrader:
    """Changes to one batch of (N, 3, size, size) pixels from 0 to 1. Each crop has one strength for them all."""

    def __init__(self, sampler: Sampler, size: int, harshness: float, clean: Tensor | float) -> None:
        """`clean` is each crop's chance of staying nearly as it is. A few of the others become very poor."""
        self.sampler, self.size, device = sampler, size, sampler.device
        degraded = sampler.uniform(0.3, 1) * torch.where(sampler.chance(0.15), 1.8, 1.0)
        self.strength = (torch.where(sampler.chance(clean), 0.12, degraded) * harshness).clamp(max=1.1)
        self.axis = centres(size, device)
        index = torch.arange(8.0, device=device)
        self.dct = torch.cos((2 * index + 1) * index[:, None] * math.pi / 16) / 2
        self.dct[0] /= math.sqrt(2)
        self.jpeg_steps = (1 + 0.6 * (index + index[:, None]))[None, None, None, :, None, :]
        self.blood, self.exudate, self.choroid, self.contrast_spread = (
            torch.tensor(colour, device=device).view(1, 3, 1, 1)
            for colour in ((0.4, 1.0, 0.7), (0.45, 1.0, 0.5), (1.0, 0.75, 0.4), (0.55, 0.0, 0.7))
        )

    def reflex(self, pixels: Tensor, vessels: Tensor) -> Tensor:
        """A bright streak along wide veins as well as arteries, as young and dark eyes have."""
        depth = functional.avg_pool2d(functional.avg_pool2d(vessels, 7, 1, 3), 3, 1, 1)
        streak = ((depth - self.sampler.uniform(0.75, 0.92)) * 8).clamp(0, 1)
        return pixels * (1 + streak * self.blood * self.sampler.uniform(0, 0.16) * self._sometimes(0.3))

    def decoy(self, pixels: Tensor, disc: Tensor) -> Tensor:
        """A pale round patch, like a scar or a lens flare, in the middle of most crops that show no disc."""
        sampler = self.sampler
        from_centre = torch.hypot(
            self.axis - sampler.uniform(-0.15, 0.15), self.axis[:, None] - sampler.uniform(-0.15, 0.15)
        )
        from_centre = from_centre + sampler.noise(24, self.size) * sampler.uniform(0, 0.07)
        patch = ((sampler.uniform(0.3, 0.65) - from_centre) / sampler.uniform(0.03, 0.35)).clamp(0, 1)
        patch = patch * (sampler.chance(0.7) & (disc.amax((2, 3), keepdim=True) < 0.5))
        pale = (self.exudate + 0.15 * sampler.normal(3, 1, 1)) * sampler.uniform(0.2, 1.1)
        return (pixels + patch * pale * torch.where(sampler.chance(0.5), pixels, 0.35)).clamp(0, 1)

    def retina(self, pixels: Tensor, field: Tensor, smaller: int = 1) -> Tensor:
        """Another eye in another light. What is painted is `smaller` times smaller than in the working frame."""
        return self._light(self._pigment(self._lesions(pixels, smaller), field))

    def _lesions(self, pixels: Tensor, smaller: int) -> Tensor:
        """Haemorrhages, exudates, choroidal vessels and mottling, painted at half resolution."""
        sampler, size = self.sampler, self.size // 2

        def blobs(cell: int, level: float) -> Tensor:
            shape = (
                sampler.noise(max(cell // smaller, 2), size)
                + 0.35 * sampler.noise(2, size)
                + 0.6 * sampler.noise(48, size)
            )
            return ((shape - level - sampler.uniform(0, 0.8)) * sampler.uniform(1, 5)).clamp(0, 1)

        dark = torch.maximum(blobs(4, 2.0), blobs(14, 1.7)) * sampler.uniform(0.1, 0.5) * self._sometimes(0.35)
        bright = torch.maximum(blobs(3, 1.6), blobs(16, 1.9)) * sampler.uniform(0.1, 0.9) * self._sometimes(0.35)
        bands = torch.exp(-((sampler.noise(21 // smaller, size) / sampler.uniform(0.15, 0.5)) ** 2))
        bands = bands * sampler.uniform(-0.06, 0.25) * self._sometimes(0.25)
        mottling = (sampler.noise(15 // smaller, size) + 0.5 * sampler.noise(6 // smaller, size)) * sampler.uniform(
            0, 0.14
        )
        bands = bands + mottling * self.strength * self._sometimes(0.3)
        change = 1 - dark * self.blood + bright * self.exudate + bands * self.choroid
        return pixels * functional.interpolate(change, scale_factor=2.0, mode="bilinear")

    def _pigment(self, pixels: Tensor, field: Tensor) -> Tensor:
        """How much contrast red and blue carry, which differs most between dark and light fundi."""
        level = _mean_in_field(pixels, field)
        contrast = (self.contrast_spread * self.sampler.normal(3, 1, 1) * self.strength).exp()
        return level * (pixels.clamp(min=1e-3) / level) ** contrast

    def _light(self, pixels: Tensor) -> Tensor:
        """Colour, uneven light and haze."""
        sampler, strength = self.sampler, self.strength
        mixing = torch.eye(3, device=sampler.device) + 0.07 * strength[..., 0] * sampler.normal(3, 3, 1)[..., 0]
        pixels = (mixing[..., None, None] * pixels[:, None]).sum(2).clamp(min=1e-3)
        pixels = pixels ** (strength * (0.25 * sampler.normal(1, 1, 1) + 0.12 * sampler.normal(3, 1, 1))).exp()
        level = pixels.mean((2, 3), keepdim=True)
        light = 0.25 * sampler.normal(1, 4, 4) + 0.06 * sampler.normal(3, 4, 4)
        light = light + 0.22 * sampler.normal(3, 1, 1) + sampler.uniform(-0.9, 0.35)
        haze = (
            (sampler.uniform(0, 0.65) + 0.12 * sampler.normal(1, 4, 4)).clamp(0, 0.8) * strength * sampler.chance(0.5)
        )
        veil = torch.lerp(level, level.mean(1, keepdim=True), sampler.uniform(0, 1)) * sampler.uniform(0.8, 1.5)
        gain = (light * strength).exp()
        return pixels * self._spread(gain * (1 - haze)) + self._spread(gain * haze * veil)

    def burn(self, pixels: Tensor, field: Tensor) -> Tensor:
        """Overexposure. The disc's edge is plainest in red, which is the first colour to burn out."""
        red = _mean_in_field(pixels[:, :1], field)
        gain = (self.sampler.uniform(0.75, 1.4) / red).clamp(min=1)
        gains = torch.cat([gain, gain ** self.sampler.uniform(0.2, 1), self.sampler.uniform(0, 1.5)], 1)
        return torch.where(self.sampler.chance(0.35), (pixels * gains).clamp(0, 1), pixels)

    def focus(self, pixels: Tensor, most: float) -> tuple[Tensor, Tensor]:
        """Blurred or sharpened pixels, and the blur's standard deviation, which is negative for sharpening."""
        sigma = self.sampler.uniform(0.4, most) * self.strength.clamp(min=0.3)
        amount = torch.where(self._sometimes(0.45), 1.0, self.sampler.uniform(-1.2, 0) * self._sometimes(0.4))
        return torch.lerp(pixels, self._blur(pixels, sigma), amount), sigma * amount

    def camera(self, pixels: Tensor) -> Tensor:
        """Noise, saturation, monochrome sensors and JPEG."""
        sampler, size = self.sampler, self.size
        grain = sampler.normal(3, size, size) * sampler.uniform(0, 1)
        grain = grain + functional.interpolate(
            sampler.normal(3, size // 2, size // 2), scale_factor=2.0, mode="bilinear"
        )
        pixels = (pixels + grain * (0.03 * sampler.uniform(0, 1) ** 4 * self.strength)).clamp(0, 1)
        luma = 0.299 * pixels[:, :1] + 0.587 * pixels[:, 1:2] + 0.114 * pixels[:, 2:]
        chroma = functional.interpolate(functional.avg_pool2d(pixels - luma, 2), scale_factor=2.0, mode="bilinear")
        blocks = luma.view(sampler.batch, 1, size // 8, 8, size // 8, 8)
        step = self.jpeg_steps * (sampler.uniform(1, 8) * self.strength / 255)[..., None, None]
        spectrum = torch.einsum("ui,ncyixj,vj->ncyuxv", self.dct, blocks, self.dct)
        blocks = torch.einsum("ui,ncyuxv,vj->ncyixj", self.dct, (spectrum / step).round() * step, self.dct)
        pixels = torch.where(self._sometimes(0.35), blocks.reshape(luma.shape) + chroma, pixels)
        pixels = torch.where(self._sometimes(0.05), torch.where(sampler.chance(0.6), pixels[:, 1:2], luma), pixels)
        return (pixels.clamp(0, 1) * 255).round() / 255

    def _blur(self, pixels: Tensor, sigma: Tensor) -> Tensor:
        kernel = torch.exp(-0.5 * (torch.arange(-7, 8, device=self.sampler.device) / sigma) ** 2)
        kernel = (kernel / kernel.sum(-1, keepdim=True)).repeat(1, 3, 1, 1).view(-1, 1, 1, 15)
        planes = functional.pad(pixels, (7, 7, 7, 7), mode="replicate").contiguous().flatten(0, 1)[None]
        planes = functional.conv2d(planes, kernel, groups=len(kernel))
        return functional.conv2d(planes, kernel.view(-1, 1, 15, 1), groups=len(kernel)).view(pixels.shape)

    def _spread(self, coarse: Tensor) -> Tensor:
        return functional.interpolate(coarse, (self.size,) * 2, mode="bilinear", align_corners=True)

    def _sometimes(self, probability: float) -> Tensor:
        """As `Sampler.chance`, but never for the nearly clean crops."""
        return self.sampler.chance(probability) & (self.strength > 0.2)
