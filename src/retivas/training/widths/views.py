"""A view is what one photograph shows the width model at a fixed list of places."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas.core.vessels import VesselGraph
from retivas.graph.outlines import FEATURES, find_outlines, probe_outlines
from retivas.graph.profiles import Profiles

PROBES = 96


@dataclass(frozen=True, eq=False)
class View:
    """A row per place, those on arteries first. Lengths are in pixels of the scene before any camera shrank it."""

    features: np.ndarray
    log_width: np.ndarray
    """Of the apparent width, or NaN where the profile showed no vessel."""
    probes: np.ndarray
    """(PROBES, FEATURES), drawn by their prominence, so that they weigh alike."""
    unit_px: float


def view_of(profiles: Profiles, places: np.ndarray, zoom: float, random: np.random.Generator) -> View:
    """The view at some of a graph's points, or none for -1, in a picture that is `zoom` times the scene's size."""
    found = find_outlines(profiles)
    if not len(found.rows):
        nothing = np.zeros((len(places) + PROBES, FEATURES), np.float16)
        return View(nothing[PROBES:], np.full(len(places), np.nan, np.float32), nothing[:PROBES], 1.0)
    probes = probe_outlines(profiles, found)
    shares, unit = np.cumsum(probes.prominence), probes.unit_px
    drawn = np.searchsorted(shares, (random.permutation(PROBES) + random.random()) / PROBES * shares[-1] * (1 - 1e-6))
    row = np.full(len(profiles.points), -1)
    row[found.rows] = np.arange(len(found.rows))
    row = np.where(places >= 0, row[np.searchsorted((profiles.points[1:] + profiles.points[:-1]) / 2, places)], -1)
    return View(
        np.vstack([found.features(probes), np.zeros(FEATURES)]).astype(np.float16)[row],
        np.append(np.log(found.width_px / zoom), np.nan).astype(np.float32)[row],
        probes.features(probes).astype(np.float16)[drawn],
        unit / zoom,
    )


def zoomed(graph: VesselGraph, mask: np.ndarray, pixels: np.ndarray) -> tuple[VesselGraph, np.ndarray, float]:
    """A graph and a mask of its size as they are in `pixels`, which may be a smaller copy; and the zoom."""
    zoom = np.divide(pixels.shape[:2], mask.shape)
    graph = replace(graph, points=(graph.points + 0.5) * zoom - 0.5, radius_px=graph.radius_px * zoom.mean())
    mask = cv2.resize(mask.view(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
    return graph, mask, float(zoom.mean())


def chosen_places(chances: np.ndarray, is_artery: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Points drawn by their chances: half of `count` on arteries, and then half on veins."""
    weights = (chances * (kind + 1e-6) for kind in (is_artery, ~is_artery))
    return np.concatenate([random.choice(len(chances), count // 2, p=weight / weight.sum()) for weight in weights])
