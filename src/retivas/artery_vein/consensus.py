"""Classing segments from a map of artery probability.

Lengths are in pixels of the working frame, whatever the size of the maps.
"""

from dataclasses import replace

import cv2
import numpy as np

from retivas.artery_vein.courses import heard_along, onward_ends
from retivas.artery_vein.merging import with_merged
from retivas.core import curves
from retivas.core.fitted import Signs, log_odds, probability_of, score
from retivas.core.frame import Frame
from retivas.core.vessels import Label, VesselGraph
from retivas.fundus import WORKING_SIZE
from retivas.graph.cuts import cut_at
from retivas.graph.profiles import sample

_SUREST = 7.0
"""The largest log-odds that the network may claim for a segment."""
_FEW_VOTES = 8
_MIN_CHANGE = 45
"""Log-odds times length that each side of a change of class needs for a segment to be cut there."""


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
    """Give each segment a class and its probability, and find the stretches where two vessels have merged.

    Args:
        graph: Centrelines with their widths, and with colour votes if those were cast.
        artery: The network's square map of the probability of artery.
        frame: Where that map lies on the photograph.
        crossing: Not used. Crossings are marked when the graph is traced.

    Returns:
        The graph with `label`, `artery_probability`, `network_probability` and `merged_probability`.

    >>> import retivas, skimage.data
    >>> analysis = retivas.analyze(skimage.data.retina()[::2, ::2])
    >>> found = analysis.segmentation
    >>> np.unique(classify_by_network(analysis.graph, found.artery, found.frame).label).tolist()
    [1, 2]
    """
    own = curves.totals(_at(artery, frame, graph.points), graph.starts) / np.diff(graph.starts)
    return with_fitted_classes(replace(graph, network_probability=own), frame)


def with_fitted_classes(graph: VesselGraph, frame: Frame) -> VesselGraph:
    """The graph classed by the fitted model, from its `network_probability`."""
    belief = score("segment", segment_signs(graph, frame))
    label = np.where(belief > 0, Label.ARTERY, Label.VEIN).astype(np.uint8)
    return with_merged(replace(graph, label=label, artery_probability=probability_of(belief)))


def segment_signs(graph: VesselGraph, frame: Frame) -> Signs:
    """What speaks for an artery: the network on the segment and further along its vessel, and the colour votes."""
    lean = 2 * graph.network_probability - 1
    return {
        "network": log_odds(graph.network_probability, _SUREST),
        "lean": lean,
        "colour": _colour_lean(graph),
        "along": heard_along(onward_ends(graph), lean, graph.length_px / _working_px(frame)).sum(axis=1),
    }


def classify_by_votes(graph: VesselGraph) -> VesselGraph:
    """Give each segment the class that most of its colour votes name; a tie stays unclassified."""
    belief = np.where(graph.colour_votes.any(axis=1), score("colour", {"votes": _colour_lean(graph)}), np.nan)
    return with_merged(replace(graph, label=graph.colour_label, artery_probability=probability_of(belief)))


def classify_by_vote_of_map(graph: VesselGraph, artery: np.ndarray, frame: Frame) -> VesselGraph:
    """Take a given map at its word: it is 1 on arteries, 0 on veins and one half where it does not say."""
    lean = curves.totals(2 * _at(artery, frame, graph.points) - 1, graph.starts) / np.diff(graph.starts)
    clear = [lean > 0.2, lean < -0.2]
    label = np.select(clear, [Label.ARTERY, Label.VEIN], Label.UNCLASSIFIED).astype(np.uint8)
    return with_merged(replace(graph, label=label, artery_probability=np.select(clear, [1.0, 0.0], np.nan)))


def _colour_lean(graph: VesselGraph) -> np.ndarray:
    """From -1 for many votes that all say vein, to 1 for artery."""
    for_artery, for_vein = graph.colour_votes.T
    return np.asarray((for_artery - for_vein) / (for_artery + for_vein + _FEW_VOTES))


def _working_px(frame: Frame) -> float:
    return frame.side / WORKING_SIZE


def _at(working: np.ndarray, frame: Frame, points: np.ndarray) -> np.ndarray:
    rows, columns = frame.points_to_working(points).clip(0, frame.size - 1).astype(np.float32).T.copy()
    return sample(working, rows[:, None], columns[:, None], cv2.INTER_LINEAR)[:, 0]
