"""Landmarks that a person gave, refused if they cannot be true of the photograph."""

from dataclasses import replace

import cv2
import numpy as np

from retivas.core.flags import Flag
from retivas.core.frame import Frame
from retivas.core.landmarks import Cup, Disc, Fovea
from retivas.errors import InputError
from retivas.landmarks.regions import outline_of

_MIN_ROUNDNESS = 0.5
"""The least share of its enclosing circle that a mask of the disc fills."""
_MAX_CUP_RATIO = 1.15
"""A given cup may reach a little past a disc that was found, or that was given as a circle."""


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
    """The disc with a boolean mask's centre, area and outline."""
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    area = moments["m00"]
    if not area or area < _MIN_ROUNDNESS * np.pi * cv2.minEnclosingCircle(cv2.findNonZero(mask.view(np.uint8)))[1] ** 2:
        raise InputError("the disc mask does not show one round, filled region", Flag.UNUSABLE_MASK)
    try:
        disc = placed_disc(moments["m10"] / area, moments["m01"] / area, 2 * np.sqrt(area / np.pi), frame)
    except InputError as error:
        raise InputError(f"the disc mask: {error}", Flag.UNUSABLE_MASK) from error
    return replace(disc, outline=outline_of(mask))


def cup_of_mask(mask: np.ndarray, disc: Disc | None) -> Cup | None:
    """The cup that a boolean mask shows, or None without a disc to compare it with. An empty mask has a ratio of 0."""
    if disc is None:
        return None
    if not mask.any():
        return Cup(0.0, None, np.zeros((0, 2)))
    outline = outline_of(mask)
    ratio = float(np.ptp(outline[:, 0])) / disc.height_px
    if ratio > _MAX_CUP_RATIO or np.linalg.norm(outline.mean(axis=0) - disc.centre) > disc.radius_px:
        raise InputError("the cup mask does not lie within the disc: give the disc's mask too", Flag.UNUSABLE_MASK)
    return Cup(min(ratio, 1.0), None, outline)


def _require_near(what: str, x: float, y: float, margin_px: float, frame: Frame) -> None:
    height, width = frame.source_shape
    if not (-margin_px <= x <= width + margin_px and -margin_px <= y <= height + margin_px):
        words = f"the {what} at x {x:g}, y {y:g} lies outside the photograph, which is {width} x {height}"
        raise InputError(words, Flag.IMPLAUSIBLE_INPUT)
