"""Parting an artery and a vein that run side by side, which a mask shows as one wide vessel."""

import cv2
import numpy as np

_SURE = 0.65
_MIN_SEAM = 16
"""In working pixels. The seam at a crossing, or where a vessel changes class, is shorter than this."""


def parted(vessels: np.ndarray, artery: np.ndarray) -> np.ndarray:
    """The working mask `vessels`, cut along every long seam between an artery and a vein."""

    def beside(mask: np.ndarray, size: int) -> np.ndarray:
        return cv2.dilate((mask & vessels).view(np.uint8), np.ones((size, size), np.uint8)).view(bool)

    is_artery = artery > 0.5
    seams = vessels & beside(is_artery, 3) & beside(~is_artery, 3)
    seams &= beside(artery > _SURE, 7) & beside(artery < 1 - _SURE, 7)
    _, seam, boxes, _ = cv2.connectedComponentsWithStats(seams.view(np.uint8))
    long = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) >= _MIN_SEAM
    kept = vessels.copy()
    kept[seams] = ~long[seam[seams]]
    return kept
