"""A traced vessel as segments of the graph, and its widths.

The output folder keeps only photo.jpg, which is compressed and may be reduced. So stretches of like width that were
measured on the photograph itself are measured on that copy too. They show how the copy's widths err, and by how much.
"""

from dataclasses import fields

import cv2
import numpy as np
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.types import Findings
from retivas.core.vessels import Label, VesselGraph
from retivas.corrections.matching import PARALLEL
from retivas.corrections.vessel_path import Way
from retivas.graph import widths_along

_SHORTEST, _SHORTEST_RADII = 10, 5
"""The least that a trace adds, in working pixels and in its own radii. Less is a junction of vessels already found."""
_STRETCH = 24
"""The points in a stretch of vessel over which the copy's widths are compared with the photograph's."""
_LIKE_WIDTH, _FEWEST_ALIKE, _MOST_ALIKE = 0.35, 6, 30
"""A traced vessel is calibrated by the stretches nearest to it in width, within this logarithm of their ratio."""
_LEAST_MEASURED = 0.2
_MOST_SCATTER = 0.06
"""It gets no width if the copy's widths of those stretches scatter by a greater share than this."""


def missing_parts(graph: VesselGraph, line: np.ndarray, working_px: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """Give each part of a line of x, y and radius that the graph lacks, and which of its points touch a vessel."""
    points, starts = curves.resample(line[:, 1::-1], np.array([0, len(line)]), graph.spacing_px or 2 * working_px)
    radius = np.interp(np.linspace(0, 1, len(points)), np.linspace(0, 1, len(line)), line[:, 2])
    inside = known = shared = np.zeros(len(points), bool)
    if len(kept := np.flatnonzero(graph.label[graph.segment_of_point] != Label.BACKGROUND)):
        distance, nearest = KDTree(graph.points[kept]).query(points)
        nearest = kept[nearest]
        headings = curves.tangents(points, starts) * curves.tangents(graph.points, graph.starts)[nearest]
        inside = distance <= np.maximum(graph.radius_px[nearest], 2 * working_px)
        known = inside & (np.abs(headings.sum(axis=1)) > PARALLEL)
        shared = distance <= graph.radius_px[nearest] + radius
    step, table, parts = curves.steps(points, starts).max(), np.column_stack([points[:, ::-1], radius]), []
    for run in np.split(np.arange(len(points)), np.flatnonzero(np.diff(known)) + 1):
        own = run[~inside[run]]
        if len(own) * step >= max(_SHORTEST * working_px, _SHORTEST_RADII * radius[run].mean(), 2 * step):
            parts.append((table[own[0] : own[-1] + 1], shared[own[0] : own[-1] + 1]))
    return parts


def with_measured_width(way: Way, picture: np.ndarray, automatic: Findings) -> Way:
    """Give a line its vessel's width, if that vessel is dark enough and enough of it can be measured."""
    width = traced_widths(way.line, picture, automatic)[0] if way.measurable else np.nan
    return way.with_width(float(np.nanmedian(width))) if np.isfinite(width).mean() > _LEAST_MEASURED else way


def traced_widths(line: np.ndarray, picture: np.ndarray, automatic: Findings) -> tuple[np.ndarray, np.ndarray]:
    """Give the width and its uncertainty at each point of a line, or NaN. `picture` is the photograph's stored copy."""
    graph, zoom = automatic.graph, np.divide(picture.shape[:2], automatic.field.shape)
    firsts = np.flatnonzero((np.arange(len(graph.points)) - graph.starts[graph.segment_of_point]) % _STRETCH == 0)
    bounds = np.append(firsts, len(graph.points))
    unlike = np.abs(np.log(curves.medians(graph.width_px, bounds) / (2 * np.median(line[:, 2]))))
    unlike[curves.totals(np.isfinite(graph.width_px), bounds) < _STRETCH / 2] = np.inf
    alike = [slice(*bounds[n : n + 2]) for n in np.argsort(unlike)[:_MOST_ALIKE] if unlike[n] <= _LIKE_WIDTH]

    lines = [(points + 0.5) * zoom - 0.5 for points in (line[:, 1::-1], *(graph.points[own] for own in alike))]
    radii = [radius * zoom.mean() for radius in (line[:, 2], *(graph.radius_px[own] for own in alike))]
    field = cv2.resize(automatic.field.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    (width, sd), *copies = widths_along(lines, radii, picture, field.view(bool))

    ratios = [np.log(graph.width_px[own] / copy[0]) for own, copy in zip(alike, copies, strict=True)]
    errors = np.array([np.nanmedian(own) for own in ratios if np.isfinite(own).sum() >= _STRETCH / 3])
    scatter = np.ptp(np.quantile(errors, (0.16, 0.84))) / 2 if len(errors) >= _FEWEST_ALIKE else np.inf
    factor = np.exp(np.median(errors)) if scatter <= _MOST_SCATTER else np.nan
    return width * factor, np.hypot(np.nan_to_num(sd), scatter * width) * factor


def with_segment(
    graph: VesselGraph, line: np.ndarray, label: Label, shared: np.ndarray, widths: tuple[np.ndarray, np.ndarray]
) -> VesselGraph:
    """Add a segment with loose ends. The forest joins them to their neighbours, as it does over any gap."""
    added = VesselGraph(
        points=line[:, 1::-1],
        starts=graph.starts[-1:] + len(line),
        radius_px=line[:, 2],
        width_px=np.where(shared, np.nan, widths[0]),
        width_sd_px=np.where(shared, np.nan, widths[1]),
        shared=shared,
        set_aside=np.zeros(len(line), bool),
        end_node=np.full(2, -1),
        end_link=np.full(2, -1),
        nodes=graph.nodes[:0],
        node_kind=graph.node_kind[:0],
        label=np.array([label], np.uint8),
        artery_probability=np.array([float(label == Label.ARTERY)]),
        colour_votes=np.zeros((1, 2), int),
        network_probability=np.full(1, np.nan),
    )
    names = [part.name for part in fields(VesselGraph)]
    return VesselGraph(**{name: np.concatenate([getattr(graph, name), getattr(added, name)]) for name in names})
