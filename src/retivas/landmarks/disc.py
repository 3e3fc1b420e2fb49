"""The optic disc, outlined in close-ups of the place that the landmark network points to."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.landmarks import Disc
from retivas.landmarks.regions import interior, strongest
from retivas.model import Model
from retivas.segment.inputs import (
    CLOSE_UP_DISCS,
    CLOSE_UP_SIZE,
    OVERVIEW_SIZE,
    close_up,
    close_up_view,
)
from retivas.segment.network import outline_map

_MIN_CONFIDENCE = 0.7
_MIN_ROUGH_PEAK, _MIN_ROUGH_SHARE = 0.05, 0.6
"""The least probability of a disc that is worth a closer look, and its least share of all the likely places'."""
_DISCS_ACROSS_FIELD = (2.2, 16)
_FIRST_DISCS_ACROSS_FIELD = 9
"""A faint peak is smaller than its disc, so the first close-up is framed for one at least this large."""
_MIN_IN_VIEW = 0.6
_HEIGHT_OVER_WIDTH = 1.1
"""Of the median disc in the training labels."""
_EXCESS_IF_CUT = 0.13
"""A completed disc is too large by this times the share of its outline that is hidden, in cut training photographs."""
_MAX_UNEVENNESS = 0.2
_MAX_CLOSE_UPS, _MAX_LAST_MOVE = 4, 0.1
"""Close-ups are taken until the disc's edge moves by less than this share of its diameter."""


@dataclass(frozen=True)
class _Outline:
    """A disc in one close-up, in the working frame's pixels."""

    centre: np.ndarray
    diameter: float
    outline: np.ndarray
    confidence: float
    disc_like: bool
    """Whether it is round enough, and enough of it is in view."""


def find_disc(picture: np.ndarray, frame: Frame, model: Model, rough: np.ndarray) -> Disc | None:
    """Return the disc to which the landmark network's `rough` map points, or None if it is out of view or doubtful.

    `picture` is the photograph in `frame`.
    """
    rough = cv2.GaussianBlur(rough, (0, 0), 3)
    region, share = strongest(rough, rough.max() / 2)
    if rough.max() < _MIN_ROUGH_PEAK or share < _MIN_ROUGH_SHARE:
        return None
    zoom = frame.size / OVERVIEW_SIZE
    centre, diameter = (np.argwhere(region).mean(axis=0) + 0.5) * zoom - 0.5, 2 * np.sqrt(region.sum() / np.pi) * zoom
    seen = _settled_outline(picture, model, centre, diameter)
    if seen is None or not seen.disc_like or seen.confidence < _MIN_CONFIDENCE:
        return None
    if not _DISCS_ACROSS_FIELD[0] < frame.size / seen.diameter < _DISCS_ACROSS_FIELD[1]:
        return None
    row, column = frame.points_to_source(seen.centre).tolist()
    return Disc(row, column, seen.diameter * frame.scale, seen.confidence, frame.points_to_source(seen.outline))


def _settled_outline(picture: np.ndarray, model: Model, centre: np.ndarray, diameter: float) -> _Outline | None:
    """Each close-up is framed on what the last one showed. After the first, it is also seen half turned."""
    diameter = max(diameter, len(picture) / _FIRST_DISCS_ACROSS_FIELD)
    for taken in range(_MAX_CLOSE_UPS):
        framed = len(picture) / np.clip(len(picture) / diameter, *_DISCS_ACROSS_FIELD)
        view = close_up_view(picture, centre, CLOSE_UP_DISCS * framed, CLOSE_UP_SIZE)
        part = close_up(picture, view)
        probability = outline_map(part, model)
        if taken:
            probability = (probability + outline_map(part[::-1, ::-1], model)[::-1, ::-1]) / 2
        seen = _outline(probability, part, view)
        if seen is None:
            return None
        moved = np.linalg.norm(seen.centre - centre) + abs(seen.diameter - diameter) / 2
        if taken and moved < _MAX_LAST_MOVE * diameter:
            return seen
        centre, diameter = seen.centre, seen.diameter
    return None


def _outline(probability: np.ndarray, part: np.ndarray, view: Frame) -> _Outline | None:
    region, share = strongest(probability, 0.5)
    if not share:
        return None
    # The outline is traced at four times the map's resolution, so that the diameter does not move in steps.
    near = cv2.dilate(region.view(np.uint8), np.ones((7, 7), np.uint8))
    fine = cv2.resize(probability * near, None, fx=4, fy=4, interpolation=cv2.INTER_LINEAR) > 0.5
    outlines, _ = cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(outlines, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < 16:
        return None
    moments = cv2.moments(contour)
    outline = (contour[:, 0, ::-1] + 0.5) / 4 - 0.5
    centre = (np.array([moments["m01"], moments["m10"]]) / moments["m00"] + 0.5) / 4 - 0.5
    radius = (np.sqrt(moments["m00"] / np.pi) + 0.5) / 4

    in_view = interior(part)[tuple(outline.round().astype(int).clip(0, view.size - 1).T)]
    if in_view.mean() < 0.9:
        if in_view.mean() < 0.4:
            return None
        # The field's edge cuts the disc: complete it as the typical oval through the outline that is in view.
        stretch = np.sqrt([_HEIGHT_OVER_WIDTH, 1 / _HEIGHT_OVER_WIDTH])
        arc = outline[in_view] / stretch
        solution = np.linalg.lstsq(np.column_stack([2 * arc, np.ones(len(arc))]), (arc**2).sum(axis=1), rcond=None)[0]
        centre, radius = solution[:2] * stretch, np.sqrt(solution[2] + (solution[:2] ** 2).sum())
        radius /= 1 + _EXCESS_IF_CUT * (1 - in_view.mean())
    unevenness = np.std(np.hypot(*(outline[in_view] - centre).T)) / radius
    return _Outline(
        view.points_to_source(centre),
        float(2 * radius * view.scale),
        view.points_to_source(outline[:: max(len(outline) // 64, 1)]),
        float(probability[region].mean()) * share,
        bool(unevenness <= _MAX_UNEVENNESS and region.sum() >= _MIN_IN_VIEW * np.pi * radius**2),
    )
