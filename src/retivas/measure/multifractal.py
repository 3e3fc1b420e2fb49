"""The generalised dimensions of orders 0, 1 and 2, by counting boxes."""

import numpy as np

_BOXES_ACROSS = 2 ** np.arange(7, 1, -1)
_TURNS = np.exp(1j * np.radians([0, 22.5, 45, 67.5]))


def multifractal_dimensions(points: np.ndarray) -> tuple[float, float, float]:
    """The capacity, information and correlation dimensions of (N, 2) points, spaced well within the smallest box.

    Each is the slope of the Renyi entropy of the boxes' shares against the log of their number across, for grids of
    4 to 128 boxes across the points' extent. The result is the mean over four angles of the grid.

    >>> line = np.linspace((0, 0), (300, 900), 4000)
    >>> print(np.round(multifractal_dimensions(line), 1))
    [1. 1. 1.]
    """
    finest, entropies = _BOXES_ACROSS[0], []
    for turn in _TURNS:
        turned = (points[:, 0] + 1j * points[:, 1]) * turn
        extent = max(np.ptp(turned.real), np.ptp(turned.imag))
        rows, columns = (
            (((axis - (axis.min() + axis.max()) / 2) / extent + 0.5) * finest + 1e-6).astype(int).clip(0, finest - 1)
            for axis in (turned.real, turned.imag)
        )
        grid = np.bincount(rows * finest + columns, minlength=finest**2).reshape(finest, finest)
        for _ in _BOXES_ACROSS:
            shares = grid[grid > 0] / len(points)
            entropies.append([np.log(len(shares)), -shares @ np.log(shares), -np.log(shares @ shares)])
            grid = grid[::2, ::2] + grid[1::2, ::2] + grid[::2, 1::2] + grid[1::2, 1::2]
    mean = np.reshape(entropies, (len(_TURNS), -1, 3)).mean(axis=0)
    capacity, information, correlation = np.polyfit(np.log(_BOXES_ACROSS), mean, 1)[0].tolist()
    return capacity, information, correlation
