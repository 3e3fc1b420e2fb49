"""Two lengths: this eye's disc radius, which places the zones, and a usual one, by which vessels are followed."""

from dataclasses import dataclass

import numpy as np

from retivas.core.landmarks import Disc
from retivas.core.vessels import VesselGraph

DISCS_ACROSS_FIELD = 6.4
"""The width of a 45 degree field, in disc diameters."""


@dataclass(frozen=True, eq=False)
class Ruler:
    """Gives places in this disc's radii, and lengths along vessels in `unit_px`."""

    disc: Disc | None
    field_diameter_px: float

    @property
    def unit_px(self) -> float:
        """The radius that a usual disc has in this field. Nothing measured in it follows this disc's size."""
        return self.field_diameter_px / DISCS_ACROSS_FIELD / 2

    @property
    def radius_px(self) -> float:
        return self.disc.radius_px if self.disc else self.unit_px

    def radii(self, points: np.ndarray) -> np.ndarray:
        """The distance of (N, 2) points from the disc's centre. Without a disc, all are infinitely far."""
        if self.disc is None:
            return np.full(len(points), np.inf)
        return np.hypot(points[:, 0] - self.disc.row, points[:, 1] - self.disc.column) / self.radius_px

    def points_in(self, length: float, graph: VesselGraph) -> int:
        """How many of a graph's steps make up a length in `unit_px`."""
        return max(round(length * self.unit_px / max(graph.spacing_px, 1e-3)), 1)
