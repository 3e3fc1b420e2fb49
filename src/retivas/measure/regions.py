"""The regions that measurements cover. A region is a value, and this is the one file that knows their shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.types import Disc, Findings

ZONES = {"zone_b": (2.0, 3.0), "zone_c": (2.0, 5.0)}
"""Inner and outer radius, in disc radii from the disc's centre."""
MIN_COVERAGE, FULL_COVERAGE = 0.5, 0.9


@dataclass(frozen=True, eq=False)
class Region:
    """A part of the retina."""

    title: str
    """What a sentence calls it."""
    contains: Callable[[np.ndarray], np.ndarray]
    """Says which of (N, 2) points, in the photograph's pixels, lie in the region."""
    area_px: float | None = None
    """Its whole area, in view or not. None for one that only the field bounds."""


def standard_regions(findings: Findings) -> dict[str, Region | Note]:
    """The regions of results.csv by name. One that cannot be placed is a note that says why."""
    disc = findings.landmarks.disc
    field = Region("the field", lambda points: np.ones(len(points), bool))
    return {"field": field, **{name: _zone(name, disc) if disc else Note(Flag.NO_DISC) for name in ZONES}}


def _zone(name: str, disc: Disc) -> Region:
    inner, outer = ((radii * disc.radius_px) ** 2 for radii in ZONES[name])

    def contains(points: np.ndarray) -> np.ndarray:
        squared = (points[:, 0] - disc.row) ** 2 + (points[:, 1] - disc.column) ** 2
        return (squared >= inner) & (squared < outer)

    return Region(f"zone {name[-1].upper()}", contains, np.pi * (outer - inner))
