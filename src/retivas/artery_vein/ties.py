"""How likely two segments that meet are to be of one class."""

from itertools import combinations

import numpy as np

from retivas.core import curves
from retivas.core.types import Junction, VesselGraph

_THROUGH, _FORK, _ACROSS = range(3)
_WEIGHTS = np.array([[-2.6, 4.5, -2.6, -0.43], [-0.75, 1.1, -0.58, -0.82], [-2.4, 0.6, 1.24, -0.22]])
"""For each way of meeting, the log-odds per unit of: one; straightness; unlike widths; the log-chance of a crossing.

They are four fifths of a logistic regression on labelled training eyes, because neighbouring ties are not independent.
"""
_HEADING_POINTS = 12


def ties(graph: VesselGraph, crossing_at_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) segments that meet at a junction or across a gap, and each pair's log-odds of sharing a class."""
    link = graph.end_link.tolist()
    pairs = [(end, other, _THROUGH) for end, other in enumerate(link) if other > end]
    for arms, kind in zip(graph.arms, graph.node_kind.tolist(), strict=True):
        way = _ACROSS if kind == Junction.CROSSING else _FORK
        pairs += [(one, other, way) for one, other in combinations(arms, 2) if link[one] != other]
    table = np.array(pairs, int).reshape(-1, 3)
    ends, segments = table[:, :2], table[:, :2] // 2

    headings = curves.outward(graph.points, graph.starts, ends, _HEADING_POINTS)
    widths = graph.rough_width_px[segments]
    signs = [
        np.ones(len(table)),
        -(headings[:, 0] * headings[:, 1]).sum(axis=1),
        np.minimum(np.abs(np.log(widths[:, 0] / widths[:, 1])), 1),
        np.log(crossing_at_ends[ends].max(axis=1) + 0.005),
    ]
    return segments, (np.column_stack(signs) * _WEIGHTS[table[:, 2]]).sum(axis=1)
