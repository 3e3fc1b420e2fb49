"""The fovea, where the landmark network sees one and anatomy allows one."""

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea
from retivas.landmarks.regions import from_disc, strongest

DISCS_TO_FOVEA = (1.6, 3.3)
"""The least and the greatest distance of a fovea from the disc's centre, in disc diameters. About 2.6 is usual."""
_MIN_CONFIDENCE, _MIN_CONFIDENCE_AT_EDGE = 0.5, 0.8
_MIN_VISIBLE = 0.15
"""In a deep shadow or under blood, the network can only guess at the fovea from the arcades."""


def find_fovea(
    probability: np.ndarray, inside: np.ndarray, visible: np.ndarray | None, frame: Frame, disc: Disc | None
) -> Fovea | None:
    """Return the fovea in the landmark network's map, or None if it is doubtful or cannot lie where it seems to.

    The map and the mask `inside` are in `frame`. `visible` is the vessel network's map, of any size.
    """
    nearest, farthest = DISCS_TO_FOVEA
    if disc is not None:
        diameters = from_disc(frame, disc)[1] / 2
        probability = probability * ((diameters > nearest - 0.6) & (diameters < farthest + 0.6))
    peak = float(probability.max())
    region, share = strongest(probability, peak / 2)
    if peak * share < _MIN_CONFIDENCE:
        return None
    centre = np.average(np.argwhere(region), axis=0, weights=probability[region])
    # A region that the field's edge cuts deeply has its true centre beyond it, and one near the edge may be a shadow.
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3)[tuple(centre.round().astype(int))]
    depth /= np.sqrt(region.sum() / np.pi)
    if depth < 0.75 or (depth < 2 and peak * share < _MIN_CONFIDENCE_AT_EDGE):
        return None
    if visible is not None and visible[tuple((centre * len(visible) / frame.size).astype(int))] < _MIN_VISIBLE:
        return None
    place = frame.points_to_source(centre)
    if disc is not None and not nearest <= np.linalg.norm(place - disc.centre) / disc.diameter_px <= farthest:
        return None
    return Fovea(float(place[0]), float(place[1]), peak * share)
