"""Finding the stretch of vessel that a person's clicks mean."""

import numpy as np

from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.errors import InputError
from retivas.graph import forest_of

_REACH = 0.03
"""How far from a vessel's edge a click may be, as a share of the field's diameter."""


def between(findings: Findings, clicks: np.ndarray) -> np.ndarray:
    """The graph's points, in rising order, on the way along the vessels from one (row, column) click to the other."""
    graph, upstream = findings.graph, forest_of(findings).upstream
    present = graph.label[graph.segment_of_point] != Label.BACKGROUND
    first, last = sorted(_nearest(findings, click, present, "there is no vessel there") for click in clicks)
    if first == last:
        raise InputError("the two ends are too close: click where the stretch starts, and then where it ends")
    if graph.segment_of_point[first] == graph.segment_of_point[last]:
        return np.arange(first, last + 1)
    one, other = _to_root(upstream, first), _to_root(upstream, last)
    if one[-1] != other[-1]:
        raise InputError("the two ends are not on one vessel: set each vessel's part aside by itself")
    return np.union1d(np.setxor1d(one, other), [first, last])


def set_aside_at(findings: Findings, click: np.ndarray) -> np.ndarray:
    """The points, in rising order, of the stretch at a click that was set aside."""
    graph, upstream = findings.graph, forest_of(findings).upstream
    found = {_nearest(findings, click, graph.set_aside, "no stretch is set aside there")}
    neighbours: dict[int, set[int]] = {point: set() for point in np.flatnonzero(graph.set_aside).tolist()}
    for point in neighbours:
        before = point - 1 if point > graph.starts[graph.segment_of_point[point]] else -1
        for other in {before, int(upstream[point])} & neighbours.keys():
            neighbours[point].add(other)
            neighbours[other].add(point)
    newest = found
    while newest := {other for point in newest for other in neighbours[point]} - found:
        found = found | newest
    return np.array(sorted(found))


def vessel_at(findings: Findings, click: np.ndarray) -> np.ndarray:
    """The points, from the disc outward, of the artery or vein at a click."""
    forest, graph = forest_of(findings), findings.graph
    classed = np.isin(graph.label, (Label.ARTERY, Label.VEIN))[graph.segment_of_point] & (forest.vessel_of_point >= 0)
    point = _nearest(findings, click, classed, "there is no artery or vein there")
    return forest.vessels[forest.vessel_of_point[point]].points


def across_zone(findings: Findings, vessel: np.ndarray) -> np.ndarray:
    """Those of a vessel's points that lie in zone B, or else its nearest to the zone, over a like length."""
    ruler = forest_of(findings).ruler
    if ruler.disc is None:
        raise InputError("this eye has no zone B: place its disc first")
    away = np.abs(ruler.radii(findings.graph.points[vessel]) - 2.5) + 100 * findings.graph.set_aside[vessel]
    count = max(int((away <= 0.5).sum()), round(ruler.radius_px / findings.graph.spacing_px / 2))
    chosen = np.argsort(away, kind="stable")[:count]
    if not len(chosen := chosen[away[chosen] < 100]):
        raise InputError("this vessel is set aside: take that back first")
    return vessel[np.sort(chosen)]


def _nearest(findings: Findings, click: np.ndarray, among: np.ndarray, otherwise: str) -> int:
    points = np.flatnonzero(among)
    distance = np.hypot(*(findings.graph.points[points] - click).T) - findings.graph.radius_px[points]
    if not (len(points) and distance.min() <= _REACH * findings.frame.side):
        raise InputError(otherwise)
    return int(points[distance.argmin()])


def _to_root(upstream: np.ndarray, point: int) -> list[int]:
    way = [point]
    while upstream[way[-1]] >= 0:
        way.append(int(upstream[way[-1]]))
    return way
