"""The vessels around the disc, a row for each: where each runs, and how wide it is. Lengths are in disc radii."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from retivas.core import curves
from retivas.core.fitted import log_odds
from retivas.core.vessels import Label
from retivas.graph import Forest
from retivas.measure.view import View

ROOTED = 1.12
"""A vessel that starts this near the disc's centre comes from the disc."""
_FARTHEST_START = 5.0
_SHORTEST_TREE = 0.6
"""What leads less far outward, and neither comes from the disc nor leaves the view, is a spur and has no row."""
_THINNEST = 0.3
"""Of the mask of the widest vessels. A vessel that starts beyond zone B and is thinner is only a twig."""
_MARGIN = 1.0
"""A profile counts for less the further it lies outside the zone, and for nothing this far beyond the nearest."""
_SHORTEST_MEASURED, _SHORTEST_AT_EDGE = 0.3, 0.08
_ALIKE = 0.04
"""The relative error that even the best profile has, which keeps it from outweighing the others."""
_TRIMMED = 0.2
_BY_HAND_SD = 0.04
_MASK_WEIGHT = 0.2
"""What a point without a width counts for in a rough width."""
_WIDEST_DAUGHTER = 1.1
_AHEAD = 0.3
"""A vessel leaves the view if the place this far beyond its tip cannot be seen."""


class Widths(NamedTuple):
    """Each row's width in one zone, which is NaN if it cannot be measured."""

    width_px: np.ndarray
    relative_sd: np.ndarray
    share_outside: np.ndarray
    used: np.ndarray
    """Per point of the ring: whether its profile entered the width."""


