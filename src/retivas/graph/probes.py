"""Places on a photograph's most conspicuous vessels, found with no mask. The camera is judged from them."""

import cv2
import numpy as np

from retivas.graph.place import FieldCircle

_SIZE, _CELL, _MOST = 384, 12, 224
"""The field is searched at this size. Each cell offers its strongest ridge, and the strongest of those are kept."""
_SIGMA, _MARGIN = 1.6, 7


def find_probes(pixels: np.ndarray, field: np.ndarray, circle: FieldCircle) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) places on dark ridges of the green channel that are as wide as main vessels, and the normal at each."""
    reach = (np.arange(_SIZE // 2) + 0.5) * circle.diameter_px / _SIZE
    rows, columns = (_either_side(centre, reach) for centre in (circle.row, circle.column))
    inside = field.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    inside[(rows < 0) | (rows >= field.shape[0])] = inside[:, (columns < 0) | (columns >= field.shape[1])] = False
    inside = cv2.erode(inside.view(np.uint8), np.ones((2 * _MARGIN + 1,) * 2, np.uint8), borderValue=0)
    green = pixels[..., 1][rows.clip(0, len(pixels) - 1)[:, None], columns.clip(0, pixels.shape[1] - 1)]
    # A share of the light counts the same everywhere, except in a shadow, where it would be mostly noise.
    floor = np.float32(0.5 * cv2.mean(green, inside)[0] + 1)
    smooth = cv2.GaussianBlur(cv2.log(green + floor), (9, 9), _SIGMA)
    down, right, mixed = (cv2.Sobel(smooth, -1, *order) for order in ((0, 2), (2, 0), (1, 1)))
    # The greater curvature less the size of the lesser, which is small for spots and crossings.
    strength = np.minimum(down + right, cv2.magnitude(down - right, 2 * mixed)) * inside

    across = _SIZE // _CELL
    cells = strength.reshape(across, _CELL, across, _CELL).swapaxes(1, 2).reshape(across**2, -1)
    best = cells.argmax(axis=1)
    peaks = cells[np.arange(across**2), best]
    kept = np.argsort(-peaks)[: min(_MOST, np.count_nonzero(peaks > 1e-4))]
    at = kept // across * _CELL + best[kept] // _CELL, kept % across * _CELL + best[kept] % _CELL
    angle = np.arctan2(2 * mixed[at], down[at] - right[at]) / 2
    return np.column_stack([rows[at[0]], columns[at[1]]]), np.column_stack([np.cos(angle), np.sin(angle)])


def _either_side(centre: float, reach: np.ndarray) -> np.ndarray:
    """The pixels at these distances before and after a centre, rounded alike on both sides."""
    after = np.floor(centre + reach + 0.5).astype(int)
    return np.concatenate([round(2 * centre) - after[::-1], after])
