"""The arterial and venous trees, rooted at the disc. This is the one definition of a vessel.

Calibre, tortuosity, branching, segments.csv and the editor's click all read it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from retivas.core.types import Findings
from retivas.core.vessels import Label, VesselGraph
from retivas.graph.growth import grow
from retivas.graph.pieces import find_joins, find_pieces
from retivas.graph.ruler import Ruler

_MAX_TURN_DEG = 55
"""A vessel goes on only into a daughter that turns by less."""
_MAX_RETURN = 0.6
"""Nor does it go outward again after running this many radii toward the disc."""
_KEPT_AT_FORK, _KEPT_PAST_TWIG, _TWIG = 0.85, 0.65, 0.6
"""The share of its width that a vessel must keep to go on; and the share that a twig is under."""
_TWINS, _TWINS_TURN_DEG = 0.85, 12
"""Nor does it go on where it divides into two daughters of like width, both of which turn aside."""
_AT_FORK, _SHORTEST_DAUGHTER = 1.0, 0.4
"""In `unit_px`: the length on each side of a fork over which widths are compared, and a daughter's least length."""


@dataclass(frozen=True, eq=False)
class Vessel:
    """One vessel, from the disc or a fork to where it divides or ends. It runs through crossings, gaps and twigs."""

    label: Label
    points: np.ndarray
    """Indices into the graph's points, in order away from the root."""
    parent: int
    """The vessel that it leaves, or -1 for the root of a tree."""
    origin: int
    """The point at which it leaves its parent, or else its own first."""
    tree: int
    """The vessel at the root of its tree."""
    attached: bool
    """Whether it meets its parent, with no gap between them."""


@dataclass(frozen=True, eq=False)
class Fork:
    """Where a vessel gives off a daughter. Each arm lists its points from the fork on."""

    label: Label
    trunk: np.ndarray
    daughters: tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Forest:
    """Every vessel of a graph, each parent before its daughters. No point on the disc belongs to one."""

    graph: VesselGraph
    ruler: Ruler
    vessels: list[Vessel]
    forks: list[Fork]
    upstream: np.ndarray
    """Per point: the one before it on the way from its root, or -1."""

    @cached_property
    def vessel_of_point(self) -> np.ndarray:
        """Per point: its vessel, or -1."""
        numbers = np.full(len(self.graph.points), -1)
        for number, vessel in enumerate(self.vessels):
            numbers[vessel.points] = number
        return numbers

    def way_to(self, point: int) -> np.ndarray:
        """The points from a tree's root to one of its points."""
        way = [point]
        while (point := self.upstream.item(point)) >= 0:
            way.append(point)
        return np.array(way[::-1])

    @cached_property
    def merged(self) -> np.ndarray:
        """Per point: whether two vessels overlap or run together there, so that a width would be of both."""
        return self.graph.shared | (self.graph.merged_probability > 0.5)

    @cached_property
    def width_px(self) -> np.ndarray:
        """Per point: the width of one vessel, or NaN. Every measurement takes its widths from here."""
        return np.where(self.merged, np.nan, self.graph.width_px)

    @cached_property
    def vessel_of_segment(self) -> np.ndarray:
        """Per segment: the vessel that holds most of it. One that no vessel holds has a further number of its own."""
        held = self.vessel_of_point >= 0
        pairs, counts = np.unique(
            self.graph.segment_of_point[held] * len(self.vessels) + self.vessel_of_point[held], return_counts=True
        )
        segment, vessel = np.divmod(pairs[np.argsort(counts, kind="stable")], max(len(self.vessels), 1))
        numbers = np.full(len(self.graph), -1)
        numbers[segment] = vessel
        numbers[numbers < 0] = len(self.vessels) + np.arange(np.count_nonzero(numbers < 0))
        return numbers

    @cached_property
    def parent_of_segment(self) -> np.ndarray:
        """Per segment: the next one toward its root, or -1."""
        parents, seen, segment = np.full(len(self.graph), -1), set(), self.graph.segment_of_point
        for vessel in self.vessels:
            for first in vessel.points[np.flatnonzero(np.diff(segment[vessel.points], prepend=-1))].tolist():
                if segment[first] not in seen and self.upstream[first] >= 0:
                    parents[segment[first]] = segment[self.upstream[first]]
                seen.add(segment[first])
        return parents


_BUILT: WeakKeyDictionary[Findings, Forest] = WeakKeyDictionary()


def build_forest(graph: VesselGraph, ruler: Ruler) -> Forest:
    """The trees of a classified graph. Each holds one class, and a segment that a person excluded is in none."""
    if not len(graph):
        return Forest(graph, ruler, [], [], np.empty(0, int))
    return _Builder(graph, ruler).forest()


def forest_of(findings: Findings) -> Forest:
    """Grow the trees of a photograph, once for all that read them.

    Args:
        findings: Its classed graph and its landmarks.

    Returns:
        Every vessel with its class, its points and its parent.

    >>> import retivas, skimage.data
    >>> analysis = retivas.analyze(skimage.data.retina()[::2, ::2])
    >>> [vessel.parent for vessel in forest_of(analysis.findings).vessels[:1]]
    [-1]
    """
    if findings not in _BUILT:
        _BUILT[findings] = build_forest(findings.graph, Ruler(findings.landmarks.disc, findings.frame.side))
    return _BUILT[findings]