class Ring:
    """The forest's arteries and veins that come near the disc. Arrays have an entry per row, unless they say not."""

    def __init__(self, forest: Forest, view: View) -> None:
        self.forest, self.view, self.graph = forest, view, forest.graph
        graph, vessels = forest.graph, forest.vessels
        self.radii_of_points, shown = forest.ruler.radii(graph.points), view.shows(graph.points)
        self.step = max(graph.spacing_px, 1e-3) / forest.ruler.radius_px
        points, starts = curves.joined([vessel.points for vessel in vessels])
        firsts, lasts, counts = starts[:-1], starts[1:] - 1, np.diff(starts)
        nearest = np.minimum.reduceat(self.radii_of_points[points], firsts)
        farthest = np.maximum.reduceat((self.radii_of_points * shown)[points], firsts)
        label = np.array([vessel.label for vessel in vessels], int)
        parent = np.array([vessel.parent for vessel in vessels], int)
        thickness = curves.totals(graph.radius_px[points], starts) / counts
        marked = curves.totals(((graph.counted != 0) | np.isfinite(graph.hand_width_px))[points], starts) > 0
        wide = thickness >= _THINNEST * np.sort(thickness)[-4:].mean() if len(vessels) else marked

        before, last = graph.points[points[[np.maximum(lasts - 5, firsts), lasts]]]
        ahead = last + curves.unit(last - before) * _AHEAD * forest.ruler.radius_px
        evidence = np.nan_to_num(log_odds(graph.artery_probability))[graph.segment_of_point]
        summed = np.add.reduceat(np.column_stack([evidence, graph.points])[points], firsts)
        totals = np.column_stack([counts, ~view.shows(ahead), summed])
        totals, reach = _with_daughters(totals, farthest, parent)

        spur = (reach - nearest < _SHORTEST_TREE) & (totals[:, 1] == 0) & (nearest > ROOTED)
        kept = marked | ((nearest < np.where(wide, _FARTHEST_START, 3)) & ~spur)
        kept &= np.isin(label, (Label.ARTERY, Label.VEIN))

        self.vessel = np.flatnonzero(kept)
        """Its number in the forest."""
        self.points, self.starts = curves.joined([vessels[number].points for number in self.vessel.tolist()])
        self.row_of_point = curves.owners(self.starts)
        self.radii, self.shown = self.radii_of_points[self.points], shown[self.points]
        self.evidence = evidence[self.points]
        """Per point: the log-odds that its segment is an artery."""
        self.label, self.nearest, self.farthest, self.reach = label[kept], nearest[kept], farthest[kept], reach[kept]
        self.length, self.tree_length = counts[kept] * self.step, totals[kept, 0] * self.step
        """Its own, and with all that it leads to."""
        means = totals[kept] / totals[kept, :1]
        self.leaves_view, self.tree_evidence, self.tree_centre = means[:, 1] > 0, means[:, 2], means[:, 3:]
        """Of itself and all that it leads to."""
        self.parent = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[parent[kept]]
        """The row that it leaves in the forest, or -1."""
        self.origin = np.array([vessel.origin for vessel in vessels], int)[kept]
        self._profiled = np.isfinite(graph.width_px[self.points]) & ~graph.shared[self.points] & self.shown
        self.attached = np.array([vessel.attached for vessel in vessels], bool)[kept] & (self.parent >= 0)
        """Whether it meets that parent, and is not too wide to be its daughter."""
        self.attached &= self.rough_width_px < _WIDEST_DAUGHTER * self.rough_width_px[self.parent]

    def __len__(self) -> int:
        return len(self.vessel)

    def means(self, values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Each row's weighted mean of a value per point, or 0 if it has no weight."""
        weights = np.broadcast_to(weights, values.shape)
        total, mass = (np.bincount(self.row_of_point, x, len(self)) for x in (values * weights, weights))
        return np.asarray(total / np.maximum(mass, 1e-12))

    def most(self, values: np.ndarray) -> np.ndarray:
        """Each row's greatest value per point."""
        return np.maximum.reduceat(values, self.starts[:-1])

    @cached_property
    def rough_width_px(self) -> np.ndarray:
        """Its width near zone B. Where no profile can be trusted, the mask's stands in, scaled as elsewhere."""
        graph, near = self.graph, 1 / (1 + (self.radii - 2.5) ** 4)
        measured = np.flatnonzero(np.isfinite(graph.width_px))
        wider = measured[np.argsort(graph.radius_px[measured], kind="stable")[len(measured) // 2 :]]
        ratio = np.median(graph.width_px[wider] / graph.radius_px[wider]) if len(wider) else 2
        masked = graph.radius_px[self.points] * ratio
        single = self._profiled & ~self.forest.merged[self.points]
        weights = near * (_MASK_WEIGHT + single) * np.where(self.forest.merged[self.points], 0.01, 1)
        return self.means(np.where(single, graph.width_px[self.points], masked), weights)

    @cached_property
    def relative_width(self) -> np.ndarray:
        """The logarithm of its rough width over that of the main vessels of its class, so that it has no unit."""
        main = np.ones(len(self))
        for label in (Label.ARTERY, Label.VEIN):
            if (own := self.label == label).any():
                weights = (self.length.clip(max=2) * self.tree_length.clip(max=3) ** 2 * self.rough_width_px**4)[own]
                main[own] = np.average(self.rough_width_px[own], weights=weights)
        return np.asarray(np.log(self.rough_width_px / main))

    @cached_property
    def measured_share(self) -> np.ndarray:
        return self.means(self._profiled)

    @cached_property
    def hand_width_px(self) -> np.ndarray:
        return curves.medians(self.graph.hand_width_px[self.points], self.starts)

    def widths(self, zone: tuple[float, float], allowed: np.ndarray | float = 1.0) -> Widths:
        """The mean of the middle three fifths of each row's profiles in the zone, and of the nearest outside it.

        A vessel that is hidden in the zone is so measured on either side. `allowed` weighs each point.
        """
        allowed = self._profiled * allowed
        kept = np.flatnonzero(allowed)
        row, points = self.row_of_point[kept], self.points[kept]
        beyond = np.abs(self.radii[kept] - self.radii[kept].clip(*zone))
        nearest = np.full(len(self), np.inf)
        np.minimum.at(nearest, row, beyond)
        nearness = np.maximum(1 - (beyond - nearest[row]) / _MARGIN, 0) * allowed[kept]
        widths = self.graph.width_px[points]
        variance = np.nan_to_num(self.graph.width_sd_px[points] / widths) ** 2 + _ALIKE**2

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(row, values, len(self)) + 1e-12

        weights = nearness / variance
        weights /= total(weights)[row]
        order = np.argsort(row + widths / (widths.max(initial=0) + 1))
        passed = np.cumsum(weights[order])
        passed -= np.append(0, passed)[np.searchsorted(row, row)]
        middle = np.empty(len(row))
        middle[order] = passed.clip(_TRIMMED, 1 - _TRIMMED) - (passed - weights[order]).clip(_TRIMMED, 1 - _TRIMMED)
        length = total(nearness) * self.step
        width = np.where(
            length >= np.where(self.leaves_view, _SHORTEST_AT_EDGE, _SHORTEST_MEASURED),
            total(middle * widths) / total(middle),
            np.nan,
        )
        # Neighbouring profiles err together, so only about one in every three widths of vessel is independent.
        independent = np.maximum(length * self.forest.ruler.radius_px / (3 * width), 1)
        scatter = np.sqrt(total(weights * ((widths / width[row] - 1) ** 2 + variance)) / independent)
        used = np.zeros(len(self.points), bool)
        used[kept[nearness > 0]] = True

        by_hand = np.isfinite(self.hand_width_px)
        used = np.where(by_hand[self.row_of_point], np.isfinite(self.graph.hand_width_px[self.points]), used)
        outside = np.bincount(row, weights * (beyond > 0), len(self)) * ~by_hand
        return Widths(
            np.where(by_hand, self.hand_width_px, width), np.where(by_hand, _BY_HAND_SD, scatter), outside, used
        )


def _with_daughters(totals: np.ndarray, farthest: np.ndarray, parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums of (N, M) values, and the greatest distance, over each vessel and all that it leads to."""
    sums, reach = totals.astype(float), farthest.copy()
    source = np.flatnonzero(parent >= 0)
    above = parent[source]
    while len(source):
        np.add.at(sums, above, totals[source])
        np.maximum.at(reach, above, farthest[source])
        source, above = source[parent[above] >= 0], parent[above][parent[above] >= 0]
    return sums, reach
