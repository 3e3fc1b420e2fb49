"""Cutting turned, zoomed and bent crops out of the training squares."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from retivas.training.default.squares import Square
from retivas.training.default.textures import coordinates, log_uniform


@dataclass(frozen=True)
class Cropping:
    """How crops are cut from the stored squares."""

    size: int
    zoom: tuple[float, float]
    shift: float
    """How far the crop's centre may lie from the square's, in halves of its side."""
    leeway: float = 0.0
    """The share of the room around a crop that is added to `shift`."""
    on_grid: float = 0.3
    """The share of crops that are cut along the pixel grid, which resampling does not blur."""
    anywhere: float = 0.0
    """The share of crops that are taken anywhere in the square."""
    tilt_sd_deg: float | None = None
    """How far a crop is turned, if it is not turned by any angle at all."""
    stretch: tuple[float, float] = (0.92, 1.08)
    bend: float = 0.03


def turned(square: Tensor, position: int) -> Tensor:
    """Return a (..., S, S) square in one of its eight positions. The first four keep its rows level."""
    square = square.mT if position & 4 else square
    return square.flip([-axis for axis in (1, 2) if position & axis])


def cut(square: Square, cropping: Cropping, rng: Generator) -> Square:
    """Return one random crop of a square."""
    side, size = len(square.picture), cropping.size
    on_grid = rng.random() < cropping.on_grid
    span = size / side / (1 if on_grid else log_uniform(rng, *cropping.zoom))
    reach = 1 - span if rng.random() < cropping.anywhere else cropping.shift + max(1 - span, 0) * cropping.leeway
    distance, bearing = reach * np.sqrt(rng.random()) * side / 2, rng.uniform(0, 2 * np.pi)
    centre_x, centre_y = (round(distance * along) + (side - 1) / 2 for along in (np.cos(bearing), np.sin(bearing)))
    x, y = coordinates(size)
    if not on_grid:
        # Stretching and bending make new vessel trees out of the few that are labelled.
        bend = rng.standard_normal((5, 5, 2), np.float32) * rng.uniform(0, cropping.bend)
        bend_x, bend_y = cv2.split(cv2.resize(bend, (size, size), interpolation=cv2.INTER_CUBIC))
        stretch, angle = log_uniform(rng, *cropping.stretch), rng.uniform(0, 2 * np.pi)
        if cropping.tilt_sd_deg is not None:
            angle = np.radians(rng.normal(0, cropping.tilt_sd_deg))
        x, y, cos, sin = (x + bend_x) * stretch, (y + bend_y) / stretch, float(np.cos(angle)), float(np.sin(angle))
        x, y = x * cos - y * sin, x * sin + y * cos
    columns, rows = centre_x + x * (span * side / 2), centre_y + y * (span * side / 2)
    sharp, plain = (cv2.INTER_NEAREST,) * 2 if on_grid else (cv2.INTER_CUBIC, cv2.INTER_LINEAR)
    return Square(
        cv2.remap(square.picture, columns, rows, sharp),
        cv2.remap(square.targets, columns, rows, sharp),
        cv2.remap(square.weights, columns, rows, plain),
        None if square.vessels is None else cv2.remap(square.vessels, columns, rows, sharp),
    )
