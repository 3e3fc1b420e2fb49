"""Widths: between the points at half of the vessel's contrast in green, as they would be without the camera."""

from dataclasses import dataclass, replace

import numpy as np

from retivas.core import curves
from retivas.core.threads import one_thread
from retivas.core.vessels import VesselGraph
from retivas.graph import width_model
from retivas.graph.build import build_graph
from retivas.graph.outlines import find_outlines
from retivas.graph.profiles import Profiles, sample_profiles

_EVERY = 3
"""Profiles are averaged along the vessel, so only every so many are measured, and stand for their neighbours."""
_MAX_RELATIVE_SD = 0.3


@dataclass(frozen=True, eq=False)
class Edges:
    """What the profiles showed. The arrays have a row per point of the graph, and NaN where there is no width."""

    offsets_px: np.ndarray
    """(N, 2): both apparent edges along the normal."""
    contrast: np.ndarray
    """How much darker than its background the vessel is, as a share."""
    blur_px: float = np.nan
    """The standard deviation of the camera's blur."""
    grain: float = np.nan
    """The background's roughness over the contrast, beside the prominent vessels."""


@one_thread()
def with_widths(graph: VesselGraph, profiles: Profiles) -> tuple[VesselGraph, Edges]:
    """The graph with widths and their uncertainties, and the edges that gave them.

    The blur is judged from all of the vessels together. Centrelines move to lie midway between the edges.
    """
    segment, index = graph.segment_of_point, np.arange(len(graph.points))
    first, last = graph.starts[segment], graph.starts[segment + 1] - 1
    station = np.minimum(first + (index - first) // _EVERY * _EVERY + _EVERY // 2, last)
    found = find_outlines(graph, profiles, np.unique(station))
    table = np.full((len(index), 5), np.nan)
    blur = grain = np.nan
    if len(found.points):
        shares = found.prominence / found.prominence.sum()
        weights = width_model.bundled_weights()
        correction, error, log_blur = width_model.run(weights, found.features, shares[None].astype(np.float32))
        blur, grain = float(found.unit_px * np.exp(log_blur)), found.grain
        width, relative_sd = found.width_px * np.exp(correction), np.exp(error)
        width *= np.exp(-width_model.bias_terms(width, blur) @ weights["residual_bias"])
        table[found.points] = np.column_stack([width, width * relative_sd, found.contrast, found.edges_px])
        table[found.points[relative_sd > _MAX_RELATIVE_SD]] = np.nan
    table = table[station]

    trusted = np.isfinite(table[:, 0]) & profiles.clear
    sums = curves.window_sums(np.column_stack([trusted, profiles.clear]), graph.starts, 15)
    trusted &= sums[:, 0] >= 0.3 * sums[:, 1]  # a few good profiles among many bad ones are luck
    table[~trusted] = np.nan
    middle = np.nan_to_num(table[:, 3] + table[:, 4]) / 2
    shift = curves.window_sums(np.column_stack([middle, trusted + 1e-3]), graph.starts, _EVERY)
    points = graph.points + profiles.normals * (shift[:, :1] / shift[:, 1:])
    measured = replace(graph, points=points, width_px=table[:, 0], width_sd_px=table[:, 1])
    return measured, Edges(table[:, 3:], table[:, 2], blur, grain)


def widths_along(
    lines: list[np.ndarray], radii_px: list[np.ndarray], pixels: np.ndarray, field: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each (n, 2) line of a photograph, the width and its uncertainty at every point; NaN where none is trusted."""
    points, starts = curves.flatten(lines)
    graph = replace(
        build_graph(np.zeros((1, 1), bool)),
        points=points,
        starts=starts,
        radius_px=np.concatenate(radii_px),
        shared=np.zeros(len(points), bool),
        end_node=np.full(2 * len(lines), -1),
    )
    graph = with_widths(graph, sample_profiles(graph, pixels, np.zeros_like(field), field))[0]
    return [(graph.width_px[graph.span(line)], graph.width_sd_px[graph.span(line)]) for line in range(len(lines))]
