"""Tortuosity of ordered centrelines: arc over chord, Hart's (1999) curvature measures and Grisan's (2008) density."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.core import curves

SMOOTHING_RADII, TORTUOSITY_WINDOW = 0.6, 1.5
"""In usual disc radii: the shortest wiggle that counts, and the length over which arc over chord is taken."""
_POINTS_PER_WIGGLE = 16
_MIN_TURN = 0.05
"""Radians through which a curve must turn back before its curvature counts as having changed sign."""
_MAX_ARC_OVER_CHORD = 10


@dataclass(frozen=True, eq=False)
class Tortuosity:
    """A value per curve. Lengths are in the unit of the points."""

    length: np.ndarray
    arc_over_chord: np.ndarray
    """NaN for a curve that all but closes on itself."""
    mean_curvature: np.ndarray
    mean_squared_curvature: np.ndarray
    grisan_density: np.ndarray


def tortuosity(lines: list[np.ndarray], smoothing: float) -> Tortuosity:
    """Measure the tortuosity of whole centrelines.

    Args:
        lines: Each is (n, 2) points in order.
        smoothing: Wiggles shorter than this are removed first. It is in the unit of the points.

    Returns:
        Each line's length, arc over chord, Hart's two curvature measures and Grisan's density.

    >>> angle = np.linspace(0, np.pi, 300)
    >>> half_circle = tortuosity([100 * np.column_stack([np.cos(angle), np.sin(angle)])], smoothing=20)
    >>> print(half_circle.arc_over_chord.round(2), half_circle.mean_curvature.round(3))
    [1.57] [0.01]
    """
    bends = Bends(lines, smoothing)
    ratio = bends.arc_over_chord(bends.starts[:-1], bends.starts[1:] - 1)
    length = curves.totals(bends.share, bends.starts)
    means = (
        curves.totals(values * bends.share, bends.starts) / np.maximum(length, 1e-9)
        for values in (bends.curvature, bends.curvature**2, bends.grisan_density)
    )
    return Tortuosity(length, np.where(ratio < _MAX_ARC_OVER_CHORD, ratio, np.nan), *means)


def mean_arc_over_chord(ratios: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean over stretches, taken on the root of each one's excess over 1, which is about how far it turns.

    A plain mean would weigh each turn by its square, so that a few kinks at wrongly joined vessels would decide it.
    """
    return 1 + float(np.average(np.sqrt(np.maximum(ratios - 1, 0)), weights=weights)) ** 2


class Bends:
    """Smoothed centrelines with each measure given per point, so that any part of them can be averaged by `share`."""

    def __init__(self, lines: list[np.ndarray], smoothing: float) -> None:
        self.spacing = smoothing / _POINTS_PER_WIGGLE
        points, self.starts = curves.resample(*curves.flatten(lines), self.spacing, least=4)
        self.points = curves.smooth(points, self.starts, _POINTS_PER_WIGGLE)
        self.line = curves.owners(self.starts)
        before = curves.steps(self.points, self.starts)
        self._along = np.cumsum(before)
        self.share = (before + np.roll(before, -1)) / 2
        """The length of line that each point stands for."""

        heading = np.arctan2(*np.diff(self.points, axis=0, prepend=self.points[:1]).T)
        self._turn = (np.roll(heading, -1) - heading + np.pi) % (2 * np.pi) - np.pi
        self.curvature = np.abs(self._turn) / np.maximum(self.share, 1e-9)
        for end, neighbour in ((self.starts[:-1], 1), (self.starts[1:] - 1, -1)):
            self._turn[end], self.curvature[end] = 0, self.curvature[end + neighbour]

    def arc_over_chord(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Of the stretches between two arrays of points."""
        arc, chord = self._along[last] - self._along[first], np.hypot(*(self.points[last] - self.points[first]).T)
        return (arc + 1e-12) / (np.maximum(chord, arc / _MAX_ARC_OVER_CHORD) + 1e-12)

    def arc_over_chord_within(self, window: float) -> np.ndarray:
        """Per point: that of the stretch of length `window` around it, or of its whole line if that is shorter."""
        count, start, stop = round(window / self.spacing), self.starts[self.line], self.starts[self.line + 1] - 1
        first = np.maximum(np.minimum(np.arange(len(self.points)) - count // 2, stop - count), start)
        return self.arc_over_chord(first, np.minimum(first + count, stop))

    @cached_property
    def grisan_density(self) -> np.ndarray:
        """Per point, so that a line's mean is (n - 1) / n / L times the sum of (arc / chord - 1) over its n turns."""
        heading, starts = np.cumsum(self._turn), self.starts.tolist()
        # The heading can peak or dip only where the curvature changes sign.
        turning = np.union1d(np.flatnonzero(np.diff(self._turn > 0)), np.append(self.starts[:-1], self.starts[1:] - 1))
        bounds, values, places = np.searchsorted(turning, starts).tolist(), heading[turning].tolist(), turning.tolist()
        cuts = [
            cut
            for start, low, high in zip(starts, bounds, bounds[1:], strict=False)
            for cut in (start, *(places[low + index] for index in _reversals(values[low:high])))
        ]
        turns = np.unique([*cuts, len(self.points)])
        first, line = turns[:-1], self.line[turns[:-1]]
        excess = self.arc_over_chord(first, np.minimum(turns[1:], self.starts[line + 1] - 1)) - 1
        density = (1 - 1 / np.bincount(line)[line]) * excess / np.maximum(curves.totals(self.share, turns), 1e-9)
        return density[curves.owners(turns)]


def _reversals(heading: list[float]) -> list[int]:
    """Where the heading peaks or dips by more than noise, which is where curvature changes sign."""
    found = []
    sign, high, low = 0, 0, 0
    for index, value in enumerate(heading):
        high, low = index if value > heading[high] else high, index if value < heading[low] else low
        if sign >= 0 and heading[high] - value > _MIN_TURN:
            found += [high] * (sign > 0)
            sign, low = -1, index
        elif sign <= 0 and value - heading[low] > _MIN_TURN:
            found += [low] * (sign < 0)
            sign, high = 1, index
    return found
