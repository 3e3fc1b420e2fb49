"""How far the retina lies from the nearest vessel."""

import cv2
import numpy as np

from retivas.core.frame import Frame

_GRID = 512


def distances_px(places: np.ndarray, centrelines: np.ndarray, frame: Frame) -> np.ndarray:
    """The distance from each of (N, 2) places in the field to the nearest of (M, 2) centreline points.

    It is taken to the centreline and not to the vessel's edge, which moves with the photograph's blur.
    """
    grid = frame.resized(_GRID)

    def cells(points: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(grid.points_to_working(points).round().astype(int).clip(0, _GRID - 1).T)

    empty = np.ones((_GRID, _GRID), np.uint8)
    empty[cells(centrelines)] = 0
    return cv2.distanceTransform(empty, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[cells(places)] * grid.scale
