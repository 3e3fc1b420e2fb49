"""Forks: where they are, the angle between the daughters, and the branching coefficient."""

from dataclasses import dataclass

import numpy as np

from retivas.core import curves
from retivas.graph import Forest

_REACH = 10
"""How far along each arm, in its own radii, its direction and width are taken."""
_MIN_POINTS = 4


@dataclass(frozen=True, eq=False)
class Forks:
    """A row per fork. Angle and coefficient are NaN where an arm is too short or too faint to measure."""

    position: np.ndarray
    label: np.ndarray
    angle_deg: np.ndarray
    coefficient: np.ndarray
    narrowest_px: np.ndarray
    """The `rough_width_px` of the narrower daughter."""


def measure_forks(forest: Forest) -> Forks:
    """Measure each of a forest's forks."""
    graph = forest.graph
    arms = [arm for fork in forest.forks for arm in (fork.trunk, *fork.daughters)]
    reach = _REACH * graph.radius_px[[arm[0] for arm in arms]] / max(graph.spacing_px, 1e-3)
    reach = reach.astype(int).clip(2 * _MIN_POINTS).tolist()
    points, starts = curves.joined([arm[:count] for arm, count in zip(arms, reach, strict=True)])
    counts = np.diff(starts)
    headings = graph.points[points[starts[1:] - 1]] - graph.points[points[starts[:-1] + counts // 5]]
    widths = curves.medians(forest.width_px[points], starts).reshape(-1, 3)
    measurable = np.isfinite(widths).all(axis=1) & (counts.reshape(-1, 3) >= _MIN_POINTS).all(axis=1)
    middles = graph.segment_of_point[points[starts[:-1] + counts // 2]].reshape(-1, 3)
    return Forks(
        graph.points[points[starts[:-1]]].reshape(-1, 3, 2).mean(axis=1),
        np.array([fork.label for fork in forest.forks], np.uint8),
        np.where(measurable, curves.turn_deg(headings[1::3], headings[2::3]), np.nan),
        np.where(measurable, (widths[:, 1:] ** 2).sum(axis=1) / widths[:, 0] ** 2, np.nan),
        graph.rough_width_px[middles[:, 1:]].min(axis=1),
    )
