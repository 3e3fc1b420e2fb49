"""Which vessels cross a zone, each counted once, and how wide each is there. Lengths are in disc radii."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.core import curves
from retivas.core.vessels import Label
from retivas.graph import Forest
from retivas.graph.entwined import entwined
from retivas.measure.view import View

_WANTED_LENGTH, _MAX_OUTSIDE = 2.0, 0.6
"""If less of a vessel than the first can be measured in the zone, its nearest profiles beyond the zone make it up."""
_MIN_MEASURED_LENGTH, _FARTHEST_OUTSIDE = 0.12, 2.0
"""If even those cover less than the first, the vessel is measured where it was last seen, no further off than this."""
_ROOTED, _MIN_TREE, _MIN_LOOSE_TREE = 1.5, 1.0, 2.0
"""A tree that starts this near the disc's centre must lead this far outward, and one that starts further out more."""
_OUT_OF_VIEW = 0.3
"""A vessel leaves the view if the place this far beyond its tip cannot be seen."""
_SHORTEST_LOST = 0.15
_TOO_WIDE = 1.25
_TAPER_RADII, _MAX_TAPER = (1.1, 4.0), 0.08
"""Where the photograph's taper is taken, and the most that it is believed to be, per radius."""
_ALIKE = 0.04
"""The relative error that even the best profile has, which keeps it from outweighing the others."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A vessel that crosses the zone."""

    vessel: int
    """Its number in the forest."""
    label: Label
    width_px: float
    width_sd_px: float
    doubt: float
    """The probability that it belongs to the other class."""
    points: np.ndarray
    share_outside: float


