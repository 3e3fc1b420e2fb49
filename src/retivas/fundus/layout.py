"""Telling from the outline of what is lit that a frame holds several fields, or was squeezed."""

import cv2
import numpy as np

from retivas.core.flags import Flag

_MAX_AXIS_RATIO = 1.08
_ON_OUTLINE_PX = 1.5


def layout_fault(lit: np.ndarray, circle: tuple[float, float, float] | None) -> Flag | None:
    """Return the fault, if any, of a small mask of what is lit. `circle` is the x, y and radius found for the field."""
    opened = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return None
    if _has_two_fields(cv2.drawContours(opened, outlines, -1, 1, cv2.FILLED), circle):
        return Flag.SEVERAL_FIELDS
    return Flag.SQUEEZED if _axis_ratio(max(outlines, key=cv2.contourArea)[:, 0]) > _MAX_AXIS_RATIO else None


def _has_two_fields(lit: np.ndarray, circle: tuple[float, float, float] | None) -> bool:
    """Whether two discs of about one size fit in the mask with a waist or a gap between them, and not in one field."""
    depth = cv2.distanceTransform(np.pad(lit, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius = float(depth.max())
    count, _, boxes, centres = cv2.connectedComponentsWithStats((depth > 0.8 * radius).view(np.uint8))
    if count < 3 or radius < 0.12 * min(lit.shape):
        return False
    if circle is None:
        # Without a round edge to go by, a shadow could have split one field. Its parts would not fill their frames.
        return bool(lit.mean() > 0.6 and np.ptp(centres[1:], axis=0).max() > 1.3 * radius and boxes[1:, 4].min() > 20)
    return bool(np.hypot(*(centres[1:] - circle[:2]).T).max() > 1.1 * circle[2])


def _axis_ratio(outline: np.ndarray) -> float:
    """Return the long axis over the short one of the upright oval that an outline follows, or 1 if it follows none."""
    # Straight cuts and the frame's own edges are level or upright, so only the slanting stretches count.
    along = np.abs(np.roll(outline, 6, axis=0) - np.roll(outline, -6, axis=0))
    points = (outline - outline.mean(axis=0))[along.min(axis=1) > 0.2 * along.max(axis=1)]
    if len(points) < 0.3 * len(outline):
        return 1.0
    terms, on = np.column_stack([points**2, points]), np.ones(len(points), bool)
    for reach in (4, 2, 1, 1):
        oval = np.linalg.lstsq(terms[on], np.ones(on.sum()), rcond=None)[0]
        miss = np.abs(terms @ oval - 1) / (np.hypot(*(2 * oval[:2] * points + oval[2:]).T) + 1e-9)
        on = miss < reach * _ON_OUTLINE_PX
        if on.mean() < 0.3 or oval[:2].min() <= 0:
            return 1.0
    return float(np.sqrt(oval[:2].max() / oval[:2].min())) if on.mean() > 0.85 else 1.0
