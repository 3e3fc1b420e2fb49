"""Landmarks that a person gave, refused if they cannot be true of the photograph."""

import cv2
import numpy as np

from retivas.core.flags import Flag
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea
from retivas.errors import InputError

_MIN_ROUNDNESS = 0.5
"""The least share of its enclosing circle that a mask of the disc fills."""


def placed_disc(x: float, y: float, diameter_px: float, frame: Frame) -> Disc:
    """The disc with this centre and diameter, in the photograph's pixels."""
    if not frame.side / 50 <= diameter_px <= frame.side:
        words = f"a disc {diameter_px:g} px across is implausible in a field {frame.side} px across"
        raise InputError(words, Flag.IMPLAUSIBLE_INPUT)
    _require_near("disc", x, y, diameter_px, frame)
    return Disc(float(y), float(x), float(diameter_px))


def placed_fovea(x: float, y: float, frame: Frame) -> Fovea:
    """The fovea at this place, which may lie just beyond a disc-centred photograph."""
    _require_near("fovea", x, y, frame.side / 4, frame)
    return Fovea(float(y), float(x), None)


def disc_of_mask(mask: np.ndarray, frame: Frame) -> Disc:
    """The circle with a boolean mask's centre and area."""
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    area = moments["m00"]
    if not area or area < _MIN_ROUNDNESS * np.pi * cv2.minEnclosingCircle(cv2.findNonZero(mask.view(np.uint8)))[1] ** 2:
        raise InputError("the disc mask does not show one round, filled region", Flag.UNUSABLE_MASK)
    try:
        return placed_disc(moments["m10"] / area, moments["m01"] / area, 2 * np.sqrt(area / np.pi), frame)
    except InputError as error:
        raise InputError(f"the disc mask: {error}", Flag.UNUSABLE_MASK) from error


def _require_near(what: str, x: float, y: float, margin_px: float, frame: Frame) -> None:
    height, width = frame.source_shape
    if not (-margin_px <= x <= width + margin_px and -margin_px <= y <= height + margin_px):
        words = f"the {what} at x {x:g}, y {y:g} lies outside the photograph, which is {width} x {height}"
        raise InputError(words, Flag.IMPLAUSIBLE_INPUT)
