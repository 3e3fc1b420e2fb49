"""Reading regions off the landmark networks' maps."""

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.landmarks import Disc


def strongest(probability: np.ndarray, level: float) -> tuple[np.ndarray, float]:
    """Return the region above `level` that holds the most probability, and its share of all such regions'."""
    above = probability > level
    count, labels = cv2.connectedComponents(above.view(np.uint8))
    if count <= 2:
        return above, float(count - 1)
    mass = np.bincount(labels[above], probability[above], count)
    return labels == mass.argmax(), float(mass.max() / mass.sum())


def outline_of(mask: np.ndarray) -> np.ndarray:
    """Return about 64 rows and columns around the largest region of a mask that is not empty.

    They lie on the outer edges of its pixels, and include the highest and the lowest.

    >>> outline_of(np.pad(np.ones((10, 4), bool), 3))[:, 0].max()
    np.float64(12.5)
    """
    contours, _ = cv2.findContours(np.ascontiguousarray(mask).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = max(contours, key=cv2.contourArea)[:, 0, ::-1].astype(float)
    low, high = points.min(axis=0), points.max(axis=0)
    kept = {*range(0, len(points), max(len(points) // 64, 1)), int(points[:, 0].argmin()), int(points[:, 0].argmax())}
    return low - 0.5 + (points[sorted(kept)] - low) * (high - low + 1) / np.maximum(high - low, 1)


def interior(picture: np.ndarray) -> np.ndarray:
    """Return a picture's field, short of its edge."""
    return cv2.erode(np.ascontiguousarray(picture[..., 3]), np.ones((5, 5), np.uint8), borderValue=0) > 0


def from_disc(frame: Frame, disc: Disc) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the offsets of a frame's rows and columns from the disc's centre, and each pixel's distance in radii."""
    row, column = frame.points_to_working(disc.centre).tolist()
    axis = np.arange(frame.size, dtype=np.float32)
    down, across = axis[:, None] - row, axis - column
    return [down, across], np.sqrt(down**2 + across**2) * (frame.scale / disc.radius_px)
