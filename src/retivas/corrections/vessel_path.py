"""Following a vessel through the places that a person clicked.

Between two clicks, the photograph is turned so that they lie on one row. Dynamic programming then finds the smooth line
from one to the other that best keeps to a ridge, whether a dark one or, as along an artery with a broad reflex, a pale
one. The line never turns back, so it cannot make a hook. Lengths are in working pixels, of which the field is 1,024
across. benchmarks/traces.py measures the result.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.errors import InputError

_FIELD_PX = 1024
_DARK, _PALE, _PINK = (0.0, 1.0), (-0.5, -0.5), (-1.0, 1.0)
"""Mixtures of log red and log green in which a vessel is a trough."""
_RIDGES = ((1.5, _DARK), (2.5, _DARK), (4.0, _DARK), (1.5, _PALE), (3.5, _PALE), (3.5, _PINK))
"""The scale and the colour of each kind of ridge."""
_STEP, _SLOPES = 4, np.arange(-7, 8)
"""The line advances by a step, and goes aside by one of these."""
_SNAP, _SHORTEST, _FARTHEST_ASIDE, _MARGIN = 3, 12, 110, 16
_BEND, _SWITCH, _SLANT, _DETOUR = 0.5, 6.0, 0.5, 1.0
"""The cost of changing slope by one, of changing the kind of ridge, and of a step at 45 degrees or farthest aside."""
_PLAIN = 4.0
"""A ridge earns at most this for a step, so that a darker vessel nearby draws no line aside."""
_OTHER_CLASS, _FOUND, _OPEN = range(3)
_WORTH = np.array([0, 0.8, 1], np.float32)
"""What a ridge is worth on a vessel of the other class, on any other that was found, and on open retina."""
_STRETCH = 5
_FAINT, _DARK_ENOUGH, _PALE_ENOUGH = 1.0, 1.7, 1.5
"""The strength that a dark ridge needs to be a vessel, and to get a width; and that any other needs to be a vessel."""


@dataclass(frozen=True, eq=False)
class Way:
    """The line that was followed."""

    line: np.ndarray
    """Rows of x, y and radius in the photograph's pixels."""
    strength: float
    """How far a ridge stands out of the retina's texture, at both ends and along most of the line."""
    darkness: float
    """The same for a dark ridge alone."""
    width_px: float | None = None
    """The vessel's width, once that has been measured or set."""

    def with_width(self, width_px: float) -> "Way":
        """Return the same line, drawn this wide."""
        line = np.column_stack([self.line[:, :2], np.full(len(self.line), width_px / 2)])
        return replace(self, line=line, width_px=width_px)

    @property
    def shows(self) -> bool:
        """Whether a vessel shows along the line."""
        return self.darkness >= _FAINT or self.strength >= _PALE_ENOUGH

    @property
    def measurable(self) -> bool:
        """Whether the vessel is dark enough for its edges to be found without a person."""
        return self.darkness >= _DARK_ENOUGH


