"""Training photographs at the working size, and random patches cut from them as they are needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from retivas.datasets import Example, vessel_mask
from retivas.errors import InputError
from retivas.fundus import fingerprint, prepare
from retivas.images import read_photograph, require_same_size
from retivas.segment.patches import normalise, working_green
from retivas.training.dae.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Sample:
    green: np.ndarray
    field: np.ndarray
    vessels: np.ndarray
    """The share of each pixel that is vessel, from 0 to 255."""
    fingerprint: str


def load_sample(example: Example, field_diameter: int) -> Sample:
    """Prepare an example as inference would: with the field that we find, not a published one."""
    try:
        pixels, label = read_photograph(example.image).pixels, vessel_mask(example)
        require_same_size("the label", label, pixels)
        fundus = prepare(pixels)
        label = fundus.frame.from_file(label)
        if not (label & fundus.field).any():
            raise InputError("the label marks no vessel inside the field")
    except InputError as error:
        raise InputError(f"{example.name}: {error}") from error
    share = fundus.frame.resized(field_diameter).to_working(label)
    return Sample(*working_green(fundus, field_diameter), np.round(share * 255).astype(np.uint8), fingerprint(fundus))


class PatchSampler:
    """Cuts patches round random field pixels, turned, mirrored and zoomed at random, on the training device."""

    def __init__(self, samples: Sequence[Sample], recipe: Recipe, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        # One tall picture, with gaps so that no patch sees two photographs.
        margin = recipe.patch
        side = recipe.field_diameter + 2 * margin
        picture = np.zeros((2, len(samples), side, side), np.float32)
        field = np.zeros(picture.shape[1:], bool)
        for index, sample in enumerate(samples):
            inner = index, slice(margin, -margin), slice(margin, -margin)
            picture[0][inner], picture[1][inner] = normalise(sample.green, sample.field), sample.vessels / 255
            field[inner] = sample.field
        self.picture = torch.from_numpy(picture).reshape(1, 2, -1, side).to(device)
        self.centres = torch.from_numpy(np.flatnonzero(field)).to(device)
        self.extent = torch.tensor([side, len(samples) * side], dtype=torch.float32, device=device)
        steps = torch.arange(recipe.patch, dtype=torch.float32, device=device) - (recipe.patch - 1) / 2
        self.across, self.down = steps.repeat(recipe.patch), steps.repeat_interleave(recipe.patch)
        self.generator = torch.Generator(device)

    def draw(self, count: int, seed: int) -> tuple[Tensor, Tensor]:
        """(count, P²) patches and their label patches, which depend on the seed alone."""
        recipe, side = self.recipe, self.picture.shape[-1]
        generator = self.generator.manual_seed(seed)
        chosen = self.centres[torch.randint(len(self.centres), (count, 1), generator=generator, device=self.device)]
        spread = torch.rand((7, count, 1), generator=generator, device=self.device) * 2 - 1
        turn, mirror, zoom, gain, noise, shift_x, shift_y = spread
        cos, sin = (recipe.zoom**zoom * part(math.pi * turn) for part in (torch.cos, torch.sin))
        across = torch.where(mirror < 0, -self.across, self.across)
        x = chosen % side + (1 + shift_x) / 2 + cos * across - sin * self.down
        y = chosen // side + (1 + shift_y) / 2 + sin * across + cos * self.down
        grid = torch.stack([x, y], dim=-1) * (2 / self.extent) - 1
        # Bilinear sampling would blur the thinnest vessels more than inference does.
        cut = torch.nn.functional.grid_sample(self.picture, grid[None], mode="bicubic", align_corners=False)
        patches, labels = cut[0]
        grain = torch.randn(patches.shape, generator=generator, device=self.device)
        return patches * recipe.gain**gain + grain * (recipe.noise * noise.clamp(min=0)), labels.clamp(0, 1)
