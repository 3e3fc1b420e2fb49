"""Painting disease on a crop: lesions that hide the retina, lesions that do not, and arteries that have turned pale.

Each function takes (S, S, 3) pixels from 0 to 1, and returns new ones.
"""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.training.default.textures import (
    blend,
    blurred,
    colour,
    grain,
    log_uniform,
    mean_nearby,
    smooth_noise,
    soft_step,
    turned_coordinates,
    winding_lines,
)


def patch(rng: Generator, size: int, radii_px: tuple[float, float]) -> np.ndarray:
    """Return how many pixels each pixel lies inside a ragged oval. It is negative outside."""
    x, y = turned_coordinates(rng, size)
    radius, stretch = log_uniform(rng, *radii_px), log_uniform(rng, 1, 1.5)
    x, y = (x - rng.uniform(-0.6, 0.6)) * (size / 2), (y - rng.uniform(-0.6, 0.6)) * (size / 2)
    ragged = smooth_noise(rng, size, radius) + 0.4 * smooth_noise(rng, size, max(radius / 4, 2))
    depth = radius * (1 + ragged * 0.25 * rng.random()) - np.hypot(x / stretch, y * stretch)
    # Blood in front of the retina settles, and has a level top.
    return np.minimum(depth, y + radius * rng.uniform(0, 0.5)) if rng.random() < 0.12 else depth


def opaque_lesion(pixels: np.ndarray, field: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Paint thick blood, a scar or a plaque of exudates. Also return the share of each pixel that it hides."""
    size, kind = len(pixels), rng.random()
    ground = mean_nearby(pixels, field.astype(np.float32), 40)
    depth = patch(rng, size, (18, 150) if kind < 0.55 else (18, 100))
    hidden = soft_step(depth, log_uniform(rng, 3, 20))
    mottling = smooth_noise(rng, size, log_uniform(rng, 8, 60)) * 0.15 * rng.random() ** 2
    if kind < 0.55:
        red = rng.uniform(0.4, 0.95) if rng.random() < 0.85 else rng.uniform(0.15, 0.4)
        green = red * rng.uniform(0.4, 0.8)
        paint = ground * colour(red, green, min(green * rng.uniform(0.8, 1.6), 1))
    else:
        pale = np.minimum(ground[..., :1] * rng.uniform(1.05, 1.6) + 0.03, 1)
        paint = np.maximum(pale * colour(1, *rng.uniform((0.7, 0.1), (0.98, 0.75))), ground)
        if kind < 0.8:
            pigment = smooth_noise(rng, size, log_uniform(rng, 8, 40)) + np.exp(-((depth / 8) ** 2))
            paint = blend(paint, ground * rng.uniform(0.15, 0.6), soft_step(pigment - rng.uniform(0, 3), 0.6))
        else:
            flecks = smooth_noise(rng, size, rng.uniform(4, 9)) + (depth / rng.uniform(8, 25)).clip(-4, 1.6)
            hidden = soft_step(flecks, 0.8)
    paint = paint * (1 + mottling)[..., None] + grain(rng, size) * rng.uniform(0, 0.006)
    return blend(pixels, paint, hidden), hidden


def thin_haemorrhage(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Paint a wide film of blood, through which the vessels still show."""
    film = soft_step(patch(rng, len(pixels), (18, 130)), log_uniform(rng, 4, 30))
    return pixels * (1 - film[..., None] * colour(rng.uniform(0.1, 0.6), 1, 0.8) * rng.uniform(0.12, 0.4))


def atrophy(pixels: np.ndarray, region: np.ndarray, rng: Generator, smaller: float = 1) -> np.ndarray:
    """Bare the sclera in a `region`. The retina's vessels run on over it, and the choroid's show in it.

    Details are `smaller` times smaller than in the working frame.
    """
    size = len(pixels)
    widest = rng.uniform(4, 14) / smaller
    choroid = winding_lines(rng, size, int(rng.integers(40)), (widest / 3, widest), rng.uniform(0.15, 0.5))
    choroid = blurred(choroid, rng.uniform(1.2, 3) / smaller)[..., None] * colour(0.15, 1, 1) * rng.uniform(0.05, 0.35)
    green = log_uniform(rng, 1.15, 2.4)
    gain = colour(green ** rng.uniform(0.2, 0.7), green, green ** rng.uniform(0.6, 1.3)) * (1 - choroid)
    mottling = smooth_noise(rng, size, max(rng.uniform(8, 30) / smaller, 2))
    gain *= (1 + mottling * rng.uniform(0, 0.1))[..., None]
    pigment = 4 * region * (1 - region) * (mottling + rng.uniform(-1.5, 1)).clip(0, 1) * rng.uniform(0, 0.6)
    return (blend(pixels, pixels * gain, region) * (1 - pigment)[..., None]).clip(0, 1)


def pale_arteries(
    pixels: np.ndarray, field: np.ndarray, vessels: np.ndarray, arteries: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Fade the `arteries` of a region, and give some the bright core of a silver wire. Also return those arteries."""
    size, around = len(pixels), np.ones((5, 5), np.uint8)
    retina = mean_nearby(pixels, (cv2.dilate(vessels, around) < 0.1) * field.astype(np.float32), 5)
    region = soft_step(smooth_noise(rng, size, 220) + rng.uniform(0, 1.5), 0.8)
    clear_of_veins = 1 - cv2.dilate(vessels - arteries, np.ones((3, 3), np.uint8)).clip(0, 1)
    fading = blurred(cv2.dilate(arteries, np.ones((3, 3), np.uint8)) * clear_of_veins, 0.8) * region
    # Only the vessel's smooth shadow is taken away, so that it keeps the noise of the retina beside it.
    shadow = blurred(pixels - retina, 0.8) * fading[..., None]
    pixels = pixels - shadow * colour(rng.uniform(0.9, 1.3), 1, 1) * rng.uniform(0.3, 0.75)
    if rng.random() < 0.5:
        core = ((blurred(arteries, 1.6) - rng.uniform(0.55, 0.8)) * 5).clip(0, 1) * region
        gleam = colour(rng.uniform(0.3, 0.7), 1, rng.uniform(0.8, 1.6)) * log_uniform(rng, 0.05, 0.35)
        pixels = pixels * (1 + blurred(core, 0.6)[..., None] * gleam)
    return pixels, arteries * region
