"""The tortuosity of an eye's vessels, point by point, with how much each point counts. Lengths are in usual radii."""

from dataclasses import dataclass

import numpy as np

from retivas.core import curves
from retivas.graph import Forest
from retivas.measure.tortuosity import SMOOTHING_RADII, TORTUOSITY_WINDOW, Bends

_SHORT, _FADING_TIP = (0.5, 2.0), 2.0
"""A vessel's weight rises from none to full between these lengths, and over this much of its tip."""
_THIN = (0.35, 1.0)
"""It also rises between these shares of the wide vessels' width. Short and thin vessels come and go with the focus."""
_PAST_DISC = (1.2, 1.8)
"""And between these distances from the disc's centre, so that it matters little where the disc's rim is drawn."""


@dataclass(frozen=True, eq=False)
class Winding:
    """A row per point of the smoothed centrelines."""

    bends: Bends
    label: np.ndarray
    arc_over_chord: np.ndarray
    """Of the stretch around the point."""
    weight_px: np.ndarray
    """The length that it counts for."""


def winding(forest: Forest, in_view: np.ndarray, radius_px: float) -> Winding:
    """Of the stretches of a forest's vessels whose points are `in_view`, and that a person has not set aside."""
    graph = forest.graph
    points, starts = curves.joined([vessel.points for vessel in forest.vessels])
    usable = (in_view & ~graph.set_aside)[points]
    bounds = np.union1d(starts, np.flatnonzero(np.diff(usable)) + 1)
    kept = usable[bounds[:-1]] & (np.diff(bounds) > max(_SHORT[0] * radius_px / max(graph.spacing_px, 1e-3), 2))
    runs = [points[start:stop] for start, stop in zip(bounds[:-1][kept], bounds[1:][kept], strict=True)]
    points, starts = curves.joined(runs)
    bends = Bends([graph.points[run] for run in runs], SMOOTHING_RADII * radius_px)

    # Each smoothed point takes the width that its stretch has at the same share of its length.
    index, step = np.arange(len(bends.points)), bends.spacing / radius_px
    segment = graph.segment_of_point[points[np.interp(index, bends.starts, starts).astype(int)]]
    widths = np.sort(graph.rough_width_px[graph.segment_of_point])
    wide = widths[int(0.9 * len(widths))] if len(widths) else 1
    goes_on = np.isin(points[starts[1:] - 1], forest.upstream)[bends.line]
    weight = np.interp(graph.rough_width_px[segment] / wide, _THIN, (0.01, 1))
    weight *= np.interp(np.diff(bends.starts) * step, _SHORT, (0, 1))[bends.line]
    weight *= np.where(goes_on, 1, np.minimum((bends.starts[bends.line + 1] - index) * step / _FADING_TIP, 1))
    if disc := forest.ruler.disc:
        weight *= np.interp(np.hypot(*(bends.points - disc.centre).T) / radius_px, _PAST_DISC, (0, 1))
    ratio = bends.arc_over_chord_within(TORTUOSITY_WINDOW * radius_px)
    return Winding(bends, graph.label[segment], ratio, weight * bends.share)
