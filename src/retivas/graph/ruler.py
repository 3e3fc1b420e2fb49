"""The optic disc as the origin and the unit of length, with a usual size for one that was not found."""

from dataclasses import dataclass

import numpy as np

from retivas.core.landmarks import Disc
from retivas.core.vessels import VesselGraph

DISCS_ACROSS_FIELD = 6.4
"""The width of a 45 degree field, in disc diameters."""


@dataclass(frozen=True, eq=False)
class Ruler:
    """Gives lengths in disc radii."""

    disc: Disc | None
    field_diameter_px: float

    @property
    def radius_px(self) -> float:
        return self.disc.radius_px if self.disc else self.field_diameter_px / DISCS_ACROSS_FIELD / 2

    def radii(self, points: np.ndarray) -> np.ndarray:
        """The distance of (N, 2) points from the disc's centre. Without a disc, all are infinitely far."""
        if self.disc is None:
            return np.full(len(points), np.inf)
        return np.hypot(points[:, 0] - self.disc.row, points[:, 1] - self.disc.column) / self.radius_px

    def points_in(self, length: float, graph: VesselGraph) -> int:
        """How many of a graph's steps make up a length."""
        return max(round(length * self.radius_px / max(graph.spacing_px, 1e-3)), 1)
