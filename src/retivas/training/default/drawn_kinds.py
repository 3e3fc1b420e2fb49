"""Examples for the gate that no fundus photograph can be turned into. Each is (size, size, 3), from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.training.default.textures import (
    blend,
    blurred,
    colour,
    coordinates,
    eyelashes,
    log_uniform,
    smooth_noise,
    soft_step,
    stroke,
    winding_lines,
)


def outer_eye(rng: Generator, size: int) -> np.ndarray:
    """Draw lids, sclera, iris and pupil, from the whole eye down to a patch of conjunctiva or an everted lid."""
    span = log_uniform(rng, 0.25, 1.4)
    x, y = coordinates(size)
    x = x * span + rng.uniform(-0.6, 0.6) * max(1.3 - span, 0.2) + 0.02 * span * smooth_noise(rng, size, 40)
    y = y * span + rng.uniform(-0.45, 0.45) * max(1.3 - span, 0.2) + 0.02 * span * smooth_noise(rng, size, 40)
    edge = rng.uniform(0.02, 0.08) * span

    def mottled(base: np.ndarray, amount: float, cell: float) -> np.ndarray:
        return base * (1 + amount * rng.random() * smooth_noise(rng, size, cell))[..., None]

    pixels = mottled(colour(0.85, *rng.uniform((0.66, 0.55), (0.85, 0.9))) * rng.uniform(0.7, 1.1), 0.08, 40)
    beyond_lids = np.abs(y) - rng.uniform(0.3, 0.65) * (1 - (x / rng.uniform(1, 1.5)) ** 2)
    lining = mottled(colour(0.82, *(rng.uniform(0.3, 0.62) * rng.uniform((0.9, 0.85), (1.05, 1.2)))), 0.1, 15)
    pixels = blend(pixels, lining, soft_step(beyond_lids, edge))
    vessels = winding_lines(rng, size, int(rng.integers(3, 50)), (1, rng.uniform(1, 2.5)), rng.uniform(0.15, 0.6))
    pixels = pixels * (1 - blurred(vessels, 0.6)[..., None] * colour(0.25, 1, 0.85) * rng.uniform(0.05, 0.5))
    if rng.random() < 0.65:
        centre_x, centre_y, radius = rng.normal(0, 0.25), rng.normal(0, 0.12), rng.uniform(0.35, 0.55)
        from_centre = np.hypot(x - centre_x, y - centre_y)
        iris = colour(0.35, 0.2, 0.1) if rng.random() < 0.6 else colour(*rng.uniform(0.25, 0.5, 3))
        bearing = (np.arctan2(y - centre_y, x - centre_x) * 20).astype(int)
        iris = mottled(iris * rng.uniform(0.3, 1.4), 0.2, 5) * rng.normal(1, 0.1, 128)[bearing, None]
        open_eye = soft_step(-beyond_lids, edge)
        pixels = blend(pixels, iris, soft_step(radius - from_centre, 2 * edge) * open_eye)
        pupil = colour(0.9, 0.4, 0.15) * rng.uniform(0.4, 1) if rng.random() < 0.35 else colour(1, 1, 1) * 0.05
        pixels = blend(pixels, pupil, soft_step(radius * rng.uniform(0.25, 0.8) - from_centre, edge / 2) * open_eye)
    margin = beyond_lids - rng.choice([0.03, rng.uniform(0.1, 0.6)]) * (y > 0) - 0.02
    skin = colour(0.85, *(rng.uniform(0.5, 0.75) * rng.uniform((0.95, 0.6), (1, 0.95)))) * rng.uniform(0.35, 1.1)
    pixels = blend(pixels, mottled(mottled(skin, 0.15, 40), 0.06, 2), soft_step(margin, edge))
    pixels = pixels * (1 - rng.uniform(0, 0.6) * np.exp(-((beyond_lids / edge) ** 2)))[..., None]
    hairs = np.maximum(eyelashes(rng, size, (1, 2)), eyelashes(rng, size, (1, 2))[::-1])
    pixels = pixels * (1 - rng.uniform(0, 0.9) * hairs * (np.abs(margin - 0.1) < 0.15))[..., None]
    glints = soft_step(smooth_noise(rng, size, rng.uniform(5, 20)) - rng.uniform(2, 3.5), 0.3)
    pixels = blend(pixels, colour(1, 1, 1), glints)
    # A fundus camera's flash and white balance make the outer eye orange too.
    return (pixels * (colour(1, 0.75, 0.5) if rng.random() < 0.25 else 1)).astype(np.float32)


def clutter(rng: Generator, size: int) -> np.ndarray:
    """Draw overlapping shapes of all sizes, or a page of text, as stand-ins for everyday pictures and screenshots."""
    base, spread = rng.uniform(40, 230, 3) * 0.4 + rng.uniform(20, 150), rng.uniform(5, 60)
    canvas = np.full((size, size, 3), base, np.uint8)
    for _ in range(rng.integers(10, 150)):
        ink = (base * rng.uniform(0.2, 1.5) + rng.normal(0, spread, 3)).clip(0, 255).tolist()
        corner, extent = rng.integers(size, size=2), (size * log_uniform(rng, 0.02, 0.4) * rng.random(2)).astype(int)
        shape = rng.random()
        if shape < 0.55:
            cv2.ellipse(canvas, corner.tolist(), (extent + 1).tolist(), rng.uniform(0, 180), 0, 360, ink, -1)
        elif shape < 0.85:
            cv2.rectangle(canvas, (corner - extent).tolist(), (corner + extent).tolist(), ink, -1)
        else:
            cv2.putText(canvas, str(rng.integers(1 << 40)), corner.tolist(), 0, rng.uniform(0.2, 0.6), ink)
    texture = sum(smooth_noise(rng, size, cell) * rng.uniform(0, 0.12) for cell in (2, 6, 30))
    return blurred(canvas / np.float32(255), log_uniform(rng, 0.3, 2)) * (1 + np.asarray(texture))[..., None]


def schematic_fundus(rng: Generator, size: int) -> np.ndarray:
    """Draw a flat orange fundus with plain vessels, like the phantoms on which methods are checked."""
    centre, radius = size * (0.5 + rng.uniform(-0.25, 0.25, 2) * rng.integers(2)), size * rng.uniform(0.05, 0.1)
    canvas, winding = np.zeros((size, size), np.uint8), rng.choice([0, 0.1, 0.25])
    for heading in np.linspace(0, 2 * np.pi, rng.integers(6, 20), endpoint=False):
        headings = heading + rng.normal(0, 0.1) + np.cumsum(rng.normal(0, winding, rng.integers(12, 24)))
        stroke(canvas, centre, headings, size / 36, rng.uniform(0.8, 2.4), rng.uniform(0.4, 1))
    disc = cv2.circle(np.zeros((size, size), np.float32), centre.astype(int).tolist(), int(radius), 1, -1)
    pixels = np.full((size, size, 3), rng.uniform((0.6, 0.28, 0.08), (0.9, 0.5, 0.28)), np.float32)
    pixels = blend(pixels, colour(1, 0.85, 0.55), blurred(disc, 1) * rng.choice([0, rng.uniform(0.4, 1)]))
    return pixels * (1 - (canvas / np.float32(255))[..., None] * colour(0.4, 1, 0.7) * rng.uniform(0.15, 0.55))
