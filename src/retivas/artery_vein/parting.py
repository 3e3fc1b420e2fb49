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
    kept = vessels.copy()
    for outline in cv2.findContours(seams.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if np.hypot(*cv2.boundingRect(outline)[2:]) >= _MIN_SEAM:
            cv2.drawContours(kept.view(np.uint8), [outline], 0, 0, cv2.FILLED)
    return kept
