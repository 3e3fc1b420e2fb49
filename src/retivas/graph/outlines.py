"""Each profile as the camera shows it: its edges at half of the contrast, and its shape around them."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.vessels import VesselGraph
from retivas.graph.profiles import ACROSS, SAMPLES, Profiles

_MIDDLE = SAMPLES // 2
_MIN_CONTRAST = 0.008
_USUAL_GRAIN, _LONGEST_AVERAGE = 0.07, 5
_GREEN_PLACES, _RED_PLACES = np.linspace(-4 / 3, 4 / 3, 33), np.linspace(-4 / 3, 4 / 3, 13)
"""Where a shape is sampled, in apparent widths from the vessel's middle."""
FEATURES = len(_GREEN_PLACES) + len(_RED_PLACES) + 4


@dataclass(frozen=True, eq=False)
class Outlines:
    """A row for each profile that shows a vessel with two edges."""

    points: np.ndarray
    """Indices into the graph's points."""
    edges_px: np.ndarray
    """(N, 2): both edges along the normal."""
    contrast: np.ndarray
    """How much darker than its background the vessel is, as a share."""
    roughness: np.ndarray
    """That of the background, over the contrast."""
    features: np.ndarray
    """(N, FEATURES): what the width model is shown."""
    unit_px: float
    """The apparent width of the photograph's wide vessels."""

    @property
    def width_px(self) -> np.ndarray:
        """The apparent width, which blur makes too large."""
        return self.edges_px[:, 1] - self.edges_px[:, 0]

    @property
    def prominence(self) -> np.ndarray:
        """From 0 to 1. The faint vessels that come and go with the focus have little."""
        ink = self.contrast * self.width_px
        return np.minimum(ink / np.quantile(ink, 0.9), 1) if len(ink) else ink

    @property
    def grain(self) -> float:
        """The roughness beside the prominent vessels."""
        return float(np.average(self.roughness, weights=self.prominence**2))


def find_outlines(graph: VesselGraph, profiles: Profiles, points: np.ndarray) -> Outlines:
    """The outlines at some of a graph's points. The mask only says where to look.

    In a noisy photograph, profiles are averaged along more of each vessel.
    """
    found = _outlines(graph, profiles, points[profiles.clear[points]], 1)
    noise = (found.grain / _USUAL_GRAIN) ** 2 if len(found.points) else _LONGEST_AVERAGE
    return (
        _outlines(graph, profiles, points[profiles.clear[points]], min(noise, _LONGEST_AVERAGE)) if noise > 1 else found
    )


def _outlines(graph: VesselGraph, profiles: Profiles, points: np.ndarray, length: float) -> Outlines:
    if not len(points):
        return Outlines(points, np.empty((0, 2)), np.empty(0), np.empty(0), np.empty((0, FEATURES)), 1.0)
    red, green, lit = _darkness(graph, profiles, points, length)
    flank, radius = profiles.flank[points], graph.radius_px[points]
    step = profiles.half_length_px[points] / _MIDDLE
    smooth = cv2.GaussianBlur(green, (3, 1), 0)
    (near, near_depth), (far, far_depth) = (_edge(side, radius / step) for side in (smooth[:, ::-1], smooth))
    edges, depth = np.column_stack([-near, far]) * step[:, None], (near_depth + far_depth) / 2
    width, middle = edges[:, 1] - edges[:, 0], edges.mean(axis=1)
    roughness = np.sqrt((green**2 * flank).sum(axis=1) / np.maximum(flank.sum(axis=1), 1))
    lesser = np.minimum(near_depth, far_depth)
    seen = lit & (lesser > np.maximum(_MIN_CONTRAST, 2 * roughness)) & (lesser > 0.6 * depth)
    kept = np.flatnonzero(seen & (np.abs(middle) < 0.5 * radius + 0.7) & (width > step))
    if not len(kept):
        return _outlines(graph, profiles, kept, length)

    width, middle, depth, step = (column[kept, None] for column in (width, middle, depth, step))
    shapes = []
    for darkness, places in ((green, _GREEN_PLACES), (red, _RED_PLACES)):
        columns = ((middle + width * places) / step + _MIDDLE).clip(0, SAMPLES - 1).astype(np.float32)
        shapes.append((_rows_at(darkness[kept], columns) / depth).clip(-1.5, 2))
    # Every shape leans one way, so that a mirrored photograph gives the same features.
    turned = (shapes[0] @ _GREEN_PLACES < 0)[:, None]
    shapes = [np.where(turned, shape[:, ::-1], shape) for shape in shapes]
    unit, roughness = float(np.quantile(width, 0.9)), roughness[kept, None] / depth
    sizes = [np.log(width / unit), 4 / np.maximum(width, 2), np.log(depth / 0.15) / 2, 4 * roughness]
    features = np.hstack([*shapes, *sizes], dtype=np.float32)
    return Outlines(points[kept], edges[kept], depth[:, 0], roughness[:, 0], features, unit)


