"""Labelling where a photograph's retina can be seen, from the vessels found in it and from its colours."""

import cv2
import numpy as np

from retivas.training.default.textures import blurred, mean_nearby

_STEP = 4


def visibility_labels(picture: np.ndarray, vessels: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the target and weight of visibility. It is known among vessels, and where there are none for a reason.

    The reasons are a deep shadow, a flare, a dense lesion, and a blank wider than any in a clear retina. `landmarks` is
    a mask, of any size, of the disc and the fovea, which are not lesions.
    """
    size = len(picture)
    small = cv2.resize(picture, None, fx=1 / _STEP, fy=1 / _STEP, interpolation=cv2.INTER_AREA).astype(np.float32)
    field = small[..., 3] / 255
    found = cv2.resize(vessels * np.uint8(255), field.shape, interpolation=cv2.INTER_AREA) > 0
    gap = _distance_to(found)
    depth = _distance_to(np.pad(field < 0.5, 1, constant_values=True))[1:-1, 1:-1]

    def within_blank(radius: float) -> np.ndarray:
        return _distance_to((gap > radius) & (depth > radius / 3)) < 0.8 * radius

    _, green, blue = cv2.split(mean_nearby(small[..., :3], field, 4))
    among_vessels = found if found.any() else field > 0.5
    usual_green, usual_blue = np.median(green[among_vessels]), np.median(blue[among_vessels])
    shadow, flare = green < max(0.4 * usual_green, 14), blue > 1.6 * usual_blue + 25
    normal = _distance_to(cv2.resize(landmarks.view(np.uint8), field.shape) > 0) < 0.04
    sure, possible = (lesion & ~normal & (depth > 0.03) for lesion in _lesions(small, gap))
    hidden = (within_blank(0.06) & (shadow | flare)) | within_blank(0.13) | sure
    seen = ~within_blank(0.075) & ~hidden & ~((shadow | flare) & (gap > 0.02)) & ~possible
    target, weight = (cv2.resize(part.astype(np.float32), (size, size)) for part in (~hidden, seen | hidden))
    return target, weight


def _lesions(small: np.ndarray, gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where patches without vessels are surely, and where possibly, much paler or darker than their ground."""
    field = small[..., 3] / 255
    filled = np.where(field > 0.5, small[..., 1], mean_nearby(small[..., 1], field, 12))
    ground = cv2.medianBlur(cv2.convertScaleAbs(filled), 61)
    contrast = blurred(np.log((filled + 8) / (ground + np.float32(8))), 1)

    def patches(pale: float, dark: float, width: int) -> np.ndarray:
        shape = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        either = [(contrast > pale) & (gap > 0.006), (contrast < -dark) & (gap > 0.006)]
        return np.any([cv2.morphologyEx(part.view(np.uint8), cv2.MORPH_OPEN, shape) for part in either], axis=0)

    return patches(0.3, 0.33, 7), _distance_to(patches(0.13, 0.15, 5)) < 0.008


def _distance_to(mask: np.ndarray) -> np.ndarray:
    """Return each pixel's distance from a mask, as a share of the square's side."""
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) / len(mask), 1)
