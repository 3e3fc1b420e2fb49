"""Artery or vein by a vessel's colour relative to its flanks, with no learned weights."""

from dataclasses import dataclass, replace

import numpy as np

from retivas.graph.profiles import ACROSS, Profiles
from retivas.types import VesselGraph

LUMA = (0.299, 0.587, 0.114)
"""The paper's weights for red, green and blue are lost; luma is our choice."""
_MIN_PART_PX, _MIN_PROFILE_PX = 3, 10


@dataclass(frozen=True, eq=False)
class ColourFeatures:
    """A row per informative profile."""

    points: np.ndarray
    """Indices into the graph's points."""
    ratios: np.ndarray
    """(N, 2): the vessel's mean intensity over its flanks', in red and in weighted red, green and blue."""


def colour_features(
    profiles: Profiles, edges: np.ndarray, weights: tuple[float, float, float] = LUMA
) -> ColourFeatures:
    """The paper's Equations 1 and 2, for profiles with three pixels in the centre and in each flank."""
    step = profiles.half_length_px * (ACROSS[1] - ACROSS[0])
    sides = [profiles.flank & side for side in (ACROSS < 0, ACROSS > 0)]
    informative = (edges[:, 1] - edges[:, 0] >= _MIN_PART_PX) & (2 * profiles.half_length_px > _MIN_PROFILE_PX)
    for side in sides:
        informative &= side.sum(axis=1) * step >= _MIN_PART_PX
    points = np.flatnonzero(informative)
    offsets = profiles.half_length_px[points, None] * ACROSS
    centre = (offsets >= edges[points, :1]) & (offsets <= edges[points, 1:])
    parts = np.stack([centre, sides[0][points], sides[1][points]], axis=1).astype(np.float32)
    means = parts @ profiles.colours[points].astype(np.float32) / np.maximum(parts.sum(axis=2, keepdims=True), 1)
    intensity = means @ np.column_stack([(1, 0, 0), weights])
    return ColourFeatures(points, intensity[:, 0] / np.maximum(intensity[:, 1:].mean(axis=1), 1e-3))


def two_means(values: np.ndarray) -> float:
    """The boundary of two-cluster k-means; NaN if the values do not differ.

    In one dimension the best of all splits can be found outright, so no seed or start changes the answer.
    """
    ordered = np.sort(values)
    if len(ordered) < 2 or ordered[0] == ordered[-1]:
        return np.nan
    below, total = np.arange(1, len(ordered)), np.cumsum(ordered)
    lower, upper = total[:-1] / below, (total[-1] - total[:-1]) / below[::-1]
    best = np.argmax(below * below[::-1] * (upper - lower) ** 2)
    return float((lower[best] + upper[best]) / 2)


def plain_votes(graph: VesselGraph, features: ColourFeatures) -> np.ndarray:
    """The paper's method: each pass clusters all of a photograph's profiles. (segments, 2) votes, artery then vein."""
    return _tally(graph, features, features.ratios - [two_means(ratios) for ratios in features.ratios.T])


def local_votes(graph: VesselGraph, features: ColourFeatures, field_diameter_px: float) -> np.ndarray:
    return plain_votes(graph, features)


def classify_by_votes(graph: VesselGraph) -> VesselGraph:
    """Give each segment the class that most of its colour votes name; a tie stays unclassified."""
    artery, vein = graph.colour_votes.T
    share = np.where(artery + vein > 0, artery / np.maximum(artery + vein, 1), np.nan)
    return replace(graph, label=graph.colour_label, artery_probability=share)


def _tally(graph: VesselGraph, features: ColourFeatures, brighter: np.ndarray) -> np.ndarray:
    """Count both passes' votes in each segment. `brighter` is each ratio less its boundary."""
    segment = graph.segment_of_point[features.points]
    counts = [np.bincount(segment, votes.sum(axis=1), len(graph)) for votes in (brighter > 0, brighter < 0)]
    return np.column_stack(counts).astype(int)
