"""A traced vessel as segments of the graph, and its widths.

The output folder keeps only photo.jpg, which is compressed and may be reduced. So every vessel is measured on that
copy. Those that were measured on the photograph itself then show how the copy's widths err, and by how much.
"""

from dataclasses import fields, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from retivas.core import curves
from retivas.core.vessels import Label, VesselGraph
from retivas.corrections.matching import PARALLEL
from retivas.graph import sample_profiles, with_widths

_SHORTEST, _SHORTEST_RADII = 10, 5
"""The least that a trace adds, in working pixels and in its own radii. Less is a junction of vessels already found."""
_STRETCH = 24
"""The points in a stretch of vessel over which the copy's widths are compared with the photograph's."""
_LIKE_WIDTH, _FEWEST_ALIKE, _MOST_ALIKE = 0.35, 6, 40
"""A traced vessel is calibrated by the stretches nearest to it in width, within this logarithm of their ratio."""
_MOST_SCATTER = 0.06
"""It gets no width if the copy's widths of those stretches scatter by a greater share than this."""


def with_trace(graph: VesselGraph, line: list[list[float]], label: Label, working_px: float) -> VesselGraph:
    """The graph with a new segment, so far without widths, for each part of `line` that it lacks."""
    table = np.array(line)
    whole = np.array([0, len(table)])
    points, starts = curves.resample(table[:, 1::-1], whole, graph.spacing_px or 2 * working_px)
    radius = np.interp(np.linspace(0, 1, len(points)), np.linspace(0, 1, len(table)), table[:, 2])
    inside = known = shared = np.zeros(len(points), bool)
    if len(kept := np.flatnonzero(graph.label[graph.segment_of_point] != Label.BACKGROUND)):
        distance, nearest = KDTree(graph.points[kept]).query(points)
        nearest = kept[nearest]
        headings = curves.tangents(points, starts) * curves.tangents(graph.points, graph.starts)[nearest]
        inside = distance <= np.maximum(graph.radius_px[nearest], 2 * working_px)
        known = inside & (np.abs(headings.sum(axis=1)) > PARALLEL)
        shared = distance <= graph.radius_px[nearest] + radius
    step = curves.steps(points, starts).max()
    for run in np.split(np.arange(len(points)), np.flatnonzero(np.diff(known)) + 1):
        own = run[~inside[run]]
        if len(own) * step >= max(_SHORTEST * working_px, _SHORTEST_RADII * radius[run].mean(), 2 * step):
            part = slice(own[0], own[-1] + 1)
            graph = _with_segment(graph, points[part], radius[part], shared[part], label)
    return graph


def traced_widths(
    graph: VesselGraph, first: int, picture: np.ndarray, vessels: np.ndarray, field: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The width and its uncertainty at each point of the segments from `first` on; NaN where it cannot be trusted.

    `picture` is the stored copy of the photograph. The boolean masks have the photograph's own size.
    """
    zoom = np.divide(picture.shape[:2], field.shape)
    size = picture.shape[1::-1]
    masks = (cv2.resize(m.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) for m in (vessels, field))
    points, nodes = ((places + 0.5) * zoom - 0.5 for places in (graph.points, graph.nodes))
    small = replace(graph, points=points, nodes=nodes, radius_px=graph.radius_px * zoom.mean())
    copy = with_widths(small, sample_profiles(small, picture, *(mask.view(bool) for mask in masks)))[0]
    width, sd = copy.width_px / zoom.mean(), copy.width_sd_px / zoom.mean()

    errors = np.log(graph.width_px / width)
    stretches = np.flatnonzero((np.arange(len(width)) - graph.starts[graph.segment_of_point]) % _STRETCH == 0)
    stretches = np.append(stretches, len(width))
    compared = curves.totals(np.isfinite(errors), stretches) >= _STRETCH / 2
    sizes, errors = (curves.medians(values, stretches)[compared] for values in (np.log(width), errors))
    for segment in range(first, len(graph)):
        span = graph.span(segment)
        factor, scatter = _calibration(sizes - np.log(copy.segment_width_px[segment] / zoom.mean()), errors)
        width[span] *= factor
        sd[span] = np.hypot(np.nan_to_num(sd[span]) * factor, scatter * width[span])
    return width[graph.starts[first] :], sd[graph.starts[first] :]


def _calibration(unlike: np.ndarray, errors: np.ndarray) -> tuple[float, float]:
    """What a width on the copy is multiplied by, and the share by which that may err; NaN if it cannot be told."""
    nearest = np.argsort(np.abs(unlike))[:_MOST_ALIKE]
    errors = errors[nearest[np.abs(unlike[nearest]) <= _LIKE_WIDTH]]
    if len(errors) < _FEWEST_ALIKE:
        return np.nan, np.nan
    scatter = 1.4826 * float(np.median(np.abs(errors - np.median(errors))))
    return float(np.exp(np.median(errors))) if scatter <= _MOST_SCATTER else np.nan, scatter


def _with_segment(
    graph: VesselGraph, points: np.ndarray, radius_px: np.ndarray, shared: np.ndarray, label: Label
) -> VesselGraph:
    """Both of its ends are loose. The forest joins them to their neighbours, as it does over any gap."""
    unknown = np.full(len(points), np.nan)
    added = VesselGraph(
        points=points,
        starts=graph.starts[-1:] + len(points),
        radius_px=radius_px,
        width_px=unknown,
        width_sd_px=unknown,
        shared=shared,
        set_aside=np.zeros(len(points), bool),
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
