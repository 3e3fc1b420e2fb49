"""The arteries and veins around a disc, as trees that grow outward from it.

Every centreline point takes its shortest way back to the disc through its own class. That gives each vessel a
direction and one parent, however the mask is broken or tangled. Lengths are in disc radii.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.types import Disc, Label, VesselGraph
from retivas.measure.zones import radii_from

_RING = (1.2, 5.6)
"""Where vessels are followed. On the disc itself they are a tangle."""
_ROOT_COST, _BREAK_COST = 4, 3
"""Of starting a tree further out, and of leaping a break, each per length."""
_BREAK_ASIDE, _BREAK_AHEAD = 0.25, 0.7
"""How far a loose end may be from its parent: in any direction, and where it points."""
_SAME_TRUNK, _SAME_PAST_TWIG = 0.85, 0.7
"""A trunk goes on if its main daughter keeps this share of its width: at a fork, and where only a twig leaves."""
_TWIG = 0.6
"""The share of its trunk's width that a twig is under."""
_AT_FORK = 1.0
"""The length on each side of a fork over which those widths are taken."""


@dataclass(frozen=True, eq=False)
class Strand:
    """One vessel between major forks, ordered away from the disc."""

    label: Label
    points: np.ndarray
    parent: "Strand | None"
    origin: int
    """The point at which it leaves its parent, or else its own first."""

    @property
    def root(self) -> int:
        """The first point of its whole tree."""
        return self.parent.root if self.parent else self.origin


def strands(graph: VesselGraph, disc: Disc) -> list[Strand]:
    """The arteries and veins near a disc, every parent before its daughters."""
    radii, label = radii_from(disc, graph.points), graph.label[graph.segment_of_point]
    near = np.flatnonzero((radii > _RING[0]) & (radii < _RING[1]) & np.isin(label, (Label.ARTERY, Label.VEIN)))
    if not len(near):
        return []
    outward, parents = _ways_back(graph, disc, near)
    # The main daughter is the one with the most blood downstream.
    volume = np.append(graph.radius_px**2, 0).tolist()
    children: dict[int, list[int]] = {point: [] for point in [*outward, len(radii)]}
    for point in reversed(outward):
        volume[parents[point]] += volume[point]
        children[parents[point]].append(point)

    found: list[Strand] = []
    segment = graph.segment_of_point.tolist()
    reach = max(round(_AT_FORK * disc.radius_px / max(graph.spacing_px, 1e-3)), 1)
    pending: list[tuple[int, Strand | None]] = [(root, None) for root in children[len(radii)]]
    for first, parent in pending:
        path, forks = [first], []
        while daughters := children[path[-1]]:
            daughters.sort(key=volume.__getitem__, reverse=True)
            # Any junction may be a fork, although its other daughter is of no class or of the wrong one.
            if len(daughters) > 1 or segment[daughters[0]] != segment[path[-1]]:
                forks.append(len(path))
            path.append(daughters[0])
        widths = graph.width_px[path]
        sides = ([graph.rough_width_px[segment[point]] for point in children[path[at - 1]][1:]] for at in forks)
        narrower = (at for at, side in zip(forks, sides, strict=True) if _ends(widths[:at], widths[at:], side, reach))
        stop = next(narrower, len(path))
        found.append(Strand(Label(label[first]), np.array(path[:stop]), parent, parents[first] if parent else first))
        branches = [point for at in forks if at <= stop for point in children[path[at - 1]][1:]]
        pending += [(point, found[-1]) for point in [*path[stop : stop + 1], *branches]]
    return found


def _ends(trunk: np.ndarray, daughter: np.ndarray, others: list[float], reach: int) -> bool:
    """Whether a trunk ends at a fork, by the widths along it and its main daughter, and its other daughters'."""
    before, after = np.sort(trunk[np.isfinite(trunk)][-reach:]), np.sort(daughter[np.isfinite(daughter)][:reach])
    if min(len(before), len(after)) < reach / 4:
        return False
    width = before[len(before) // 2]
    keeps = _SAME_TRUNK if max(others, default=0) >= _TWIG * width else _SAME_PAST_TWIG
    return bool(after[len(after) // 2] < keeps * width)


def _ways_back(graph: VesselGraph, disc: Disc, near: np.ndarray) -> tuple[list[int], list[int]]:
    """The `near` points in order of their way from the disc, and each point's parent. The disc is one past the last."""
    count, places = len(graph.points), graph.points / disc.radius_px
    kind = np.zeros(count, int)
    kind[near] = graph.label[graph.segment_of_point[near]]
    inside = np.flatnonzero(np.diff(graph.segment_of_point) == 0)
    ends = {pair for arms in graph.arms for pair in permutations(arms, 2)}
    ends |= {(end, other) for end, other in enumerate(graph.end_link.tolist()) if other >= 0}
    across = graph.end_point[np.array(sorted(ends), int).reshape(-1, 2)]
    across = across[(kind[across[:, 0]] == kind[across[:, 1]]) & (kind[across[:, 0]] > 0)]
    along = np.column_stack([inside, inside + 1])
    joins = np.concatenate([along, along[:, ::-1], across])
    joins = np.unique(joins[(kind[joins] > 0).all(axis=1)] @ (count, 1))
    joins = np.column_stack(np.divmod(joins, count))

    leaps = _leaps(graph, disc, kind, np.setdiff1d(graph.end_point[kind[graph.end_point] > 0], across))
    edges = np.concatenate([joins, leaps])
    cost = np.hypot(*(places[edges[:, 0]] - places[edges[:, 1]]).T)
    cost[len(joins) :] *= _BREAK_COST
    cost = np.concatenate([cost, _ROOT_COST * radii_from(disc, graph.points[near])]) + 1e-9
    edges = np.concatenate([edges, np.column_stack([np.full(len(near), count), near])]).astype(np.int32)
    network = coo_array((cost, tuple(edges.T)), (count + 1, count + 1))
    way, parents = dijkstra(network, indices=count, return_predecessors=True)
    return near[np.argsort(way[near], kind="stable")].tolist(), parents.tolist()


def _leaps(graph: VesselGraph, disc: Disc, kind: np.ndarray, loose: np.ndarray) -> np.ndarray:
    """(N, 2): each point of the same class that a `loose` end may have broken from, and that end."""
    near, places = np.flatnonzero(kind), graph.points / disc.radius_px
    pairs = KDTree(places[near]).sparse_distance_matrix(KDTree(places[loose]), _BREAK_AHEAD, output_type="ndarray")
    source, end, gap = near[pairs["i"]], loose[pairs["j"]], pairs["v"]
    segment = graph.segment_of_point[end]
    heading = curves.outward(places, graph.starts, 2 * segment + (end != graph.starts[segment]), 12)
    ahead = (heading * (places[source] - places[end])).sum(axis=1) > 0.8 * gap
    fits = (kind[source] == kind[end]) & (graph.segment_of_point[source] != segment) & (ahead | (gap < _BREAK_ASIDE))
    return np.column_stack([source, end])[fits]
