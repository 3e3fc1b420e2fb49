"""Which vessels cross a zone, each counted once, and how wide each is there. Lengths are in disc radii."""

from dataclasses import dataclass

import numpy as np

from retivas.core.types import Label
from retivas.graph import Forest, Vessel
from retivas.measure.view import View

_WANTED_LENGTH, _MAX_OUTSIDE = 1.0, 0.6
"""If less of a vessel than the first can be measured in the zone, its nearest profiles beyond the zone make it up."""
_MIN_MEASURED_LENGTH = 0.08
_ROOTED, _MIN_TREE, _MIN_LOOSE_TREE = 1.5, 1.0, 2.0
"""A tree that starts this near the disc's centre must lead this far outward, and one that starts further out more."""
_OUT_OF_VIEW = 0.3
"""A vessel leaves the view if the place this far beyond its tip cannot be seen."""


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
        self.forest, self.graph = forest, forest.graph
        self.radii = forest.ruler.radii(self.graph.points)
        self._step = max(self.graph.spacing_px, 1e-3) / forest.ruler.radius_px
        vessels = forest.vessels
        self._farthest = [float(self.radii[vessel.points].max()) for vessel in vessels]
        self._nearest = [float(self.radii[vessel.points].min()) for vessel in vessels]
        tips = np.array([vessel.points[[max(len(vessel.points) - 8, 0), -1]] for vessel in vessels], int).reshape(-1, 2)
        heading = np.diff(self.graph.points[tips], axis=1)[:, 0]
        heading *= _OUT_OF_VIEW * forest.ruler.radius_px / np.maximum(np.hypot(*heading.T), 1e-9)[:, None]
        self._leaves = (~view.shows(self.graph.points[tips[:, 1]] + heading)).tolist()

        # How far out each vessel leads through its daughters. One that leaves the view may lead any distance.
        self._reach = [np.inf if leaves else far for leaves, far in zip(self._leaves, self._farthest, strict=True)]
        self._seen_reach = list(self._farthest)
        for number in reversed(range(len(vessels))):
            if (parent := vessels[number].parent) >= 0:
                for reach in (self._reach, self._seen_reach):
                    reach[parent] = max(reach[parent], reach[number])
        self._members = [
            (number, vessel)
            for number, vessel in enumerate(vessels)
            if vessel.label in (Label.ARTERY, Label.VEIN) and self._is_tree(vessel.tree)
        ]

    def crossing(self, inner: float, outer: float) -> list[Candidate]:
        """The vessels of the ring between two radii, widest first.

        Where a vessel forks in the ring its trunk counts, and its daughters do only if the trunk cannot be measured.
        A vessel that leaves the view before the ring counts where it was last seen.
        """
        outside = np.maximum(np.maximum(inner - self.radii, self.radii - outer), 0)
        represented, found = set(), []
        for number, vessel in self._members:
            if vessel.parent in represented and (self.radii[vessel.origin] >= inner or self._nearest[number] >= outer):
                represented.add(number)
                continue
            lost = self._leaves[number] and self._seen_reach[number] < inner
            crosses = self._farthest[number] >= inner and self._nearest[number] < outer
            if (lost or crosses) and (candidate := self._candidate(number, vessel, outside, lost)):
                represented.add(number)
                found.append(candidate)
        return sorted(found, key=lambda candidate: -candidate.width_px)

    def _is_tree(self, root: int) -> bool:
        start = self._nearest[root]
        if start < _ROOTED:
            return self._reach[root] - start >= _MIN_TREE
        return self._seen_reach[root] - start >= _MIN_LOOSE_TREE

    def _candidate(self, number: int, vessel: Vessel, outside: np.ndarray, lost: bool) -> Candidate | None:
        graph = self.graph
        points = vessel.points[np.isfinite(graph.width_px[vessel.points])]
        if not lost:
            points = points[outside[points] <= _MAX_OUTSIDE]
        within = int(np.count_nonzero(outside[points] == 0))
        nearest = np.argsort(outside[points], kind="stable")[: max(within, round(_WANTED_LENGTH / self._step))]
        points = points[np.sort(nearest)]
        if len(points) * self._step < _MIN_MEASURED_LENGTH:
            return None
        widths = np.sort(graph.width_px[points])
        middle = widths[len(widths) // 5 : len(widths) - len(widths) // 5]
        width = float(middle.sum()) / len(middle)
        # Neighbouring profiles err together, so about one in each vessel's width along it is independent.
        independent = max(len(points) * graph.spacing_px / (3 * width), 1)
        spread = float(np.sqrt(((widths - width) ** 2).mean() / independent))
        artery = float(graph.artery_probability[graph.segment_of_point[points]].mean())
        doubt = 0.0 if np.isnan(artery) else 1 - artery if vessel.label == Label.ARTERY else artery
        return Candidate(number, vessel.label, width, spread, doubt, points, 1 - within / len(points))
