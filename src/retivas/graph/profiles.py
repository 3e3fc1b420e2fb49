"""Sampling the photograph, at its own resolution, across the centrelines."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.vessels import VesselGraph
from retivas.graph.place import FieldCircle, field_circle
from retivas.graph.probes import find_probes

SAMPLES = 81
ACROSS = np.linspace(-1, 1, SAMPLES, dtype=np.float32)
"""Where each sample lies, in half-lengths of its profile."""
EVERY = 4
"""One profile stands for this many points of a centreline."""
_ROWS_PER_CALL = 30_000  # cv2.remap takes fewer than 32,768

# Lengths are in field diameters.
_HALF_LENGTH, _PROBE_HALF_LENGTH, _PROBE_SPACING = 0.023, 0.036, 0.004
_ROOM = 0.003
_SPACING = 1 / 512
"""That of a graph's points."""


@dataclass(frozen=True, eq=False)
class Probes:
    """Profiles across the photograph's most conspicuous vessels, whatever the mask holds."""

    colours: np.ndarray
    half_length_px: float


@dataclass(frozen=True, eq=False)
class Profiles:
    """A row for every few points of a centreline."""

    points: np.ndarray
    """Indices into the graph's points."""
    starts: np.ndarray
    """Each segment's first row."""
    normals: np.ndarray
    half_length_px: np.ndarray
    radius_px: np.ndarray
    """The mask's, which only says where to look."""
    colours: np.ndarray
    """(N, SAMPLES, 3): the sum of three lines side by side, and zero outside the field."""
    flank: np.ndarray
    """(N, SAMPLES): what the mask calls background beside the vessel. The colour method reads it, and widths do not."""
    clear: np.ndarray
    """Whether the point is inside the field and away from junctions."""
    circle: FieldCircle
    probes: Probes


def sample_profiles(graph: VesselGraph, pixels: np.ndarray, vessels: np.ndarray, field: np.ndarray) -> Profiles:
    """Sample a photograph across a graph's centrelines, for `with_widths` and the colour method.

    Args:
        graph: Centrelines in the photograph's pixels.
        pixels: The (H, W, 3) 8-bit RGB photograph.
        vessels: A boolean mask of the same size. Only the colour method reads it.
        field: The field of view, likewise.

    Returns:
        A profile for every fourth point, and probes of the whole photograph.

    >>> from retivas.graph import build_graph
    >>> mask = np.zeros((100, 200), bool)
    >>> mask[46:54] = True
    >>> pixels = np.where(mask[..., None], (150, 60, 40), (200, 110, 55)).astype(np.uint8)
    >>> sample_profiles(build_graph(mask), pixels, mask, np.ones_like(mask)).colours.shape[1:]
    (81, 3)
    """
    circle = field_circle(field)
    probes = probes_at(*find_probes(pixels, field, circle), pixels, circle)
    return profiles_of(graph, pixels, vessels, field, circle, probes)


