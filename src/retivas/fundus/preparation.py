"""From pixels to a `Fundus`: the field, the working frame, and what kind of colour there is."""

from dataclasses import replace

import cv2
import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame, shrink, stretched
from retivas.core.photograph import Fundus
from retivas.errors import InputError
from retivas.fundus.circles import circle_around
from retivas.fundus.field import Field, find_field
from retivas.images import require_same_size

WORKING_SIZE = 1024
"""The field's diameter in the working frame."""
_MIN_FIELD_PX = 300
"""In a field that is narrower than this, the widest arteries are under three pixels across."""
_CLIPPED = 250
_ROUND_WITHIN, _MAX_SQUEEZE = 1.04, 2.0
"""An oval field whose axes are in a ratio between these is made round again."""


def prepare(pixels: np.ndarray, field_mask: np.ndarray | None = None) -> Fundus:
    """Find a photograph's field of view, make it round if it was squeezed, and normalise the scale.

    A photograph and its mirror image share one working frame, so every later stage treats them alike.

    Args:
        pixels: An array of shape (H, W, 3), of 8-bit RGB.
        field_mask: A boolean array of shape (H, W), which is taken for the field as it is.

    Returns:
        The photograph with its field, its working frame, and any fault that the frame's layout shows.

    >>> import skimage.data
    >>> prepare(skimage.data.retina()).frame.side // 100
    13
    """
    pixels = np.ascontiguousarray(pixels)
    mirrored, file_shape = _leans_right(pixels), (pixels.shape[0], pixels.shape[1])
    field = _found(pixels, mirrored) if field_mask is None else _given(pixels, field_mask, mirrored)
    squeeze = max(field.height_over_width, 1 / field.height_over_width)
    unsqueezed = bool(_ROUND_WITHIN < squeeze <= _MAX_SQUEEZE and not field.several)
    if unsqueezed:
        height, width = np.multiply(file_shape, (1, squeeze) if field.height_over_width > 1 else (squeeze, 1))
        pixels = stretched(pixels, (round(height), round(width)))
        field = _found(pixels, mirrored)
    circle, side = field.circle, max(round(2 * field.circle.radius), 2)
    top, left = round(circle.row - (side - 1) / 2), round(circle.column - (side - 1) / 2)
    shape = pixels.shape[0], pixels.shape[1]
    frame = Frame(shape, top, left, side, WORKING_SIZE, mirrored, file_shape if unsqueezed else None)

    faults = {
        Flag.SEVERAL_FIELDS: field.several,
        Flag.SQUEEZED: squeeze > _MAX_SQUEEZE,
        Flag.TOO_SMALL: side / (squeeze if unsqueezed else 1) < _MIN_FIELD_PX,
    }
    fault = next((Note(flag) for flag, found in faults.items() if found), None)
    fundus = Fundus(pixels, frame.as_stored(field.mask), frame, False, (Note(Flag.UNSQUEEZED),) * unsqueezed, fault)
    inside = cv2.erode(np.ascontiguousarray(fundus.working_field[4::8, 4::8]).view(np.uint8), np.ones((2, 2), np.uint8))
    colours = shrink(fundus.working_pixels, *inside.shape)[::2, ::2][inside[::2, ::2] > 0].astype(float)
    if _is_monochrome(colours):
        # A tinted red-free picture keeps its detail in its brightest channel that is not burnt out.
        whole = np.mean(colours >= _CLIPPED, axis=0) < 0.02 if len(colours) else True
        brightest = cv2.extractChannel(pixels, int((colours.sum(axis=0) * (0.2 + whole)).argmax()))
        return replace(fundus, pixels=cv2.cvtColor(brightest, cv2.COLOR_GRAY2RGB), grey=True)
    if np.median(colours[:, 2]) > 1.15 * np.median(colours[:, 0]):
        return replace(
            fundus, pixels=cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), notes=(*fundus.notes, Note(Flag.CHANNELS_SWAPPED))
        )
    return fundus


def _found(pixels: np.ndarray, mirrored: bool) -> Field:
    """Return the field, with its circle in the mirrored photograph if the frame is to be mirrored."""
    field = find_field(cv2.flip(pixels, 1) if mirrored else pixels)
    return replace(field, mask=cv2.flip(field.mask.view(np.uint8), 1).view(bool)) if mirrored else field


def _given(pixels: np.ndarray, mask: np.ndarray, mirrored: bool) -> Field:
    require_same_size("the field mask", mask, pixels)
    if not mask.any():
        raise InputError("the field mask is empty")
    mask = np.ascontiguousarray(mask, bool)
    return Field(mask, circle_around(mask[:, ::-1] if mirrored else mask))


def _leans_right(pixels: np.ndarray) -> bool:
    """The sign of the skew of brightness from left to right, which mirroring reverses and padding keeps."""
    weight = cv2.reduce(pixels, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0, :, 1].astype(float)
    if not weight.any():
        return False
    offset = np.arange(len(weight)) - np.average(np.arange(len(weight)), weights=weight)
    return bool(weight @ offset**3 > 0)


def _is_monochrome(colours: np.ndarray) -> bool:
    """Whether (N, 3) colours are all shades of one tint, or lack red or green altogether."""
    unclipped = colours.max(axis=1, initial=0) < _CLIPPED
    colours = colours[unclipped] if 10 * unclipped.sum() > len(colours) else colours
    if len(colours) < 3:
        return True
    level = colours.mean(axis=0)
    if min(level[0], level[1]) <= 0.04 * level.max():
        return True
    brightness, tint = colours.mean(axis=1) / 255, level / np.linalg.norm(level)
    off_tint = _root_mean_square(colours - np.outer(colours @ tint, tint))
    # A tint may be a curve in each channel. The colours are then still told by their brightness alone.
    curve = np.vander(brightness, 3)
    off_curve = _root_mean_square(colours - curve @ np.linalg.lstsq(curve, colours, rcond=None)[0])
    on_curve = off_curve <= min(0.016 * np.linalg.norm(level), 0.08 * _root_mean_square(colours - level))
    return bool(off_tint <= 0.008 * np.linalg.norm(level) or on_curve)


def _root_mean_square(vectors: np.ndarray) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))
