"""Cutting segments in two, above all at hairpins, where two vessels meet and thinning draws them as one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from retivas.core import curves
from retivas.core.vessels import VesselGraph
from retivas.graph.ruler import Ruler

# Lengths are in the ruler's `unit_px`, and turns in degrees.
_CORNER_REACH, _CORNER_TURN = 0.2, 55
_ARM, _SHORTEST_ARM, _ARMS_TURN = 3.0, 0.3, 60
"""A corner is a hairpin only between arms that keep their new headings. Those of a tortuous vessel swing back."""
_STRAIGHT_ARM = 1.2
"""The most arc over chord of such an arm."""
_RETURN, _TURN_NEAR_DISC, _TURN_AFAR = 0.6, 50, 110
"""A smooth bend is a hairpin if both arms lead this far out from the disc, or back to it, and it turns this much."""


def cut_at_hairpins(graph: VesselGraph, ruler: Ruler) -> VesselGraph:
    """The graph with no segment that holds two vessels."""
    return cut_at(graph, hairpins(graph, ruler).tolist())


def cut_at(graph: VesselGraph, cuts: Sequence[int]) -> VesselGraph:
    """The graph with a new segment starting at each of these points. Both parts keep the segment's class and votes."""
    starts = np.union1d(graph.starts, cuts).astype(int)
    parent = graph.segment_of_point[starts[:-1]]
    place = np.searchsorted(starts, graph.starts)
    new_end = np.column_stack([2 * place[:-1], 2 * place[1:] - 1]).ravel()
    end_node, end_link = np.full((2, 2 * len(parent)), -1)
    end_node[new_end], end_link[new_end] = graph.end_node, np.where(graph.end_link >= 0, new_end[graph.end_link], -1)
    kept = ("label", "artery_probability", "colour_votes", "network_probability")
    inherited = {name: getattr(graph, name)[parent] for name in kept}
    return replace(graph, starts=starts, end_node=end_node, end_link=end_link, **inherited)


def hairpins(graph: VesselGraph, ruler: Ruler) -> np.ndarray:
    """The points at which a segment turns a corner into another vessel, crosses the disc, or turns back."""
    segment, index = graph.segment_of_point, np.arange(len(graph.points))
    first, last = graph.starts[segment], graph.starts[segment + 1] - 1
    along = np.cumsum(curves.steps(graph.points, graph.starts)) / ruler.unit_px

    def bend(reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The turn between the chords before and after each point, and the greater arc over chord of the two."""
        count = ruler.points_in(reach, graph)
        arms = np.array([np.maximum(index - count, first), np.minimum(index + count, last)])
        chords = (graph.points[arms] - graph.points) / ruler.unit_px
        winding = np.abs(along[arms] - along) / np.maximum(np.hypot(chords[..., 0], chords[..., 1]), 1e-9)
        return curves.turn_deg(-chords[0], chords[1]), winding.max(axis=0)

    (sharp, _), (broad, winding) = bend(_CORNER_REACH), bend(_ARM)
    inner = np.minimum(index - first, last - index) >= max(ruler.points_in(_SHORTEST_ARM, graph), 2)
    corner = inner & (sharp > _CORNER_TURN) & (broad > _ARMS_TURN) & (winding < _STRAIGHT_ARM)
    runs = np.split(index[corner], np.flatnonzero(np.diff(index[corner]) > 2) + 1)
    cuts = {int(run[sharp[run].argmax()]) for run in runs if len(run)}
    if ruler.disc is not None:
        radii, cornered = ruler.radii(graph.points) * ruler.radius_px / ruler.unit_px, set(segment[corner].tolist())
        at_ends, rim = radii[graph.end_point].reshape(-1, 2), ruler.radius_px / ruler.unit_px
        dip = at_ends.min(axis=1) - np.minimum.reduceat(radii, graph.starts[:-1])
        rise = np.maximum.reduceat(radii, graph.starts[:-1]) - at_ends.max(axis=1)
        for number in set(np.flatnonzero(np.maximum(dip, rise) > _RETURN).tolist()) - cornered:
            span = graph.span(number)
            nearest, farthest = span.start + radii[span].argmin(), span.start + radii[span].argmax()
            if dip[number] > _RETURN and (radii[nearest] < rim or broad[nearest] > _TURN_NEAR_DISC):
                cuts.add(nearest)
            elif rise[number] > _RETURN and broad[farthest] > _TURN_AFAR:
                cuts.add(farthest)
    return np.array(sorted(cut for cut in cuts if inner[cut]), int)
