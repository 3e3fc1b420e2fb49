"""Reading the landmark network's maps: where to look for the disc, the fovea, and which eye it is."""

import cv2
import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.types import Disc, Eye, Fovea, Fundus, Landmarks
from retivas.landmarks.disc import find_disc
from retivas.landmarks.regions import interior, strongest
from retivas.model import Model
from retivas.segment.network import OVERVIEW_SIZE, landmark_maps, network_input

_MIN_FOVEA, _MIN_EYE = 0.5, 0.85
"""The least confidence at which each is reported."""
_MIN_FOVEA_AT_EDGE = 0.8
_RADII_TO_FOVEA = (2.5, 9)


def find_landmarks(
    fundus: Fundus, model: Model, *, disc: Disc | None = None, fovea: Fovea | None = None, eye: Eye | None = None
) -> Landmarks:
    """Find whatever is not given. What is out of the picture or doubtful is None."""
    frame = fundus.frame.resized(OVERVIEW_SIZE)
    overview = network_input(fundus, OVERVIEW_SIZE)
    disc_map, fovea_map, temporal_map = landmark_maps(overview, model)
    inside = interior(overview)
    disc = disc or find_disc(fundus, model, disc_map)
    fovea = fovea or _fovea(fovea_map, inside, frame, disc)
    confidence = None
    if eye is None and disc is not None:
        eye, confidence = _eye(temporal_map, inside, frame, disc, fovea)
    missing = {Flag.NO_DISC: disc, Flag.NO_FOVEA: fovea, Flag.NO_EYE: eye}
    return Landmarks(
        disc, fovea, eye, confidence, tuple(Note(flag) for flag, found in missing.items() if found is None)
    )


def _fovea(probability: np.ndarray, inside: np.ndarray, frame: Frame, disc: Disc | None) -> Fovea | None:
    if disc is not None:
        radii = _from_disc(frame, disc)[1]
        probability = probability * ((radii > _RADII_TO_FOVEA[0] - 1) & (radii < _RADII_TO_FOVEA[1] + 1))
    peak = float(probability.max())
    region, share = strongest(probability, peak / 2)
    if peak * share < _MIN_FOVEA:
        return None
    centre = np.average(np.argwhere(region), axis=0, weights=probability[region])
    # A region that the field's edge cuts deeply has its true centre beyond it, and one near the edge may be a shadow.
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3)[tuple(centre.round().astype(int))]
    depth /= np.sqrt(region.sum() / np.pi)
    if depth < 0.75 or (depth < 2 and peak * share < _MIN_FOVEA_AT_EDGE):
        return None
    row, column = frame.points_to_source(centre).tolist()
    return Fovea(row, column, peak * share)


def _eye(
    temporal: np.ndarray, inside: np.ndarray, frame: Frame, disc: Disc, fovea: Fovea | None
) -> tuple[Eye | None, float | None]:
    """The temporal side, where the fovea is, lies to the right of a left eye's disc."""
    offsets, radii = _from_disc(frame, disc)
    rightward = -offsets[1] if frame.mirrored else offsets[1]
    beside = inside & (radii > 1) & (radii < 3) & (np.abs(rightward) > np.abs(offsets[0]))
    if not beside.any():
        return None, None
    left = float(np.where(rightward > 0, temporal, 1 - temporal)[beside].mean())
    if fovea is not None:
        if abs(fovea.column - disc.column) < abs(fovea.row - disc.row):
            return None, None  # the photograph is on its side
        # Two witnesses: their odds multiply.
        by_fovea = 0.5 + 0.48 * (fovea.confidence or 1) * np.sign(fovea.column - disc.column)
        left = float(left * by_fovea / (left * by_fovea + (1 - left) * (1 - by_fovea)))
    confidence = max(left, 1 - left)
    return (None, None) if confidence < _MIN_EYE else ("left" if left > 0.5 else "right", confidence)


def _from_disc(frame: Frame, disc: Disc) -> tuple[np.ndarray, np.ndarray]:
    """Each working pixel's offset from the disc's centre, and its distance in disc radii."""
    offsets = np.indices((frame.size, frame.size)) - frame.points_to_working(disc.centre)[:, None, None]
    return offsets, np.hypot(*offsets) * frame.scale / disc.radius_px
