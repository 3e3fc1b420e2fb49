"""Widths: between the points at half of the vessel's contrast in the green channel."""

from dataclasses import dataclass, replace

import numpy as np

from retivas.core import curves
from retivas.core.types import VesselGraph
from retivas.graph.profiles import ACROSS, SAMPLES, Profiles

_MIDDLE = SAMPLES // 2
_MIN_CONTRAST = 0.008
_PIXEL_BLUR = 0.2
"""The variance, in square pixels, of the blur that comes from the pixels themselves. It is undone."""
_OUTLIER = 0.3
"""How far a width may be from the mean of those around it."""
_USUAL_GRAIN, _TOLERATED_NOISE, _LONGEST_AVERAGE = 0.06, 0.035, 8
"""A clean photograph's grain; the noise that may add to it; and the most widths of vessel averaged to get there."""


@dataclass(frozen=True, eq=False)
class Edges:
    """A row per profile."""

    offsets_px: np.ndarray
    """(N, 2): both edges along the normal; NaN where the profile cannot be trusted."""
    contrast: np.ndarray
    """How much darker than its background the vessel is, as a share."""
    rise_px: np.ndarray
    """How gradual the edges are: contrast over slope."""
    grain: float = 0.0
    """The background's roughness over the contrast, beside the widest vessels."""


def with_widths(graph: VesselGraph, profiles: Profiles) -> tuple[VesselGraph, Edges]:
    """The graph with widths, and the edges that gave them.

    The mask only says where to look. Centrelines move to lie midway between the edges.
    """
    if not len(graph):
        return graph, Edges(np.empty((0, 2)), np.empty(0), np.empty(0))
    darkness, lit = _darkness(graph, profiles, 1)
    roughness = np.sqrt((darkness**2 * profiles.flank).sum(axis=1) / np.maximum(profiles.flank.sum(axis=1), 1))
    widest = profiles.clear & lit & (graph.radius_px >= np.quantile(graph.radius_px, 0.85))
    grains = roughness[widest] / np.maximum(darkness[widest].max(axis=1), _MIN_CONTRAST)
    grain = float(np.median(grains)) if len(grains) else 0.0
    # Noise deepens a profile's darkest sample, and so narrows it. Such profiles are averaged along more vessel.
    if grain > _USUAL_GRAIN:
        length = 1 + (grain**2 - _USUAL_GRAIN**2) / _TOLERATED_NOISE**2
        darkness, lit = _darkness(graph, profiles, min(length, _LONGEST_AVERAGE))
    reach = graph.radius_px / profiles.half_length_px * _MIDDLE
    near, near_depth, near_rise = _edge(darkness[:, ::-1], reach)
    far, far_depth, far_rise = _edge(darkness, reach)
    step = profiles.half_length_px / _MIDDLE
    edges = np.column_stack([-near, far]) * step[:, None]
    width, middle = edges[:, 1] - edges[:, 0], edges.mean(axis=1)

    depth = np.minimum(near_depth, far_depth)
    trusted = profiles.clear & lit & (depth > np.maximum(_MIN_CONTRAST, 2.5 * roughness))
    trusted &= depth > 0.45 * np.maximum(near_depth, far_depth)
    trusted &= (np.abs(middle) < 0.4 * graph.radius_px + 0.7) & (width < 3 * graph.radius_px + 2.5)
    sums = curves.window_sums(np.column_stack([np.where(trusted, width, 0), trusted, profiles.clear]), graph.starts, 25)
    trusted &= np.abs(width * sums[:, 1] - sums[:, 0]) <= _OUTLIER * sums[:, 0]
    trusted &= sums[:, 1] >= 0.3 * sums[:, 2]  # a few good profiles among many bad ones are luck
    edges[~trusted] = np.nan

    shift = curves.window_sums(np.column_stack([np.where(trusted, middle, 0), trusted + 1e-3]), graph.starts, 3)
    points = graph.points + profiles.normals * (shift[:, :1] / shift[:, 1:])
    found = Edges(edges, (near_depth + far_depth) / 2, (near_rise + far_rise) / 2 * step, grain)
    return replace(graph, points=points, width_px=np.where(trusted, width, np.nan)), found


def _darkness(graph: VesselGraph, profiles: Profiles, length: float) -> tuple[np.ndarray, np.ndarray]:
    """How much darker than the background each green sample is, as a share; and whether a background was seen.

    Profiles are averaged along about `length` widths of vessel. The background is the line between the two flanks.
    """
    spacing = max(graph.spacing_px, 1e-3)
    reach = np.round(length * np.maximum(graph.radius_px / spacing, 3)).astype(int)
    weight = np.where(profiles.clear, 1, 1e-3).astype(np.float32)[:, None]
    green = profiles.colours[..., 1] * weight
    sides = np.column_stack([ACROSS < 0, ACROSS > 0]).astype(np.float32)
    flank = profiles.flank * weight
    table = np.hstack(
        [green, weight, (green * profiles.flank) @ sides, flank @ (sides * ACROSS[:, None]), flank @ sides]
    )
    sums: np.ndarray = curves.window_sums(table, graph.starts, reach).astype(np.float32)
    total, weights, level, place, count = np.split(sums, np.cumsum([SAMPLES, 1, 2, 2]), axis=1)

    seen = count > weights
    level, place = level / np.maximum(count, 1e-6), place / np.maximum(count, 1e-6)
    level = np.where(seen, level, level[:, ::-1])  # beside a close neighbour, the free flank serves for both
    slope = (level[:, 1:] - level[:, :1]) / np.maximum(place[:, 1:] - place[:, :1], 0.5)
    background = np.maximum(level[:, :1] + slope * (ACROSS - place[:, :1]), 0.5)
    darkness = 1 - total / (weights * background)
    lag_px = 2 * profiles.half_length_px[:, None] / _MIDDLE
    darkness[:, 2:-2] -= _PIXEL_BLUR / 2 / lag_px**2 * (darkness[:, :-4] - 2 * darkness[:, 2:-2] + darkness[:, 4:])
    return darkness, seen[:, 0] | seen[:, 1]


def _edge(darkness: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On the side of rising index: the half-contrast point in samples from the middle, the contrast, and the rise.

    The search goes outward from this side's darkest sample, so a bright central reflex is never an edge.
    """
    place = np.arange(SAMPLES, dtype=np.float32) - _MIDDLE
    reach = reach.astype(np.float32)[:, None]
    darkest = np.where((place >= -0.3 * reach - 0.5) & (place <= reach), darkness, -1).argmax(axis=1)
    rows = np.arange(len(darkness))
    depth = darkness[rows, darkest]
    # A reflex deeper than half the contrast would pass for the edge of a dip found beyond the middle.
    past = (darkness < depth[:, None] / 2) & (np.arange(SAMPLES) > np.maximum(darkest, _MIDDLE)[:, None])
    second = np.where((place > 0) & (place <= 0.8 * reach) & (darkness > 0.6 * depth[:, None]), place, 0).max(axis=1)
    past &= place > second[:, None]
    outer = past.argmax(axis=1)
    before, after = darkness[rows, outer - 1], darkness[rows, outer]
    edge = outer - 1 - _MIDDLE + (before - depth / 2) / np.maximum(before - after, 1e-9)
    rise = depth / np.maximum(before - after, 1e-9)
    return np.where(past.any(axis=1) & (before >= depth / 2), edge, np.nan), depth, rise
