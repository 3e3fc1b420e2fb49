"""Binary masks and artery/vein labels, from whatever values or colours they were saved with."""

from functools import reduce

import cv2
import numpy as np

from retivas.core.flags import Flag
from retivas.core.vessels import Label
from retivas.errors import InputError
from retivas.images.photographs import Picture, samples_of

AV_COLOURS = np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 255, 255)], np.uint8)
"""The colour of each `Label` in an artery/vein picture."""
MAX_VESSEL_SHARE = 0.45
"""No retina is this full of vessels, so a mask that is was inverted, or is of something else."""

_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
"""In the order of red + 2 * green + 4 * blue."""
_USUAL = {"red": Label.ARTERY, "blue": Label.VEIN, "green": Label.CROSSING, "magenta": Label.CROSSING}
_BY_CHANNEL = {"magenta": Label.ARTERY, "cyan": Label.VEIN, "white": Label.CROSSING}
"""The other common code: the red channel holds arteries, the green veins, and the blue every vessel."""
_MAX_CLASSES = 8
_STRAY = 0.02
"""The share of the marked pixels up to which a value or a colour is taken for noise."""


def read_mask(source: Picture) -> np.ndarray:
    """Read a boolean (H, W) mask from 0/1, 0/255, class numbers, 1-bit, palette, colour or JPEG.

    `source` is a file, an array or a PIL image. What is not black is in the mask, and colours may be drawn on white.
    """
    return _marked(_brightness(_channels(source)))


def read_disc_or_cup(source: Picture, *, cup: bool) -> np.ndarray:
    """Read the disc or its cup from a mask of that alone, from one of both, or from a map of several graders' votes.

    Where one mask has both, the cup is the brighter. A map of votes is cut at half of them.
    """
    brightness = _brightness(_channels(source))
    marked = _marked(brightness)
    counts = np.bincount(brightness[marked], minlength=1)
    flat = np.flatnonzero(counts > _STRAY * counts.sum())
    levels = flat[np.diff(flat, append=np.inf) > 0.1 * len(counts)]  # JPEG spreads a level over its neighbours
    if len(levels) > 2:
        return 2 * brightness.astype(np.uint16) >= len(counts) - 1
    return brightness > levels.mean() if cup and len(levels) == 2 else marked


def read_vessels(source: Picture) -> np.ndarray:
    """Read a vessel mask as `read_mask` does, and raise `InputError` if it is inverted."""
    return _not_inverted(read_mask(source))


