"""Telling from the outline of what is lit that a frame holds several fields, or was squeezed."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from retivas.fundus.circles import followed_circle

_ON_OUTLINE_PX = 1.5
_MIN_NOTCHED, _MIN_MONTAGE_ARC = 1.01, 0.2
_OTHER_LEVELS = (12, 24, 6)


def has_several_fields(contrast: np.ndarray, level: int, circle: tuple[float, float, float] | None) -> bool:
    """Say whether a small picture of how far each pixel is from the surround shows two fields or more.

    The field was found above `level`, with `circle` as its x, y and radius.
    """
    # Two fields can defeat the search for a circle, and `level` may then lie below a surround that is not quite black.
    for tried in (level,) if circle else (level, int(np.percentile(contrast, 75) / 2)):
        lit, outlines = _regions(contrast, tried)
        if circle and all(np.hypot(*(part[:, 0] - circle[:2]).T).max() < 1.1 * circle[2] for part in outlines):
            continue
        if outlines and _has_two_fields(cv2.drawContours(lit, outlines, -1, 1, cv2.FILLED), circle):
            return True
    return False


def is_montage(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Say whether the outline has notches, and follows two circles of about one size that each bulge from the other."""
    corners = outline.astype(np.float32)
    if cv2.contourArea(cv2.convexHull(corners)) < _MIN_NOTCHED * cv2.contourArea(corners):
        return False
    fields = []
    for _ in range(3):
        circle, arc = followed_circle(outline, shape, 600)
        outline = outline[np.abs(circle.distances(outline)) > 3]
        # An eyelid's shadow may be round too, but what it encloses is dark.
        depth = cv2.pointPolygonTest(corners, (float(circle.column), float(circle.row)), True)
        if arc > _MIN_MONTAGE_ARC and depth > 0.6 * circle.radius:
            fields.append(circle)
    return any(
        small.radius > 0.7 * large.radius
        and large.distances(np.array([[small.column, small.row]])) > -0.7 * small.radius
        for small, large in itertools.combinations(sorted(fields, key=lambda circle: circle.radius), 2)
    )


def height_over_width(contrast: np.ndarray, level: int) -> float:
    """Return the shape of the upright oval that the field's edge follows in such a picture, or 1 if it follows none."""
    # An oval can mislead the search for a circle into a level at which its edge is ragged, so others are tried too.
    for tried in (level, *_OTHER_LEVELS):
        outlines = _regions(contrast, tried)[1]
        if outlines and (ratio := _axis_ratio(max(outlines, key=cv2.contourArea)[:, 0])):
            return ratio
    return 1.0


def _regions(contrast: np.ndarray, level: int) -> tuple[np.ndarray, Sequence[np.ndarray]]:
    lit = cv2.morphologyEx((contrast > level).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    return lit, cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]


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


def _axis_ratio(outline: np.ndarray) -> float | None:
    """Return the height over the width of the upright oval that an outline follows, if it follows one."""
    # Straight cuts and the frame's own edges are level or upright, so only the slanting stretches count.
    along = np.abs(np.roll(outline, 6, axis=0) - np.roll(outline, -6, axis=0))
    points = (outline - outline.mean(axis=0))[along.min(axis=1) > 0.2 * along.max(axis=1)]
    if len(points) < max(0.15 * len(outline), 60):
        return None
    if _fitted(points, np.ones((2, 1)))[1] > 0.85:
        return 1.0
    oval, on_oval = _fitted(points, np.eye(2))
    return float(np.sqrt(oval[0] / oval[1])) if on_oval > 0.85 else None


def _fitted(points: np.ndarray, tied: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit a x² + b y² + c x + d y = 1, and return (a, b) and the share of points on it. `tied` can make a equal b."""
    terms, on = np.column_stack([points**2 @ tied, points]), np.ones(len(points), bool)
    for reach in (4, 2, 1, 1):
        solution = np.linalg.lstsq(terms[on], np.ones(on.sum()), rcond=None)[0]
        squares = tied @ solution[:-2]
        miss = np.abs(terms @ solution - 1) / (np.hypot(*(2 * squares * points + solution[-2:]).T) + 1e-9)
        on = miss < reach * _ON_OUTLINE_PX
        if on.mean() < 0.3 or squares.min() <= 0:
            return squares, 0.0
    return squares, float(on.mean())
