"""The optic disc, outlined in close-ups of the place that the landmark network points to."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.types import Disc, Fundus
from retivas.landmarks.regions import interior, strongest
from retivas.model import Model
from retivas.segment.network import (
    CLOSE_UP_DISCS,
    CLOSE_UP_SIZE,
    OVERVIEW_SIZE,
    close_up_input,
    close_up_view,
    landmark_maps,
    outline_map,
)

_MIN_CONFIDENCE = 0.7
_MIN_HINT, _MIN_HINT_SHARE = 0.05, 0.6
"""The least probability of a disc that is worth a closer look, and its least share of all the likely places'."""
_DISCS_ACROSS_FIELD = (2.2, 16)
_FIRST_DISCS_ACROSS_FIELD = 9
"""A faint hint is smaller than its disc, so the first close-up is framed for one at least this large."""
_MIN_IN_VIEW = 0.6
_HEIGHT_OVER_WIDTH = 1.1
"""Of the median disc in the training labels."""
_MAX_UNEVENNESS = 0.2
_MOST_LOOKS, _SETTLED = 4, 0.1
"""Close-ups are taken until the disc's edge moves by less than this share of its diameter."""


@dataclass(frozen=True)
class _Sighting:
    """A disc in one close-up, in the working frame's pixels."""

    centre: np.ndarray
    diameter: float
    outline: np.ndarray
    confidence: float
    disc_like: bool
    """Whether it is round enough, and enough of it is in view."""


def find_disc(fundus: Fundus, model: Model, rough: np.ndarray) -> Disc | None:
    """From the landmark network's `rough` map of the overview. None if out of the picture or doubtful."""
    rough = cv2.GaussianBlur(rough, (0, 0), 3)
    region, share = strongest(rough, rough.max() / 2)
    if rough.max() < _MIN_HINT or share < _MIN_HINT_SHARE:
        return None
    frame, zoom = fundus.frame, fundus.frame.size / OVERVIEW_SIZE
    centre, diameter = (np.argwhere(region).mean(axis=0) + 0.5) * zoom - 0.5, 2 * np.sqrt(region.sum() / np.pi) * zoom
    seen = (_by_outliner if model.has_outliner else _by_landmark_network)(fundus, model, centre, diameter)
    if seen is None or not seen.disc_like or seen.confidence < _MIN_CONFIDENCE:
        return None
    if not _DISCS_ACROSS_FIELD[0] < frame.size / seen.diameter < _DISCS_ACROSS_FIELD[1]:
        return None
    row, column = frame.points_to_source(seen.centre).tolist()
    return Disc(row, column, seen.diameter * frame.scale, seen.confidence, frame.points_to_source(seen.outline))


def _by_outliner(fundus: Fundus, model: Model, centre: np.ndarray, diameter: float) -> _Sighting | None:
    """Each close-up is framed on what the last one showed. After the first, it is also seen half turned."""
    diameter = max(diameter, fundus.frame.size / _FIRST_DISCS_ACROSS_FIELD)
    for look in range(_MOST_LOOKS):
        framed = fundus.frame.size / np.clip(fundus.frame.size / diameter, *_DISCS_ACROSS_FIELD)
        view = close_up_view(fundus, centre, CLOSE_UP_DISCS * framed, CLOSE_UP_SIZE)
        close_up = close_up_input(fundus, view)
        probability = outline_map(close_up, model)
        if look:
            probability = (probability + outline_map(close_up[:, ::-1, ::-1], model)[::-1, ::-1]) / 2
        seen = _sighting(probability, close_up, view)
        if seen is None:
            return None
        moved = np.linalg.norm(seen.centre - centre) + abs(seen.diameter - diameter) / 2
        if look and moved < _SETTLED * diameter:
            return seen
        centre, diameter = seen.centre, seen.diameter
    return None


def _by_landmark_network(fundus: Fundus, model: Model, centre: np.ndarray, diameter: float) -> _Sighting | None:
    """For a model of card format 1, which has no outliner: one wide close-up, posing as a whole photograph."""
    size = fundus.frame.size
    view = close_up_view(fundus, centre, np.clip(4.8 * diameter, 0.55 * size, size), OVERVIEW_SIZE)
    close_up = close_up_input(fundus, view)
    close_up[3] *= np.hypot(*(np.indices(close_up.shape[1:]) - (OVERVIEW_SIZE - 1) / 2)) < OVERVIEW_SIZE / 2
    probability = (landmark_maps(close_up, model)[0] + landmark_maps(close_up[:, ::-1], model)[0, ::-1]) / 2
    return _sighting(probability, close_up, view)


def _sighting(probability: np.ndarray, close_up: np.ndarray, view: Frame) -> _Sighting | None:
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

    in_view = interior(close_up)[tuple(outline.round().astype(int).clip(0, view.size - 1).T)]
    if in_view.mean() < 0.9:
        if in_view.mean() < 0.4:
            return None
        # The field's edge cuts the disc: complete it as the typical oval through the outline that is in view.
        stretch = np.sqrt([_HEIGHT_OVER_WIDTH, 1 / _HEIGHT_OVER_WIDTH])
        arc = outline[in_view] / stretch
        solution = np.linalg.lstsq(np.column_stack([2 * arc, np.ones(len(arc))]), (arc**2).sum(axis=1), rcond=None)[0]
        centre, radius = solution[:2] * stretch, np.sqrt(solution[2] + (solution[:2] ** 2).sum())
    unevenness = np.std(np.hypot(*(outline[in_view] - centre).T)) / radius
    return _Sighting(
        view.points_to_source(centre),
        float(2 * radius * view.scale),
        view.points_to_source(outline[:: max(len(outline) // 64, 1)]),
        float(probability[region].mean()) * share,
        bool(unevenness <= _MAX_UNEVENNESS and region.sum() >= _MIN_IN_VIEW * np.pi * radius**2),
    )
