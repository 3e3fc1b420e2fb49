"""The masks that a user gives with a photograph. One that cannot be of this photograph is refused by its name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from retivas.core.flags import Flag
from retivas.errors import InputError
from retivas.images.masks import MAX_VESSEL_SHARE, read_av, read_disc_or_cup, read_mask, require_same_size
from retivas.images.photographs import Picture

_SIDE = 700
"""Masks are compared with the photograph at about this many pixels across the lit retina."""
_MIN_DEPTH = 0.2
"""How much darker than their surroundings the marked vessels must be, in standard deviations of the detail."""
_MIN_STRUCTURE = 0.2
"""A photograph whose detail is less correlated than this shows only noise, and cannot speak against a mask."""
_MAX_DISC_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class GivenMasks:
    """Each is None or has the photograph's size. `av` holds `Label`s, and the others are boolean."""

    field: np.ndarray | None
    vessels: np.ndarray | None
    """From the vessel mask, or else from the artery/vein mask."""
    av: np.ndarray | None
    disc: np.ndarray | None
    cup: np.ndarray | None


def read_given_masks(
    pixels: np.ndarray,
    *,
    field_mask: Picture | None = None,
    vessel_mask: Picture | None = None,
    av_mask: Picture | None = None,
    disc_mask: Picture | None = None,
    cup_mask: Picture | None = None,
) -> GivenMasks:
    """Read the masks that belong to (H, W, 3) 8-bit `pixels`, each from a file, an array or a PIL image.

    Raises `InputError`, naming the mask, if one is unreadable, of another size, blank, inverted or another eye's.
    """
    field = _read("the field mask", field_mask, read_mask, _field_fault, pixels)
    vessels = _read("the vessel mask", vessel_mask, read_mask, _vessel_fault, pixels)
    av = _read("the artery/vein mask", av_mask, read_av, _vessel_fault, pixels)
    disc = _read("the disc mask", disc_mask, partial(read_disc_or_cup, cup=False), _disc_fault, pixels)
    # A blank mask of the cup says that the disc has none.
    cup = _read(
        "the cup mask",
        cup_mask,
        partial(read_disc_or_cup, cup=True),
        partial(_disc_fault, what="cup"),
        pixels,
        blank="",
    )
    return GivenMasks(field, av > 0 if vessels is None and av is not None else vessels, av, disc, cup)


def _read(
    what: str,
    source: Picture | None,
    read: Callable[[Picture], np.ndarray],
    fault_of: Callable[[np.ndarray, np.ndarray], str],
    pixels: np.ndarray,
    blank: str = "is blank",
) -> np.ndarray | None:
    if source is None:
        return None
    try:
        values = read(source)
    except InputError as error:
        flag = error.flag if error.flag == Flag.MISSING_FILE else Flag.UNUSABLE_MASK
        raise InputError(f"{what}: {error}", flag) from error
    require_same_size(what, values, pixels)
    if fault := fault_of(*_reduced(values > 0, pixels)) if values.any() else blank:
        raise InputError(f"{what} {fault}", Flag.UNUSABLE_MASK)
    return values


def _reduced(mask: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the share of each small pixel that the mask covers, and the photograph at that size."""
    step = max(round(np.sqrt(np.mean(_lit(pixels[::16, ::16])) * mask.size) / _SIDE), 1)
    cover = cv2.blur(mask.view(np.uint8) * np.uint8(255), (step, step))[::step, ::step]
    return cover / np.float32(255), np.ascontiguousarray(pixels[::step, ::step])


def _lit(pixels: np.ndarray) -> np.ndarray:
    brightness = np.maximum(pixels[..., 0], pixels[..., 1])
    return brightness > 0.12 * np.percentile(brightness[::4, ::4], 90)


def _field_fault(cover: np.ndarray, pixels: np.ndarray) -> str:
    field = cover > 0.5
    solid = cv2.erode(field.view(np.uint8), np.ones((len(field) // 25 + 1,) * 2, np.uint8))
    corners = np.ix_([0, -1], [0, -1])
    if field[corners].all() and np.mean(~field) > 0.15:
        inside, outside = (np.ptp(np.percentile(pixels[..., 1][part], [25, 75])) for part in (field, ~field))
        if inside <= outside:
            return "is inverted: the field must be white, on black"
    if np.count_nonzero(solid) <= 0.3 * np.count_nonzero(field):
        return "holds only lines or specks, and no field"
    lit = _lit(pixels)
    if field[corners].all() and not lit[corners].any() and 0.1 < np.mean(~lit[field]) < 0.9:
        return "covers the black surround of the photograph as well as its field"
    return ""


def _vessel_fault(cover: np.ndarray, pixels: np.ndarray) -> str:
    lit = _lit(pixels)
    if (share := float(cover[lit].mean() if lit.mean() > 0.05 else cover.mean())) > MAX_VESSEL_SHARE:
        return f"marks {share:.0%} of the retina, so it is inverted or not of vessels: draw them on black"
    depth, structure = _agreement(cover, pixels[..., 1], lit)
    if abs(depth) < _MIN_DEPTH and structure > _MIN_STRUCTURE:
        return "does not lie on the vessels of this photograph: it is another photograph's, or is turned or mirrored"
    return ""


def _agreement(cover: np.ndarray, green: np.ndarray, lit: np.ndarray) -> tuple[float, float]:
    """Give how dark the photograph's fine detail is under the mask, and that detail's correlation 3 pixels on."""
    inner = cv2.erode(lit.view(np.uint8), np.ones((21, 21), np.uint8), borderValue=0).view(bool)
    if not cover[inner].any():
        return 0.0, 0.0
    smooth = cv2.blur(green.astype(np.float32), (2, 2))
    darkness = cv2.blur(smooth, (15, 15)) - smooth
    # Clipped, so that the disc's edge, lesions and letters do not outweigh the vessels.
    darkness = darkness.clip(*np.percentile(darkness[inner][::7], [3, 97]))
    here, beside = darkness[inner], np.roll(darkness, 3, axis=1)[inner]
    if here.std() < 0.3:
        return 0.0, 0.0
    depth = (np.average(here, weights=cover[inner]) - here.mean()) / here.std()
    return float(depth), float(np.mean((here - here.mean()) * (beside - here.mean())) / here.var())


def _disc_fault(cover: np.ndarray, pixels: np.ndarray, what: str = "disc") -> str:
    disc = cover > 0.5
    if (share := disc.mean()) > _MAX_DISC_SHARE:
        return f"marks {share:.0%} of the picture, so it is inverted or not of the {what}: draw it white, on black"
    parts = cv2.connectedComponentsWithStats(disc.view(np.uint8))[2][1:]
    if not len(parts):
        return f"holds only lines or specks: fill the {what}'s outline"
    *_, width, height, area = max(parts, key=lambda part: part[cv2.CC_STAT_AREA])
    if area < 0.8 * np.count_nonzero(disc) or area < 0.5 * width * height:
        return f"is not one filled {what}"
    return ""
