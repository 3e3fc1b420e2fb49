"""Drawn vessels of known width and many profile shapes, which anchor the width model."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from retivas.core import curves
from retivas.graph.build import graph_of_lines
from retivas.graph.place import FieldCircle
from retivas.graph.profiles import probes_at, profiles_of
from retivas.training.widths.camera import photographed
from retivas.training.widths.views import PROBES, View, chosen_places, view_of, zoomed

PLACES = 64
_FINE = 8
"""Samples in a pixel, across the vessels."""
_ACROSS = np.linspace(-2.5, 2.5, 401)


@dataclass(frozen=True, eq=False)
class Drawing:
    view: View
    true_log_width: np.ndarray
    blur_px: float


def drawing(seed: int) -> Drawing:
    """A row of straight vessels, drawn and then photographed."""
    random = np.random.default_rng(seed)
    plain = random.random() < 0.45  # as a test chart is: flat profiles of like contrast on an even ground
    unit = np.exp(random.uniform(np.log(3.8), np.log(32 if plain else 22)))
    count = 1 if plain and random.random() < 0.2 else int(random.integers(10, 26))
    widths = np.maximum(unit * random.uniform(random.uniform(0.2, 0.5), 1.15, count), 1.2)
    gaps = unit * np.where(random.random(count) < 0.15, random.uniform(0.35, 1.2, count), random.uniform(1.8, 3, count))
    middles = np.cumsum(gaps + widths) - widths / 2 + 3 * unit
    is_artery = random.random(count) < 0.5
    darkness = _darkness(widths, middles, is_artery, unit, plain, random)

    height, angle = round(9 * unit) + 16, random.uniform(0, np.pi / 4) * (random.random() < 0.95)
    normal, along = np.array([np.sin(angle), np.cos(angle)]), np.array([np.cos(angle), -np.sin(angle)])
    rows, columns = np.ogrid[:height, : round((middles[-1] + 5 * unit) / normal[1] + height * np.tan(angle))]
    across = rows * normal[0] + columns * normal[1] - height * normal[0]
    cells = (across * _FINE + 0.5).astype(int).clip(0, len(darkness) - 1)
    pixels = _ground(across.shape, unit, plain, random) * (1 - darkness[cells])

    # The mask is too wide or too narrow, and its centreline a little to one side.
    radii = widths / 2 * np.exp(random.normal(0.05, 0.12) + random.normal(0, 0.1, count)) + random.uniform(0, 1.5)
    steps = np.arange(-3 * unit, 3 * unit, max(unit / 5, 1))[:, None]
    centres = (middles + random.normal(0, 0.08, count) * radii + height / 2 * normal[0]) / normal[1]
    lines = [(height / 2, column) + steps * (along + random.normal(0, 0.012) * normal) for column in centres]
    points, starts = curves.flatten(lines)
    owner = curves.owners(starts)
    seen, blur = photographed(pixels, unit, random, 0.75 if plain else 0.2)
    graph, field, zoom = zoomed(graph_of_lines(points, starts, radii[owner]), np.ones(across.shape, bool), seen)

    # A test chart's vessels may be far wider, for its field, than any retina's.
    circle = FieldCircle(0, 0, zoom * unit * np.exp(random.uniform(np.log(12 if plain else 50), np.log(130))))
    probed = graph.points[random.choice(len(points), PROBES, p=widths[owner] / widths[owner].sum())]
    probes = probes_at(probed, normal + random.normal(0, 0.04, (PROBES, 1)) * along, seen, circle)
    places = chosen_places(widths[owner] ** 1.5, is_artery[owner], PLACES, random)
    view = view_of(profiles_of(graph, seen, field, field, circle, probes), places, zoom, random)
    return Drawing(view, np.log(widths[owner[places]]).astype(np.float32), blur)


def _darkness(
    widths: np.ndarray, middles: np.ndarray, arteries: np.ndarray, unit: float, plain: bool, random: np.random.Generator
) -> np.ndarray:
    """The share of red, green and blue that the vessels take, finely sampled across them and averaged over a pixel."""
    places = np.arange(round((middles[-1] + 6 * unit) * _FINE)) / _FINE
    darkness = np.zeros((len(places), 3), np.float32)
    flat = random.random() < (0.75 if plain else 0.1)
    opacity, softness = np.exp(random.uniform(-1, 1.5)), random.uniform(0, 0.25) * (not plain)
    contrast, growth = random.uniform(0.1, 0.5), random.uniform(0.2, 1) * (not plain)
    reflex, reflex_width = random.uniform(0, 0.6) * (random.random() < 0.75), random.uniform(0.12, 0.35)
    red, sheen = random.uniform(0.1, 0.7, 2), random.random() ** 3
    paleness = 0.8 if random.random() < 0.1 else 0.1
    for width, middle, is_artery in zip(widths, middles, arteries.astype(int), strict=True):
        chord = np.sqrt(np.maximum(1 - _ACROSS**2, 0))
        # Light crosses a round vessel's chord, and is absorbed by the law of Beer and Lambert.
        shape = 1.0 * (chord > 0) if flat else 1 - np.exp(-opacity * np.exp(random.normal(0, 0.3)) * chord)
        shape = gaussian_filter1d(shape, 80 * softness * random.uniform(0.6, 1.4) + 0.5)
        shape /= shape.max()
        half = np.interp(0.5, shape[:199:-1], _ACROSS[:199:-1])
        shine = reflex * (1 if plain else random.uniform(0, 1.3) * min(width / unit, 1))
        depth = contrast * (width / unit) ** growth * (1, 0.66)[is_artery] * np.exp(random.normal(0, 0.12))
        if random.random() < paleness:  # a pale vessel, perhaps with a reflex that is brighter than the ground
            depth *= random.uniform(0.2, 0.7)
            shine = random.uniform(0.7, 1.8) if random.random() < 0.6 and width > 0.5 * unit else shine
        gleam = shine * shape * np.exp(-0.5 * ((_ACROSS - random.normal(0, 0.08) * (not plain)) / reflex_width) ** 2)
        if not plain and random.random() < sheen:  # the retina's surface gleams where the vessel lifts it
            for side in (-1, 1):
                gleam += (
                    0.3
                    * random.random() ** 2
                    * np.exp(-0.5 * ((_ACROSS - side * random.uniform(1.3, 1.8)) / 0.25) ** 2)
                )
        tint = np.array([red[is_artery] * (1, 0.6)[is_artery], 1, 0.5])
        near = slice(*np.searchsorted(places, (middle - 1.5 * width / half, middle + 1.5 * width / half)))
        dark, light = (np.interp((places[near] - middle) * 2 * half / width, _ACROSS, y) for y in (shape, gleam))
        darkness[near] += depth * (dark[:, None] * tint - light[:, None] * (tint if plain else (0.55, 1, 1.3)))
    return np.asarray(uniform_filter1d(darkness.clip(max=0.9), _FINE + 1, axis=0))


def _ground(shape: tuple[int, ...], unit: float, plain: bool, random: np.random.Generator) -> np.ndarray:
    """A retina's colour, with mottling and the bright bands of the choroid."""
    colour = np.array([random.uniform(90, 250), random.uniform(50, 150), random.uniform(10, 90)], np.float32)
    ground = np.ones((*shape, 3), np.float32) * colour
    for cell, tint in () if plain else ((0.6, (0.6, 1, 1)), (1.6, (1.3, 1, 0.5)), (5, (1, 1, 1))):
        coarse = random.normal(0, 0.03 * random.random() ** 2, [int(side / (cell * unit)) + 2 for side in shape])
        smooth = cv2.resize(coarse.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
        ground *= 1 + smooth[..., None] * np.array(tint, np.float32)
    return ground