def _rows_at(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row of a table, interpolated at its own columns."""
    left = np.minimum(columns.astype(int), table.shape[1] - 2)
    cells = left + table.shape[1] * np.arange(len(table))[:, None]
    return table.take(cells) + (columns - left) * (table.take(cells + 1) - table.take(cells))


def _darkness(
    graph: VesselGraph, profiles: Profiles, points: np.ndarray, length: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How much darker than the background each red and green sample is, as a share; and whether a background was seen.

    Profiles are averaged along about `length` times two widths. The background is the line between the two flanks.
    """
    reach = np.round(0.6 * length * profiles.half_length_px[points] / max(graph.spacing_px, 1e-3)).astype(int).clip(2)
    table = np.hstack([profiles.colours[..., 0], profiles.colours[..., 1], profiles.flank, profiles.clear[:, None]])
    table *= profiles.clear[:, None]
    sums = curves.window_sums(table, graph.starts, reach, points).astype(np.float32)
    red, green, free = np.split(sums[:, :-1] / sums[:, -1:], 3, axis=1)

    weight = np.maximum(free - 0.6, 0)
    sides = np.column_stack([ACROSS < 0, ACROSS > 0]).astype(np.float32)
    count = weight @ sides
    seen = count > 0.4
    place = (weight * ACROSS) @ sides / np.maximum(count, 1e-6)
    found = []
    for channel in (red, green):
        level = (weight * channel) @ sides / np.maximum(count, 1e-6)
        level = np.where(seen, level, level[:, ::-1])  # beside a close neighbour, the free flank serves for both
        slope = (level[:, 1:] - level[:, :1]) / np.maximum(place[:, 1:] - place[:, :1], 0.5)
        found.append(1 - channel / np.maximum(level[:, :1] + slope * (ACROSS - place[:, :1]), 0.5))
    return found[0], found[1], seen[:, 0] | seen[:, 1]


def _edge(darkness: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On the side of rising index: the half-contrast point in samples from the middle, and the contrast.

    The search goes outward from this side's darkest sample, so a bright central reflex is never an edge.
    """
    place = np.arange(SAMPLES, dtype=np.float32) - _MIDDLE
    reach = reach.astype(np.float32)[:, None]
    darkest = np.where((place >= -0.3 * reach - 0.5) & (place <= reach), darkness, -1).argmax(axis=1)
    rows = np.arange(len(darkness))
    depth = darkness[rows, darkest]
    # A reflex deeper than half the contrast would pass for the edge of a dip found beyond the middle.
    past = (darkness < depth[:, None] / 2) & (np.arange(SAMPLES) > np.maximum(darkest, _MIDDLE)[:, None])
    second = np.where((place > 0) & (place <= 0.8 * reach) & (darkness > 0.6 * depth[:, None]), place, 0).max(axis=1)
    past &= place > second[:, None]
    outer = past.argmax(axis=1)
    before, after = darkness[rows, outer - 1], darkness[rows, outer]
    edge = outer - 1 - _MIDDLE + (before - depth / 2) / np.maximum(before - after, 1e-9)
    return np.where(past.any(axis=1) & (before >= depth / 2), edge, np.nan), depth
