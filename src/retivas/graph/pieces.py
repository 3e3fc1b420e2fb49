"""The pieces that trees are grown from, and every way in which one piece could lead to another."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from retivas.core import curves
from retivas.core.nearby import pairs_within
from retivas.core.vessels import Junction, Label, VesselGraph
from retivas.graph.cuts import hairpins
from retivas.graph.ruler import Ruler

# Lengths are in the ruler's `unit_px`.
_HEADING = 0.35
"""The length over which the heading of a piece's end is taken."""
_GAP_ASIDE, _GAP_AHEAD = 0.25, 0.8
"""How far a loose end may be from its parent: in any direction, and where it points."""
_AHEAD_DEG = 35


@dataclass(frozen=True, eq=False)
class Pieces:
    """Segments without their points on the disc, where vessels are a tangle.

    Piece `p` holds the graph's points from `tips[2 * p]` to `tips[2 * p + 1]`, which are its two ends.
    """

    tips: np.ndarray
    label: np.ndarray
    width_px: np.ndarray
    """Its segment's `rough_width_px`."""
    outward: np.ndarray
    """Per end: the unit vector that leads out of the piece."""
    of_point: np.ndarray
    """Per point of the graph: its piece, or -1."""

    def __len__(self) -> int:
        return len(self.label)

    def points(self, entry: int) -> np.ndarray:
        """The points of a piece, in order from the end `entry`."""
        step = -1 if entry % 2 else 1
        return np.arange(self.tips[entry], self.tips[entry ^ 1] + step, step)


@dataclass(frozen=True, eq=False)
class Joins:
    """A row for each way in which a parent could lead to a daughter. Both are named by the end that blood enters."""

    parent: np.ndarray
    origin: np.ndarray
    """The parent's point that the daughter leaves from."""
    daughter: np.ndarray
    gap: np.ndarray
    """The length over which no vessel was seen."""
    across: np.ndarray
    """Whether the daughter seems to belong to another vessel, which only crosses the parent."""


def find_pieces(graph: VesselGraph, ruler: Ruler) -> Pieces:
    """The pieces of every segment that a person has not excluded."""
    kept = (ruler.radii(graph.points) >= 1) & (graph.label[graph.segment_of_point] != Label.BACKGROUND)
    opens = np.zeros(len(kept) + 1, bool)
    opens[graph.starts] = opens[np.flatnonzero(np.diff(kept)) + 1] = True
    if np.isnan(graph.width_sd_px).all():  # as in a graph that release 0.5.0 stored, which it had not cut
        opens[hairpins(graph, ruler)] = True
    bounds = np.flatnonzero(opens)
    chosen = np.flatnonzero(kept[bounds[:-1]] & (np.diff(bounds) > 1))
    number = np.full(len(bounds) - 1, -1)
    number[chosen] = np.arange(len(chosen))
    ends = np.column_stack([2 * chosen, 2 * chosen + 1]).ravel()
    segment = graph.segment_of_point[bounds[chosen]]
    return Pieces(
        np.column_stack([bounds[chosen], bounds[chosen + 1] - 1]).ravel(),
        graph.label[segment],
        graph.rough_width_px[segment],
        curves.outward(graph.points, bounds, ends, ruler.points_in(_HEADING, graph)),
        number[curves.owners(bounds)],
    )


def find_joins(graph: VesselGraph, pieces: Pieces, ruler: Ruler) -> Joins:
    """The joins between pieces of one class: at junctions, and over the gaps in front of loose ends."""
    end_at = np.full(len(graph.points), -1)
    end_at[pieces.tips] = np.arange(len(pieces.tips))
    link = graph.end_link.tolist()
    met = {(end, other): False for end, other in enumerate(link) if other >= 0}
    for arms, kind in zip(graph.arms, graph.node_kind.tolist(), strict=True):
        met |= {(one, other): kind == Junction.CROSSING and link[one] != other for one, other in permutations(arms, 2)}
    leaving, entering = end_at[graph.end_point[np.array(list(met), int).reshape(-1, 2)]].T
    real = np.flatnonzero((leaving >= 0) & (entering >= 0))
    real = real[pieces.label[leaving[real] // 2] == pieces.label[entering[real] // 2]]
    leaving, entering, across = leaving[real], entering[real], np.array(list(met.values()), bool)[real]

    fed = entering[~across & (curves.turn_deg(pieces.outward[leaving], -pieces.outward[entering]) < 2 * _AHEAD_DEG)]
    parent, origin, daughter, gap = _over_gaps(graph, pieces, ruler, np.setdiff1d(np.arange(len(pieces.tips)), fed))
    return Joins(
        np.concatenate([leaving ^ 1, parent]),
        np.concatenate([pieces.tips[leaving], origin]),
        np.concatenate([entering, daughter]),
        np.concatenate([np.zeros(len(leaving)), gap]),
        np.concatenate([across, np.zeros(len(gap), bool)]),
    )


def _over_gaps(graph: VesselGraph, pieces: Pieces, ruler: Ruler, loose: np.ndarray) -> tuple[np.ndarray, ...]:
    """Parent, origin, daughter and gap, from the nearest point of each piece that a loose end may have broken from."""
    places = graph.points / ruler.unit_px
    sources = np.union1d(np.flatnonzero(pieces.of_point >= 0)[:: ruler.points_in(0.1, graph)], pieces.tips)
    # Classes are set far apart, so that only like finds like.
    apart = places + graph.label[graph.segment_of_point, None] * np.array([0, 1000.0])
    source, tip, gap = pairs_within(apart[sources], apart[pieces.tips[loose]], _GAP_AHEAD)
    origin, end = sources[source], loose[tip]
    piece = pieces.of_point[origin]
    bearing = curves.turn_deg(pieces.outward[end], places[origin] - places[pieces.tips[end]])
    fits = np.flatnonzero((piece != end // 2) & ((bearing < _AHEAD_DEG) | (gap < _GAP_ASIDE)))
    fits = fits[np.lexsort((origin[fits], gap[fits].round(9)))]
    best = fits[np.unique(end[fits] * len(pieces) + piece[fits], return_index=True)[1]]
    # The parent may run either way.
    return np.concatenate([2 * piece[best], 2 * piece[best] + 1]), *(np.tile(x[best], 2) for x in (origin, end, gap))
