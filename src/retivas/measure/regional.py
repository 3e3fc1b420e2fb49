"""Width, tortuosity, fractal dimension, density and branching, for each class of vessel in a region."""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.types import Findings, Label
from retivas.graph.chains import chain_points, chains, classed_links
from retivas.measure import zones
from retivas.measure.branching import forks
from retivas.measure.definitions import VESSELS, Region, Vessels
from retivas.measure.fractal import fractal_dimension
from retivas.measure.tortuosity import SMOOTHING, tortuosity

Value = tuple[str, Vessels, float | str]
"""A quantity's key, the class of vessel, and the value or the reason that there is none."""

NO_DISC = "the optic disc was not found"
_MIN_VESSEL = 1 / 30
"""The shortest vessel whose tortuosity counts, as a share of the field's diameter."""
_MIN_TREE = 0.25
"""The least length of centreline for a fractal dimension, in field diameters."""


class Regional:
    """What all regions of one photograph share."""

    def __init__(self, findings: Findings) -> None:
        self.findings, self.graph, self.disc = findings, findings.graph, findings.landmarks.disc
        self.point_label = self.graph.label[self.graph.segment_of_point]
        self.forks = forks(self.graph)
        # Most vessels are scraps far too short to count toward tortuosity, and need not be smoothed to know it.
        self._fewest_points = 0.5 * _MIN_VESSEL * min(findings.frame.side, findings.frame.size)
        vessels = (chain_points(self.graph, chain) for chain in chains(classed_links(self.graph)))
        self.vessels = [vessel for vessel in vessels if len(vessel) >= self._fewest_points]

    def values(self, region: Region, area_px: int) -> Iterator[Value]:
        """`area_px` is the number of the region's pixels that lie inside the field."""
        yield from self._tortuosity(region)
        point_inside, fork_inside, skeleton_inside, pixel_inside = (
            zones.within(region, self.disc, points)
            for points in (self.graph.points, self.forks.position, self._skeleton[0], self._pixels[0])
        )
        pixel_counts = np.bincount(self._pixels[1][pixel_inside], minlength=len(Label))
        for vessels in VESSELS:
            widths = self.graph.width_px[point_inside & _of_class(self.point_label, vessels)]
            yield "width_px", vessels, _mean(widths, "no width could be measured in the region")

            pixels = pixel_counts[_of_class(np.arange(len(Label)), vessels) | (np.arange(len(Label)) == Label.CROSSING)]
            yield "vessel_density", vessels, pixels.sum() / area_px

            if region != "zone_b":
                skeleton = self._skeleton[0][skeleton_inside & _of_class(self._skeleton[1], vessels)]
                enough = len(skeleton) * self._spacing > _MIN_TREE * self.findings.frame.side
                yield "fractal_dimension", vessels, fractal_dimension(skeleton) if enough else "too little vessel"

            here = fork_inside & _of_class(self.forks.label, vessels)
            none = "no fork could be measured in the region"
            coefficients = self.forks.coefficient[here & np.isfinite(self.forks.coefficient)]
            yield "branch_count", vessels, int(here.sum())
            yield "branching_angle_deg", vessels, _mean(self.forks.angle_deg[here], none)
            yield "branching_coefficient", vessels, float(np.median(coefficients)) if len(coefficients) else none

    def _tortuosity(self, region: Region) -> Iterator[Value]:
        side = self.findings.frame.side
        inside = zones.within(region, self.disc, self.graph.points)
        runs = [
            run
            for vessel in self.vessels
            if inside[vessel].any()
            for run in (
                [vessel] if inside[vessel].all() else np.split(vessel, np.flatnonzero(np.diff(inside[vessel])) + 1)
            )
            if inside[run[0]] and len(run) >= self._fewest_points
        ]
        bends = tortuosity([self.graph.points[run] for run in runs], SMOOTHING * side)
        labels = self.point_label[[run[0] for run in runs]]
        for vessels in VESSELS:
            weights = bends.length * (_of_class(labels, vessels) & (bends.length >= _MIN_VESSEL * side))
            for key, values, power in (
                ("tortuosity", bends.arc_over_chord, 0),
                ("curvature", bends.mean_curvature, 1),
                ("squared_curvature", bends.mean_squared_curvature, 2),
                ("tortuosity_density", bends.grisan_density, 1),
            ):
                if power and self.disc is None:
                    yield key, vessels, NO_DISC
                else:
                    unit = self.disc.diameter_px**power if self.disc else 1
                    yield key, vessels, _mean(values * unit, "no vessel in the region is long enough", weights)

    @property
    def _spacing(self) -> float:
        return self.findings.frame.scale

    @cached_property
    def _skeleton(self) -> tuple[np.ndarray, np.ndarray]:
        """Dense centreline points that reach their junctions, and the class of each."""
        graph, lines = self.graph, []
        for segment, (first, last) in enumerate(graph.end_node.reshape(-1, 2).tolist()):
            parts = graph.nodes[first : first + 1], graph.points[graph.span(segment)], graph.nodes[last : last + 1]
            lines.append(np.concatenate(parts))  # a tip's -1 makes an empty slice
        points, starts = curves.resample(*curves.flatten(lines), self._spacing)
        return points, graph.label[curves.owners(starts)]

    @cached_property
    def _pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The position and class of each vessel pixel inside the field."""
        found = cv2.findNonZero(self.findings.av * self.findings.field)
        positions = np.empty((0, 2), int) if found is None else found.reshape(-1, 2)[:, ::-1]
        return positions.astype(np.float32), self.findings.av[tuple(positions.T)]


def _of_class(labels: np.ndarray, vessels: Vessels) -> np.ndarray:
    return labels != Label.BACKGROUND if vessels == "all" else labels == Label[vessels.upper()]


def _mean(values: np.ndarray, otherwise: str, weights: np.ndarray | float = 1.0) -> float | str:
    weights = np.isfinite(values) * weights
    return float(np.nansum(values * weights) / weights.sum()) if weights.any() else otherwise
