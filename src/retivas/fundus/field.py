"""Finding the field of view: the part of a photograph that shows retina.

The field is a circle, cut by the frame or by straight edges. Outlines are taken at a ladder of brightness
levels, and the one that follows a circle furthest round wins, so no level is tuned to a camera.
"""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import shrink
from retivas.fundus.layout import has_several_fields, height_over_width

_SEARCH_SIZE = 512
_LEVELS = (3, 5, 8, 12, 18, 26, 38, 54, 76)
_MIN_ARC = 0.12
"""Share of its circumference along which an outline must follow a circle."""
_MIN_NOTCHED, _MIN_MONTAGE_ARC = 1.01, 0.2


@dataclass(frozen=True)
class Circle:
    row: float
    column: float
    radius: float

    def distances(self, points_xy: np.ndarray) -> np.ndarray:
        """How far each point lies outside the circle; negative within it."""
        return np.hypot(points_xy[:, 0] - self.column, points_xy[:, 1] - self.row) - self.radius


@dataclass(frozen=True, eq=False)
class Field:
    mask: np.ndarray
    circle: Circle
    """It encloses the mask."""
    several: bool = False
    """Whether the frame holds other fields too."""
    height_over_width: float = 1.0
    """Of the oval that its edge follows. A frame that was squeezed has no round field."""


def find_field(pixels: np.ndarray) -> Field:
    """Return the field of view of (H, W, 3) pixels. A black frame is all field."""
    height, width = pixels.shape[:2]
    # Cropping to what is not black first makes the search the same under any padding.
    left, top, box_width, box_height = cv2.boundingRect(255 - cv2.inRange(pixels, (0, 0, 0), (2, 2, 2)))
    if min(box_width, box_height) < 32:
        return _whole_frame(height, width)
    ratio = max(box_width, box_height, _SEARCH_SIZE) / _SEARCH_SIZE
    size = max(round(box_width / ratio), 1), max(round(box_height / ratio), 1)
    small = shrink(pixels[top : top + box_height, left : left + box_width], *size)
    contrast = _contrast_with_surround(small)
    found = _search(contrast)
    if found is None:
        return _whole_frame(height, width)
    hull, circle, level = found
    step = np.array([box_width / size[0], box_height / size[1]])
    several = has_several_fields(
        contrast, level, None if circle is None else (circle.column, circle.row, circle.radius)
    )
    oval = height_over_width(contrast, level) * step[1] / step[0]
    several = several or _is_montage(contrast, level)

    # An outline runs through pixel centres; where it meets the crop's edge the field reaches that edge.
    hull = hull + np.where(hull <= 0, -0.5, 0) + np.where(hull >= np.subtract(size, 1), 0.5, 0)
    hull = (hull + 0.5) * step - 0.5 + (left, top)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(mask, np.round(hull * 16).astype(np.int32), 1, shift=4)
    mask[:top], mask[top + box_height :], mask[:, :left], mask[:, left + box_width :] = 0, 0, 0, 0
    if circle is None:
        return Field(mask.view(bool), _enclosing(hull), several, oval)
    column, row = (np.array([circle.column, circle.row]) + 0.5) * step - 0.5 + (left, top)
    circle = Circle(row, column, circle.radius * step.mean())
    half_chord = np.sqrt(np.maximum(circle.radius**2 - (np.arange(height) - row) ** 2, 0))
    starts, stops = (np.floor(column + sign * half_chord + 1).clip(0).astype(int).tolist() for sign in (-1, 1))
    for line, start, stop in zip(mask, starts, stops, strict=True):
        line[:start] = line[stop:] = 0
    return Field(mask.view(bool), circle, several, oval)


def _whole_frame(height: int, width: int) -> Field:
    return Field(np.ones((height, width), bool), _enclosing(np.array([[0, 0], [width - 1, height - 1]], np.float32)))


def circle_around(mask: np.ndarray) -> Circle:
    """The smallest circle that holds a mask that is not empty."""
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return _enclosing(np.concatenate(outlines)[:, 0])


def _enclosing(points_xy: np.ndarray) -> Circle:
    (column, row), radius = cv2.minEnclosingCircle(points_xy.astype(np.float32))
    return Circle(row, column, radius + 0.5)


def _contrast_with_surround(small: np.ndarray) -> np.ndarray:
    """How far each pixel is from the surround, which may be black, white or a plain grey."""
    brightest, darkest = np.maximum.reduce(cv2.split(small)), np.minimum.reduce(cv2.split(small))
    corners = np.stack([small[:4, :4], small[:4, -4:], small[-4:, :4], small[-4:, -4:]]).reshape(-1, 3)
    surround = np.median(corners, axis=0)
    plain = np.ptp(surround) < 12 and np.median(np.abs(corners - surround)) < 2
    if plain and surround.min() > 40:
        contrast = np.maximum.reduce(cv2.split(cv2.absdiff(small, np.full_like(small, surround))))
        contrast[_touching_border(brightest < 12)] = 0
    else:
        contrast = brightest
    # White that reaches the border is a bar or a card; within a field it is glare.
    white = _touching_border((darkest > 200) & (brightest - darkest < 25))
    contrast[cv2.dilate(white.view(np.uint8), np.ones((3, 3), np.uint8)) > 0] = 0
    return cv2.medianBlur(contrast, 3)


