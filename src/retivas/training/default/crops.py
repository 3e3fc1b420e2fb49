"""Cutting turned, zoomed and bent crops out of the training squares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from retivas.training.default.sampler import Sampler

_LARGEST_FIELD = 2000
"""No crop shows a field at more pixels across, so squares that are already large are enlarged less."""


@dataclass(frozen=True)
class Views:
    """How crops are cut from the stored squares."""

    size: int
    zoom: tuple[float, float]
    shift: float
    """How far the crop's centre may lie from the square's, in halves of its side."""
    leeway: float = 0.0
    """The share of the room around a crop that is added to `shift`."""
    exact: float = 0.3
    """The share of crops that are only turned on the pixel grid, which resampling does not blur."""
    strays: float = 0.0
    """The share of crops that are taken anywhere in the square."""


def turned(square: Tensor, position: int) -> Tensor:
    """A (C, S, S) square in one of its eight positions."""
    square = square.mT if position & 4 else square
    return square.flip([axis for axis in (1, 2) if position & axis])


def centres(size: int, device: torch.device) -> Tensor:
    """Of a crop's rows or columns, from -1 to 1."""
    return (torch.arange(size, device=device) + 0.5) * (2 / size) - 1


def cut(squares: Sequence[Tensor], views: Views, sampler: Sampler) -> Tensor:
    """A crop of each 8-bit (C, S, S) square, from 0 to 1."""
    side = torch.tensor([float(square.shape[-1]) for square in squares], device=sampler.device).view(-1, 1, 1, 1)
    exact, angle = sampler.chance(views.exact), sampler.uniform(0, 2 * math.pi)
    angle = torch.where(exact, (angle / (math.pi / 2)).round() * (math.pi / 2), angle)
    least, most = views.zoom[0], (_LARGEST_FIELD / side).clamp(max=views.zoom[1])
    span = views.size / side / torch.where(exact, 1.0, least * (most / least) ** sampler.uniform(0, 1))
    reach = views.shift + (1 - span).clamp(min=0) * views.leeway
    if views.strays:
        reach = torch.where(sampler.chance(views.strays), 1 - span, reach)
    distance, bearing = reach * sampler.uniform(0, 1).sqrt(), sampler.uniform(0, 2 * math.pi)
    centre_x, centre_y = ((distance * along * side / 2).round() * 2 / side for along in (bearing.cos(), bearing.sin()))
    # Stretching and bending make new vessel trees out of the few that are labelled.
    stretch = (sampler.uniform(-0.08, 0.08) * ~exact).exp()
    bend = sampler.normal(2, 5, 5) * sampler.uniform(0, 0.03) * ~exact
    bend, axis = functional.interpolate(bend, (views.size,) * 2, mode="bicubic"), centres(views.size, sampler.device)
    x = (axis + bend[:, :1]) * (span * stretch * torch.where(sampler.chance(0.5), -1.0, 1.0))
    y = (axis[:, None] + bend[:, 1:]) * (span / stretch)
    cos, sin = angle.cos(), angle.sin()
    grids = torch.stack([centre_x + x * cos - y * sin, centre_y + x * sin + y * cos], -1)
    return torch.cat(list(map(_sampled, squares, grids))).div_(255).clamp_(0, 1)


def _sampled(square: Tensor, grid: Tensor) -> Tensor:
    """An 8-bit square at a (1, H, W, 2) grid's places, from -1 to 1. Only the part that they span is made float."""
    side = square.shape[-1]
    places = (grid + 1) * (side / 2)
    first = (places.amin((0, 1, 2)) - 3).floor().clamp(0, side - 1)
    last = (places.amax((0, 1, 2)) + 3).ceil().clamp(1, side)
    left, top, right, bottom = torch.cat([first, last]).int().tolist()
    part = square[None, :, top:bottom, left:right].float()
    return functional.grid_sample(part, (places - first) * (2 / (last - first)) - 1, "bicubic", align_corners=False)
