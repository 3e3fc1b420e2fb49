"""The baseline's vessels as each photograph of an eye shows them, and how they differ between two photographs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag
from retivas.core.landmarks import Disc
from retivas.core.types import Findings
from retivas.core.vessels import Label, VesselGraph
from retivas.graph import Forest, Ruler, forest_of
from retivas.measure.tortuosity import SMOOTHING_RADII, TORTUOSITY_WINDOW, Bends, mean_arc_over_chord
from retivas.measure.unit import usual_radius_px
from retivas.study.registration import Centrelines, Registration

# Lengths are in the radii of a usual disc.
_MIN_WIDTH_LENGTH, _MIN_BEND_LENGTH = 0.4, 1.0
_MIN_MATCHED_SHARE, _MAX_LENGTH_RATIO = 0.5, 1.25
"""Two stretches with the same ends are one vessel if this much of them coincides, and their lengths are alike."""
_OUTLIER_SDS = 1.5
_USUAL_RELATIVE_SD = 0.14
"""Of a width that was stored without its uncertainty."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one photograph shows at each point of the baseline's graph."""

    lines: Centrelines
    width_px: np.ndarray
    """In the baseline's pixels. NaN where it gives no width, or another class than the baseline."""
    variance: np.ndarray
    """Of the width's logarithm."""
    scale: float
    """Its pixels for each of the baseline's."""

    @property
    def grey(self) -> bool:
        return _grey(self.lines.findings)


@dataclass(frozen=True, eq=False)
class WidthChanges:
    """Each vessel's change of width, over the places where both photographs give one. Every array is by vessel."""

    vessel: np.ndarray
    """Its number in the baseline's forest."""
    label: np.ndarray
    points: list[np.ndarray]
    """Indices into the baseline's graph points."""
    length_px: np.ndarray
    width_px: np.ndarray
    """The geometric mean of the two photographs' widths, in the baseline's pixels."""
    log_ratio: np.ndarray
    variance: np.ndarray
    """Of `log_ratio`, from its scatter along the vessel."""
    precision: np.ndarray
    """The sum over its points of one over the relative variance of the two widths."""


@dataclass(frozen=True, eq=False)
class BendChange:
    """One stretch's arc over chord in each photograph."""

    vessel: int
    label: Label
    length_px: float
    before: float
    after: float


class Stretches:
    """The matched points that are of one class in both photographs, and that nobody has set aside."""

    def __init__(self, registration: Registration) -> None:
        self.registration = registration
        baseline, follow_up = registration.baseline.findings, registration.follow_up.findings
        self.forests = forest_of(baseline), forest_of(follow_up)
        self._graphs = before, after = baseline.graph, follow_up.graph
        old, new = registration.matched
        usable = (_labels(before, old) == _labels(after, new)) | _grey(baseline) | _grey(follow_up)
        usable &= ~before.set_aside[old] & ~after.set_aside[new] & (self.forests[0].vessel_of_point[old] >= 0)
        self._old, self._new, self._scale = old[usable], new[usable], registration.scale_across[usable]
        self._vessel = self.forests[0].vessel_of_point[self._old]

    @cached_property
    def ruler(self) -> Ruler:
        """The baseline's disc, or else the follow-up's, carried over."""
        ruler, disc = self.forests[0].ruler, self.forests[1].ruler.disc
        if ruler.disc is not None or disc is None:
            return ruler
        row, column = self.registration.to_baseline(disc.centre[None])[0]
        return Ruler(Disc(row, column, disc.diameter_px / self.registration.scale), ruler.field_diameter_px)

    @cached_property
    def sightings(self) -> tuple[Sighting, Sighting]:
        """Of the baseline and of the follow-up."""
        widths, variances = np.full((2, len(self._graphs[0].points)), np.nan)
        widths[self._old] = self.forests[1].width_px[self._new] / self._scale
        variances[self._old] = _variances(self._graphs[1])[self._new]
        return (
            Sighting(self.registration.baseline, self.forests[0].width_px, _variances(self._graphs[0]), 1.0),
            Sighting(self.registration.follow_up, widths, variances, self.registration.scale),
        )

    def bends(self) -> list[BendChange]:
        """Each shared stretch runs between its outermost matched points, so a bend that has moved still counts."""
        partner = self.forests[1].vessel_of_point[self._new]
        fewest = self.ruler.points_in(_MIN_BEND_LENGTH, self._graphs[0])
        pairs = self._vessel * len(self.forests[1].vessels) + partner
        numbers, lines = [], []
        for group in _groups(pairs, partner >= 0, max(round(fewest * _MIN_MATCHED_SHARE), 2)):
            ends = group[[self._rank[0][self._old[group]].argmin(), self._rank[0][self._old[group]].argmax()]]
            old, new = self._between(0, self._old[ends]), self._between(1, self._new[ends])
            marked = self._graphs[0].set_aside[old].any() or self._graphs[1].set_aside[new].any()
            if fewest <= len(old) <= len(group) / _MIN_MATCHED_SHARE and len(new) > 3 and not marked:
                numbers.append(int(self._vessel[group[0]]))
                lines += [self._graphs[0].points[old], self._later_points[new]]
        if not lines:
            return []
        radius_px = usual_radius_px(self.forests[0])
        bends = Bends(lines, SMOOTHING_RADII * radius_px)
        ratios = bends.arc_over_chord_within(TORTUOSITY_WINDOW * radius_px)
        lengths = curves.totals(bends.share, bends.starts).reshape(-1, 2)
        means = [mean_arc_over_chord(ratios[a:b], bends.share[a:b]) for a, b in pairwise(bends.starts)]
        return [
            BendChange(number, self.forests[0].vessels[number].label, float(length[0]), before, after)
            for number, length, before, after in zip(numbers, lengths, means[::2], means[1::2], strict=True)
            if length.max() < _MAX_LENGTH_RATIO * length.min()
        ]

    @cached_property
    def _later_points(self) -> np.ndarray:
        return self.registration.to_baseline(self._graphs[1].points)

    @cached_property
    def _rank(self) -> list[np.ndarray]:
        """Per photograph and point: its place along its vessel."""
        ranks = [np.zeros(len(graph.points), int) for graph in self._graphs]
        for rank, forest in zip(ranks, self.forests, strict=True):
            points, starts = curves.joined([vessel.points for vessel in forest.vessels])
            rank[points] = np.arange(len(points)) - starts[curves.owners(starts)]
        return ranks

    def _between(self, photograph: int, ends: np.ndarray) -> np.ndarray:
        """The points of a vessel from one of its points to another."""
        forest, (first, last) = self.forests[photograph], self._rank[photograph][ends]
        points = forest.vessels[forest.vessel_of_point[ends[0]]].points
        return points[first : last + 1] if first <= last else points[last : first + 1][::-1]


