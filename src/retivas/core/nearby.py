"""Finding the points that lie near each other. Importing SciPy's trees would take longer than a whole analysis."""

import numpy as np


def pairs_within(first: np.ndarray, second: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Indices into two (N, 2) arrays, and the distances, of every pair of points that are at most `reach` apart.

    >>> print(*pairs_within(np.array([[0, 0], [9, 9]]), np.array([[5, 5], [9, 8]]), 2))
    [1] [1] [1.]
    """
    # On a grid as coarse as the reach, a point's partners lie in three runs of three cells.
    across = 2**20
    cells, own = (np.floor(points / reach).astype(np.int64) @ (across, 1) for points in (first, second))
    order = np.argsort(cells, kind="stable")
    middles = (own[:, None] + (-across, 0, across)).ravel()
    low, high = np.searchsorted(cells[order], middles - 1), np.searchsorted(cells[order], middles + 1, "right")
    run = np.repeat(np.arange(len(middles)), high - low)
    one, other = order[np.arange(len(run)) + (high - np.cumsum(high - low))[run]], run // 3
    offsets = first.take(one, axis=0) - second.take(other, axis=0)
    distance = np.sqrt(offsets[:, 0] ** 2 + offsets[:, 1] ** 2)
    near = np.flatnonzero(distance <= reach)
    return one[near], other[near], distance[near]
