"""From pixels to a `Fundus`: the field, the working frame, and what kind of colour there is."""

import cv2
import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.types import Fundus
from retivas.errors import InputError
from retivas.fundus.field import circle_around, find_field
from retivas.images import require_same_size

WORKING_SIZE = 1024
"""The field's diameter in the working frame."""


def prepare(pixels: np.ndarray, field_mask: np.ndarray | None = None) -> Fundus:
    """Find the field of (H, W, 3) 8-bit RGB pixels, unless it is given, and normalise the scale.

    A photograph and its mirror image share one working frame, so every later stage treats them alike.
    """
    pixels = np.ascontiguousarray(pixels)
    mirrored = _leans_right(pixels)
    if field_mask is None:
        field, circle = find_field(cv2.flip(pixels, 1) if mirrored else pixels)
        field = np.ascontiguousarray(field[:, ::-1]) if mirrored else field
    else:
        require_same_size("the field mask", field_mask, pixels)
        if not field_mask.any():
            raise InputError("the field mask is empty")
        field = np.ascontiguousarray(field_mask, bool)
        circle = circle_around(field[:, ::-1] if mirrored else field)
    side = max(round(2 * circle.radius), 2)
    top, left = round(circle.row - (side - 1) / 2), round(circle.column - (side - 1) / 2)
    frame = Frame((pixels.shape[0], pixels.shape[1]), top, left, side, WORKING_SIZE, mirrored)

    colours = frame.resized(96).to_working(pixels)[frame.resized(96).to_working(field) > 0.5].astype(float)
    grey = _is_monochrome(colours)
    notes: tuple[Note, ...] = ()
    if grey and len(colours):
        # A tinted red-free picture keeps its detail in its brightest channel, whichever that is.
        pixels = cv2.cvtColor(np.ascontiguousarray(pixels[..., colours.mean(axis=0).argmax()]), cv2.COLOR_GRAY2RGB)
    elif not grey and np.median(colours[:, 2]) > 1.15 * np.median(colours[:, 0]):
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        notes = (Note(Flag.CHANNELS_SWAPPED),)
    return Fundus(pixels, field, frame, grey, notes)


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
