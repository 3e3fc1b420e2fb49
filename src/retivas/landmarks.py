"""The optic disc, the fovea and which eye it is, read from the landmark network's maps."""

import cv2
import numpy as np

from retivas.errors import InputError
from retivas.frame import Frame
from retivas.model import Model
from retivas.segment.network import OVERVIEW_SIZE, landmark_maps, network_input
from retivas.types import Disc, Eye, Fovea, Fundus, Landmarks

_MIN_DISC, _MIN_FOVEA, _MIN_EYE = 0.7, 0.5, 0.85
"""The least confidence at which each is reported."""
_MIN_FOVEA_AT_EDGE = 0.8
_DISCS_ACROSS_FIELD = (2.2, 16)
_MIN_DISC_IN_VIEW = 0.6
_MIN_HINT = 0.05
"""The least probability of a disc that is worth a closer look."""
_CLOSE_UP_DISCS, _CLOSE_UP_LEAST = 4.8, 0.55
"""A close-up's width in disc diameters, and at least in field diameters."""
_RADII_TO_FOVEA = (2.5, 9)


def find_landmarks(fundus: Fundus, model: Model, *, disc: Disc | None = None, eye: Eye | None = None) -> Landmarks:
    """Find whatever is not given. What is out of the picture or doubtful is None."""
    frame = fundus.frame.resized(OVERVIEW_SIZE)
    overview = network_input(fundus, OVERVIEW_SIZE)
    disc_map, fovea_map, temporal_map = landmark_maps(overview, model)
    interior = _interior(overview)
    disc = disc or _disc_in_close_up(fundus, model, disc_map)
    fovea = _fovea(fovea_map, interior, frame, disc)
    confidence = None
    if eye is None and disc is not None:
        eye, confidence = _eye(temporal_map, interior, frame, disc, fovea)
    missing = {
        "the optic disc is out of the picture or doubtful": disc,
        "the fovea is out of the picture or doubtful": fovea,
        "left or right eye could not be told": eye,
    }
    return Landmarks(disc, fovea, eye, confidence, tuple(note for note, found in missing.items() if found is None))


def placed_disc(x: float, y: float, diameter_px: float, frame: Frame) -> Disc:
    """A disc that a person gave, if it can be one."""
    height, width = frame.source_shape
    if not frame.side / 50 <= diameter_px <= frame.side:
        raise InputError(f"a disc {diameter_px:g} px across is implausible in a field {frame.side} px across")
    if not (-diameter_px <= x <= width + diameter_px and -diameter_px <= y <= height + diameter_px):
        raise InputError(f"the disc at x {x:g}, y {y:g} lies outside the photograph, which is {width} x {height}")
    return Disc(float(y), float(x), float(diameter_px))


def _strongest(probability: np.ndarray, level: float) -> tuple[np.ndarray, float]:
    """The region above `level` that holds the most probability, and its share of all such regions'."""
    count, labels = cv2.connectedComponents((probability > level).view(np.uint8))
    mass = np.bincount(labels.ravel(), probability.ravel(), count)[1:]
    return (labels == mass.argmax() + 1, float(mass.max() / mass.sum())) if count > 1 else (labels > 0, 0.0)


def _interior(overview: np.ndarray) -> np.ndarray:
    return cv2.erode(overview[3], np.ones((5, 5), np.uint8), borderValue=0) > 0


def _disc_in_close_up(fundus: Fundus, model: Model, rough: np.ndarray) -> Disc | None:
    """Look again at the likeliest place, at a scale that shows every camera's disc alike."""
    rough = cv2.GaussianBlur(rough, (0, 0), 3)
    if rough.max() < _MIN_HINT:
        return None
    region, share = _strongest(rough, rough.max() / 2)
    size, zoom = fundus.frame.size, fundus.frame.size / OVERVIEW_SIZE
    side = round(np.clip(_CLOSE_UP_DISCS * 2 * np.sqrt(region.sum() / np.pi) * zoom, _CLOSE_UP_LEAST * size, size))
    top, left = ((np.argwhere(region).mean(axis=0) + 0.5) * zoom - side / 2).round().astype(int).tolist()
    view = Frame((size, size), top, left, side, OVERVIEW_SIZE)
    round_field = np.hypot(*(np.indices(rough.shape) - (OVERVIEW_SIZE - 1) / 2)) < OVERVIEW_SIZE / 2
    field = (view.to_working(fundus.working_field) > 0.5) & round_field
    close_up = np.stack([*cv2.split(view.to_working(fundus.working_pixels)), field * np.uint8(255)])
    probability = (landmark_maps(close_up, model)[0] + landmark_maps(close_up[:, ::-1], model)[0, ::-1]) / 2
    found = _disc(probability, _interior(close_up), view)
    if found is None or found.confidence is None or found.outline is None or share < 0.6:
        return None
    row, column = fundus.frame.points_to_source(found.centre).tolist()
    outline = fundus.frame.points_to_source(found.outline)
    return Disc(row, column, found.diameter_px * fundus.frame.scale, found.confidence, outline)


