"""How likely two segments that meet are to be of one class."""

import json
from itertools import combinations
from operator import itemgetter
from pathlib import Path

import numpy as np

from retivas.core import curves
from retivas.core.vessels import Junction, VesselGraph

WAYS = ("through", "fork", "across")
_THROUGH, _FORK, _ACROSS = range(len(WAYS))
_WEIGHTS = np.array(itemgetter(*WAYS)(json.loads(Path(__file__).with_name("junctions.json").read_bytes())))
"""For each way of meeting, the log-odds per unit of each sign. `retivas.training.junctions` fits them."""
_HEADING_POINTS = 8


def ties(graph: VesselGraph, crossing_at_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) segments that meet at a junction or across a gap, and each pair's log-odds of sharing a class."""
    segments, ways, signs = meetings(graph, crossing_at_ends)
    return segments, (signs * _WEIGHTS[ways]).sum(axis=1)


def meetings(graph: VesselGraph, crossing_at_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (N, 2) segments that meet, which of `WAYS` they meet in, and (N, 4) signs of whether they share a class.

    The signs are one, their straightness, how unlike their widths are, and the log-chance of a crossing.
    """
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
    return segments, table[:, 2], np.column_stack(signs)
