"""Following vessels from segment to segment before their classes are known. Lengths are in working pixels."""

import numpy as np

from retivas.core import curves
from retivas.core.vessels import VesselGraph

HEADING_POINTS = 8
_MAX_TURN_DEG = 60
_FADING = 120
"""What a segment says of a vessel's class counts for less by a factor of e with each such length along the vessel."""
_SEGMENTS_HEARD = 5


def onward_ends(graph: VesselGraph) -> np.ndarray:
    """Per end: the end at which its vessel goes on, or -1. At a fork it is the straightest arm, if any is straight."""
    onward = graph.end_link.copy()
    ends = np.flatnonzero(graph.end_node >= 0)
    forks = ends[np.bincount(graph.end_node[ends])[graph.end_node[ends]] == 3]
    arms = forks[np.argsort(graph.end_node[forks], kind="stable")].reshape(-1, 3)
    others = arms[:, [[1, 2], [0, 2], [0, 1]]]
    headings = curves.outward(graph.points, graph.starts, np.arange(len(onward)), HEADING_POINTS)
    turns = curves.turn_deg(headings[arms][:, :, None], -headings[others])
    straightest = np.take_along_axis(others, turns.argmin(axis=2)[..., None], 2)[..., 0]
    onward[arms] = np.where(turns.min(axis=2) < _MAX_TURN_DEG, straightest, -1)
    return onward


def heard_along(onward: np.ndarray, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(segments, 2): beyond each end, a mean of the segments' values along the vessel, in which none counts as 0."""
    passed = np.exp(-lengths / _FADING)[onward // 2]
    heard = np.zeros(len(onward))
    for _ in range(_SEGMENTS_HEARD):
        heard = (onward >= 0) * ((1 - passed) * values[onward // 2] + passed * heard[onward ^ 1])
    return heard.reshape(-1, 2)


def walks(graph: VesselGraph, onward: np.ndarray, points: np.ndarray, forward: np.ndarray, steps: int) -> np.ndarray:
    """(N, steps): the points that follow each of these along its vessel, and -1 once that has ended.

    `forward` says for each whether to set out toward the last point of its segment.
    """
    # State 2 * p goes forward from point p, and 2 * p + 1 backward. The last two are for a walk that has ended.
    following = np.append(np.arange(2 * len(graph.points)) + np.tile([2, -2], len(graph.points)), [-1, -1])
    ends = np.arange(len(onward))
    following[2 * graph.end_point + 1 - ends % 2] = np.where(onward >= 0, 2 * graph.end_point[onward] + onward % 2, -1)
    states = np.empty((steps, len(points)), int)
    states[0] = 2 * points + ~forward
    for step in range(1, steps):
        states[step] = following[states[step - 1]]
    return states.T // 2