class Selection:
    """The arteries and veins that belong to trees from the disc. A stub, a lash or a choroidal vessel does not."""

    def __init__(self, forest: Forest, view: View) -> None:
        self.forest, self.graph, vessels = forest, forest.graph, forest.vessels
        self.radii = forest.ruler.radii(self.graph.points)
        self._step = max(self.graph.spacing_px, 1e-3) / forest.ruler.radius_px
        swollen, hosts = entwined(forest)
        shown = view.shows(self.graph.points)
        self._measurable = np.isfinite(self.graph.width_px) & ~swollen & shown
        points, starts = curves.joined([vessel.points for vessel in vessels])
        firsts, lasts = starts[:-1], starts[1:] - 1
        self._farthest = np.maximum.reduceat((self.radii * shown)[points], firsts).tolist()
        self._nearest = np.minimum.reduceat(self.radii[points], firsts).tolist()
        self._mask_width_px = (2 * curves.totals(self.graph.radius_px[points], starts) / np.diff(starts)).tolist()
        for number, host in hosts.items():
            self._nearest[number] = min(self._nearest[number], self._nearest[host])
        before, last = self.graph.points[points[[np.maximum(lasts - 5, firsts), lasts]]]
        ahead = last + curves.unit(last - before) * _OUT_OF_VIEW * forest.ruler.radius_px
        self._leaves = (~view.shows(ahead) | ~np.logical_and.reduceat(shown[points], firsts)).tolist()

        # How far out each vessel is seen to lead through its daughters, and whether any of them leaves the view.
        self._reach, leaves = list(self._farthest), list(self._leaves)
        for number in reversed(range(len(vessels))):
            if (parent := vessels[number].parent) >= 0:
                self._reach[parent] = max(self._reach[parent], self._reach[number])
                leaves[parent] |= leaves[number]

        def is_tree(root: int) -> bool:
            length = self._reach[root] - self._nearest[root]
            if self._nearest[root] < _ROOTED:
                return length >= (_SHORTEST_LOST if leaves[root] else _MIN_TREE)
            return length >= (_MIN_TREE if leaves[root] else _MIN_LOOSE_TREE)

        classes = Label.ARTERY, Label.VEIN
        self._members = [n for n, vessel in enumerate(vessels) if vessel.label in classes and is_tree(vessel.tree)]
        self._measured: dict[tuple[int, float, float], Candidate | None] = {}

    def crossing(self, inner: float, outer: float, limit: float) -> list[Candidate]:
        """The vessels of the ring between two radii, widest first.

        Daughters count if they part within `limit` radii. Otherwise their trunk counts, unless it cannot be measured.
        A vessel that leaves the view before the ring counts too.
        """
        standing_for: dict[int, Candidate] = {}
        found = []
        for number in self._members:
            vessel = self.forest.vessels[number]
            trunk = standing_for.get(vessel.parent)
            if trunk and (self.radii[vessel.origin] >= limit or self._nearest[number] >= outer):
                standing_for[number] = trunk
                # A long daughter far wider than its trunk has been joined to the wrong one, and counts for itself.
                wider = self._mask_width_px[number] > _TOO_WIDE * self._mask_width_px[trunk.vessel]
                if not wider or self._reach[number] - self._nearest[number] < _MIN_LOOSE_TREE:
                    continue
            lost = self._leaves[number] and self._reach[number] < limit
            if lost or (self._farthest[number] >= limit and self._nearest[number] < outer):
                if (key := (number, inner, outer)) not in self._measured:
                    self._measured[key] = self._candidate(*key)
                if candidate := self._measured[key]:
                    standing_for[number] = candidate
                    found.append(candidate)
        return sorted(found, key=lambda candidate: -candidate.width_px)

    @cached_property
    def taper(self) -> float:
        """By what share this photograph's vessels narrow in each radius: the slope within vessels, wide ones first."""
        usable = self._measurable & (self.radii > _TAPER_RADII[0]) & (self.radii < _TAPER_RADII[1])
        points = np.flatnonzero(usable & np.isin(self.forest.vessel_of_point, self._members))
        vessel = np.unique(self.forest.vessel_of_point[points], return_inverse=True)[1]
        radii, widths, counts = self.radii[points], self.graph.width_px[points], np.bincount(vessel)
        along, size = (x - (np.bincount(vessel, x) / counts)[vessel] for x in (radii, np.log(widths)))
        weight = along * (np.bincount(vessel, widths) / counts)[vessel] ** 2
        return float(np.clip(-(weight @ size.clip(-0.3, 0.3)) / max(weight @ along, 1e-9), 0, _MAX_TAPER))

    def _candidate(self, number: int, inner: float, outer: float) -> Candidate | None:
        graph, vessel = self.graph, self.forest.vessels[number]
        points = vessel.points[self._measurable[vessel.points]]
        beyond = self.radii[points] - self.radii[points].clip(inner, outer)
        order = np.argsort(np.abs(beyond), kind="stable")
        within, near, far = np.searchsorted(np.abs(beyond[order]), (0, _MAX_OUTSIDE, _FARTHEST_OUTSIDE), "right")
        wanted, fewest = round(_WANTED_LENGTH / self._step), _MIN_MEASURED_LENGTH / self._step
        chosen = np.sort(order[: max(within, min(wanted, near if near >= 3 * fewest else far))])
        if len(chosen) < fewest:
            return None
        points = points[chosen]
        # A width from outside the zone is carried to the zone's edge along the taper.
        widths = graph.width_px[points] * np.exp(self.taper * beyond[chosen])
        weights = 1 / (np.nan_to_num(graph.width_sd_px[points] / widths) ** 2 + _ALIKE**2)
        weights[beyond[chosen] != 0] /= 2
        width = _trimmed_mean(widths, weights)
        # Neighbouring profiles err together, so only about one in every three widths of vessel is independent.
        independent = max(len(points) * graph.spacing_px / (3 * width), 1)
        spread = float(
            np.sqrt((np.average((widths - width) ** 2, weights=weights) + width**2 / weights.mean()) / independent)
        )
        artery = float(graph.artery_probability[graph.segment_of_point[points]].mean())
        doubt = 0.0 if np.isnan(artery) else 1 - artery if vessel.label == Label.ARTERY else artery
        return Candidate(number, vessel.label, width, spread, doubt, points, 1 - int(within) / len(points))


def _trimmed_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted mean of the middle three fifths."""
    order = np.argsort(values)
    shares = np.diff((np.cumsum(weights[order]) / weights.sum()).clip(0.2, 0.8), prepend=0.2)
    return float(values[order] @ shares / shares.sum())
