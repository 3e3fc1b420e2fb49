"""Plausible readings of the table, and which vessels each of them counts for a zone.

A vessel counts once. Daughters count if they part before the zone, and otherwise their trunk does, unless it cannot be
measured. Lengths are in disc radii.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from retivas.core.vessels import Label
from retivas.measure.ring import Widths
from retivas.measure.table import Kind, Table

_DRAWS, _STREAMS = 200, 509
_FORK_DOUBT = 0.4
"""A fork this near the zone's inner edge may lie on either side of it."""
_CARRIED_ON = 0.45
"""The share of a trunk's squared width that its daughters must have, if they are to stand for it."""
_MAJOR_BRANCH, _SHORTEST_TRUNK = 0.6, 0.3
_WIDEST_DAUGHTER, _WIDTH_DOUBT, _LONG = 1.3, 0.15, 1.5
_NEAR_PARTING = 0.4
_SHORTEST_GUESSED = 0.4


class Draws(NamedTuple):
    """Readings of a table. Each array but the last has a row for each reading, and a column for each vessel."""

    artery: np.ndarray
    merged: np.ndarray
    none: np.ndarray
    has_parent: np.ndarray
    edge_shift: np.ndarray
    """(N, 1): how much further out the zone is taken to begin, for the sake of forks."""

    def with_certain(self, readings: np.ndarray | slice, rows: np.ndarray | int, kinds: np.ndarray | int) -> "Draws":
        """A copy in which each of these readings takes one row for a certain `Kind`."""
        artery, merged, none = (array.copy() for array in self[:3])
        classed = np.asarray(kinds) <= Kind.VEIN
        artery[readings, rows] = np.where(classed, np.equal(kinds, Kind.ARTERY), artery[readings, rows])
        merged[readings, rows], none[readings, rows] = np.equal(kinds, Kind.MERGED), np.equal(kinds, Kind.NONE)
        return self._replace(artery=artery, merged=merged, none=none)


def likeliest(table: Table) -> Draws:
    """The one reading that is shown. Its classes are those of the map."""
    chosen = table.ring.label == Label.ARTERY, table.merged > 0.5, table.none > 0.5, table.parents.probability > 0.5
    return Draws(chosen[0][None], chosen[1][None], chosen[2][None], chosen[3][None], np.zeros((1, 1)))


def plausible(table: Table) -> Draws:
    """Readings that are each as likely as another. They are the same every time, and a tree errs as one."""
    vessels, evenly = table.ring.forest.vessels, _evenly_spread()
    # A vessel's numbers follow from its own first point, so that an edit of one leaves the others' as they were.
    firsts = [(vessels[n].points[0], vessels[vessels[n].tree].points[0]) for n in table.ring.vessel.tolist()]
    own, tree = np.array(firsts, int).reshape(-1, 2).T
    chances = (tree, table.artery), (own, table.merged), (tree, table.none), (own, table.parents.probability)
    drawn = [evenly[:, (4 * key + which) % _STREAMS] < chance for which, (key, chance) in enumerate(chances)]
    return Draws(drawn[0], drawn[1], drawn[2], drawn[3], _FORK_DOUBT * (2 * evenly[:, -1:] - 1))


@cache
def _evenly_spread() -> np.ndarray:
    steps = (np.arange(_DRAWS, dtype=np.float32) + 0.5) / _DRAWS
    return np.asarray(np.random.default_rng(0).permuted(np.tile(steps[:, None], _STREAMS + 1), axis=0))


