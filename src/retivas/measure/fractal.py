"""Fractal and multifractal dimensions by box counting.

Each is the mean over grids at four angles, so that it does not depend on how the camera was turned.
"""

from collections.abc import Iterator

import numpy as np

_GRIDS, _COARSEST = 6, 4
_TURNS = np.radians([0, 22.5, 45, 67.5])
_FINEST_MULTIFRACTAL = 128


def fractal_dimension(points: np.ndarray, *, finest: int = 256, weights: np.ndarray | None = None) -> float:
    """The box-counting dimension of some points: the slope of log boxes against log scale.

    Args:
        points: (N, 2), closer together than the smallest box.
        finest: The most boxes across the points' extent, a power of two. It is halved five times, or down to 4.
        weights: From 0 to 1 for each point. A box counts for as much as its heaviest point. By default all count fully.

    Returns:
        The mean slope over grids at four angles: 1 for a line and 2 for a filled square.

    >>> rows, columns = np.indices((1024, 1024))
    >>> round(fractal_dimension(np.argwhere(rows & columns == 0)), 1)  # Sierpinski's triangle has 1.585
    1.6
    """
    weights = np.ones(len(points)) if weights is None else weights
    grids = np.zeros((len(_TURNS), finest, finest))
    for grid, boxes in zip(grids, _boxes(points, finest), strict=True):
        np.maximum.at(grid.ravel(), boxes, weights)
    return float(box_slopes(grids).mean())


def box_slopes(grids: np.ndarray) -> np.ndarray:
    """The box-counting slope of each of (N, M, M) grids, none of them empty, whose boxes hold their weights."""
    counts: list[np.ndarray] = []
    while len(counts) < _GRIDS and grids.shape[1] >= _COARSEST:
        counts.append(grids.sum(axis=(1, 2)))
        grids = np.maximum(grids[:, ::2], grids[:, 1::2])
        grids = np.maximum(grids[..., ::2], grids[..., 1::2])
    return _slope(np.log(counts))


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
    capacity, information, correlation = _slope(np.reshape(entropies, (len(_TURNS), _GRIDS, 3)).mean(axis=0)).tolist()
    return capacity, information, correlation


def _boxes(points: np.ndarray, across: int) -> Iterator[np.ndarray]:
    """Yield, for each angle, the flat index of every point's box in a square grid over the points' extent."""
    for turn in _TURNS:
        turned = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) @ points.T
        low, high = turned.min(axis=1, keepdims=True), turned.max(axis=1, keepdims=True)
        shares = (turned - (low + high) / 2) / (high - low).max() + 0.5
        rows, columns = (shares * across + 1e-6).astype(int).clip(0, across - 1)
        yield rows * across + columns


def _slope(values: np.ndarray) -> np.ndarray:
    """The slope of `values` against log scale. Each row is a grid with half as many boxes across as the last."""
    scales = np.log(2) * ((len(values) - 1) / 2 - np.arange(len(values)))
    return np.asarray(scales @ values / (scales @ scales))
