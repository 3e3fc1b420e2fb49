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

    Parameters
    ----------
    graph
        Centrelines in the photograph's pixels.
    pixels
        The (H, W, 3) 8-bit RGB photograph.
    vessels, field
        Boolean masks of the same size.

    Examples
    --------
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
    rows, columns = _across(graph.points[points], normals, half_length)
    inside, masked = (sample(mask.view(np.uint8), rows, columns, cv2.INTER_NEAREST) for mask in (field, vessels))
    colours = _three_lines(pixels, rows, columns, normals, max(_SPACING * circle.diameter_px, 1) * EVERY / 3)
    colours[inside == 0] = 0

    aside, radii = half_length[:, None] * np.abs(ACROSS), radius[:, None]
    flank = (inside > masked) & (aside > 1.3 * radii + room) & (aside < 2.1 * radii + 1.5 * room + 1)
    clear = ~((inside == 0) & (aside < 1.3 * radii + 1)).any(axis=1) & ~graph.shared[points]
    for end in (2 * segment, 2 * segment + 1):
        from_end = np.hypot(*(graph.points[points] - graph.points[graph.end_point[end]]).T)
        clear &= from_end >= np.where(graph.end_node[end] >= 0, 0.5, 1.0) * radius
    return Profiles(points, starts, normals, half_length, radius, colours, flank, clear, circle, probes)


def probes_at(places: np.ndarray, normals: np.ndarray, pixels: np.ndarray, circle: FieldCircle) -> Probes:
    """The probes at (N, 2) places."""
    half_length, normals = _PROBE_HALF_LENGTH * circle.diameter_px, normals.astype(np.float32)
    rows, columns = _across(places, normals, np.full(len(places), half_length, np.float32))
    return Probes(_three_lines(pixels, rows, columns, normals, _PROBE_SPACING * circle.diameter_px), half_length)


def room_px(circle: FieldCircle) -> float:
    """How far blur may spread a vessel beyond its edge. It is as far for a thin one as for a wide one."""
    return 1 + _ROOM * circle.diameter_px


def sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray, interpolation: int) -> np.ndarray:
    """An image's values at (N, M) `float32` positions; zero beyond its edge."""
    parts = [
        cv2.remap(image, columns[first : first + _ROWS_PER_CALL], rows[first : first + _ROWS_PER_CALL], interpolation)
        for first in range(0, len(rows), _ROWS_PER_CALL)
    ]
    return np.concatenate(parts) if parts else np.zeros(rows.shape + image.shape[2:], image.dtype)


def _across(places: np.ndarray, normals: np.ndarray, half_length: np.ndarray) -> np.ndarray:
    """(2, N, SAMPLES): the rows and columns of each profile's samples."""
    return np.ascontiguousarray(places.T, np.float32)[..., None] + (normals.T * half_length).copy()[..., None] * ACROSS


def _three_lines(
    pixels: np.ndarray, rows: np.ndarray, columns: np.ndarray, normals: np.ndarray, spacing_px: float
) -> np.ndarray:
    down, right = normals[:, 1:] * np.float32(spacing_px), normals[:, :1] * np.float32(-spacing_px)
    total = sample(pixels, rows, columns, cv2.INTER_LINEAR).astype(np.uint16)
    total += sample(pixels, rows + down, columns + right, cv2.INTER_LINEAR)
    total += sample(pixels, rows - down, columns - right, cv2.INTER_LINEAR)
    return total
