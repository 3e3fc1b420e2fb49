"""Fractal dimension by box counting."""

import numpy as np

_BOXES_ACROSS = 2 ** np.arange(3, 9)
_TURNS = np.radians([0, 22.5, 45, 67.5])


def fractal_dimension(points: np.ndarray, *, turns: np.ndarray = _TURNS) -> float:
    """The slope of log boxes against log scale, for (N, 2) points that lie closer than the smallest box.

    The grids have 8 to 256 boxes across the points' extent. The result is the mean over grids at several
    angles, so that it does not depend on how the camera was turned.
    """
    slopes = []
    for turn in turns:
        turned = points @ np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        low, high = np.array([[axis.min(), axis.max()] for axis in turned.T]).T
        cells = (((turned - (low + high) / 2) / (high - low).max() + 0.5) * _BOXES_ACROSS[-1] + 1e-6).astype(int)
        grid = np.zeros((_BOXES_ACROSS[-1],) * 2, bool)
        grid[tuple(cells.clip(0, _BOXES_ACROSS[-1] - 1).T)] = True
        counts = []
        for _ in _BOXES_ACROSS:
            counts.append(np.count_nonzero(grid))
            grid = grid[::2, ::2] | grid[1::2, ::2] | grid[::2, 1::2] | grid[1::2, 1::2]
        slopes.append(np.polyfit(np.log(_BOXES_ACROSS), np.log(counts[::-1]), 1)[0])
    return float(np.mean(slopes))
