"""The temporal side of the disc: its direction, and the angle between the two arcades."""

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.graph import Forest
from retivas.measure.readings import too_little

TEMPORAL_DEG = 95
"""How far round from the fovea's direction the tree beyond a temporal vessel may lie."""
_ARCADE_RADII = (3.0, 5.0)
"""The ring in which the arcades' directions are taken, in disc radii."""


def temporal_direction(findings: Findings) -> np.ndarray | Note:
    """The unit vector from the disc toward the fovea, or else toward the side on which that eye's fovea lies."""
    disc, fovea, eye = findings.landmarks.disc, findings.landmarks.fovea, findings.landmarks.eye
    if disc is None:
        return Note(Flag.NO_DISC)
    if fovea is not None:
        return curves.unit(np.array([fovea.row, fovea.column]) - disc.centre)
    return Note(Flag.NO_EYE) if eye is None else np.array([0.0, 1.0 if eye == "left" else -1.0])


def temporal_angle_deg(forest: Forest, direction: np.ndarray) -> float | Note:
    """The angle at the disc's centre between the upper and the lower arcade.

    An arcade's direction is the mean over the temporal arteries and veins on its side, weighted by their flow.
    """
    assert forest.ruler.disc is not None
    graph, radii = forest.graph, forest.ruler.radii(forest.graph.points)
    classed = np.isin(graph.label, (Label.ARTERY, Label.VEIN))[graph.segment_of_point]
    points = np.flatnonzero(classed & (radii > _ARCADE_RADII[0]) & (radii < _ARCADE_RADII[1]))
    bearings = signed_deg(graph.points[points] - forest.ruler.disc.centre, direction)
    flow = np.nan_to_num(graph.segment_width_px)[graph.segment_of_point[points]] ** 4
    sides = [(sign * bearings > 0) & (sign * bearings < 90) & (flow > 0) for sign in (1, -1)]
    if min(map(np.count_nonzero, sides)) < forest.ruler.points_in(_ARCADE_RADII[1] - _ARCADE_RADII[0], graph):
        return too_little("an arcade could not be followed")
    return float(sum(np.average(np.abs(bearings[side]), weights=flow[side]) for side in sides))


def signed_deg(offsets: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The angle from a direction to each of (N, 2) offsets, from -180 to 180."""
    return np.degrees(np.arctan2(offsets @ (direction[::-1] * (1, -1)), offsets @ direction))