def _touching_border(mask: np.ndarray) -> np.ndarray:
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    touching = np.zeros(count, bool)
    touching[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    touching[0] = False
    return touching[labels]


def _search(contrast: np.ndarray) -> tuple[np.ndarray, Circle | None, int] | None:
    """Return the field's convex hull as (x, y) corners, its circle if its edge is round, and its brightness level."""
    candidates = []
    for level in _LEVELS:
        outline = _outline(contrast, level)
        if outline is None:
            break
        circle, arc = _fit_circle(outline, contrast.shape)
        if arc >= _MIN_ARC:
            candidates.append((arc, level, circle))
    edge = None
    if candidates:
        longest = max(arc for arc, *_ in candidates)
        good = [candidate for candidate in candidates if candidate[0] >= 0.93 * longest]
        _, level, circle = good[(len(good) - 1) // 3]
        edge = _edge_of(contrast, circle)
    if edge is None:
        level = int(np.clip(0.2 * np.percentile(contrast, 75), 3, 20))
    # Straight cuts end where the round edge does: at half of the brightness just inside.
    outline = _outline(contrast * (contrast > cv2.dilate(contrast, np.ones((7, 7), np.uint8)) // 2), level)
    return None if outline is None else (cv2.convexHull(outline.astype(np.float32))[:, 0].astype(float), edge, level)


def _is_montage(contrast: np.ndarray, level: int) -> bool:
    """Say whether the outline has notches, and follows two circles of about one size that each bulge from the other."""
    outline = _outline(contrast, level)
    if outline is None:
        return False
    corners = outline.astype(np.float32)
    if cv2.contourArea(cv2.convexHull(corners)) < _MIN_NOTCHED * cv2.contourArea(corners):
        return False
    fields = []
    for _ in range(3):
        circle, arc = _followed_circle(outline, contrast.shape, 600)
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


def _outline(contrast: np.ndarray, level: float) -> np.ndarray | None:
    """The outline of the largest region above `level`, once text and tabs are opened away."""
    above = cv2.morphologyEx((contrast > level).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(above, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 0.02 * contrast.size:
        return None
    return largest[:, 0].astype(float)


def _fit_circle(outline: np.ndarray, shape: tuple[int, ...]) -> tuple[Circle, float]:
    """The circle that most of an outline follows and that holds it, and the share of its circumference followed."""
    circle, arc = _followed_circle(outline, shape, 96)
    spills = np.mean(circle.distances(_off_border(outline, shape)) > 0.04 * circle.radius) > 0.12 if arc else True
    too_large = cv2.contourArea(outline.astype(np.float32)) > 1.05 * np.pi * circle.radius**2
    return circle, 0.0 if spills or too_large else arc


def _off_border(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return outline[((outline > 0) & (outline < (shape[1] - 1, shape[0] - 1))).all(axis=1)]


def _followed_circle(outline: np.ndarray, shape: tuple[int, ...], tries: int) -> tuple[Circle, float]:
    """The circle that most of an outline follows, and the share of its circumference followed."""
    nothing = Circle(0, 0, 0), 0.0
    points = _off_border(outline, shape)
    if len(points) < 60:
        return nothing
    # x² + y² = 2ax + 2by + c is linear in the centre (a, b), so three points give a circle.
    design, target = np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(axis=1)
    triples = np.random.default_rng(0).integers(len(points), size=(tries, 3))
    triples = triples[np.abs(np.linalg.det(design[triples])) > 100]
    if not len(triples):
        return nothing
    trials = np.linalg.solve(design[triples], target[triples][..., None])[..., 0]

    def radii_and_misses(solutions: np.ndarray, every: int = 1) -> tuple[np.ndarray, np.ndarray]:
        radii = np.sqrt(solutions[:, 2] + (solutions[:, :2] ** 2).sum(axis=1))
        return radii, (target[::every] - solutions @ design[::every].T) / (2 * radii[:, None])

    radii, misses = radii_and_misses(trials, every=6)
    plausible = (radii > 0.15 * min(shape)) & (radii < 0.75 * max(shape))
    if not plausible.any():
        return nothing
    best = np.argmax((np.abs(misses) < 1.5).sum(axis=1) * plausible)
    (miss,) = radii_and_misses(trials[best, None])[1]
    for _ in range(3):
        on = np.abs(miss) < 1.5
        solution = np.linalg.lstsq(design[on], target[on], rcond=None)[0]
        (radius,), (miss,) = radii_and_misses(solution[None])
    offsets = points[np.abs(miss) < 1.5] - solution[:2]
    sectors = np.unique((np.arctan2(offsets[:, 1], offsets[:, 0]) * (90 / np.pi)).round() % 180)
    return Circle(solution[1], solution[0], radius), len(sectors) / 180


def _edge_of(contrast: np.ndarray, circle: Circle) -> Circle | None:
    """Move a circle to where brightness has fallen half way. None if it is mere shading, with no edge."""
    offsets = np.arange(-9, 7.01, 0.25)
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)[:, None]
    columns = (circle.column + (circle.radius + offsets) * np.cos(angles)).astype(np.float32)
    rows = (circle.row + (circle.radius + offsets) * np.sin(angles)).astype(np.float32)
    rays = cv2.remap(contrast.astype(np.float32), columns, rows, cv2.INTER_LINEAR)
    inner, outer = rays[:, :8].mean(axis=1), rays[:, -8:].mean(axis=1)
    seen = (columns[:, -1] >= 0) & (columns[:, -1] <= contrast.shape[1] - 1)
    seen &= (rows[:, -1] >= 0) & (rows[:, -1] <= contrast.shape[0] - 1)
    stepped = seen & (inner > 1.4 * outer + 2)
    if stepped.mean() < _MIN_ARC / 2:
        return None
    fall = np.median((rays[stepped] - outer[stepped, None]) / (inner - outer)[stepped, None], axis=0)
    return Circle(circle.row, circle.column, circle.radius + float(offsets[np.argmax(fall < 0.5)]) - 0.125)
