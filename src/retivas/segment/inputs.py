"""What the default model's networks are shown. Training and analysis share these functions.

A picture here is an (S, S, 4) `uint8` square of red, green, blue and field, where the field is 0 or 255.
"""

import cv2
import numpy as np

from retivas.core.frame import Frame, shrink
from retivas.core.photograph import Fundus

OVERVIEW_SIZE = 320
"""The landmark network sees the whole field at this size."""
GATE_SIZE = OVERVIEW_SIZE // 2
CLOSE_UP_SIZE, CLOSE_UP_DISCS = 128, 2.2
"""A close-up's width in pixels, and in diameters of the disc that it shows."""
_AROUND_DISCS = 3.2
"""The width of the orientation network's view, in diameters of the disc."""
MARGIN = 6
STRIDE = 64
"""The U-Nets take only multiples of this many pixels."""


def working_picture(fundus: Fundus) -> np.ndarray:
    """Return the working frame as a picture."""
    return _with_field(fundus.working_pixels, fundus.working_field)


def reduced(picture: np.ndarray, size: int) -> np.ndarray:
    """Return a picture shrunk to `size` pixels."""
    small = shrink(picture, size, size)
    return _with_field(small[..., :3], small[..., 3] > 127)


def close_up_view(picture: np.ndarray, centre: np.ndarray, side: float, size: int) -> Frame:
    """Return the frame of a square in a picture, `side` of its pixels across and scaled to `size`."""
    top, left = (centre + 0.5 - round(side) / 2).round().astype(int).tolist()
    return Frame((len(picture), len(picture)), top, left, round(side), size)


def close_up(picture: np.ndarray, view: Frame) -> np.ndarray:
    """Return the part of a picture that a `close_up_view` frames."""
    part = view.to_working(picture)
    return _with_field(part[..., :3], part[..., 3] > 127)


def around_disc(
    picture: np.ndarray, centre: np.ndarray, diameter: float, *, temporal_on_right: bool, room: float = 1
) -> np.ndarray:
    """Return a picture of a disc's surroundings, mirrored if need be to put the temporal side on the right.

    With `room`, it takes in that many times as much each way, at the same scale.
    """
    view = close_up_view(picture, centre, room * _AROUND_DISCS * diameter, round(room * CLOSE_UP_SIZE))
    part = close_up(picture, view)
    return part if temporal_on_right else cv2.flip(part, 1)


def with_margin(square: np.ndarray) -> np.ndarray:
    """Return a square with its border blacked out: where the field touches it, a dark rim would pass for a vessel."""
    inner = square[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return cv2.copyMakeBorder(inner, *[MARGIN] * 4, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)


def window(field: np.ndarray) -> tuple[slice, slice]:
    """Return the least rows and columns that hold a square's field and that a U-Net takes. They may reach past it."""

    def along(axis: int) -> slice:
        extent = held(field, axis)
        length = whole_strides(len(extent))
        start = int(np.clip((extent.start + extent.stop - length) // 2, 0, whole_strides(len(field)) - length))
        return slice(start, start + length)

    return along(0), along(1)


def whole_strides(length: int) -> int:
    return -(-length // STRIDE) * STRIDE


def held(field: np.ndarray, axis: int) -> range:
    """Return the rows (axis 0) or the columns (axis 1) that a field spans."""
    found = np.flatnonzero(field.any(axis=1 - axis))
    return range(found[0], found[-1] + 1) if len(found) else range(1)


def _with_field(pixels: np.ndarray, field: np.ndarray) -> np.ndarray:
    picture = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2RGBA)
    picture[..., 3] = field.view(np.uint8) * np.uint8(255)
    return picture
