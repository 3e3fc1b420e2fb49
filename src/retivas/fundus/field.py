"""Finding the field of view: the part of a photograph that shows retina.

The field is a circle, cut by the frame or by straight edges. Outlines are taken at a ladder of brightness
levels, and the one that follows a circle furthest round wins, so no level is tuned to a camera.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import shrink
from retivas.fundus.circles import Circle, enclosing, fit_circle
from retivas.fundus.layout import has_several_fields, height_over_width, is_montage

_SEARCH_SIZE = 512
_LEVELS = (3, 5, 8, 12, 18, 26, 38, 54, 76)
_MIN_ARC = 0.12
"""Share of its circumference along which an outline must follow a circle."""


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
    top, box_height = _lit_span(pixels.reshape(height, -1).max(axis=1))
    left, box_width = _lit_span(pixels.max(axis=0).max(axis=1))
    if min(box_width, box_height) < 32:
        return _whole_frame(height, width)
    ratio = max(box_width, box_height, _SEARCH_SIZE) / _SEARCH_SIZE
    size = max(round(box_width / ratio), 1), max(round(box_height / ratio), 1)
    small = shrink(pixels[top : top + box_height, left : left + box_width], *size)
    contrast = _contrast_with_surround(small)
    found = _search(contrast)
    if found is None:
        return _whole_frame(height, width)
    outline, circle, level = found
    step = np.array([box_width / size[0], box_height / size[1]])
    several = has_several_fields(
        contrast, level, None if circle is None else (circle.column, circle.row, circle.radius)
    )
    oval = height_over_width(contrast, level) * step[1] / step[0]
    several = several or is_montage(outline, contrast.shape)

    hull = cv2.convexHull(outline.astype(np.float32))[:, 0].astype(float)
    # An outline runs through pixel centres; where it meets the crop's edge the field reaches that edge.
    hull = hull + np.where(hull <= 0, -0.5, 0) + np.where(hull >= np.subtract(size, 1), 0.5, 0)
    hull = (hull + 0.5) * step - 0.5 + (left, top)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(mask, np.round(hull * 16).astype(np.int32), 1, shift=4)
    mask[:top], mask[top + box_height :], mask[:, :left], mask[:, left + box_width :] = 0, 0, 0, 0
    if circle is None:
        return Field(mask.view(bool), enclosing(hull), several, oval)
    column, row = (np.array([circle.column, circle.row]) + 0.5) * step - 0.5 + (left, top)
    circle = Circle(row, column, circle.radius * step.mean())
    half_chord = np.sqrt(np.maximum(circle.radius**2 - (np.arange(height) - row) ** 2, 0))
    starts, stops = (np.floor(column + sign * half_chord + 1).clip(0).astype(int).tolist() for sign in (-1, 1))
    for line, start, stop in zip(mask, starts, stops, strict=True):
        line[:start] = line[stop:] = 0
    return Field(mask.view(bool), circle, several, oval)


def _lit_span(brightest: np.ndarray) -> tuple[int, int]:
    """The first of the rows or columns that are not black, and how many they span."""
    lit = np.flatnonzero(brightest > 2)
    return (int(lit[0]), int(lit[-1] - lit[0]) + 1) if len(lit) else (0, 0)


def _whole_frame(height: int, width: int) -> Field:
    return Field(np.ones((height, width), bool), enclosing(np.array([[0, 0], [width - 1, height - 1]], np.float32)))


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
    if not (mask[[0, -1]].any() or mask[:, [0, -1]].any()):
        return np.zeros_like(mask)
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    touching = np.zeros(count, bool)
    touching[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    touching[0] = False
    return touching[labels]


def _search(contrast: np.ndarray) -> tuple[np.ndarray, Circle | None, int] | None:
    """Return the field's outline as (x, y) points, its circle if its edge is round, and its brightness level."""
    candidates, fitted_area = [], np.inf
    for level in _LEVELS:
        outline = _outline(contrast, level)
        if outline is None:
            break
        # A sharp edge gives one outline at many levels.
        if (area := cv2.contourArea(outline.astype(np.float32))) < 0.99 * fitted_area:
            (circle, arc), fitted_area = fit_circle(outline, contrast.shape), area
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
    return None if outline is None else (outline, edge, level)


def _outline(contrast: np.ndarray, level: float) -> np.ndarray | None:
    """The outline of the largest region above `level`, once text and tabs are opened away."""
    above = cv2.morphologyEx((contrast > level).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(above, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 0.02 * contrast.size:
        return None
    return largest[:, 0].astype(float)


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