def read_av(source: Picture) -> np.ndarray:
    """Read an (H, W) map of `Label` from a picture: red artery, blue vein, green crossing, white unclassified.

    Magenta arteries with cyan veins are read too. Other colours raise `InputError`, which names them.
    """
    channels = _channels(source)
    brightness = _brightness(channels)
    where = np.flatnonzero(_marked(brightness))
    if len(channels) < 3:
        raise _refusal(f"it must be in colour (red artery, blue vein), but is grey{_levels(brightness)}")
    own, peak = brightness.ravel()[where], int(brightness.max())
    half = np.where(own > peak // 2, peak // 2, own // 2)
    colour = sum((channel.ravel()[where] > half) * np.uint8(1 << bit) for bit, channel in enumerate(channels))
    share = dict(zip(_COLOURS, np.bincount(colour, minlength=8) / max(len(where), 1), strict=True))
    if share["white"] == 1 and np.mean(own <= peak // 2) > _STRAY:
        raise _refusal(f"it must be in colour (red artery, blue vein), but is grey{_levels(brightness)}")
    code = _BY_CHANNEL if min(share["magenta"], share["cyan"]) > share["red"] + share["blue"] else _USUAL
    odd = share["yellow"] + (share["cyan"] if code is _USUAL else share["red"] + share["green"])
    if odd > 2 * _STRAY or (code is _USUAL and max(share["green"], share["magenta"]) > max(share["blue"], 0.2)):
        found = ", ".join(name for name in _COLOURS if share[name] > _STRAY)
        raise _refusal(f"its colours are {found}, but arteries must be red, veins blue and crossings green")
    labels = np.zeros(brightness.shape, np.uint8)
    labels.ravel()[where] = np.array([code.get(name, Label.UNCLASSIFIED) for name in _COLOURS], np.uint8)[colour]
    return labels


def require_same_size(what: str, mask: np.ndarray, pixels: np.ndarray) -> None:
    if mask.shape[:2] != pixels.shape[:2]:
        raise _refusal(
            f"{what} is {mask.shape[1]} x {mask.shape[0]}, but the photograph is {pixels.shape[1]} x {pixels.shape[0]}"
        )


def _not_inverted(vessels: np.ndarray) -> np.ndarray:
    if (share := np.count_nonzero(vessels) / vessels.size) > MAX_VESSEL_SHARE:
        raise _refusal(f"it marks {share:.0%} of the picture, so it is inverted or not of vessels: draw them on black")
    return vessels


def _refusal(message: str) -> InputError:
    return InputError(message, Flag.UNUSABLE_MASK)


def _channels(source: Picture) -> list[np.ndarray]:
    """Give one or three 8-bit planes in which the background is dark."""
    samples = samples_of(source)
    if samples.ndim not in (2, 3) or np.atleast_3d(samples).shape[2] > 4 or samples.dtype.kind not in "buif":
        raise _refusal(f"expected numbers of shape (H, W) or (H, W, 3), got {samples.dtype} of shape {samples.shape}")
    planes = [_as_8_bits(samples)] if samples.ndim == 2 else list(cv2.split(_as_8_bits(samples)))
    if len(planes) in (2, 4) and np.ptp(alpha := planes.pop()) > 0:
        opaque = alpha > alpha.max() // 2
        planes = [plane * opaque for plane in planes]
        if not any(plane.any() for plane in planes):  # a layer drawn in black on transparency
            return [opaque.view(np.uint8)] * len(planes)
    if len(planes) == 3 and _is_colour_on_white(planes):
        ink = reduce(cv2.min, planes) <= max(plane.max() for plane in planes) // 2
        planes = [plane * ink for plane in planes]
    return planes


def _as_8_bits(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.itemsize == 1 and samples.dtype.kind != "i":
        return np.ascontiguousarray(samples).view(np.uint8)
    if samples.dtype.kind != "f" and samples.max() <= 255:
        return samples.clip(0).astype(np.uint8)
    values = np.nan_to_num(samples.astype(np.float32)).clip(0)
    return np.rint(values * (255 / (values.max() or 1))).astype(np.uint8)


def _is_colour_on_white(planes: list[np.ndarray]) -> bool:
    sample = np.array([plane[::3, ::3] for plane in planes])
    lit = (sample > sample.max() // 2).sum(axis=0, dtype=np.uint8)
    black, coloured, white = (np.count_nonzero(found) for found in (lit == 0, (lit == 1) | (lit == 2), lit == 3))
    return bool(white > coloured > black)


def _brightness(channels: list[np.ndarray]) -> np.ndarray:
    return reduce(cv2.max, channels)


def _marked(brightness: np.ndarray) -> np.ndarray:
    """Take class numbers above the lowest, or else cut at half and add any dimmer value that is not a soft edge."""
    counts = cv2.calcHist([brightness], [0], None, [256], [0, 256]).ravel()
    levels = np.flatnonzero(counts)
    if levels[-1] <= _MAX_CLASSES and len(levels) > 1:
        return brightness > levels[0]
    half = levels[-1] // 2
    marked = brightness > half
    dim = [level for level in levels[1:] if level <= half and counts[level] > _STRAY * counts[half + 1 :].sum()]
    if dim and len(levels) <= _MAX_CLASSES:
        beside = cv2.dilate(marked.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        others = np.isin(brightness, dim)
        if np.count_nonzero(others & beside) < 0.5 * np.count_nonzero(others):
            marked |= others
    return marked


def _levels(brightness: np.ndarray) -> str:
    levels = np.unique(brightness)
    return f", with the values {', '.join(map(str, levels))}" if len(levels) <= _MAX_CLASSES else ""
