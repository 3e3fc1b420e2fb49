"""Two vessels that run together, which a mask shows as one wide vessel.

Where the classes show a seam, the mask is cut along it. Any other merging shows by its width: it is wider than a trunk
of the two that part from it would be, or than any vessel of its class. Lengths are in working pixels, or in points.
"""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from retivas.artery_vein.courses import HEADING_POINTS, onward_ends, walks
from retivas.core import curves
from retivas.core.fitted import Signs, probability_of, score
from retivas.core.nearby import pairs_within
from retivas.core.vessels import Label, VesselGraph

_SURE = 0.65
_MIN_SEAM = 16
"""The seam at a crossing, or where a vessel changes class, is shorter than this."""
_COMPARED, _FEWEST, _LONGEST = 36, 8, 110
"""In points: those over which widths are compared, the fewest that must have one, and the longest merged stretch."""
_TOUCH = 6
"""How near to a vessel's edge another must start to have come out of it, in points."""
_THINNEST, _MAX_PARTING_DEG = 0.35, 70
_WIDE = 0.8
"""Two vessels that are together narrower than this quantile of their class's widths cannot be told from a fork."""
_MAIN, _SWOLLEN = 0.95, 1.2
"""The quantile of a class's widths that is its main vessels', and the ratio to that from which a width is in doubt."""
_MOSTLY_FORKS = (0.4, 0.55)
"""The fit had more mergings than eyes do. In real repeats, a parting that it finds less likely than this is a fork."""
_ONSET = 0.15
"""That doubt comes in gradually over this logarithm of width, so that no value jumps at its start."""
_UNLIKELY = 0.05


class Partings(NamedTuple):
    """An entry for each place where one vessel comes out of another."""

    stretch: np.ndarray
    """(N, M): the points before that place which would be merged, and -1 for any other."""
    signs: Signs