def width_changes(forest: Forest, before: Sighting, after: Sighting, within: np.ndarray | bool = True) -> WidthChanges:
    """The change of each of the baseline's vessels between two photographs, at all of its points or `within` some."""
    usable = np.isfinite(before.width_px * after.width_px) & within
    groups = _groups(forest.vessel_of_point, usable, forest.ruler.points_in(_MIN_WIDTH_LENGTH, forest.graph))
    points, starts = curves.joined(groups)
    owner, counts = curves.owners(starts), np.diff(starts)
    old, new = before.width_px[points], after.width_px[points]
    ratios, precisions = np.log(new / old), 1 / (before.variance[points] + after.variance[points])
    middle = curves.medians(ratios, starts)[owner]
    reach = _OUTLIER_SDS * 1.48 * curves.medians(np.abs(ratios - middle), starts)[owner]
    precision = curves.totals(precisions, starts)
    means = curves.totals(precisions * ratios.clip(middle - reach, middle + reach), starts) / precision
    widths, lengths = np.sqrt(curves.medians(old * new, starts)), counts * forest.graph.spacing_px
    scatter = curves.totals((ratios - (curves.totals(ratios, starts) / counts)[owner]) ** 2, starts) / counts
    # Neighbouring profiles err together, so about one in three widths along the vessel is independent.
    variances = scatter / np.maximum(lengths / (3 * widths), 1)
    numbers = forest.vessel_of_point[points[starts[:-1]]]
    labels = np.array([forest.vessels[number].label for number in numbers], int)
    return WidthChanges(numbers, labels, groups, lengths, widths, means, variances, precision)


def _grey(findings: Findings) -> bool:
    """Whether it has no classes, for lack of colour. A person may have given it some."""
    unclassed = not np.isin(findings.graph.label, (Label.ARTERY, Label.VEIN)).any()
    return unclassed and any(note.flag == Flag.NO_COLOUR for note in findings.all_notes)


def _variances(graph: VesselGraph) -> np.ndarray:
    return np.nan_to_num(graph.width_sd_px / graph.width_px, nan=_USUAL_RELATIVE_SD) ** 2


def _labels(graph: VesselGraph, points: np.ndarray) -> np.ndarray:
    return graph.label[graph.segment_of_point[points]]


def _groups(keys: np.ndarray, usable: np.ndarray, fewest: int) -> list[np.ndarray]:
    """The indices of the usable entries that share each key, where there are enough of them."""
    order = np.flatnonzero(usable)
    order = order[np.argsort(keys[order], kind="stable")]
    return [group for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(group) >= fewest]
