"""Width, tortuosity, fractal dimension, density and branching, for each class of vessel in any region."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.quantities import VESSELS, Vessels
from retivas.core.vessels import Label
from retivas.graph import Forest
from retivas.measure.branching import measure_forks
from retivas.measure.fractal import fractal_dimension
from retivas.measure.readings import Reading, of_class, too_little
from retivas.measure.regions import Region
from retivas.measure.tortuosity import SMOOTHING_RADII, Bends
from retivas.measure.view import View

# Lengths are in disc radii.
TORTUOSITY_WINDOW = 1.5
"""The length of vessel over which arc over chord is taken."""
_SHORTEST_VESSEL = 1.0
"""Of those whose tortuosity counts."""
_FULL_TREE, _FADING_TIP = 6.0, 2.0
"""Smaller trees and this much of a tip count for less, as they come and go with the focus."""
_THIN = (0.25, 0.75)
"""So do thin vessels, whose weight rises from almost none to full between these shares of the widest vessels' width."""
_MIN_CENTRELINE = 3.0
"""For a fractal dimension."""
_FINEST_GRID = 128
_MIN_WIDTH, _MIN_WIDTH_SHARE = 0.052, 0.5
"""Finer vessels come and go with the focus, so they count in no dimension and as no fork. The limit is the first, or
that share of the widest vessels' width if it is less."""


