"""Widths: between the points at half of the vessel's contrast in green, as they would be without the camera."""

from dataclasses import dataclass, replace

import numpy as np

from retivas.core import curves
from retivas.core.nearby import pairs_within
from retivas.core.threads import one_thread
from retivas.core.vessels import VesselGraph
from retivas.graph import width_model
from retivas.graph.build import graph_of_lines
from retivas.graph.outlines import Outlines, find_outlines, probe_outlines
from retivas.graph.profiles import EVERY, Profiles, sample_profiles

_MAX_RELATIVE_SD = 0.3
_HEAVY_BLUR, _BELIEVED = (0.16, 0.24), 0.75
"""The model has seen few real photographs so blurred, for their vessels' width, and takes too much off their widths."""
_NEIGHBOURS, _LEAST_SEEN = 4, 0.5
"""A profile counts if this share of so many on each side show a vessel too. A few good ones among many are luck."""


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
    """Measure the width at every point of a graph.

    A width depends on the photograph alone. The graph says where to look, and no other vessel in it has any effect.

    Args:
        graph: Centrelines in the photograph's pixels.
        profiles: What `sample_profiles` gave for that graph.

    Returns:
        The graph with `width_px` and `width_sd_px`, which are NaN where no profile could be trusted, and with its
        centrelines moved to lie midway between the edges. Then those edges, with the photograph's blur and grain.

    >>> from retivas.graph import build_graph
    >>> mask = np.zeros((300, 300), bool)
    >>> mask[146:154] = True
    >>> pixels = np.where(mask[..., None], (150, 60, 40), (200, 110, 55)).astype(np.uint8)
    >>> graph = build_graph(mask)
    >>> graph, edges = with_widths(graph, sample_profiles(graph, pixels, mask, np.ones_like(mask)))
    >>> print(graph.segment_width_px.round())
    [8.]
    """
    found = find_outlines(profiles)
    table = np.full((len(profiles.points), 5), np.nan)
    blur = grain = np.nan
    if len(found.rows):
        probes, weights = probe_outlines(profiles, found), width_model.bundled_weights()
        unit, shares = probes.unit_px, (probes.prominence / probes.prominence.sum()).astype(np.float32)
        correction, error, log_blur = width_model.run(
            weights, found.features(probes), probes.features(probes), shares[None]
        )
        blur, grain = float(unit * np.exp(log_blur)), float(shares @ probes.roughness)
        correction *= np.interp(blur / unit, _HEAVY_BLUR, (1, _BELIEVED))
        places = graph.points[profiles.points[found.rows]] + profiles.normals[found.rows] * found.middle_px[:, None]
        width = found.width_px * np.exp(correction + weights["place"] * profiles.circle.off_centre(places))
        edges = (found.middle_px + side * found.width_px for side in (-0.5, 0.5))
        table[found.rows] = np.column_stack([width, width * np.exp(error), found.contrast, *edges])
        table[found.rows[(np.exp(error) > _MAX_RELATIVE_SD) | _second_walls(found, places, profiles, graph)]] = np.nan

    trusted = np.isfinite(table[:, 0])
    seen, clear = curves.window_sums(np.column_stack([trusted, profiles.clear]), profiles.starts, _NEIGHBOURS).T
    table[seen < _LEAST_SEEN * clear] = np.nan
    table = table[_row_of_point(graph, profiles)]
    table[graph.shared] = np.nan
    middle = (table[:, 3] + table[:, 4]) / 2
    shift = curves.window_sums(
        np.column_stack([np.nan_to_num(middle), np.isfinite(middle) + 1e-3]), graph.starts, EVERY
    )
    points = graph.points + curves.normals(graph.points, graph.starts) * (shift[:, :1] / shift[:, 1:])
    measured = replace(graph, points=points, width_px=table[:, 0], width_sd_px=table[:, 1])
    return measured, Edges(table[:, 3:], table[:, 2], blur, grain)


def widths_along(
    lines: list[np.ndarray], radii_px: list[np.ndarray], pixels: np.ndarray, field: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each (n, 2) line of a photograph, the width and its uncertainty at every point; NaN where none is trusted.

    The points lie about a 500th of the field apart. `radii_px` is a guess at half of the width at each.
    """
    graph = graph_of_lines(*curves.flatten(lines), np.concatenate(radii_px))
    graph = with_widths(graph, sample_profiles(graph, pixels, np.zeros_like(field), field))[0]
    return [(graph.width_px[graph.span(line)], graph.width_sd_px[graph.span(line)]) for line in range(len(lines))]


def _row_of_point(graph: VesselGraph, profiles: Profiles) -> np.ndarray:
    segment = graph.segment_of_point
    share = (np.arange(len(segment)) - graph.starts[segment] + 0.5) / np.diff(graph.starts)[segment]
    return profiles.starts[segment] + (share * np.diff(profiles.starts)[segment]).astype(int)


def _second_walls(found: Outlines, places: np.ndarray, profiles: Profiles, graph: VesselGraph) -> np.ndarray:
    """Where both walls of an artery have a centreline, the outlines of the shorter, so that it is measured once."""
    repeated, walls = np.zeros(len(places), bool), np.flatnonzero(found.from_wall)
    if len(walls):
        segment = graph.segment_of_point[profiles.points[found.rows[walls]]]
        rank = np.argsort(np.argsort(graph.length_px, kind="stable"))[segment]
        one, other, _ = pairs_within(places[walls], places[walls], 0.7 * EVERY * graph.spacing_px)
        repeated[walls[one[rank[one] < rank[other]]]] = True
    return repeated
