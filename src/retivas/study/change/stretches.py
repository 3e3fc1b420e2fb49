"""The stretches of vessel that two registered photographs share, and how each has changed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.core import curves
from retivas.core.landmarks import Disc
from retivas.core.vessels import Label, VesselGraph
from retivas.graph import Ruler, forest_of
from retivas.measure.regional import TORTUOSITY_WINDOW
from retivas.measure.tortuosity import SMOOTHING_RADII, Bends
from retivas.study.registration import Registration

# Lengths are in disc radii.
_MIN_WIDTH_LENGTH, _MIN_BEND_LENGTH = 0.15, 1.0
_MIN_MATCHED_SHARE, _MAX_LENGTH_RATIO = 0.5, 1.25
"""Two stretches with the same ends are one vessel if this much of them coincides, and their lengths are alike."""
_OUTLIER_SDS = 1.5
_USUAL_RELATIVE_SD = 0.2
"""Of the ratio of two widths that were stored without their uncertainties."""


@dataclass(frozen=True, eq=False)
class WidthChange:
    """One vessel's change of width, over the places where both photographs give one."""

    vessel: int
    """Its number in the baseline's forest."""
    label: Label
    points: np.ndarray
    """Indices into the baseline's graph points."""
    length_px: float
    width_px: float
    """The geometric mean of the two photographs' widths, in the baseline's pixels."""
    log_ratio: float
    variance: float
    """Of `log_ratio`, from its scatter along the vessel."""
    precision: float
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
        self._forests = forest_of(baseline), forest_of(follow_up)
        self._graphs = before, after = baseline.graph, follow_up.graph
        old, new = registration.matched
        labels = _labels(before, old)
        usable = (labels == _labels(after, new)) & ~before.set_aside[old] & ~after.set_aside[new]
        usable &= self._forests[0].vessel_of_point[old] >= 0
        self._old, self._new, self._scale = old[usable], new[usable], registration.scale_across[usable]
        self._vessel = self._forests[0].vessel_of_point[self._old]

    @cached_property
    def ruler(self) -> Ruler:
        """The baseline's disc, or else the follow-up's, carried over."""
        ruler, disc = self._forests[0].ruler, self._forests[1].ruler.disc
        if ruler.disc is not None or disc is None:
            return ruler
        row, column = self.registration.to_baseline(disc.centre[None])[0]
        return Ruler(Disc(row, column, disc.diameter_px / self.registration.scale), ruler.field_diameter_px)

    def widths(self, ring: tuple[float, float] | None = None) -> list[WidthChange]:
        """Each vessel's change, over its whole length or between two radii from the disc's centre."""
        before, after = self._graphs
        old, new = before.width_px[self._old], after.width_px[self._new] / self._scale
        usable = np.isfinite(old) & np.isfinite(new) & ~before.shared[self._old] & ~after.shared[self._new]
        if ring is not None:
            radii = self.ruler.radii(before.points[self._old])
            usable &= (radii >= ring[0]) & (radii < ring[1])
        relative = (before.width_sd_px / before.width_px)[self._old], (after.width_sd_px / after.width_px)[self._new]
        precisions = 1 / np.nan_to_num(np.hypot(*relative), nan=_USUAL_RELATIVE_SD) ** 2
        found = []
        for group in _groups(self._vessel, usable, self.ruler.points_in(_MIN_WIDTH_LENGTH, before)):
            ratios, length = np.log(new[group] / old[group]), len(group) * before.spacing_px
            middle = np.median(ratios)
            reach = _OUTLIER_SDS * 1.48 * np.median(np.abs(ratios - middle))
            width = float(np.sqrt(np.median(old[group] * new[group])))
            # Neighbouring profiles err together, so about one in three widths along the vessel is independent.
            variance = float(ratios.var() / max(length / (3 * width), 1))
            mean = float(np.average(ratios.clip(middle - reach, middle + reach), weights=precisions[group]))
            number, precision = int(self._vessel[group[0]]), float(precisions[group].sum())
            label = self._forests[0].vessels[number].label
            found.append(WidthChange(number, label, self._old[group], length, width, mean, variance, precision))
        return found

    def bends(self) -> list[BendChange]:
        """Each shared stretch runs between its outermost matched points, so a bend that has moved still counts."""
        partner = self._forests[1].vessel_of_point[self._new]
        fewest = self.ruler.points_in(_MIN_BEND_LENGTH, self._graphs[0])
        pairs = self._vessel * len(self._forests[1].vessels) + partner
        numbers, lines = [], []
        for group in _groups(pairs, partner >= 0, max(round(fewest * _MIN_MATCHED_SHARE), 2)):
            ends = group[[self._rank[0][self._old[group]].argmin(), self._rank[0][self._old[group]].argmax()]]
            old, new = self._between(0, self._old[ends]), self._between(1, self._new[ends])
            marked = self._graphs[0].set_aside[old].any() or self._graphs[1].set_aside[new].any()
            if fewest <= len(old) <= len(group) / _MIN_MATCHED_SHARE and len(new) > 3 and not marked:
                numbers.append(int(self._vessel[group[0]]))
                lines += [self._graphs[0].points[old], self.registration.to_baseline(self._graphs[1].points[new])]
        if not lines:
            return []
        bends = Bends(lines, SMOOTHING_RADII * self.ruler.radius_px)
        ratios = bends.arc_over_chord_within(TORTUOSITY_WINDOW * self.ruler.radius_px)
        lengths, totals = (curves.totals(v, bends.starts).reshape(-1, 2) for v in (bends.share, bends.share * ratios))
        return [
            BendChange(number, self._forests[0].vessels[number].label, float(length[0]), *(total / length).tolist())
            for number, length, total in zip(numbers, lengths, totals, strict=True)
            if length.max() < _MAX_LENGTH_RATIO * length.min()
        ]

    @cached_property
    def _rank(self) -> list[np.ndarray]:
        """Per photograph and point: its place along its vessel."""
        ranks = [np.zeros(len(graph.points), int) for graph in self._graphs]
        for rank, forest in zip(ranks, self._forests, strict=True):
            for vessel in forest.vessels:
                rank[vessel.points] = np.arange(len(vessel.points))
        return ranks

    def _between(self, photograph: int, ends: np.ndarray) -> np.ndarray:
        """The points of a vessel from one of its points to another."""
        forest, (first, last) = self._forests[photograph], self._rank[photograph][ends]
        points = forest.vessels[forest.vessel_of_point[ends[0]]].points
        return points[first : last + 1] if first <= last else points[last : first + 1][::-1]


def _labels(graph: VesselGraph, points: np.ndarray) -> np.ndarray:
    return graph.label[graph.segment_of_point[points]]


def _groups(keys: np.ndarray, usable: np.ndarray, fewest: int) -> list[np.ndarray]:
    """The indices of the usable entries that share each key, where there are enough of them."""
    order = np.flatnonzero(usable)
    order = order[np.argsort(keys[order], kind="stable")]
    return [group for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(group) >= fewest]
