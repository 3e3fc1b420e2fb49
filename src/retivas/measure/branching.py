"""Forks: where they are, the angle between the daughters, and the branching coefficient."""

from dataclasses import dataclass

import numpy as np

from retivas.core import curves
from retivas.core.types import Label, VesselGraph
from retivas.graph.chains import branchings

_REACH = 10
"""How far along each arm, in its own radii, its direction and width are taken."""
_MIN_POINTS = 5


@dataclass(frozen=True, eq=False)
class Forks:
    """A row per fork. Angle and coefficient are NaN where an arm is too short or too faint to measure."""

    position: np.ndarray
    label: np.ndarray
    angle_deg: np.ndarray
    coefficient: np.ndarray


def forks(graph: VesselGraph) -> Forks:
    found = branchings(graph)
    ends = np.array([arms for _, arms in found], int).reshape(-1, 3)
    segment, first = ends // 2, graph.end_point[ends]
    available = np.diff(graph.starts)[segment]
    spacing = np.maximum(graph.length_px[segment] / (available - 1), 1e-3)
    counts = np.clip((_REACH * graph.radius_px[first] / spacing).astype(int), 2 * _MIN_POINTS, available)
    direction = np.where(ends % 2, -1, 1)
    headings = curves.unit(
        graph.points[first + direction * (counts - 1)] - graph.points[first + direction * (counts // 5)]
    )

    starts = np.cumsum([0, *counts.ravel()])
    arm = curves.owners(starts)
    points = first.ravel()[arm] + direction.ravel()[arm] * (np.arange(len(arm)) - starts[arm])
    widths = curves.medians(graph.width_px[points], starts).reshape(-1, 3)
    measurable = np.isfinite(widths).all(axis=1) & (counts >= _MIN_POINTS).all(axis=1)

    # The angle opposite each arm. Of the arms wide enough to be the parent, it faces the smallest.
    cosines = (np.roll(headings, 1, axis=1) * np.roll(headings, 2, axis=1)).sum(axis=2)
    parent = np.where(widths >= 0.8 * widths.max(axis=1, keepdims=True), cosines, -2).argmax(axis=1)
    rows = np.arange(len(ends))
    labels = graph.label[segment]
    return Forks(
        graph.nodes[[node for node, _ in found]],
        np.where((labels == labels[:, :1]).all(axis=1), labels[:, 0], Label.UNCLASSIFIED),
        np.where(measurable, np.degrees(np.arccos(cosines[rows, parent].clip(-1, 1))), np.nan),
        np.where(measurable, (widths**2).sum(axis=1) / widths[rows, parent] ** 2 - 1, np.nan),
    )
