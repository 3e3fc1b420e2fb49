"""Fractal dimension by box counting."""

import numpy as np

_GRIDS = 6
_TURNS = np.radians([0, 22.5, 45, 67.5])


def fractal_dimension(points: np.ndarray, *, finest: int = 256, turns: np.ndarray = _TURNS) -> float:
    """The slope of log boxes against log scale, for (N, 2) points that lie closer than the smallest box.

    Six grids have from `finest` boxes across the points' extent down to a 32nd of that. The result is the
    mean over grids at several angles, so that it does not depend on how the camera was turned.
    """
    scales = np.log(2) * ((_GRIDS - 1) / 2 - np.arange(_GRIDS))
    slopes = []
    for turn in turns:
        turned = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) @ points.T
        low, high = turned.min(axis=1, keepdims=True), turned.max(axis=1, keepdims=True)
        rows, columns = (
            (((turned - (low + high) / 2) / (high - low).max() + 0.5) * finest + 1e-6).astype(int).clip(0, finest - 1)
        )
        grid = np.zeros((finest, finest), bool)
        grid.ravel()[rows * finest + columns] = True
        counts = []
        for _ in range(_GRIDS):
            counts.append(np.count_nonzero(grid))
            grid = (grid[::2] | grid[1::2]).view(np.uint16) != 0  # each pair of columns is one 16-bit number
        slopes.append(np.log(counts) @ scales / (scales @ scales))
    return float(np.mean(slopes))
