"""Many ordered curves in one flat array: curve i is `values[starts[i] : starts[i + 1]]`."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

_BLOCK = 40
"""A long curve is smoothed this many points at a time, with as many on each side. Further ones have no effect."""


def owners(starts: np.ndarray) -> np.ndarray:
    """The curve that each point belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def flatten(curves: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Points and starts of a list of (n, 2) curves, which may be empty."""
    return np.concatenate([np.empty((0, 2)), *curves]), np.cumsum([0, *map(len, curves)])


def joined(runs: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Indices and starts of a list of runs of indices, which may be empty."""
    return np.concatenate([np.empty(0, int), *runs]), np.cumsum([0, *map(len, runs)])


def steps(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The distance from each point to the one before it on its curve; zero for the first."""
    distance = np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T)
    distance[starts[:-1]] = 0
    return distance


def totals(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each curve's sum."""
    return np.bincount(owners(starts), values, len(starts) - 1).astype(float)


def resample(points: np.ndarray, starts: np.ndarray, spacing: float, least: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Space each curve's points evenly, about `spacing` apart, keeping its ends."""
    if len(starts) < 2:
        return points, starts
    step = steps(points, starts)
    lengths = totals(step, starts)
    step[starts[:-1]] = 1  # keeps the curves apart on one shared axis
    along = np.cumsum(step)
    counts = np.maximum(np.round(lengths / spacing).astype(int) + 1, least)
    new_starts = np.cumsum([0, *counts])
    curve = owners(new_starts)
    share = (np.arange(len(curve)) - new_starts[curve]) / (counts[curve] - 1)
    wanted = along[starts[curve]] + share * lengths[curve]
    return np.column_stack([np.interp(wanted, along, axis) for axis in points.T]), new_starts


def smooth(values: np.ndarray, starts: np.ndarray, wavelength: float) -> np.ndarray:
    """Remove wiggles shorter than `wavelength` points, up to about 25, without shrinking arcs or bending ends.

    This is Whittaker's smoother with third differences, so a parabola passes unchanged.
    """
    smoothed = np.empty(values.shape)
    for start, stop in pairwise(starts.tolist()):
        size = min(stop - start, 3 * _BLOCK)
        smoother, step = _smoother(size, wavelength), size if size == stop - start else _BLOCK
        for first in range(start, stop, step):
            window, last = max(min(first - _BLOCK, stop - size), start), min(first + step, stop)
            smoothed[first:last] = smoother[first - window : last - window] @ values[window : window + size]
    return smoothed


@lru_cache(maxsize=512)
def _smoother(size: int, wavelength: float) -> np.ndarray:
    differences = np.diff(np.eye(size), 3, axis=0)
    return np.linalg.inv(np.eye(size) + (wavelength / (2 * np.pi)) ** 6 * differences.T @ differences)


def window_sums(values: np.ndarray, starts: np.ndarray, reach: int | np.ndarray) -> np.ndarray:
    """The sum over the points within `reach` places of each point on its own curve. Unsigned integers sum exactly."""
    index, curve = np.arange(len(values)), owners(starts)
    running = np.zeros((len(values) + 1, *values.shape[1:]), np.int32 if values.dtype.kind == "u" else float)
    running[1:] = values
    np.cumsum(running, axis=0, dtype=running.dtype, out=running)
    return running[np.minimum(index + reach + 1, starts[curve + 1])] - running[np.maximum(index - reach, starts[curve])]


def tangents(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Unit vectors along each curve."""
    curve, index = owners(starts), np.arange(len(points))
    return unit(points[np.minimum(index + 1, starts[curve + 1] - 1)] - points[np.maximum(index - 1, starts[curve])])


def normals(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Unit vectors across each curve."""
    return tangents(points, starts)[:, ::-1] * (1, -1)


def outward(points: np.ndarray, starts: np.ndarray, ends: np.ndarray, reach: int) -> np.ndarray:
    """Unit vectors out of `ends`, over their last `reach` places. Curve `c` has ends `2 * c` and `2 * c + 1`."""
    first, last = starts[ends // 2], starts[ends // 2 + 1] - 1
    behind = np.where(ends % 2, np.maximum(last - reach, first), np.minimum(first + reach, last))
    return unit(points[np.where(ends % 2, last, first)] - points[behind])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.hypot(vectors[..., 0], vectors[..., 1]), 1e-9)[..., None]


def turn_deg(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The angle between two arrays of (..., 2) headings, from 0 to 180 degrees."""
    cross = before[..., 0] * after[..., 1] - before[..., 1] * after[..., 0]
    return np.degrees(np.abs(np.arctan2(cross, before[..., 0] * after[..., 0] + before[..., 1] * after[..., 1])))


def medians(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each curve's median, passing over NaN; NaN where there is nothing else."""
    order = np.argsort(values)
    curve = owners(starts)[order].astype(np.min_scalar_type(len(starts)))  # small integers sort several times faster
    ordered = np.append(values[order[np.argsort(curve, kind="stable")]], np.nan)
    counts = totals(np.isfinite(values), starts).astype(int)
    middle = (ordered[starts[:-1] + np.maximum(counts - 1, 0) // 2] + ordered[starts[:-1] + counts // 2]) / 2
    return np.where(counts > 0, middle, np.nan)
