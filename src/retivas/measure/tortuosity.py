"""Tortuosity of ordered centrelines: arc over chord, Hart's (1999) curvature measures and Grisan's (2008) density."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from retivas.core import curves

SMOOTHING = 1 / 22
"""The shortest wiggle that counts, as a share of the field's diameter."""
_POINTS_PER_WIGGLE = 24
_MIN_TURN = 0.05
"""Radians through which a curve must turn back before its curvature counts as having changed sign."""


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
    """Measure (n, 2) centrelines once wiggles shorter than `smoothing` are removed.

    >>> angle = np.linspace(0, np.pi, 300)
    >>> half_circle = tortuosity([100 * np.column_stack([np.cos(angle), np.sin(angle)])], smoothing=20)
    >>> print(half_circle.arc_over_chord.round(2), half_circle.mean_curvature.round(3))
    [1.57] [0.01]
    """
    points, starts = curves.resample(*curves.flatten(lines), smoothing / _POINTS_PER_WIGGLE, least=4)
    points = curves.smooth(points, starts, _POINTS_PER_WIGGLE)
    step = curves.steps(points, starts)
    length = curves.totals(step, starts)
    chord = np.hypot(*(points[starts[1:] - 1] - points[starts[:-1]]).T)

    heading = np.arctan2(*np.diff(points, axis=0, prepend=points[:1]).T)
    turn = (np.diff(heading, prepend=heading[:1]) + np.pi) % (2 * np.pi) - np.pi
    turning = np.maximum(step, 1e-9)  # the length over which each turn is made
    for without_turn in (starts[:-1], starts[:-1] + 1):
        turn[without_turn] = turning[without_turn] = 0
    span = curves.totals(turning, starts)
    squared = turn**2 / np.maximum(turning, 1e-9)
    return Tortuosity(
        length,
        np.where(chord > 0.1 * length, length / np.maximum(chord, 1e-9), np.nan),
        curves.totals(np.abs(turn), starts) / span,
        curves.totals(squared, starts) / span,
        np.array([_grisan(points[a:b], step[a:b], turn[a:b]) for a, b in pairwise(starts)]),
    )


def _grisan(points: np.ndarray, step: np.ndarray, turn: np.ndarray) -> float:
    """(n - 1) / n / L times the sum of (arc / chord - 1) over the n stretches of one curvature sign."""
    cuts = np.array([0, *_reversals(np.cumsum(turn).tolist()), len(points) - 1])
    if len(cuts) == 2:
        return 0.0
    along = np.cumsum(step)
    arcs, chords = np.diff(along[cuts]), np.hypot(*np.diff(points[cuts], axis=0).T)
    return float((len(arcs) - 1) / len(arcs) / along[-1] * (arcs / np.maximum(chords, 0.1 * arcs) - 1).sum())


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