class Regional:
    """Measures the vessels in view, in one region after another."""

    def __init__(self, forest: Forest, view: View) -> None:
        self.forest, self.view, self.graph, self.ruler = forest, view, forest.graph, forest.ruler
        self._point_label = self.graph.label[self.graph.segment_of_point]
        self._forks = measure_forks(forest)
        self._widths_px = self.graph.rough_width_px[self.graph.segment_of_point]
        self._widest_px = float(np.quantile(self._widths_px, 0.9)) if len(self.graph) else 1
        self._min_width_px = min(_MIN_WIDTH * self.ruler.radius_px, _MIN_WIDTH_SHARE * self._widest_px)

    def area_px(self, region: Region) -> float:
        """The area of a region that is in view."""
        return np.count_nonzero(region.contains(self.view.retina)) * self.view.sample_area_px

    def readings(self, region: Region, microns: float | None) -> Iterator[Reading]:
        """The readings that a region of any size has. `microns` is the size of a pixel, if it is known."""
        for width in self.widths(region):
            yield from (width, width.in_microns(microns))
        yield from (*self.tortuosities(region), *self.densities(region), *self.branchings(region))

    def widths(self, region: Region) -> Iterator[Reading]:
        inside = region.contains(self.graph.points)
        for vessels in VESSELS:
            widths = self.graph.width_px[inside & of_class(self._point_label, vessels)]
            yield Reading("width_px", vessels, _mean(widths, f"no width could be measured in {region.title}"))

    def densities(self, region: Region) -> Iterator[Reading]:
        places, labels, sample_area_px = self.view.vessels
        counts, area = np.bincount(labels[region.contains(places)], minlength=len(Label)), self.area_px(region)
        for vessels in VESSELS:
            counted = of_class(np.arange(len(Label)), vessels) | (np.arange(len(Label)) == Label.CROSSING)
            density = counts[counted].sum() * sample_area_px / area if area else Note(Flag.TOO_LITTLE_VISIBLE)
            yield Reading("vessel_density", vessels, density, family="density", terms=self._terms(vessels, area, 2))

    def for_dimensions(self, region: Region) -> Iterator[tuple[Vessels, np.ndarray, Note | None]]:
        """Each class, its `main_centrelines` in a region, and a note if they are too short for a dimension."""
        points, labels = self.main_centrelines
        inside = region.contains(points)
        for vessels in VESSELS:
            chosen = points[inside & of_class(labels, vessels)]
            enough = len(chosen) * self.centreline_spacing_px > _MIN_CENTRELINE * self.ruler.radius_px
            yield vessels, chosen, None if enough else too_little(f"{region.title} has too little vessel")

    def fractal_dimensions(self, region: Region) -> Iterator[Reading]:
        for vessels, points, too_short in self.for_dimensions(region):
            value = too_short or fractal_dimension(points, finest=_FINEST_GRID)
            length = len(points) * self.centreline_spacing_px
            yield Reading("fractal_dimension", vessels, value, family="fractal", terms=self._terms(vessels, length, 1))

    def branchings(self, region: Region) -> Iterator[Reading]:
        forks, none = self._forks, f"no fork could be measured in {region.title}"
        inside = region.contains(forks.position) & self.view.shows(forks.position)
        inside &= forks.narrowest_px >= self._min_width_px
        for vessels in VESSELS:
            here = inside & of_class(forks.label, vessels)
            coefficients = forks.coefficient[here & np.isfinite(forks.coefficient)]
            median = float(np.median(coefficients)) if len(coefficients) else too_little(none)
            yield Reading("branch_count", vessels, int(here.sum()))
            yield Reading("branching_angle_deg", vessels, _mean(forks.angle_deg[here], none))
            yield Reading("branching_coefficient", vessels, median)

    def tortuosities(self, region: Region) -> Iterator[Reading]:
        bends, labels, ratio, weight = self._bends
        lengths, diameter = weight * region.contains(bends.points), 2 * self.ruler.radius_px
        none = f"no vessel in {region.title} is long enough"
        for vessels in VESSELS:
            weights = lengths * of_class(labels, vessels)
            terms = self._terms(vessels, weights.sum(), 1)
            yield Reading("tortuosity", vessels, _mean(ratio, none, weights), family="tortuosity", terms=terms)
            for key, values in (
                ("curvature", bends.curvature * diameter),
                ("squared_curvature", (bends.curvature * diameter) ** 2),
                ("tortuosity_density", bends.grisan_density * diameter),
            ):
                yield Reading(key, vessels, _mean(values, none, weights) if self.ruler.disc else Note(Flag.NO_DISC))

    @property
    def centreline_spacing_px(self) -> float:
        return self.view.findings.frame.side / 512

    @cached_property
    def centrelines(self) -> tuple[np.ndarray, np.ndarray]:
        """The centreline points in view, which reach their junctions, and the class of each."""
        points, segments = self._skeleton
        return points, self.graph.label[segments]

    @cached_property
    def main_centrelines(self) -> tuple[np.ndarray, np.ndarray]:
        """The `centrelines` without the finest vessels."""
        points, segments = self._skeleton
        wide = self.graph.rough_width_px[segments] >= self._min_width_px
        return points[wide], self.graph.label[segments[wide]]

    @cached_property
    def _skeleton(self) -> tuple[np.ndarray, np.ndarray]:
        graph, lines = self.graph, []
        for segment, (first, last) in enumerate(graph.end_node.reshape(-1, 2).tolist()):
            parts = graph.nodes[first : first + 1], graph.points[graph.span(segment)], graph.nodes[last : last + 1]
            lines.append(np.concatenate(parts))  # a tip's -1 makes an empty slice
        points, starts = curves.resample(*curves.flatten(lines), self.centreline_spacing_px)
        seen = self.view.shows(points)
        return points[seen], curves.owners(starts)[seen]

    @cached_property
    def _bends(self) -> tuple[Bends, np.ndarray, np.ndarray, np.ndarray]:
        """The vessels' stretches that can be measured, and each point's class, arc over chord and weight."""
        graph, radius, vessels = self.graph, self.ruler.radius_px, self.forest.vessels
        usable = ~graph.set_aside & self.view.shows(graph.points)
        fewest = self.ruler.points_in(_SHORTEST_VESSEL, graph)
        runs = [
            run
            for points in (vessel.points for vessel in vessels if len(vessel.points) >= fewest)
            for run in (
                [points] if usable[points].all() else np.split(points, np.flatnonzero(np.diff(usable[points])) + 1)
            )
            if usable[run[0]] and len(run) >= fewest
        ]
        bends = Bends([graph.points[run] for run in runs], SMOOTHING_RADII * radius)
        firsts, lasts = (np.array([run[end] for run in runs], int)[bends.line] for end in (0, -1))
        trees = np.array([vessel.tree for vessel in vessels], int)
        tree_points = np.bincount(trees, [len(vessel.points) for vessel in vessels])[trees]
        to_tip = bends.starts[bends.line + 1] - np.arange(len(bends.points))
        # Each smoothed point takes the width that its run has at the same share of its length.
        points, starts = curves.joined(runs)
        widths = self._widths_px[points[np.interp(np.arange(len(bends.points)), bends.starts, starts).astype(int)]]
        shares = [
            np.interp(widths / self._widest_px, _THIN, (0.01, 1)),
            tree_points[self.forest.vessel_of_point[firsts]] / self.ruler.points_in(_FULL_TREE, graph),
            np.where(np.isin(lasts, self.forest.upstream), 1, to_tip * bends.spacing / (_FADING_TIP * radius)),
        ]
        weight = bends.share * np.minimum(shares, 1).prod(axis=0)
        return bends, self._point_label[firsts], bends.arc_over_chord_within(TORTUOSITY_WINDOW * radius), weight

    def _terms(self, vessels: Vessels, amount_px: float, power: int) -> dict[str, float]:
        """A length or area that is small makes its reading scatter, and so do vessels of the wrong class."""
        scarcity = self.ruler.radius_px**power / max(float(amount_px), 1.0)
        return {"scarcity": scarcity, "one_class": float(vessels != "all")}


def _mean(values: np.ndarray, otherwise: str, weights: np.ndarray | float = 1.0) -> float | Note:
    weights = np.isfinite(values) * weights
    return float(np.nansum(values * weights) / weights.sum()) if weights.any() else too_little(otherwise)
