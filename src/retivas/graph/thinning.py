"""Thinning a mask to lines one pixel wide, by the first method of Guo and Hall (1989)."""

import numpy as np

_STEPS = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
"""The eight neighbours, clockwise from the one above. Neighbour `n` is bit `n` of a pixel's code."""


def _removable() -> np.ndarray:
    """(2, 256): whether a pixel with each code may go, in each of the two passes."""
    around = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
    sides, corners, next_sides = around[:, ::2], around[:, 1::2], np.roll(around[:, ::2], -1, axis=1)
    one_piece = (~sides & (corners | next_sides)).sum(axis=1) == 1
    thickness = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    up, up_right, right, down_right, down, down_left, left, up_left = around.T
    sheltered = (down | down_left | ~up_left) & left, (up | up_right | ~down_right) & right
    return one_piece & (thickness >= 2) & (thickness <= 3) & ~np.array(sheltered)


_REMOVABLE = _removable()


def thin(mask: np.ndarray) -> np.ndarray:
    """The skeleton of a boolean mask.

    Vessels cover a tenth of a picture, so only their own pixels are visited, which is twice as fast as
    scikit-image's `skeletonize` and spares its import (benchmarks/own_routines.py).
    """
    padded = np.pad(mask, 1)
    flat, offsets = padded.ravel().view(np.uint8), _STEPS @ (padded.shape[1], 1)
    cells, idle, turn = np.flatnonzero(padded), 0, 0
    codes, margin = np.zeros(len(flat), np.uint8), padded.shape[1] + 1
    inner = codes[margin:-margin]
    for offset in offsets[::-1]:
        inner += inner
        inner += flat[margin + offset : margin + offset + len(inner)]
    while idle < 2:
        going = _REMOVABLE[turn].take(codes.take(cells))
        gone, cells = cells.compress(going), cells.compress(~going)
        for bit, offset in enumerate(offsets):
            np.subtract.at(codes, gone - offset, np.uint8(1 << bit))
        idle, turn = 0 if len(gone) else idle + 1, 1 - turn
    flat[:] = 0
    flat[cells] = 1
    return padded[1:-1, 1:-1]
