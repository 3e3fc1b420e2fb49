"""The regions that measurements cover: the field, and rings around the disc."""

import numpy as np

from retivas.core.types import Disc

ZONES = {"zone_b": (2.0, 3.0), "zone_c": (2.0, 5.0)}
"""Inner and outer radius, in disc radii from the disc's centre."""
MIN_COVERAGE, FULL_COVERAGE = 0.5, 0.9


def radii_from(disc: Disc, points: np.ndarray) -> np.ndarray:
    return np.hypot(points[:, 0] - disc.row, points[:, 1] - disc.column) / disc.radius_px


def within(region: str, disc: Disc | None, points: np.ndarray) -> np.ndarray:
    """Which (N, 2) points lie in a region."""
    if disc is None or region == "field":
        return np.full(len(points), region == "field")
    radii = radii_from(disc, points)
    return (radii >= ZONES[region][0]) & (radii < ZONES[region][1])


def field_pixels(region: str, disc: Disc, field: np.ndarray) -> int:
    """How many pixels of a zone lie inside the field."""
    inner, outer = (_pixels_within(radii * disc.radius_px, disc, field) for radii in ZONES[region])
    return outer - inner


def zone_area(region: str, disc: Disc) -> float:
    inner, outer = ZONES[region]
    return np.pi * (outer**2 - inner**2) * disc.radius_px**2


def _pixels_within(radius: float, disc: Disc, field: np.ndarray) -> int:
    rows = np.flatnonzero(np.abs(np.arange(len(field)) - disc.row) < radius)
    half_chords = np.sqrt(radius**2 - (rows - disc.row) ** 2)
    firsts = np.maximum(np.floor(disc.column - half_chords) + 1, 0).astype(int).tolist()
    stops = np.maximum(np.ceil(disc.column + half_chords), 0).astype(int).tolist()
    chords = zip(rows.tolist(), firsts, stops, strict=True)
    return sum(int(np.count_nonzero(field[row, first:stop])) for row, first, stop in chords)
