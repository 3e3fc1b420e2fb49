"""Writing a vessel down as geometry, and finding it again in a graph that another model may have drawn."""

import numpy as np
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.types import Label, VesselGraph

Lines = list[list[list[float]]]
"""Per segment, per point: x, y and the vessel's radius, in the photograph's pixels."""

_SAME_POINT_PX = 0.01
_PARALLEL = 0.8
_WIDER = 1.6
"""A centreline this many times wider is two vessels drawn as one."""
_ALONG = 0.7
"""The share of a segment that must lie along the vessel."""


def lines_of(graph: VesselGraph, segments: list[int]) -> Lines:
    table = np.column_stack([graph.points[:, ::-1], graph.radius_px]).round(2)
    return [table[graph.span(segment)].tolist() for segment in segments]


def find(graph: VesselGraph, lines: Lines, label: Label, working_px: float) -> tuple[np.ndarray, float]:
    """The segments that lie along `lines`, and the share of the lines that has class `label` once those do.

    `working_px` is the size of the pixels in which the graph was traced.
    """
    if not len(graph):
        return np.empty(0, int), 0.0
    table = np.concatenate(lines)
    points, radius = table[:, 1::-1], table[:, 2]
    starts = np.cumsum([0, *map(len, lines)])
    counts = np.diff(graph.starts)
    reach = np.maximum(radius, 2 * working_px)
    distance, nearest = KDTree(points).query(graph.points, distance_upper_bound=reach.max())
    nearest = nearest.clip(max=len(points) - 1)

    identical = curves.totals(distance < _SAME_POINT_PX, graph.starts) == counts
    if counts[identical].sum() == len(points):
        return np.flatnonzero(identical), 1.0

    headings = curves.tangents(points, starts)[nearest] * curves.tangents(graph.points, graph.starts)
    along = (
        (distance <= reach[nearest])
        & (np.abs(headings.sum(axis=1)) > _PARALLEL)
        & (graph.radius_px <= _WIDER * radius[nearest] + working_px)
    )
    matched = curves.totals(along, graph.starts) >= _ALONG * counts
    settled = along & (matched | (graph.label == label))[graph.segment_of_point]
    found = KDTree(graph.points[settled]).query(points)[0] <= 2 * reach
    return np.flatnonzero(matched), float(found.mean())