class Zone:
    """A table's vessels as one zone sees them. If it is `strict`, only widths from inside it are used."""

    def __init__(self, table: Table, radii: tuple[float, float], *, strict: bool = False) -> None:
        self.table, self.inner, self.outer, ring = table, *radii, table.ring
        allowed = self._before_forks() & (ring.radii >= self.inner) & (ring.radii < self.outer) if strict else True
        self.single: Widths = ring.widths(radii, allowed)
        self.apart: Widths = ring.widths(radii, allowed * (1 - table.merging)) if table.merged.any() else self.single
        """Without the stretches that may be merged."""
        marks = ring.graph.counted[ring.points]
        self.put_in, self.taken_out = ring.most(marks) > 0, ring.most(-marks) > 0

    def counted(self, draws: Draws, *, guessing: bool) -> np.ndarray:
        """For each reading and row: the vessel's width if it counts, and else 0.

        With `guessing`, a vessel that is seen but cannot be measured counts too, with its rough width, but as no
        wider than the main vessels of its class.
        """
        ring, parents, parent = self.table.ring, self.table.parents, self.table.parents.row
        widths = np.where(draws.merged, self.apart.width_px, self.single.width_px)
        unmeasured, edge = np.isnan(widths), self.inner + draws.edge_shift
        near_origin, at_tip = self._merged_at
        gives_way = unmeasured | (ring.farthest < edge) | (draws.merged & at_tip)
        enough = np.where(draws.merged & at_tip, _CARRIED_ON / 4, _CARRIED_ON)  # it is twice as wide as either vessel
        able = ~draws.none & ~(gives_way & ((draws.has_parent & ~draws.none) @ self._carried_on >= enough))
        able &= ~unmeasured | (guessing & self._may_guess)
        late = (ring.radii[parents.origin] >= edge) | parents.at_tip | (ring.nearest >= self.outer)
        # A trunk that measures much narrower than a long daughter is pale or misjudged, and cannot stand for it.
        widest = _WIDEST_DAUGHTER + _WIDTH_DOUBT * draws.edge_shift / _FORK_DOUBT
        wider = (ring.rough_width_px > widest * ring.rough_width_px[parent]) & (ring.length > _LONG)
        linked = draws.has_parent & ~(draws.merged[:, parent] & near_origin)
        covered = linked & late & able[:, parent] & ~wider
        while not np.array_equal(covered, further := covered | (linked & covered[:, parent])):
            covered = further
        guess = ring.rough_width_px / np.exp(ring.relative_width.clip(min=0))
        counts = (able & ~covered & ~self.taken_out) | (self.put_in & ~unmeasured)
        return np.asarray(np.where(unmeasured, guess, widths) * counts)

    @cached_property
    def _carried_on(self) -> np.ndarray:
        """(daughter, parent): the share of the parent's squared width that goes on from its tip and is measured."""
        ring, parents = self.table.ring, self.table.parents
        measured = np.isfinite(self.single.width_px)
        measured[parents.row[measured & parents.at_tip & ring.attached]] = True
        share = (ring.rough_width_px / ring.rough_width_px[parents.row]) ** 2
        shares = np.zeros((len(ring), len(ring)), np.float32)
        shares[np.arange(len(ring)), parents.row] = share * (measured & parents.at_tip & (ring.nearest < self.outer))
        return shares

    @cached_property
    def _may_guess(self) -> np.ndarray:
        """A person who sets a vessel aside, or traces one that has no width, has said all that is known of it."""
        graph, points = self.table.ring.graph, self.table.ring.points
        traced = np.isnan(graph.network_probability) & np.isfinite(graph.network_probability).any()
        ring = self.table.ring
        plain = ring.means(~(graph.set_aside | graph.shared | traced[graph.segment_of_point])[points])
        return np.asarray((plain > 0.5) & (plain * ring.length >= _SHORTEST_GUESSED / (1 + 2 * ring.leaves_view)))

    @cached_property
    def _merged_at(self) -> tuple[np.ndarray, np.ndarray]:
        """Per row: whether it leaves its parent, and whether it ends, on or just past a stretch that may be merged."""
        ring, passed = self.table.ring, np.append(0, np.cumsum(self.table.merging > 0.5))
        places, reach = np.array([self.table.parents.origin, ring.starts[1:] - 1]), round(_NEAR_PARTING / ring.step)
        near = passed[places + 1] > passed[np.maximum(places - reach, ring.starts[ring.row_of_point[places]])]
        return near[0], near[1]

    def _before_forks(self) -> np.ndarray:
        """Per point: whether it lies before the first major branch that leaves its vessel well within the zone."""
        ring, parents = self.table.ring, self.table.parents
        major = ring.attached & (ring.rough_width_px > _MAJOR_BRANCH * ring.rough_width_px[parents.row])
        major &= ring.radii[parents.origin] > self.inner + _SHORTEST_TRUNK
        first = np.full(len(ring), len(ring.points))
        np.minimum.at(first, parents.row[major], parents.origin[major])
        return np.asarray(np.arange(len(ring.points)) <= first[ring.row_of_point])
