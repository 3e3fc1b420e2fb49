"""Which vessels cross a zone, each counted once, and how wide each is there.

A vessel is followed through crossings, gaps and the forks where only a twig leaves it. Where it forks in the
zone its trunk is measured and its daughters are not, unless too little of the trunk lies in the zone.
"""

import math
from dataclasses import dataclass

import numpy as np

from retivas import curves
from retivas.graph.chains import branchings, chain_points, chains, classed_links
from retivas.measure.zones import ZONES, radii_from
from retivas.types import Disc, Label, VesselGraph

_TWIG, _SAME_TRUNK = 0.75, 0.85
"""A trunk goes on through a fork if one daughter is under this share of the other, and that keeps this share of it."""
_MAYBE_TRUNK = 0.62
"""An arm narrower than this share of the widest cannot be the trunk."""
# Lengths in disc radii.
_MIN_TRUNK = 0.08
_MIN_FRAGMENT = 0.3
_MAX_BREAK = 0.55


@dataclass(frozen=True, eq=False)
class Strand:
    """One vessel between major forks, ordered away from the disc."""

    label: Label
    points: np.ndarray
    first_node: int
    last_node: int
    """The junction at each end, or -1."""
    nodes: frozenset[int]
    """Every junction on its way, but the first."""
    head: list[float]
    tail: list[float]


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


def strands(graph: VesselGraph, disc: Disc) -> list[Strand]:
    """The arteries and veins near a disc."""
    radii = radii_from(disc, graph.points)
    width = graph.rough_width_px
    link = classed_links(graph)
    rise = radii[graph.end_point[np.arange(2 * len(graph)) ^ 1]] - radii[graph.end_point]
    slope = rise / np.repeat(np.maximum(graph.length_px, 1), 2)
    for _, arms in branchings(graph):
        if all(link[end] < 0 for end in arms):
            # The trunk is the wide arm that leads back to the disc.
            widest = max(width[end // 2] for end in arms)
            trunk = min((end for end in arms if width[end // 2] >= _MAYBE_TRUNK * widest), key=lambda end: slope[end])
            twig, main = sorted((end for end in arms if end != trunk), key=lambda end: width[end // 2])
            if width[twig // 2] < _TWIG * width[main // 2] and width[main // 2] > _SAME_TRUNK * width[trunk // 2]:
                link[trunk], link[main] = main, trunk

    found = []
    near = curves.totals(radii < ZONES["zone_c"][1] + 1, graph.starts) > 0
    for chain in chains(link):
        if graph.label[chain[0] // 2] in (Label.ARTERY, Label.VEIN) and any(near[end // 2] for end in chain):
            points, ends = chain_points(graph, chain), graph.end_node[[chain[0], chain[-1] ^ 1]].tolist()
            # Two vessels that meet on the disc are traced as one, which comes in and goes out again.
            turn = int(radii[points].argmin())
            if min(radii[points[[0, -1]]]) > radii[points[turn]] + 0.3 and radii[points[turn]] < 2:
                found += [_strand(graph, points[turn::-1], -1, ends[0]), _strand(graph, points[turn:], -1, ends[1])]
            elif radii[points[0]] <= radii[points[-1]]:
                found.append(_strand(graph, points, *ends))
            else:
                found.append(_strand(graph, points[::-1], *ends[::-1]))
    return found


def _strand(graph: VesselGraph, points: np.ndarray, first_node: int, last_node: int) -> Strand:
    segments = np.unique(graph.segment_of_point[points])
    nodes = frozenset(graph.end_node.reshape(-1, 2)[segments].ravel().tolist()) - {-1, first_node}
    head, tail = graph.points[points[[0, -1]]].tolist()
    return Strand(Label(graph.label[segments[0]]), points, first_node, last_node, nodes, head, tail)


def crossing_zone(graph: VesselGraph, vessels: list[Strand], disc: Disc, region: str) -> list[Candidate]:
    """The strands that count as vessels of a zone, widest first."""
    inner, outer = ZONES[region]
    radii = radii_from(disc, graph.points)
    in_zone = (radii >= inner) & (radii < outer)
    usable = in_zone & np.isfinite(graph.width_px)
    per_point = graph.spacing_px / disc.radius_px
    # Inner vessels first, so that a trunk is settled before its daughters.
    vessels = sorted((v for v in vessels if in_zone[v.points].any()), key=lambda vessel: radii[vessel.points[0]])
    trunk_ends = {(vessel.last_node, vessel.label) for vessel in vessels if vessel.last_node >= 0}
    counted: dict[Label, list[Strand]] = {Label.ARTERY: [], Label.VEIN: []}
    found = []
    for vessel in vessels:
        starts_inside = radii[vessel.points[0]] >= inner - 0.1
        if starts_inside and any(_continues(graph, disc, earlier, vessel) for earlier in counted[vessel.label]):
            counted[vessel.label].append(vessel)
            continue
        points = vessel.points[usable[vessel.points]]
        fragment = radii[vessel.points[0]] > inner + 0.15 and (vessel.first_node, vessel.label) not in trunk_ends
        if len(points) * per_point < (_MIN_FRAGMENT if fragment else _MIN_TRUNK):
            continue
        counted[vessel.label].append(vessel)
        found.append(_candidate(graph, vessel.label, points))
    return sorted(found, key=lambda candidate: -candidate.width_px)


def _continues(graph: VesselGraph, disc: Disc, earlier: Strand, later: Strand) -> bool:
    """Whether `later` forks from `earlier`, or takes up where it broke off."""
    if later.first_node in earlier.nodes:
        return True
    gap = math.dist(earlier.tail, later.head)
    if gap > _MAX_BREAK * disc.radius_px:
        return False
    heading = curves.unit(earlier.tail - graph.points[earlier.points[-12:][0]])
    return gap < 3 * graph.radius_px[earlier.points[-1]] or heading @ np.subtract(later.head, earlier.tail) > 0.75 * gap


def _candidate(graph: VesselGraph, label: Label, points: np.ndarray) -> Candidate:
    widths = np.sort(graph.width_px[points])
    middle = widths[len(widths) // 5 : len(widths) - len(widths) // 5]
    artery = graph.artery_probability[graph.segment_of_point[points]].sum() / len(points)
    doubt = 0.0 if math.isnan(artery) else 1 - artery if label == Label.ARTERY else artery
    offsets = widths - widths.sum() / len(widths)
    spread = math.sqrt(offsets @ offsets / len(widths))
    return Candidate(label, float(middle.sum()) / len(middle), spread, float(doubt), points)
