"""Which vessels cross a zone, each counted once, and how wide each is there. Lengths are in disc radii."""

import math
from dataclasses import dataclass

import numpy as np

from retivas.core.types import Disc, Label, VesselGraph
from retivas.measure.trees import Strand
from retivas.measure.zones import ZONES, radii_from

_ENOUGH, _MAX_OUTSIDE = 1.0, 0.6
"""If less of a vessel than the first can be measured in the zone, its nearest profiles beyond the zone make it up."""
_LEAST = 0.08
_LEAST_OF_STRAY = 0.15
"""In the zone itself, of a vessel that is not seen to enter it."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A vessel that crosses the zone."""

    label: Label
    width_px: float
    width_sd_px: float
    """How much its width varies along the zone."""
    doubt: float
    """The probability that it belongs to the other class."""
    points: np.ndarray


def crossing_zone(graph: VesselGraph, vessels: list[Strand], disc: Disc, region: str) -> list[Candidate]:
    """The strands that count as vessels of a zone, widest first.

    Where a vessel forks in the zone its trunk counts, and its daughters do only if the trunk cannot be measured.
    """
    inner, outer = ZONES[region]
    radii = radii_from(disc, graph.points)
    outside = np.maximum(np.maximum(inner - radii, radii - outer), 0)
    per_point = max(graph.spacing_px, 1e-3) / disc.radius_px
    usable = np.isfinite(graph.width_px) & (outside <= _MAX_OUTSIDE)
    spoken_for, found = set(), []
    for vessel in vessels:
        if vessel.parent in spoken_for and radii[vessel.origin] >= inner:
            spoken_for.add(vessel)
        elif not outside[vessel.points].all():
            points = vessel.points[usable[vessel.points]]
            within = int(np.count_nonzero(outside[points] == 0))
            nearest = np.argsort(outside[points], kind="stable")[: max(within, round(_ENOUGH / per_point))]
            points = points[np.sort(nearest)]
            stray = radii[vessel.root] > inner + _LEAST_OF_STRAY
            if len(points) * per_point >= _LEAST and not (stray and within * per_point < _LEAST_OF_STRAY):
                spoken_for.add(vessel)
                found.append(_candidate(graph, vessel.label, points))
    return sorted(found, key=lambda candidate: -candidate.width_px)


def _candidate(graph: VesselGraph, label: Label, points: np.ndarray) -> Candidate:
    widths = np.sort(graph.width_px[points])
    middle = widths[len(widths) // 5 : len(widths) - len(widths) // 5]
    artery = graph.artery_probability[graph.segment_of_point[points]].sum() / len(points)
    doubt = 0.0 if math.isnan(artery) else 1 - artery if label == Label.ARTERY else artery
    offsets = widths - widths.sum() / len(widths)
    spread = math.sqrt(offsets @ offsets / len(widths))
    return Candidate(label, float(middle.sum()) / len(middle), spread, float(doubt), points)