class Tracer:
    """Follows vessels in one photograph. `picture` is that photograph in RGB, at any size."""

    def __init__(self, picture: np.ndarray, findings: Findings) -> None:
        self._field = findings.field
        size = np.rint(np.multiply(self._field.shape, _FIELD_PX / findings.frame.side)).astype(int)
        self._zoom, self._size = size / self._field.shape, size[::-1].tolist()
        how = cv2.INTER_AREA if len(picture) > size[0] else cv2.INTER_CUBIC
        self._colours = np.log(cv2.resize(picture, self._size, interpolation=how)[..., :2] + np.float32(4))
        self._inside = cv2.erode(self._reduced(self._field.view(np.uint8)), np.ones((9, 9), np.uint8))

    def follow(self, clicks: np.ndarray, av: np.ndarray, label: Label) -> Way:
        """The vessel of class `label` through (row, column) `clicks`. It shuns the other class in the map `av`."""
        if not ((clicks >= 0) & (clicks <= np.subtract(self._field.shape, 1))).all():
            raise InputError("every point of a vessel must lie in the photograph")
        places = (clicks + 0.5) * self._zoom - 0.5
        if len(places) < 2 or np.hypot(*np.diff(places, axis=0).T).sum() < _SHORTEST:
            raise InputError("the points are too close: click where the vessel starts, and then where it ends")
        av = self._reduced(av)
        ground = np.full(av.shape, _OPEN, np.uint8)
        for kind, mask in ((_FOUND, av > 0), (_OTHER_CLASS, av == Label.ARTERY + Label.VEIN - label)):
            ground[cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0] = kind
        ground *= self._inside
        legs = [self._leg(start, stop, ground) for start, stop in pairwise(places) if (start != stop).any()]
        points, scale, strength, darkness = (np.concatenate(parts) for parts in zip(*legs, strict=True))

        whole = np.array([0, len(points)])
        points, whole = curves.resample(points, whole, 2)
        points = (curves.smooth(points, whole, 16) + 0.5) / self._zoom - 0.5
        radius = np.full(len(points), 1.2 * np.median(scale) / self._zoom.mean())
        return Way(np.column_stack([points[:, ::-1], radius]), _mostly(strength), _mostly(darkness))

    def _reduced(self, mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask, self._size, interpolation=cv2.INTER_NEAREST_EXACT)

    def _leg(self, start: np.ndarray, stop: np.ndarray, ground: np.ndarray) -> tuple[np.ndarray, ...]:
        """At each step from one click to the next: the place, the ridge's scale, its strength and its darkness."""
        length = float(np.hypot(*(stop - start)))
        steps, half = max(round(length / _STEP), 1), int(min(0.35 * length, _FARTHEST_ASIDE)) + _MARGIN
        along, aside = (stop - start) / (steps * _STEP), (stop - start)[::-1] * (1, -1) / length
        corner = start - _MARGIN * along - half * aside
        matrix, size = np.column_stack([aside, along, corner])[::-1], (2 * half + 1, steps * _STEP + 2 * _MARGIN + 1)
        flags, rows = cv2.WARP_INVERSE_MAP, slice(_MARGIN, -_MARGIN, _STEP)
        colours = cv2.warpAffine(self._colours, matrix, size, None, flags | cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        ground = cv2.warpAffine(ground, matrix, size, None, flags | cv2.INTER_NEAREST)
        ridges, ground = _ridges(colours, ground, rows), ground[rows]
        kind, slope, offset = _best_line(ridges, _WORTH[ground])
        step = np.arange(steps + 1)
        places = start + np.outer(step * _STEP, along) + np.outer(offset - half, aside)
        on_line = ridges[step, :, slope, offset]
        darkness = on_line[:, [colour == _DARK for _, colour in _RIDGES]].max(axis=1)
        judged = ground[step, offset] == _OPEN  # a vessel that was found says nothing of this one
        return places, np.array([scale for scale, _ in _RIDGES])[kind], on_line[step, kind][judged], darkness[judged]


def _ridges(colours: np.ndarray, ground: np.ndarray, rows: slice) -> np.ndarray:
    """By step, kind of ridge, slope and offset: the curvature across the line, in units of the retina's texture."""
    heading = np.arctan2(_SLOPES, _STEP).astype(np.float32)[:, None]
    cos, sin, free = np.cos(heading), np.sin(heading), ground[rows] != _OTHER_CLASS
    bare = _painted_out(colours, ground != _OPEN)
    ridges = np.zeros((len(free), len(_RIDGES), len(_SLOPES), free.shape[1]), np.float32)
    for kind, (scale, colour) in enumerate(_RIDGES if free.any() else ()):
        smooth = cv2.GaussianBlur((bare if colour == _PALE else colours) @ np.array(colour, np.float32), (0, 0), scale)
        aside, along, both, by_aside, by_along = (
            cv2.Sobel(smooth, cv2.CV_32F, x, y, scale=1 / (8 if x + y == 1 else 4))[rows]
            for x, y in ((2, 0), (0, 2), (1, 1), (1, 0), (0, 1))
        )
        texture = 1.4826 * float(np.median(np.abs(np.concatenate([aside[free], along[free]])))) + 0.002 / scale**2
        across = cos**2 * aside[:, None] - 2 * cos * sin * both[:, None] + sin**2 * along[:, None]
        # A spot curves along the line too, and the edge of something wide slopes across it.
        unlike = 0.5 * np.abs((aside + along)[:, None] - across)
        unlike += 0.5 / scale * np.abs(cos * by_aside[:, None] - sin * by_along[:, None])
        ridges[:, kind] = (across - unlike) / np.float32(texture)
    return ridges


def _painted_out(colours: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """The picture with these vessels no darker than the retina, since the retina beside a dark one is a pale ridge."""
    wide = cv2.dilate(vessels.view(np.uint8), np.ones((7, 7), np.uint8))[..., None] > 0
    retina = cv2.blur(colours * ~wide, (31, 31)) / np.maximum(cv2.blur(np.float32(~wide), (31, 31)), 1e-3)[..., None]
    return np.where(wide, np.maximum(colours, retina), colours)


def _best_line(ridges: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """The kind of ridge, the slope and the offset at each step of the line that earns most, by Viterbi's method."""
    _, _, slopes, width = ridges.shape
    totals = worth[:, None, None] * _PLAIN * np.tanh(np.maximum(ridges, -1) / _PLAIN)
    totals -= (_SLANT * (_SLOPES[:, None] / _STEP) ** 2 + _DETOUR * np.abs(np.linspace(-1, 1, width))).astype("f4")
    away = np.abs(np.arange(width) - width // 2) > _SNAP
    totals[0][..., away] = totals[-1][..., away] = totals[..., 0] = totals[..., -1] = -np.inf
    came_from = (np.arange(width) - _SLOPES[:, None]).clip(0, width - 1) + width * np.arange(slopes)[:, None]
    for before, now in pairwise(totals):
        best = np.maximum(before, before.max(axis=0) - _SWITCH)
        bent = best.copy()
        for by in (1, 2):
            np.maximum(bent[:, by:], best[:, :-by] - _BEND * by**2, out=bent[:, by:])
            np.maximum(bent[:, :-by], best[:, by:] - _BEND * by**2, out=bent[:, :-by])
        now += bent.reshape(len(bent), -1).take(came_from, axis=1)

    line = [np.unravel_index(totals[-1].argmax(), totals.shape[1:])]
    for before in totals[-2::-1]:
        kind, slope, offset = line[-1]
        offset, turn = offset - _SLOPES[slope], np.abs(np.arange(slopes) - slope)
        options = before[..., offset] - np.where(turn > 2, np.inf, _BEND * turn**2)
        options -= _SWITCH * (np.arange(len(options)) != kind)[:, None]
        line.append((*np.unravel_index(options.argmax(), options.shape), offset))
    return np.array(line[::-1]).T


def _mostly(values: np.ndarray) -> float:
    """The level that the means of three in four short stretches reach, and one near each end."""
    if not len(values):
        return 0.0
    reach = min(_STRETCH, len(values))
    means = np.convolve(values, np.ones(reach) / reach, "valid")
    return float(min(np.quantile(means, 0.25), means[:_STRETCH].max(), means[-_STRETCH:].max()))