def _disc(probability: np.ndarray, interior: np.ndarray, frame: Frame) -> Disc | None:
    """The disc in a close-up, in the pixels of that frame's source."""
    region, share = _strongest(probability, 0.5)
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

    seen = interior[tuple(outline.round().astype(int).clip(0, len(interior) - 1).T)]
    if seen.mean() < 0.9:
        if seen.mean() < 0.4:
            return None
        # The field's edge cuts the disc: complete it as the circle through the outline that is in view.
        arc = outline[seen]
        solution = np.linalg.lstsq(np.column_stack([2 * arc, np.ones(len(arc))]), (arc**2).sum(axis=1), rcond=None)[0]
        centre, radius = solution[:2], np.sqrt(solution[2] + (solution[:2] ** 2).sum())
    in_view = region.sum() / (np.pi * radius**2)
    roundness = np.std(np.hypot(*(outline[seen] - centre).T)) / radius
    confidence = float(probability[region].mean()) * share
    plausible = _DISCS_ACROSS_FIELD[0] < frame.source_shape[0] / (2 * radius * frame.scale) < _DISCS_ACROSS_FIELD[1]
    if confidence < _MIN_DISC or not plausible or in_view < _MIN_DISC_IN_VIEW or roundness > 0.2:
        return None
    row, column = frame.points_to_source(centre).tolist()
    sparse = outline[:: max(len(outline) // 64, 1)]
    return Disc(row, column, float(2 * radius * frame.scale), confidence, frame.points_to_source(sparse))


def _fovea(probability: np.ndarray, interior: np.ndarray, frame: Frame, disc: Disc | None) -> Fovea | None:
    if disc is not None:
        radii = _from_disc(frame, disc)[1]
        probability = probability * ((radii > _RADII_TO_FOVEA[0] - 1) & (radii < _RADII_TO_FOVEA[1] + 1))
    peak = float(probability.max())
    region, share = _strongest(probability, peak / 2)
    if peak * share < _MIN_FOVEA:
        return None
    centre = np.average(np.argwhere(region), axis=0, weights=probability[region])
    # A region that the field's edge cuts deeply has its true centre beyond it, and one near the edge may be a shadow.
    depth = cv2.distanceTransform(interior.view(np.uint8), cv2.DIST_L2, 3)[tuple(centre.round().astype(int))]
    depth /= np.sqrt(region.sum() / np.pi)
    if depth < 0.75 or (depth < 2 and peak * share < _MIN_FOVEA_AT_EDGE):
        return None
    row, column = frame.points_to_source(centre).tolist()
    return Fovea(row, column, peak * share)


def _eye(
    temporal: np.ndarray, interior: np.ndarray, frame: Frame, disc: Disc, fovea: Fovea | None
) -> tuple[Eye | None, float | None]:
    """The temporal side, where the fovea is, lies to the right of a left eye's disc."""
    offsets, radii = _from_disc(frame, disc)
    rightward = -offsets[1] if frame.mirrored else offsets[1]
    beside = interior & (radii > 1) & (radii < 3) & (np.abs(rightward) > np.abs(offsets[0]))
    if not beside.any():
        return None, None
    left = float(np.where(rightward > 0, temporal, 1 - temporal)[beside].mean())
    if fovea is not None:
        if abs(fovea.column - disc.column) < abs(fovea.row - disc.row):
            return None, None  # the photograph is on its side
        # Two witnesses: their odds multiply.
        by_fovea = 0.5 + 0.48 * fovea.confidence * np.sign(fovea.column - disc.column)
        left = float(left * by_fovea / (left * by_fovea + (1 - left) * (1 - by_fovea)))
    confidence = max(left, 1 - left)
    return (None, None) if confidence < _MIN_EYE else ("left" if left > 0.5 else "right", confidence)


def _from_disc(frame: Frame, disc: Disc) -> tuple[np.ndarray, np.ndarray]:
    """Each working pixel's offset from the disc's centre, and its distance in disc radii."""
    offsets = np.indices((frame.size, frame.size)) - frame.points_to_working(disc.centre)[:, None, None]
    return offsets, np.hypot(*offsets) * frame.scale / disc.radius_px
