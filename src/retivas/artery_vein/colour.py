"""Artery or vein by a vessel's colour relative to its flanks, with no learned weights."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from retivas.core.photograph import Fundus
from retivas.core.vessels import Junction, VesselGraph
from retivas.graph.profiles import ACROSS, Profiles
from retivas.graph.widths import Edges

LUMA = (0.299, 0.587, 0.114)
"""The paper's weights for red, green and blue are lost; luma is our choice."""
_MIN_PART_PX, _MIN_PROFILE_PX = 3, 10
_NEAR, _LIKE_WIDTH = 0.15, 0.25
"""Standard deviations of a profile's neighbourhood: in field diameters, and in the logarithm of width."""
_FAR = 1e-3
"""The weight of everything else, so that a vessel with no neighbours is not split in two."""
_STRETCH, _MOST_STRETCHES = 25, 250
_SPLITS = 64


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
    """The paper's Equations 1 and 2, for profiles with three pixels in the centre and in each flank.

    Args:
        profiles: What `sample_profiles` gave.
        edges: The `offsets_px` of the edges that `with_widths` gave.
        weights: Those of red, green and blue in Equation 2.

    Returns:
        Both ratios of each such profile. `with_colour_votes` has an example.
    """
    step, edges = profiles.half_length_px * (ACROSS[1] - ACROSS[0]), edges[profiles.points]
    sides = [profiles.flank & side for side in (ACROSS < 0, ACROSS > 0)]
    informative = (edges[:, 1] - edges[:, 0] >= _MIN_PART_PX) & (2 * profiles.half_length_px > _MIN_PROFILE_PX)
    for side in sides:
        informative &= np.count_nonzero(side, axis=1) * step >= _MIN_PART_PX
    rows = np.flatnonzero(informative)
    offsets = profiles.half_length_px[rows, None] * ACROSS
    centre = (offsets >= edges[rows, :1]) & (offsets <= edges[rows, 1:])
    parts = np.stack([centre, sides[0][rows], sides[1][rows]], axis=1).astype(np.float32)
    means = parts @ profiles.colours[rows].astype(np.float32) / np.maximum(parts.sum(axis=2, keepdims=True), 1)
    intensity = means @ np.column_stack([(1, 0, 0), weights])
    return ColourFeatures(profiles.points[rows], intensity[:, 0] / np.maximum(intensity[:, 1:].mean(axis=1), 1e-3))


