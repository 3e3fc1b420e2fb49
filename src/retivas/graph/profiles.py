"""Sampling the photograph, at its own resolution, across every centreline point."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.vessels import VesselGraph

SAMPLES = 41
ACROSS = np.linspace(-1, 1, SAMPLES, dtype=np.float32)
"""Where each sample lies, in half-lengths of its profile."""
_ROWS_PER_CALL = 30_000  # cv2.remap takes fewer than 32,768


@dataclass(frozen=True, eq=False)
class Profiles:
    """A row per centreline point."""

    normals: np.ndarray
    half_length_px: np.ndarray
    colours: np.ndarray
    """(N, SAMPLES, 3) `uint8`."""
    flank: np.ndarray
    """(N, SAMPLES): background beside the vessel, inside the field and off every neighbour."""
    clear: np.ndarray
    """Whether the point is inside the field and away from junctions."""


def sample_profiles(graph: VesselGraph, pixels: np.ndarray, vessels: np.ndarray, field: np.ndarray) -> Profiles:
    """Profiles of RGB `pixels`. `vessels` and `field` are boolean masks of the same size."""
    radius = graph.radius_px.astype(np.float32)
    # Blur spreads a thin vessel as far as a wide one, so every profile gets the same room for it.
    room = 1 + 0.5 * float(np.quantile(radius, 0.9)) if len(radius) else 1
    half_length = np.maximum(2.1 * radius + 1.5 * room + 1, 5.5)
    normals = curves.normals(graph.points, graph.starts).astype(np.float32)
    offsets = half_length[:, None] * ACROSS
    rows, columns = (
        graph.points[:, axis, None].astype(np.float32) + offsets * normals[:, axis, None] for axis in (0, 1)
    )

    ground = sample(field.view(np.uint8) + 2 * vessels.view(np.uint8), rows, columns, cv2.INTER_NEAREST)
    taken = (ground != 1).view(np.uint8)
    if len(taken):
        taken = cv2.dilate(taken, np.ones((1, 3), np.uint8))
    flank = (taken == 0) & (np.abs(offsets) > 1.3 * radius[:, None] + room)

    # Where the mask runs on well past both of the vessel's edges, or off one of them, another vessel meets it.
    rim = (np.abs(offsets) > 1.25 * radius[:, None] + 0.7) & (np.abs(offsets) < 1.6 * radius[:, None] + 1.5)
    crowded = [
        (rim & (ground > 1))[:, side].sum(axis=1) >= rim[:, side].sum(axis=1) for side in (ACROSS < 0, ACROSS > 0)
    ]
    inside = ((ground & 1 == 1) | (np.abs(offsets) > radius[:, None] + 1)).all(axis=1)
    clear = inside & ~(crowded[0] & crowded[1]) & _away_from_junctions(graph) & ~graph.shared
    return Profiles(normals, half_length, sample(pixels, rows, columns, cv2.INTER_CUBIC), flank, clear)


def sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray, interpolation: int) -> np.ndarray:
    """An image's values at (N, M) `float32` positions; zero beyond its edge."""
    parts = [
        cv2.remap(image, columns[first : first + _ROWS_PER_CALL], rows[first : first + _ROWS_PER_CALL], interpolation)
        for first in range(0, len(rows), _ROWS_PER_CALL)
    ]
    return np.concatenate(parts) if parts else np.zeros(rows.shape + image.shape[2:], image.dtype)


def _away_from_junctions(graph: VesselGraph) -> np.ndarray:
    away = np.ones(len(graph.points), bool)
    for side in (0, 1):
        end = 2 * graph.segment_of_point + side
        from_end = np.hypot(*(graph.points - graph.points[graph.end_point[end]]).T)
        away &= from_end >= np.where(graph.end_node[end] >= 0, 0.5, 1.0) * graph.radius_px
    return away
