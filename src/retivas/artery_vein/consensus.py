"""Classing segments from a map of artery probability, consistently along vessels and trees.

Lengths are in pixels of the working frame, whatever the size of the maps.
"""

from dataclasses import replace

import cv2
import numpy as np

from retivas.artery_vein.ties import ties
from retivas.core import curves
from retivas.core.frame import Frame
from retivas.core.vessels import Label, VesselGraph
from retivas.fundus import WORKING_SIZE
from retivas.graph.cuts import cut_at
from retivas.graph.profiles import sample

_SURE = 6.0
"""The largest log-odds that a pixel may claim."""
_FULL_LENGTH = 40
"""A segment of this length has its pixels' mean log-odds, and a longer one more."""
_USUAL_CROSSING = 0.05
"""The probability of a crossing at a segment's end, where no map says."""
_COLOUR_LOG_ODDS = 0.8
"""Log-odds of a segment's colour votes, when they are many and unanimous."""
_MIN_CHANGE = 45
"""Log-odds times length that each side of a change of class needs for a segment to be cut there."""


def probability_of(log_odds: np.ndarray | float) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def log_odds(probability: np.ndarray) -> np.ndarray:
    bounded = np.clip(probability, probability_of(-_SURE), probability_of(_SURE)).astype(np.float32)
    return np.log(bounded / (1 - bounded))


def split_at_changes(graph: VesselGraph, artery: np.ndarray, frame: Frame) -> VesselGraph:
    """Cut segments where an artery runs into a vein without a visible junction."""
    evidence = (
        log_odds(_at(artery, frame, graph.points)) * curves.steps(graph.points, graph.starts) / _working_px(frame)
    )
    both = np.minimum(*(curves.totals(np.maximum(sign * evidence, 0), graph.starts) for sign in (1, -1)))
    pending = [(graph.starts[s], graph.starts[s + 1]) for s in np.flatnonzero(both > _MIN_CHANGE)]
    cuts = []
    while pending:
        first, stop = pending.pop()
        before = np.cumsum(evidence[first:stop])
        after = before[-1] - before
        opposed = np.where(before * after < 0, np.minimum(np.abs(before), np.abs(after)), 0)[1:-2]
        if len(opposed) and opposed.max() > _MIN_CHANGE:
            cuts.append(first + opposed.argmax() + 2)
            pending += [(first, cuts[-1]), (cuts[-1], stop)]

    return cut_at(graph, cuts)


def contested(graph: VesselGraph, artery: np.ndarray, crossing: np.ndarray, frame: Frame) -> np.ndarray:
    """The points where an artery and a vein overlap or run joined side by side, so that a width would be of both."""
    aside = curves.normals(graph.points, graph.starts) * 0.6 * graph.radius_px[:, None]
    apart = np.abs(_at(artery, frame, graph.points + aside) - _at(artery, frame, graph.points - aside))
    return (apart > 0.6) | (_at(crossing, frame, graph.points) > 0.5)


def classify_by_network(
    graph: VesselGraph, artery: np.ndarray, frame: Frame, crossing: np.ndarray | None = None
) -> VesselGraph:
    """Weigh each segment's pixels and colour votes against its neighbours', by belief propagation over the graph."""
    at_points = _at(artery, frame, graph.points)
    counts = np.diff(graph.starts)
    own = curves.totals(log_odds(at_points), graph.starts) / counts
    for_artery, for_vein = graph.colour_votes.T
    own += _COLOUR_LOG_ODDS * (for_artery - for_vein) / (for_artery + for_vein + 20)
    own *= np.minimum(graph.length_px / _working_px(frame) / _FULL_LENGTH, 3) ** 0.5

    sender, odds = ties(graph, crossing_at_ends(graph, crossing, frame))
    receiver, trust = sender[:, ::-1], np.tanh(odds[:, None] / 2)
    messages, belief = np.zeros(sender.shape), own
    for _ in range(20):
        incoming = belief[sender] - messages[:, ::-1]
        messages = 0.5 * messages + np.arctanh(trust * np.tanh(incoming / 2))
        belief = own + np.bincount(receiver.ravel(), messages.ravel(), len(graph))
    return replace(
        graph,
        label=np.where(belief > 0, Label.ARTERY, Label.VEIN).astype(np.uint8),
        artery_probability=probability_of(belief),
        network_probability=curves.totals(at_points, graph.starts) / counts,
    )


def crossing_at_ends(graph: VesselGraph, crossing: np.ndarray | None, frame: Frame) -> np.ndarray:
    """The probability of a crossing at each end of each segment."""
    ends = graph.points[graph.end_point]
    return np.full(len(ends), _USUAL_CROSSING) if crossing is None else _at(crossing, frame, ends)


def classify_by_vote_of_map(graph: VesselGraph, artery: np.ndarray, frame: Frame) -> VesselGraph:
    """Take a given map at its word: it is 1 on arteries, 0 on veins and one half where it does not say."""
    lean = curves.totals(2 * _at(artery, frame, graph.points) - 1, graph.starts) / np.diff(graph.starts)
    clear = [lean > 0.2, lean < -0.2]
    label = np.select(clear, [Label.ARTERY, Label.VEIN], Label.UNCLASSIFIED).astype(np.uint8)
    return replace(graph, label=label, artery_probability=np.select(clear, [1.0, 0.0], np.nan))


def _working_px(frame: Frame) -> float:
    return frame.side / WORKING_SIZE


def _at(working: np.ndarray, frame: Frame, points: np.ndarray) -> np.ndarray:
    rows, columns = frame.points_to_working(points).clip(0, frame.size - 1).astype(np.float32).T.copy()
    return sample(working, rows[:, None], columns[:, None], cv2.INTER_LINEAR)[:, 0]