def two_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The boundary of two-cluster k-means on N values, for each row of (M, N) weights; NaN if no values differ.

    In one dimension the splits can simply be tried in order, so no seed or start changes the answer.
    """
    if len(values) < 2 or np.ptp(values) < 1e-6:
        return np.full(len(weights), np.nan)
    firsts = np.sort(values)[np.linspace(0, len(values) - 1, _SPLITS + 1).astype(int)]
    under = np.column_stack([values[:, None] < firsts[1:], np.ones(len(values), bool)]).astype(weights.dtype)
    mass, moment = np.split(
        (weights @ np.hstack([under, under * values[:, None].astype(under.dtype)])).astype(float), 2, axis=1
    )
    below, above = mass[:, :-1] + 1e-9, np.maximum(mass[:, -1:] - mass[:, :-1], 1e-9)
    lower, upper = moment[:, :-1] / below, (moment[:, -1:] - moment[:, :-1]) / above
    best = np.arange(len(weights)), np.argmax(below * above * (upper - lower) ** 2, axis=1)
    return (lower[best] + upper[best]) / 2


def plain_votes(graph: VesselGraph, features: ColourFeatures) -> np.ndarray:
    """The paper's method: each pass clusters all of a photograph's profiles.

    Args:
        graph: The centrelines that the profiles were taken across.
        features: What `colour_features` gave.

    Returns:
        (segments, 2) votes, for artery and then for vein. `with_colour_votes` has an example.
    """
    everywhere = np.ones((1, len(features.points)))
    return _tally(graph, features, features.ratios - [two_means(ratios, everywhere)[0] for ratios in features.ratios.T])


def local_votes(graph: VesselGraph, features: ColourFeatures, field_diameter_px: float) -> np.ndarray:
    """As `plain_votes`, but each profile is clustered among those near it and of like width.

    Contrast grows with width and changes across the retina by more than it differs between artery and vein.
    A segment too short or thin to vote takes the votes of the segments that it joins.
    """
    segment = graph.segment_of_point[features.points]
    # Stretches of vessel stand for their profiles in the clustering, which keeps it small.
    length = max(_STRETCH, len(graph.points) // _MOST_STRETCHES)
    keys = segment * len(graph.points) + (features.points - graph.starts[segment]) // length
    _, stretch, counts = np.unique(keys, return_inverse=True, return_counts=True)
    place = graph.points[features.points] / (_NEAR * field_diameter_px)
    size = np.log(graph.width_px[features.points]) / _LIKE_WIDTH
    logs = np.log(features.ratios.clip(0.05, 2))
    means = np.column_stack([np.bincount(stretch, column) / counts for column in (*place.T, size, *logs.T)])
    apart = sum((axis[:, None] - axis) ** 2 for axis in means[:, :3].T.astype(np.float32, order="C"))
    weights = counts.astype(np.float32) * (np.exp(-0.5 * np.minimum(apart, 60)) + _FAR)
    boundaries = np.column_stack([two_means(values, weights) for values in means[:, 3:].T])
    votes = _tally(graph, features, logs - boundaries[stretch])

    linked = np.flatnonzero(graph.end_link >= 0)
    through = np.column_stack([linked, graph.end_link[linked]]) // 2
    forks = (graph.arms[node] for node in np.flatnonzero(graph.node_kind == Junction.BRANCHING))
    beside = np.array([pair for arms in forks for pair in permutations(arms, 2)], int).reshape(-1, 2) // 2
    for pairs in (through, through, beside):
        silent = pairs[~votes[pairs[:, 0]].any(axis=1)]
        np.add.at(votes, silent[:, 0], votes[silent[:, 1]])
    return votes


def with_colour_votes(
    graph: VesselGraph, profiles: Profiles, edges: Edges, fundus: Fundus, *, plain: bool = False
) -> VesselGraph:
    """Let each profile vote for artery or vein by its colour. A grey photograph casts no votes.

    Args:
        graph: Centrelines with widths.
        profiles: What `sample_profiles` gave.
        edges: What `with_widths` gave.
        fundus: The photograph.
        plain: Take the paper's `plain_votes` in place of `local_votes`.

    Returns:
        The graph with its `colour_votes`.

    >>> from retivas.fundus import prepare
    >>> from retivas.graph import build_graph, sample_profiles, with_widths
    >>> pixels = np.full((300, 300, 3), (200, 110, 55), np.uint8)
    >>> pixels[:50, :, 2] = 90  # a picture of one tint would count as grey
    >>> pixels[96:104], pixels[196:204] = (190, 80, 45), (150, 60, 40)  # an artery above a vein
    >>> fundus, mask = prepare(pixels), pixels[..., 1] < 100
    >>> profiles = sample_profiles(graph := build_graph(mask), pixels, mask, fundus.field)
    >>> graph, edges = with_widths(graph, profiles)
    >>> print(with_colour_votes(graph, profiles, edges, fundus).colour_votes.argmax(axis=1))
    [0 1]
    >>> print(plain_votes(graph, colour_features(profiles, edges.offsets_px)).argmax(axis=1))
    [0 1]
    """
    if fundus.grey:
        return graph
    features = colour_features(profiles, edges.offsets_px)
    votes = plain_votes(graph, features) if plain else local_votes(graph, features, fundus.frame.side)
    return replace(graph, colour_votes=votes)


def _tally(graph: VesselGraph, features: ColourFeatures, brighter: np.ndarray) -> np.ndarray:
    """Count both passes' votes in each segment. `brighter` is each ratio less its boundary."""
    segment = graph.segment_of_point[features.points]
    counts = [np.bincount(segment, votes.sum(axis=1), len(graph)) for votes in (brighter > 0, brighter < 0)]
    return np.column_stack(counts).astype(int)
