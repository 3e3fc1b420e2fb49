"""Growing trees outward from the disc. Each piece is reached in the cheapest way, by one cost in `unit_px`."""

import heapq
from dataclasses import dataclass

import numpy as np

from retivas.core import curves
from retivas.core.vessels import VesselGraph
from retivas.graph.pieces import Joins, Pieces
from retivas.graph.ruler import Ruler

# Following a vessel costs its length. These are added.
_PER_GAP, _PER_INWARD = 3.0, 3.0
"""For each radius over which the vessel is not seen, and for each that it runs back toward the disc."""
_PER_RIGHT_ANGLE = 0.8
"""For a turn at a join, growing with its square."""
_PER_WIDENING, _FREE_WIDENING = 5.0, 0.2
"""For a daughter that is wider than its parent, by the logarithm of their ratio."""
_ACROSS = 2.0
_PER_ROOT_DISTANCE = 4.0
"""For starting a new tree, for each radius beyond the disc's rim."""
_MAX_TURN_DEG = 125


@dataclass(frozen=True, eq=False)
class Growth:
    """How each piece was reached."""

    entries: list[int]
    """The end by which each piece is entered, every parent before its daughters."""
    join: list[int]
    """Per piece: the row of `Joins` that leads to it, or -1 for the root of a tree."""
    turn_deg: np.ndarray
    """Per join: the change of heading from parent to daughter."""


def grow(graph: VesselGraph, pieces: Pieces, joins: Joins, ruler: Ruler) -> Growth:
    """Give every piece a direction and at most one parent, by Dijkstra's method."""
    along = np.cumsum(curves.steps(graph.points, graph.starts)) / ruler.unit_px
    at_end = joins.origin == pieces.tips[joins.parent ^ 1]
    tangent = curves.tangents(graph.points, graph.starts)[joins.origin] * np.where(joins.parent % 2, -1, 1)[:, None]
    heading = np.where(at_end[:, None], pieces.outward[joins.parent ^ 1], tangent)
    turn = curves.turn_deg(heading, -pieces.outward[joins.daughter])
    widening = np.log(pieces.width_px[joins.daughter // 2] / pieces.width_px[joins.parent // 2])
    cost = _PER_GAP * joins.gap + _PER_RIGHT_ANGLE * (turn / 90) ** 2 + _ACROSS * joins.across
    cost += _PER_WIDENING * np.maximum(widening - _FREE_WIDENING, 0)
    possible = turn < _MAX_TURN_DEG
    if ruler.disc:
        radii = (ruler.radii(graph.points[pieces.tips]) - 1) * ruler.radius_px / ruler.unit_px
        inward = _PER_INWARD * np.maximum(radii - radii[np.arange(len(radii)) ^ 1], 0)
        rooting, cost = _PER_ROOT_DISTANCE * radii + inward, cost + inward[joins.daughter]
    else:
        # With nothing to grow from, one tree after another takes its plain joins, each from the widest free end.
        possible &= cost < _ACROSS
        fed = np.isin(np.arange(len(pieces.tips)), joins.daughter[cost < _PER_RIGHT_ANGLE])
        rooting = np.argsort(np.lexsort((-np.repeat(pieces.width_px, 2), fed))) * (along[-1] + _ACROSS * len(pieces))
    cost += np.abs(along[joins.origin] - along[pieces.tips[joins.parent]])

    onward: list[list[tuple[float, int, int]]] = [[] for _ in pieces.tips]
    allowed = np.flatnonzero(possible)
    table = (column[allowed].tolist() for column in (joins.parent, cost, joins.daughter))
    for row, parent, price, daughter in zip(allowed.tolist(), *table, strict=True):
        onward[parent].append((price, daughter, row))
    waiting = sorted((price, end, -1) for end, price in enumerate(rooting.tolist()))
    entries: list[int] = []
    join, reached = [-1] * len(pieces), [False] * len(pieces)
    while len(entries) < len(pieces):
        spent, entry, row = heapq.heappop(waiting)
        if not reached[entry // 2]:
            reached[entry // 2], join[entry // 2] = True, row
            entries.append(entry)
            for price, daughter, row in onward[entry]:
                if not reached[daughter // 2]:
                    heapq.heappush(waiting, (spent + price, daughter, row))
    return Growth(entries, join, turn)