def parted(vessels: np.ndarray, artery: np.ndarray) -> np.ndarray:
    """The working mask `vessels`, cut along every long seam between an artery and a vein."""

    def beside(mask: np.ndarray, size: int) -> np.ndarray:
        return cv2.dilate((mask & vessels).view(np.uint8), np.ones((size, size), np.uint8)).view(bool)

    is_artery = artery > 0.5
    seams = vessels & beside(is_artery, 3) & beside(~is_artery, 3)
    seams &= beside(artery > _SURE, 7) & beside(artery < 1 - _SURE, 7)
    kept = vessels.copy()
    for outline in cv2.findContours(seams.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if np.hypot(*cv2.boundingRect(outline)[2:]) >= _MIN_SEAM:
            cv2.drawContours(kept.view(np.uint8), [outline], 0, 0, cv2.FILLED)
    return kept


def with_merged(graph: VesselGraph) -> VesselGraph:
    """A graph that has widths and classes, with each point's `merged_probability`. No later edit changes that."""
    merged = np.zeros(len(graph.points) + 1)
    if len(graph):
        stretch, signs = partings(graph)
        chance = probability_of(score("merged", signs))
        np.maximum.at(merged, stretch, (chance * np.interp(chance, _MOSTLY_FORKS, (0, 1)))[:, None])
        points, signs = swellings(graph)
        onset = np.minimum(signs["excess"] / _ONSET, 1)
        merged[points] = np.maximum(merged[points], onset * probability_of(score("swollen", signs)))
    return replace(graph, merged_probability=merged[:-1] * (merged[:-1] > _UNLIKELY))


def swellings(graph: VesselGraph) -> tuple[np.ndarray, Signs]:
    """The points that measure wider than the main vessels of their class, and by how much."""
    label, main_px = graph.label[graph.segment_of_point], _of_class(graph, _MAIN)
    points = np.flatnonzero(graph.width_px > _SWOLLEN * main_px)
    excess, artery = (
        np.log(graph.width_px[points] / main_px[points] / _SWOLLEN).clip(max=0.5),
        label[points] == Label.ARTERY,
    )
    return points, {
        "any": np.ones(len(points)),
        "excess": excess,
        "artery": artery,
        "excess_if_artery": excess * artery,
    }


def partings(graph: VesselGraph) -> Partings:
    """The places where a vessel of some size starts at the side of another, or leaves it at a fork."""
    onward, ends = onward_ends(graph), np.arange(2 * len(graph))
    onward[onward[onward] != ends] = -1
    ends = ends[(onward < 0) & (graph.rough_width_px[ends // 2] > _THINNEST * 2 * np.quantile(graph.radius_px, 0.9))]
    tips, outward = graph.end_point[ends], curves.outward(graph.points, graph.starts, ends, HEADING_POINTS)
    behind, touch = graph.points[tips] + outward * graph.radius_px[tips, None], _TOUCH * max(graph.spacing_px, 1e-3)
    host, end, gap = pairs_within(graph.points, behind, touch + 2 * graph.radius_px.max())
    gap -= graph.radius_px[host] + graph.radius_px[tips[end]]
    near = np.flatnonzero((gap < touch) & (graph.segment_of_point[host] != ends[end] // 2))
    near = near[np.argsort(gap[near], kind="stable")]
    end, first = np.unique(end[near], return_index=True)
    host = host[near[first]]

    along = (curves.tangents(graph.points, graph.starts)[host] * outward[end]).sum(axis=1) < 0
    setting_out = np.concatenate([host, host, tips[end]]), np.concatenate([~along, along, ends[end] % 2 == 0])
    ways = walks(graph, onward, *setting_out, _COMPARED).reshape(3, -1, _COMPARED)
    # A width beyond another fork says nothing of this place.
    forks = (graph.end_node >= 0) & (graph.end_link < 0)
    ways[..., _TOUCH:][np.cumsum(np.isin(ways[..., _TOUCH:], graph.end_point[forks]), axis=2) > 0] = -1
    widths = np.append(graph.width_px, np.nan)
    counts = np.isfinite(widths[ways]).sum(axis=2)
    together, alone, own = np.take_along_axis(np.sort(widths[ways]), counts[..., None] // 2 % _COMPARED, 2)[..., 0]
    last = np.take_along_axis(ways, (ways >= 0).sum(axis=2, keepdims=True) - 1, 2)[..., 0]
    parting = curves.turn_deg(*(graph.points[last[1:]] - graph.points[host]))
    others = np.bincount(pairs_within(graph.points[host], graph.points[tips], 2 * touch)[0], minlength=len(host))
    kept = (counts.min(axis=0) >= _FEWEST) & (parting < _MAX_PARTING_DEG) & (together > np.maximum(alone, own))
    kept &= np.minimum(alone, own) > _THINNEST * np.maximum(alone, own)
    main_px = _of_class(graph, _WIDE)[host]
    kept &= together > main_px
    together, alone, own = together[kept], alone[kept], own[kept]

    # The stretch goes back until the vessel has been no wider than one of the two for a while.
    stretch = walks(graph, onward, host[kept], ~along[kept], _LONGEST)
    narrow = widths[stretch] < ((together + np.maximum(alone, own)) / 2)[:, None]
    stretch[narrow | (np.cumsum(narrow, axis=1) > 2 * _FEWEST)] = -1
    leans = np.append(np.nan_to_num(2 * graph.artery_probability - 1)[graph.segment_of_point], 0)[ways[1:, kept]]
    excess = np.log(together / np.cbrt(alone**3 + own**3)).clip(0, 0.5)
    wide = np.log(together / main_px[kept]).clip(0, 0.7)
    signs = {
        "any": np.ones(len(own)),
        "excess": excess,
        "wide": wide,
        "more_than_both": np.log(together / (alone + own)).clip(0, 0.3),
        "narrower_one": np.log(np.minimum(alone, own) / main_px[kept]).clip(-0.7, 0.2),
        "other_class": (1 - np.sign(leans.sum(axis=2)).prod(axis=0)) / 2,
        "others": others[kept] > 1,
        "parting": np.radians(parting[kept]),
    }
    return Partings(stretch, signs)


def _of_class(graph: VesselGraph, quantile: float) -> np.ndarray:
    """Per point: a quantile of the widths of all arteries, or of all veins, and NaN for any other class."""
    label, found = graph.label[graph.segment_of_point], np.full(len(graph.points), np.nan)
    for own in (label == Label.ARTERY, label == Label.VEIN):
        if len(widths := np.sort(graph.width_px[own & (graph.width_px > 0)])):
            found[own] = widths[int(quantile * len(widths))]
    return found
