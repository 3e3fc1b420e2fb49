"""Width, tortuosity, fractal dimension, density and branching, for each class of vessel in any region."""

from collections.abc import Iterator
from functools import cached_property
from statistics import median

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.quantities import VESSELS, Vessels
from retivas.core.vessels import Label
from retivas.graph import Forest
from retivas.measure.branching import measure_forks
from retivas.measure.fractal import box_slopes, fractal_dimension
from retivas.measure.readings import Reading, of_class, too_little
from retivas.measure.regions import Region
from retivas.measure.tortuosity import mean_arc_over_chord
from retivas.measure.unit import usual_radius_px
from retivas.measure.view import View
from retivas.measure.winding import Winding, winding

# Lengths are in usual disc radii.
_MIN_CENTRELINE = 3.0
"""For a fractal dimension."""
FINEST_GRID = 64
_HOLE_COST = 2 / 3
"""What holes in the view take from the vessels' dimension, as a share of what they take from the retina's own."""
_FINE, _FINEST_COUNTED = (0.037, 0.098), 0.055
"""Fine vessels come and go with the focus. In the fractal dimension their weight rises from none to full between the
first two widths. The multifractal dimensions count a vessel from the last."""
_FINEST_DAUGHTER = 0.04
"""Of a fork that counts. Many twigs are a little wider, and blur would carry them over a higher limit."""


