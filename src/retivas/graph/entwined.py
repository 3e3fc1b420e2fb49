"""Where an artery and a vein wind together so closely that the mask shows one wide vessel."""

from typing import TYPE_CHECKING

import numpy as np

from retivas.core import curves
from retivas.core.vessels import Label, VesselGraph

if TYPE_CHECKING:
    from retivas.graph.forest import Forest

_OTHER = {Label.ARTERY: Label.VEIN, Label.VEIN: Label.ARTERY}
# Lengths are in disc radii.
_TOUCH, _MAX_PARTING_DEG = 0.15, 65
"""How near to a vessel's edge, and how nearly along it, a tree must start to have come out of that vessel."""
_MIN_SHARE = 0.35
"""The least width of such a tree over its host's."""
_SWOLLEN = 1.25
"""The host is then two vessels wherever it is this much wider than just after they part."""
_SIDE_BY_SIDE = 0.8
"""And if it has this share of their summed widths, where a trunk has two thirds."""
_RIVAL = 0.7
_AFTER = 1.0
_FARTHEST = 3.5
"""Vessels that part further from the disc's centre cannot be told from a fork with a daughter of the wrong class."""


def entwined(forest: "Forest") -> tuple[np.ndarray, dict[int, int]]:
    """The points whose width is that of two vessels; and, for each tree that comes out of such a stretch, its host."""
    graph, ruler = forest.graph, forest.ruler
    swollen, hosts = np.zeros(len(graph.points), bool), {}
    label, reach = graph.label[graph.segment_of_point], ruler.points_in(_AFTER, graph)
    radii = ruler.radii(graph.points)
    others = {kind: np.flatnonzero((label == other) & (forest.vessel_of_point >= 0)) for kind, other in _OTHER.items()}
    for number, vessel in enumerate(forest.vessels):
        if vessel.parent >= 0 or len(vessel.points) < reach or not len(others.get(vessel.label, ())):
            continue
        if radii[vessel.points[0]] > _FARTHEST:
            continue
        start, near = graph.points[vessel.points[0]], others[vessel.label]
        gaps = np.hypot(*(graph.points[near] - start).T) - graph.radius_px[near] - graph.radius_px[vessel.points[0]]
        if gaps.min() > _TOUCH * ruler.radius_px:
            continue
        host = int(forest.vessel_of_point[meeting := near[gaps.argmin()]])
        own_points = forest.vessels[host].points
        before, after = _way_to(forest, int(meeting)), own_points[(own_points == meeting).argmax() :]
        # The host's own daughters that leave about here share its flow.
        around = {*before[-reach // 2 :].tolist(), *after[: reach // 2].tolist()}
        branches = [v.points[:reach] for v in forest.vessels if v.origin in around and v.points[0] not in own_points]
        branches = sorted(
            (b for b in [after, *branches] if len(b) >= reach // 2), key=lambda b: -graph.radius_px[b[:reach]].mean()
        )
        if not branches or (len(branches) > 1 and _rivals(graph, branches[0], branches[1], reach)):
            continue
        after = branches[0]
        parts = [before[-reach:], after[reach // 5 : reach], vessel.points[:reach]]
        if min(map(len, parts)) < reach // 4:
            continue
        points, starts = curves.joined(parts)
        together, alone, own = curves.medians(graph.width_px[points], starts)
        parting = curves.turn_deg(*(graph.points[part[-1]] - graph.points[meeting] for part in parts[1:]))
        if (
            together > max(_SWOLLEN * alone, _SIDE_BY_SIDE * (alone + own))
            and own > _MIN_SHARE * alone
            and parting < _MAX_PARTING_DEG
        ):
            stretch = np.concatenate([before, after[: reach // 5]])
            swollen[stretch[graph.width_px[stretch] > (1 + _SWOLLEN) / 2 * alone]] = True
            hosts[number] = int(forest.vessel_of_point[before[0]])
    return swollen, hosts


def _rivals(graph: VesselGraph, widest: np.ndarray, second: np.ndarray, reach: int) -> bool:
    """Whether a second branch is wide enough to explain why the host narrows."""
    return bool(graph.radius_px[second[:reach]].mean() > _RIVAL * graph.radius_px[widest[:reach]].mean())


def _way_to(forest: "Forest", point: int) -> np.ndarray:
    """The points from a tree's root to one of its points."""
    way = [point]
    while (point := forest.upstream.item(point)) >= 0:
        way.append(point)
    return np.array(way[::-1])
