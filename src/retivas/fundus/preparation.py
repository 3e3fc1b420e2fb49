"""From pixels to a `Fundus`: the field, the working frame, and what kind of colour there is."""

from dataclasses import replace

import cv2
import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame, shrink
from retivas.core.photograph import Fundus
from retivas.errors import InputError
from retivas.fundus.field import circle_around, find_field
from retivas.images import require_same_size

WORKING_SIZE = 1024
"""The field's diameter in the working frame."""
_MIN_FIELD_PX = 300
"""In a field that is narrower than this, the widest arteries are under three pixels across."""


def prepare(pixels: np.ndarray, field_mask: np.ndarray | None = None) -> Fundus:
    """Find the field of (H, W, 3) 8-bit RGB pixels, unless it is given, and normalise the scale.

    A photograph and its mirror image share one working frame, so every later stage treats them alike.
    """
    pixels = np.ascontiguousarray(pixels)
    mirrored, fault = _leans_right(pixels), None
    if field_mask is None:
        field, circle, fault = find_field(cv2.flip(pixels, 1) if mirrored else pixels)
        field = cv2.flip(field.view(np.uint8), 1).view(bool) if mirrored else field
    else:
        require_same_size("the field mask", field_mask, pixels)
        if not field_mask.any():
            raise InputError("the field mask is empty")
        field = np.ascontiguousarray(field_mask, bool)
        circle = circle_around(field[:, ::-1] if mirrored else field)
    side = max(round(2 * circle.radius), 2)
    top, left = round(circle.row - (side - 1) / 2), round(circle.column - (side - 1) / 2)
    frame = Frame((pixels.shape[0], pixels.shape[1]), top, left, side, WORKING_SIZE, mirrored)

    fault = Flag.TOO_SMALL if fault is None and side < _MIN_FIELD_PX else fault
    fundus = Fundus(pixels, field, frame, False, fault=None if fault is None else Note(fault))
    inside = cv2.erode(np.ascontiguousarray(fundus.working_field[4::8, 4::8]).view(np.uint8), np.ones((2, 2), np.uint8))
    colours = shrink(fundus.working_pixels, *inside.shape)[inside > 0].astype(float)
    if _is_monochrome(colours):
        # A tinted red-free picture keeps its detail in its brightest channel, whichever that is.
        brightest = cv2.extractChannel(pixels, int(colours.sum(axis=0).argmax()))
        return replace(fundus, pixels=cv2.cvtColor(brightest, cv2.COLOR_GRAY2RGB), grey=True)
    if np.median(colours[:, 2]) > 1.15 * np.median(colours[:, 0]):
        return replace(fundus, pixels=cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), notes=(Note(Flag.CHANNELS_SWAPPED),))
    return fundus


def _leans_right(pixels: np.ndarray) -> bool:
    """The sign of the skew of brightness from left to right, which mirroring reverses and padding keeps."""
    weight = cv2.reduce(pixels, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0, :, 1].astype(float)
    if not weight.any():
        return False
    offset = np.arange(len(weight)) - np.average(np.arange(len(weight)), weights=weight)
    return bool(weight @ offset**3 > 0)


def _is_monochrome(colours: np.ndarray) -> bool:
    """Whether (N, 3) colours are all shades of one tint, or lack red or green altogether."""
    if len(colours) < 3:
        return True
    level = colours.mean(axis=0)
    if min(level[0], level[1]) < 0.04 * level.max():
        return True
    tint = level / max(float(np.linalg.norm(level)), 1e-9)
    off_tint = colours - np.outer(colours @ tint, tint)
    return bool(np.sqrt((off_tint**2).sum(axis=1).mean()) <= 0.008 * np.linalg.norm(level))
