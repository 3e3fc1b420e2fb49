"""Reading regions off the landmark networks' maps."""

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.landmarks import Disc


def strongest(probability: np.ndarray, level: float) -> tuple[np.ndarray, float]:
    """Return the region above `level` that holds the most probability, and its share of all such regions'."""
    count, labels = cv2.connectedComponents((probability > level).view(np.uint8))
    mass = np.bincount(labels.ravel(), probability.ravel(), count)[1:]
    return (labels == mass.argmax() + 1, float(mass.max() / mass.sum())) if count > 1 else (labels > 0, 0.0)


def interior(picture: np.ndarray) -> np.ndarray:
    """Return a picture's field, short of its edge."""
    return cv2.erode(np.ascontiguousarray(picture[..., 3]), np.ones((5, 5), np.uint8), borderValue=0) > 0


def from_disc(frame: Frame, disc: Disc) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the offsets of a frame's rows and columns from the disc's centre, and each pixel's distance in radii."""
    row, column = frame.points_to_working(disc.centre).tolist()
    axis = np.arange(frame.size, dtype=np.float32)
    down, across = axis[:, None] - row, axis - column
    return [down, across], np.sqrt(down**2 + across**2) * (frame.scale / disc.radius_px)
