"""Reading regions off the landmark networks' maps."""

import cv2
import numpy as np


def strongest(probability: np.ndarray, level: float) -> tuple[np.ndarray, float]:
    """The region above `level` that holds the most probability, and its share of all such regions'."""
    count, labels = cv2.connectedComponents((probability > level).view(np.uint8))
    mass = np.bincount(labels.ravel(), probability.ravel(), count)[1:]
    return (labels == mass.argmax() + 1, float(mass.max() / mass.sum())) if count > 1 else (labels > 0, 0.0)


def interior(network_input: np.ndarray) -> np.ndarray:
    """The input's field, short of its edge."""
    return cv2.erode(network_input[3], np.ones((5, 5), np.uint8), borderValue=0) > 0
