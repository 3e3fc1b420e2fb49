"""A traced vessel as segments of the graph, and its widths."""

from dataclasses import fields, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.vessels import Label, VesselGraph
from retivas.corrections.matching import PARALLEL
from retivas.corrections.vessel_path import Way
from retivas.graph import widths_along
from retivas.graph.build import graph_of_lines

_SHORTEST, _SHORTEST_RADII = 10, 5
"""The least that a trace adds, in working pixels and in its own radii. Less is a junction of vessels already found."""
_LEAST_MEASURED = 0.2
_COPY_ERROR = 0.04
"""By what share widths err on photo.jpg, the compressed copy that is all the output folder keeps."""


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


def with_measured_width(way: Way, picture: np.ndarray, field: np.ndarray) -> Way:
    """Give a line its vessel's width, if that vessel is dark enough and enough of it can be measured."""
    width = traced_widths(way.line, picture, field)[0] if way.measurable else np.nan
    return way.with_width(float(np.nanmedian(width))) if np.isfinite(width).mean() > _LEAST_MEASURED else way


def traced_widths(line: np.ndarray, picture: np.ndarray, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the width and its uncertainty at each point of a line, or NaN. `picture` is the photograph's stored copy."""
    zoom = np.divide(picture.shape[:2], field.shape)
    field = cv2.resize(field.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
    ((width, sd),) = widths_along([(line[:, 1::-1] + 0.5) * zoom - 0.5], [line[:, 2] * zoom.mean()], picture, field)
    return width / zoom.mean(), np.hypot(sd, _COPY_ERROR * width) / zoom.mean()


def with_segment(
    graph: VesselGraph, line: np.ndarray, label: Label, shared: np.ndarray, widths: tuple[np.ndarray, np.ndarray]
) -> VesselGraph:
    """Add a segment with loose ends. The forest joins them to their neighbours, as it does over any gap."""
    added = replace(
        graph_of_lines(line[:, 1::-1], np.array([0, len(line)]), line[:, 2]),
        starts=graph.starts[-1:] + len(line),
        width_px=np.where(shared, np.nan, widths[0]),
        width_sd_px=np.where(shared, np.nan, widths[1]),
        shared=shared,
        label=np.array([label], np.uint8),
        artery_probability=np.array([float(label == Label.ARTERY)]),
    )
    names = [part.name for part in fields(VesselGraph)]
    return VesselGraph(**{name: np.concatenate([getattr(graph, name), getattr(added, name)]) for name in names})
