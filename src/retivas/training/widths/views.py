"""A view is what one photograph shows the width model at a fixed list of places."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas.core.vessels import VesselGraph
from retivas.graph import sample_profiles
from retivas.graph.outlines import FEATURES, find_outlines


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture, with the vessels found in it."""

    pixels: np.ndarray
    vessels: np.ndarray
    field: np.ndarray
    graph: VesselGraph


@dataclass(frozen=True, eq=False)
class View:
    """A row per place. Lengths are in pixels of the scene as it was before any camera shrank it."""

    features: np.ndarray
    log_width: np.ndarray
    """Of the apparent width, or NaN where the profile showed no vessel."""
    prominence: np.ndarray
    unit_px: float


def view_of(scene: Scene, pixels: np.ndarray, places: np.ndarray, radius_px: np.ndarray | None = None) -> View:
    """The view of a scene through `pixels`, which may be a smaller copy. `radius_px` replaces the mask's radii."""
    graph, size = scene.graph, pixels.shape[1::-1]
    zoom = np.divide(pixels.shape[:2], scene.pixels.shape[:2])
    radius = graph.radius_px if radius_px is None else radius_px
    graph = replace(graph, points=(graph.points + 0.5) * zoom - 0.5, radius_px=np.maximum(radius * zoom.mean(), 0.6))
    vessels, field = (
        cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
        for mask in (scene.vessels, scene.field)
    )
    # The unit width comes from all over the picture, as it does in use.
    asked = np.union1d(places[places >= 0], np.arange(0, len(graph.points), 12))
    found = find_outlines(graph, sample_profiles(graph, pixels, vessels, field), asked)
    row = np.full(len(graph.points) + 1, -1)
    row[found.points] = np.arange(len(found.points))
    row = row[places]
    return View(
        np.vstack([found.features, np.zeros(FEATURES)]).astype(np.float16)[row],
        np.append(np.log(found.width_px / zoom.mean()), np.nan).astype(np.float32)[row],
        np.append(found.prominence, 0)[row],
        found.unit_px / zoom.mean(),
    )
