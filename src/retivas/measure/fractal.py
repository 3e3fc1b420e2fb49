"""Fractal and multifractal dimensions by box counting.

Each is the mean over grids at four angles, so that it does not depend on how the camera was turned.
"""

from collections.abc import Iterator

import numpy as np

_GRIDS = 6
_SCALES = np.log(2) * ((_GRIDS - 1) / 2 - np.arange(_GRIDS))
"""The log of each grid's number of boxes across, finest first, less their mean."""
_TURNS = np.radians([0, 22.5, 45, 67.5])
_FINEST_MULTIFRACTAL = 128


def fractal_dimension(points: np.ndarray, *, finest: int = 256) -> float:
    """The slope of log boxes against log scale, for (N, 2) points that lie closer than the smallest box.

    Six grids have from `finest` boxes across the points' extent down to a 32nd of that.
    """
    counts = []
    for boxes in _boxes(points, finest):
        grid = np.zeros((finest, finest), bool)
        grid.ravel()[boxes] = True
        for _ in range(_GRIDS):
            counts.append(np.count_nonzero(grid))
            grid = (grid[::2] | grid[1::2]).view(np.uint16) != 0  # each pair of columns is one 16-bit number
    return _mean_slopes(np.log(counts))[0]


def multifractal_dimensions(points: np.ndarray) -> tuple[float, float, float]:
    """The capacity, information and correlation dimensions of (N, 2) points, spaced well within the smallest box.

    Each is the slope of the Renyi entropy of the boxes' shares against the log of their number across, for grids of
    4 to 128 boxes across the points' extent.

    >>> line = np.linspace((0, 0), (300, 900), 4000)
    >>> print(np.round(multifractal_dimensions(line), 1))
    [1. 1. 1.]
    """
    finest, entropies = _FINEST_MULTIFRACTAL, []
    for boxes in _boxes(points, finest):
        grid = np.bincount(boxes, minlength=finest**2).reshape(finest, finest)
        for _ in range(_GRIDS):
            shares = grid[grid > 0] / len(points)
            entropies.append([np.log(len(shares)), -shares @ np.log(shares), -np.log(shares @ shares)])
            grid = grid[::2, ::2] + grid[1::2, ::2] + grid[::2, 1::2] + grid[1::2, 1::2]
    capacity, information, correlation = _mean_slopes(np.array(entropies))
    return capacity, information, correlation


def _boxes(points: np.ndarray, across: int) -> Iterator[np.ndarray]:
    """Yield, for each angle, the flat index of every point's box in a square grid over the points' extent."""
    for turn in _TURNS:
        turned = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) @ points.T
        low, high = turned.min(axis=1, keepdims=True), turned.max(axis=1, keepdims=True)
        shares = (turned - (low + high) / 2) / (high - low).max() + 0.5
        rows, columns = (shares * across + 1e-6).astype(int).clip(0, across - 1)
        yield rows * across + columns


def _mean_slopes(values: np.ndarray) -> list[float]:
    """The slope against log scale of each column of `values`, whose rows are the grids of one angle after another."""
    mean = values.reshape(len(_TURNS), _GRIDS, -1).mean(axis=0)
    return [float(slope) for slope in _SCALES @ mean / (_SCALES @ _SCALES)]
