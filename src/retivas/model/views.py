"""What the default model's networks are shown. Training and analysis share these functions.

A picture here is an (S, S, 4) `uint8` square of red, green, blue and field, where the field is 0 or 255.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame, shrink
from retivas.core.photograph import Fundus

OVERVIEW_SIZE = 320
"""The landmark network sees the whole field at this size."""
GATE_SIZE = OVERVIEW_SIZE // 2
CLOSE_UP_SIZE, CLOSE_UP_DISCS = 160, 2.75
"""A close-up's width in pixels, and in diameters of the disc that it shows."""
MARGIN = 6
STRIDE = 64
"""The U-Nets take only multiples of this many pixels."""


@dataclass(frozen=True, eq=False)
class View:
    """A picture with the vessels that were found in it, which is what the other three networks are shown."""

    picture: np.ndarray
    vessels: np.ndarray
    """The (S, S) probability of a vessel, as `uint8`."""

    def __len__(self) -> int:
        return len(self.picture)

    @property
    def field(self) -> np.ndarray:
        return self.picture[..., 3] > 0

    def reduced(self, size: int) -> "View":
        """Return the view shrunk to `size` pixels."""
        return View(reduced(self.picture, size), shrink(self.vessels, size, size))

    def around(self, centre: np.ndarray, side: float, size: int) -> "tuple[View, Frame]":
        """Return a square of the view, `side` of its pixels across and scaled to `size`, and that square's frame."""
        top, left = (centre + 0.5 - round(side) / 2).round().astype(int).tolist()
        frame = Frame((len(self), len(self)), top, left, round(side), size)
        return View(_with_hard_field(frame.to_working(self.picture)), frame.to_working(self.vessels)), frame

    def upside_down(self) -> "View":
        """Return the view with its rows in the opposite order."""
        return View(cv2.flip(self.picture, 0), cv2.flip(self.vessels, 0))


def working_picture(fundus: Fundus) -> np.ndarray:
    """Return the working frame as a picture."""
    picture = cv2.cvtColor(fundus.working_pixels, cv2.COLOR_RGB2RGBA)
    return cv2.insertChannel(fundus.working_field.view(np.uint8) * np.uint8(255), picture, 3)


def reduced(picture: np.ndarray, size: int) -> np.ndarray:
    """Return a picture shrunk to `size` pixels."""
    return picture if size == len(picture) else _with_hard_field(shrink(picture, size, size))


def clear_margin(square: np.ndarray) -> None:
    """Black out a square's border in place: where the field touches it, a dark rim would pass for a vessel."""
    square[:MARGIN] = square[-MARGIN:] = square[:, :MARGIN] = square[:, -MARGIN:] = 0


def with_margin(square: np.ndarray) -> np.ndarray:
    """Return a copy of a square with a clear margin."""
    clear_margin(square := square.copy())
    return square


def window(field: np.ndarray) -> tuple[slice, slice]:
    """Return the least rows and columns that hold a square's field and that a U-Net takes."""

    def along(axis: int) -> slice:
        held = np.flatnonzero(field.any(axis=1 - axis))
        first, end = (int(held[0]), int(held[-1]) + 1) if len(held) else (0, 1)
        length = -((first - end) // STRIDE) * STRIDE
        start = int(np.clip((first + end - length) // 2, 0, len(field) - length))
        return slice(start, start + length)

    return along(0), along(1)


def _with_hard_field(resampled: np.ndarray) -> np.ndarray:
    resampled[..., 3] = (resampled[..., 3] > 127).view(np.uint8) * np.uint8(255)
    return resampled