class Regional:
    """Measures the vessels in view, in one region after another. Only the regions owe anything to the disc's size."""

    def __init__(self, forest: Forest, view: View) -> None:
        self.forest, self.view, self.graph = forest, view, forest.graph
        self.radius_px = usual_radius_px(forest)
        self._point_label = self.graph.label[self.graph.segment_of_point]
        self._forks = measure_forks(forest)
        self._areas_px: dict[Region, float] = {}

    def area_px(self, region: Region) -> float:
        """The area of a region that is in view."""
        if region not in self._areas_px:
            self._areas_px[region] = np.count_nonzero(region.contains(self.view.retina)) * self.view.sample_area_px
        return self._areas_px[region]

    def readings(self, region: Region, microns: float | None) -> Iterator[Reading]:
        """The readings that a region of any size has. `microns` is the size of a pixel, if it is known."""
        for width in self.widths(region):
            yield from (width, width.in_microns(microns))
        yield from (*self.tortuosities(region), *self.densities(region), *self.branchings(region))

    def widths(self, region: Region) -> Iterator[Reading]:
        inside = region.contains(self.graph.points) & np.isfinite(self.forest.width_px)
        for vessels in VESSELS:
            widths = self.forest.width_px[inside & of_class(self._point_label, vessels)]
            mean = float(widths.mean()) if len(widths) else too_little(f"no width could be measured in {region.title}")
            yield Reading("width_px", vessels, mean)

    def densities(self, region: Region) -> Iterator[Reading]:
        places, labels, sample_area_px = self.view.vessels
        counts, area = np.bincount(labels[region.contains(places)], minlength=len(Label)), self.area_px(region)
        for vessels in VESSELS:
            counted = of_class(np.arange(len(Label)), vessels) | (np.arange(len(Label)) == Label.CROSSING)
            density = counts[counted].sum() * sample_area_px / area if area else Note(Flag.TOO_LITTLE_VISIBLE)
            yield Reading("vessel_density", vessels, density, family="density", terms=self._terms(vessels, area, 2))

    def too_short(self, points: np.ndarray, region: Region) -> Note | None:
        """A note if so few of the `centrelines`' points can give no dimension."""
        enough = len(points) * self.centreline_spacing_px > _MIN_CENTRELINE * self.radius_px
        return None if enough else too_little(f"{region.title} has too little vessel")

    def fractal_dimensions(self, region: Region) -> Iterator[Reading]:
        points, labels = self.centrelines
        weights, inside = self.fineness_weights, region.contains(points)
        # A hole in the view takes more of the small boxes than of the large, whatever the vessels do.
        grids = self.view.box_grids(region.contains, FINEST_GRID)
        hidden = -_HOLE_COST * float(np.diff(box_slopes(grids))[0]) if grids[1].any() else 0.0
        for vessels in VESSELS:
            here = np.flatnonzero(inside & of_class(labels, vessels))
            value = self.too_short(here, region) or hidden + fractal_dimension(
                points[here], finest=FINEST_GRID, weights=weights[here]
            )
            terms = self._terms(vessels, weights[here].sum() * self.centreline_spacing_px, 1)
            yield Reading("fractal_dimension", vessels, value, family="fractal", terms=terms)

    def branchings(self, region: Region) -> Iterator[Reading]:
        forks, none = self._forks, Note(Flag.NO_FORK, f"no fork could be measured in {region.title}")
        inside = region.contains(forks.position) & self.view.shows(forks.position)
        inside &= forks.narrowest_px >= _FINEST_DAUGHTER * self.radius_px
        for vessels in VESSELS:
            here = inside & of_class(forks.label, vessels)
            measured = np.flatnonzero(here & np.isfinite(forks.coefficient))
            yield Reading("branch_count", vessels, int(here.sum()))
            yield Reading(
                "branching_angle_deg", vessels, float(forks.angle_deg[measured].mean()) if len(measured) else none
            )
            yield Reading(
                "branching_coefficient",
                vessels,
                median(forks.coefficient[measured].tolist()) if len(measured) else none,
            )

    def tortuosities(self, region: Region) -> Iterator[Reading]:
        found, diameter = self._winding, 2 * self.radius_px
        lengths, curvature = found.weight_px * region.contains(found.bends.points), found.bends.curvature * diameter
        per_point = {
            "curvature": curvature,
            "squared_curvature": curvature**2,
            "tortuosity_density": found.bends.grisan_density * diameter,
        }
        for vessels in VESSELS:
            weights = lengths * of_class(found.label, vessels)
            if not (length := float(weights.sum())):
                none = too_little(f"no vessel in {region.title} is long enough")
                yield from (Reading(key, vessels, none) for key in ("tortuosity", *per_point))
                continue
            ratio, terms = mean_arc_over_chord(found.arc_over_chord, weights), self._terms(vessels, length, 1)
            yield Reading("tortuosity", vessels, ratio, family="tortuosity", terms=terms)
            yield from (Reading(key, vessels, float(values @ weights) / length) for key, values in per_point.items())

    @property
    def centreline_spacing_px(self) -> float:
        return self.view.findings.frame.side / 512

    @cached_property
    def centrelines(self) -> tuple[np.ndarray, np.ndarray]:
        """The centreline points in view, which reach their junctions, and the class of each."""
        points, segments = self._skeleton
        return points, self.graph.label[segments]

    @cached_property
    def fineness_weights(self) -> np.ndarray:
        """How much each point of the `centrelines` counts in a fractal dimension."""
        return np.asarray(np.interp(self._skeleton_widths, _FINE, (0.001, 1)))

    @cached_property
    def main_centrelines(self) -> tuple[np.ndarray, np.ndarray]:
        """The `centrelines` without the finest vessels."""
        points, labels = self.centrelines
        wide = self._skeleton_widths >= _FINEST_COUNTED
        return points[wide], labels[wide]

    @cached_property
    def _skeleton_widths(self) -> np.ndarray:
        return self.graph.rough_width_px[self._skeleton[1]] / self.radius_px

    @cached_property
    def _skeleton(self) -> tuple[np.ndarray, np.ndarray]:
        graph = self.graph
        # Each segment gains a point at both ends: its junction, or its tip again.
        joined = np.flatnonzero(graph.end_node >= 0)
        ends = graph.points[graph.end_point]
        ends[joined] = graph.nodes[graph.end_node[joined]]
        points = np.insert(graph.points, np.repeat(graph.starts, 2)[1:-1], ends, axis=0)
        points, starts = curves.resample(
            points, graph.starts + 2 * np.arange(len(graph) + 1), self.centreline_spacing_px
        )
        seen = self.view.shows(points)
        return points[seen], curves.owners(starts)[seen]

    @cached_property
    def _winding(self) -> Winding:
        return winding(self.forest, self.view.shows(self.graph.points), self.radius_px)

    def _terms(self, vessels: Vessels, amount_px: float, power: int) -> dict[str, float]:
        """A length or area that is small makes its reading scatter, and so do vessels of the wrong class."""
        scarcity = self.radius_px**power / max(float(amount_px), 1.0)
        return {"scarcity": scarcity, "one_class": float(vessels != "all")}