def profiles_of(
    graph: VesselGraph, pixels: np.ndarray, vessels: np.ndarray, field: np.ndarray, circle: FieldCircle, probes: Probes
) -> Profiles:
    """`sample_profiles`, once the field's circle and the probes are known."""
    sizes = np.diff(graph.starts)
    counts = np.maximum((sizes + EVERY // 2) // EVERY, 1)
    starts = np.append(0, np.cumsum(counts))
    segment = curves.owners(starts)
    share = (np.arange(len(segment)) - starts[segment] + 0.5) / counts[segment]
    points = graph.starts[segment] + (share * sizes[segment]).astype(int)

    room, radius = room_px(circle), graph.radius_px[points].astype(np.float32)
    usual_radius = (curves.totals(radius, starts) / counts)[segment]
    half_length = np.maximum(_HALF_LENGTH * circle.diameter_px, 2.8 * usual_radius + 1.6 * room).astype(np.float32)
    normals = curves.normals(graph.points, graph.starts)[points].astype(np.float32)
    places, spacing = graph.points[points], max(_SPACING * circle.diameter_px, 1) * EVERY / 3
    colours = _three_lines(pixels, places, normals * half_length[:, None], normals * np.float32(spacing))

    def of_mask(mask: np.ndarray, rows: np.ndarray | slice, samples: slice) -> np.ndarray:
        at = _across(places[rows], normals[rows] * half_length[rows, None], ACROSS[samples])
        return sample(mask.view(np.uint8), at[0], at[1], cv2.INTER_NEAREST).view(bool)

    # Few profiles leave the field, and a rough look at the mask is enough to keep a flank off its neighbours.
    inside = np.ones((len(points), SAMPLES), bool)
    leaving = np.flatnonzero(~of_mask(field, np.s_[:], np.s_[:: SAMPLES // 4]).all(axis=1))
    inside[leaving] = of_mask(field, leaving, np.s_[:])
    colours[leaving] *= inside[leaving, :, None]
    aside, radii = half_length[:, None] * np.abs(ACROSS), radius[:, None]
    flank = inside & ~of_mask(vessels, np.s_[:], np.s_[1::3]).repeat(3, axis=1)
    flank &= (aside > 1.3 * radii + room) & (aside < 2.1 * radii + 1.5 * room + 1)
    clear = ~graph.shared[points]
    clear[leaving] &= (inside[leaving] | (aside[leaving] >= 1.3 * radii[leaving] + 1)).all(axis=1)
    for end in (2 * segment, 2 * segment + 1):
        from_end = np.hypot(*(places - graph.points[graph.end_point[end]]).T)
        clear &= from_end >= np.where(graph.end_node[end] >= 0, 0.5, 1.0) * radius
    return Profiles(points, starts, normals, half_length, radius, colours, flank, clear, circle, probes)


def probes_at(places: np.ndarray, normals: np.ndarray, pixels: np.ndarray, circle: FieldCircle) -> Probes:
    """The probes at (N, 2) places."""
    half_length, spacing = (length * circle.diameter_px for length in (_PROBE_HALF_LENGTH, _PROBE_SPACING))
    return Probes(_three_lines(pixels, places, normals * half_length, normals * spacing), half_length)


def room_px(circle: FieldCircle) -> float:
    """How far blur may spread a vessel beyond its edge. It is as far for a thin one as for a wide one."""
    return 1 + _ROOM * circle.diameter_px


def sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray, interpolation: int) -> np.ndarray:
    """An image's values at (N, M) `float32` positions; zero beyond its edge."""
    parts = [
        cv2.remap(image, columns[first : first + _ROWS_PER_CALL], rows[first : first + _ROWS_PER_CALL], interpolation)
        for first in range(0, len(rows), _ROWS_PER_CALL)
    ]
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts) if parts else np.zeros(rows.shape + image.shape[2:], image.dtype)


def _across(places: np.ndarray, reaches: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(2, N, M): the rows and columns at M shares of each of (N, 2) reaches from (N, 2) places."""
    lines = np.stack([places.T, reaches.T], axis=-1).astype(np.float32)
    return np.asarray(lines @ np.stack([np.ones_like(shares), shares]))


def _three_lines(pixels: np.ndarray, places: np.ndarray, reaches: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The lines lie as far apart as `steps` are long. A place's three are read together, which spares the cache."""
    aside = steps[:, None, ::-1] * np.array([[-1, 1], [0, 0], [1, -1]])
    rows, columns = _across((places[:, None] + aside).reshape(-1, 2), reaches.repeat(3, axis=0), ACROSS)
    lines = sample(pixels, rows, columns, cv2.INTER_LINEAR).reshape(len(places), 3, SAMPLES, 3)
    total = lines[:, 0].astype(np.uint16)
    total += lines[:, 1]
    total += lines[:, 2]
    return total
