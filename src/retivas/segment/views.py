"""At what sizes the vessel network sees a field, and which part of each square it is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from retivas.core.types import Fundus

MARGIN = 6
STRIDE = 64
"""The U-Nets take only multiples of this many pixels."""


def view_diameters(fundus: Fundus, settings: Mapping[str, Any]) -> list[int]:
    """The card's field diameters, or one larger one for a field that has the pixels. Either costs about the same.

    Where the camera cuts the field's circle, what is left is enlarged to fill one of the card's detailed windows.
    The eye has no say in this, so that all photographs from one camera are treated alike.
    """
    least, side = settings.get("detailed_diameter"), fundus.frame.side
    if not least or side < least:
        return list(settings["field_diameters"])
    narrowest = min(len(_extent(fundus.field, axis)) for axis in (0, 1)) / side
    filling = (min(long, (short - 2 * MARGIN) / narrowest) for short, long in settings.get("detailed_windows", ()))
    return [int(min(side, max([least, *filling]))) // 2 * 2]


def with_margin(square: np.ndarray) -> np.ndarray:
    """Where the field touches the square's edge, its dark rim would pass for a vessel, so the field stops short."""
    inner = slice(MARGIN, -MARGIN)
    return np.pad(square[:, inner, inner], ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)))


def window(field: np.ndarray) -> tuple[slice, slice]:
    """The least whole strides of rows and of columns that hold a square's field. They may reach past its far edges."""

    def along(axis: int) -> slice:
        extent = _extent(field, axis)
        length = whole_strides(len(extent))
        start = int(np.clip((extent.start + extent.stop - length) // 2, 0, whole_strides(len(field)) - length))
        return slice(start, start + length)

    return along(0), along(1)


def whole_strides(length: int) -> int:
    return -(-length // STRIDE) * STRIDE


def _extent(field: np.ndarray, axis: int) -> range:
    held = np.flatnonzero(field.any(axis=1 - axis))
    return range(held[0], held[-1] + 1) if len(held) else range(1)
