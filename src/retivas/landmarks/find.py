"""Reading the landmark network's maps: where to look for the disc, the fovea, and which eye it is."""

import cv2
import numpy as np

from retivas.core.choices import Eye
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.core.photograph import Fundus
from retivas.landmarks.disc import find_disc
from retivas.landmarks.eye import decide, left_probability, upside_down_odds
from retivas.landmarks.regions import from_disc, interior, strongest
from retivas.model import Model
from retivas.segment.inputs import OVERVIEW_SIZE, reduced, working_picture
from retivas.segment.network import landmark_maps

_MIN_FOVEA, _MIN_FOVEA_AT_EDGE = 0.5, 0.8
"""The least confidence at which the fovea is reported."""
_RADII_TO_FOVEA = (2.5, 9)


def find_landmarks(
    fundus: Fundus, model: Model, *, disc: Disc | None = None, fovea: Fovea | None = None, eye: Eye | None = None
) -> Landmarks:
    """Return the disc, the fovea and the eye, finding those that are not given.

    What is out of the picture or doubtful is None. A given eye is kept, with a note if the photograph contradicts it.
    """
    frame = fundus.frame.resized(OVERVIEW_SIZE)
    picture = working_picture(fundus)
    overview = reduced(picture, OVERVIEW_SIZE)
    disc_map, fovea_map, temporal_map = landmark_maps(overview, model)
    inside = interior(overview)
    disc = disc or find_disc(picture, fundus.frame, model, disc_map)
    fovea = fovea or _fovea(fovea_map, inside, frame, disc)
    confidence = doubt = None
    if disc is not None and (left := left_probability(temporal_map, inside, frame, disc, fovea)) is not None:
        eye, confidence, doubt = decide(eye, left, upside_down_odds(picture, fundus.frame, model, disc, fovea, left))
    missing = {Flag.NO_DISC: disc, Flag.NO_FOVEA: fovea, Flag.NO_EYE: eye}
    flags = [flag for flag, found in missing.items() if found is None] + ([doubt] if doubt else [])
    return Landmarks(disc, fovea, eye, confidence, tuple(map(Note, flags)))


def _fovea(probability: np.ndarray, inside: np.ndarray, frame: Frame, disc: Disc | None) -> Fovea | None:
    if disc is not None:
        radii = from_disc(frame, disc)[1]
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