class _Builder:
    """Strings grown pieces into vessels."""

    def __init__(self, graph: VesselGraph, ruler: Ruler) -> None:
        self.graph, self.ruler, self.pieces = graph, ruler, find_pieces(graph, ruler)
        joins = find_joins(graph, self.pieces, ruler)
        growth = grow(graph, self.pieces, joins, ruler)
        self.order = [entry // 2 for entry in growth.entries]
        self.points = {entry // 2: self.pieces.points(entry) for entry in growth.entries}
        row = np.array(growth.join, int)
        self.parent, self.origin, self.turn, self.gap = (
            np.append(column, -1)[row].tolist()
            for column in (joins.parent // 2, joins.origin, growth.turn_deg, joins.gap)
        )
        self.width = self.pieces.width_px.tolist()
        self.radii = np.nan_to_num(ruler.radii(graph.points), posinf=0) * ruler.radius_px / ruler.unit_px
        self.reach, self.fewest = (ruler.points_in(length, graph) for length in (_AT_FORK, _SHORTEST_DAUGHTER))
        self.label = self.pieces.label.tolist()
        self._split_at_side_branches()

        # Per piece: the points and the blood downstream, the daughters at its far end, and the main one of those.
        self.size = [len(self.points[piece]) for piece in range(len(self.order))]
        volume = [size * width**2 for size, width in zip(self.size, self.width, strict=True)]
        self.daughters: list[list[int]] = [[] for _ in self.order]
        self.main = [-1] * len(self.order)
        for piece in reversed(self.order):
            self.daughters[piece].sort(key=volume.__getitem__, reverse=True)
            self.main[piece] = next((d for d in self.daughters[piece] if self.turn[d] < _MAX_TURN_DEG), -1)
            if (parent := self.parent[piece]) >= 0:
                self.size[parent] += self.size[piece]
                volume[parent] += volume[piece]
                if abs(self.origin[piece] - self.points[parent][-1]) <= self.fewest // 3:
                    self.daughters[parent].append(piece)

    def _split_at_side_branches(self) -> None:
        """Cut a piece where a major daughter leaves its side over a gap, as from under another vessel."""
        for daughter in list(self.order):
            parent = self.parent[daughter]
            if parent < 0 or not self.gap[daughter] or self.width[daughter] < _TWIG * self.width[parent]:
                continue
            points, rest = self.points[parent], len(self.order)
            kept = abs(self.origin[daughter] - points[0]) + 1
            if min(kept, len(points) - kept) <= self.fewest // 3:
                continue
            self.points[parent], self.points[rest] = points[:kept], points[kept:]
            for other in self.order:
                if self.parent[other] == parent and abs(self.origin[other] - points[0]) >= kept:
                    self.parent[other] = rest
            self.order.insert(self.order.index(parent) + 1, rest)
            columns: tuple[list[Any], ...] = self.parent, self.origin, self.turn, self.gap, self.width, self.label
            row = parent, self.origin[daughter], 0, 0, self.width[parent], self.label[parent]
            for column, value in zip(columns, row, strict=True):
                column.append(value)

    def forest(self) -> Forest:
        vessels: list[Vessel] = []
        forks: list[Fork] = []
        vessel_of, upstream = [-1] * len(self.order), np.full(len(self.graph.points), -1)
        for first in self.order:
            if vessel_of[first] >= 0:
                continue
            label, piece, points = Label(self.label[first]), first, self.points[first]
            while True:
                vessel_of[piece] = len(vessels)
                branches = [d for d in self.daughters[piece] if self.size[d] >= self.fewest]
                if len(attached := [d for d in branches if not self.gap[d]]) > 1:
                    forks.append(Fork(label, points[::-1], (self._ahead(attached[0]), self._ahead(attached[1]))))
                piece = self.main[piece]
                if piece < 0 or self._ends(points, piece, [d for d in branches if d != piece]):
                    break
                points = np.concatenate([points, self.points[piece]])
            parent = vessel_of[self.parent[first]] if self.parent[first] >= 0 else -1
            upstream[points] = np.append(self.origin[first], points[:-1])
            origin, tree = (self.origin[first], vessels[parent].tree) if parent >= 0 else (points[0], len(vessels))
            vessels.append(Vessel(label, points, parent, int(origin), tree, self.gap[first] == 0))
        return Forest(self.graph, self.ruler, vessels, forks, upstream)

    def _ahead(self, piece: int) -> np.ndarray:
        """The first points of a piece and its main daughters."""
        points = self.points[piece]
        while len(points) < self.reach and (piece := self.main[piece]) >= 0:
            points = np.concatenate([points, self.points[piece]])
        return points[: self.reach]

    def _ends(self, trunk: np.ndarray, main: int, others: list[int]) -> bool:
        """Whether the vessel whose points so far are `trunk` ends here, or goes on into its `main` daughter."""
        onward = self._ahead(main)
        radii = self.radii[trunk]
        if radii.max() - radii[-1] > _MAX_RETURN and self.radii[onward[-1]] > self.radii[onward[0]]:
            return True
        other = max((self.width[piece] for piece in others), default=0)
        if other >= _TWINS * self.width[main] and self.turn[main] > _TWINS_TURN_DEG:
            return True
        # Any junction may be a fork, although its other daughter is of no class or of the wrong one.
        widths = self.graph.width_px[trunk[-self.reach :]], self.graph.width_px[onward]
        before, after = (sorted(side[side > 0].tolist()) for side in widths)
        if min(len(before), len(after)) < self.reach / 4:
            return False
        width = before[len(before) // 2]
        return bool(after[len(after) // 2] < (_KEPT_AT_FORK if other >= _TWIG * width else _KEPT_PAST_TWIG) * width)
