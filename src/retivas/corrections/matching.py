"""Writing a vessel down as geometry, and finding it again in a graph that another model may have drawn.

`working_px` is always the size of the pixels in which the graph was traced.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.vessels import Label, VesselGraph

Lines = list[list[list[float]]]
"""Per line, per point: x, y and the vessel's radius, in the photograph's pixels."""

PARALLEL = 0.8
"""The least cosine between two centrelines that run together."""
_SAME_POINT_PX = 0.01
_WIDER = 1.6
"""A centreline this many times wider is two vessels drawn as one."""
_ALONG = 0.7
"""The share of a segment that must lie along the vessel."""


def lines_of(graph: VesselGraph, segments: list[int]) -> Lines:
    """A line for each of these segments."""
    return lines_through(graph, np.flatnonzero(np.isin(graph.segment_of_point, segments)))


def lines_through(graph: VesselGraph, points: np.ndarray) -> Lines:
    """A line for each unbroken run of these points, which are in rising order."""
    table = np.column_stack([graph.points[points, ::-1], graph.radius_px[points]]).round(2)
    breaks = np.flatnonzero((np.diff(points) > 1) | (np.diff(graph.segment_of_point[points]) > 0)) + 1
    return [line.tolist() for line in np.split(table, breaks)]


def find(graph: VesselGraph, lines: Lines, label: Label, working_px: float) -> tuple[np.ndarray, float]:
    """The segments that lie along `lines`, and the share of the lines that has class `label` once those do."""
    if not len(graph):
        return np.empty(0, int), 0.0
    match, counts = _match(graph, lines, working_px), np.diff(graph.starts)
    identical = curves.totals(match.identical, graph.starts) == counts
    if counts[identical].sum() == len(match.points):
        return np.flatnonzero(identical), 1.0
    along = match.along & (graph.radius_px <= _WIDER * match.radius_px + working_px)
    matched = curves.totals(along, graph.starts) >= _ALONG * counts
    settled = along & (matched | (graph.label == label))[graph.segment_of_point]
    return np.flatnonzero(matched), match.share_near(graph.points[settled])


def find_points(graph: VesselGraph, lines: Lines, working_px: float) -> tuple[np.ndarray, float]:
    """Which of the graph's points lie along `lines`, and the share of the lines that they cover."""
    if not len(graph):
        return np.zeros(0, bool), 0.0
    match = _match(graph, lines, working_px)
    if match.identical.sum() == len(match.points):
        return match.identical, 1.0
    return match.along, match.share_near(graph.points[match.along])


@dataclass(frozen=True, eq=False)
class _Match:
    points: np.ndarray
    """Those of the lines."""
    reach_px: np.ndarray
    """Per point of the lines: how far aside the same vessel's centreline may be drawn."""
    identical: np.ndarray
    """Per point of the graph, as the rest are: whether the lines hold that very point."""
    along: np.ndarray
    radius_px: np.ndarray
    """That of the lines' nearest point."""

    def share_near(self, places: np.ndarray) -> float:
        return float((KDTree(places).query(self.points)[0] <= 2 * self.reach_px).mean())


def _match(graph: VesselGraph, lines: Lines, working_px: float) -> _Match:
    table = np.concatenate(lines)
    points, radius = table[:, 1::-1], table[:, 2]
    reach = np.maximum(radius, 2 * working_px)
    low, high = points.min(axis=0) - reach.max(), points.max(axis=0) + reach.max()
    close = np.flatnonzero(((graph.points >= low) & (graph.points <= high)).all(axis=1))
    distance, nearest = np.full(len(graph.points), np.inf), np.zeros(len(graph.points), int)
    distance[close], nearest[close] = KDTree(points).query(graph.points[close], distance_upper_bound=reach.max())
    nearest = nearest.clip(max=len(points) - 1)
    headings = curves.tangents(points, np.cumsum([0, *map(len, lines)]))[nearest]
    parallel = np.abs((headings * curves.tangents(graph.points, graph.starts)).sum(axis=1)) > PARALLEL
    return _Match(points, reach, distance < _SAME_POINT_PX, (distance <= reach[nearest]) & parallel, radius[nearest])
