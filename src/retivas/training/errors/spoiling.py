"""Worse copies of a photograph, up to and past what can be measured."""

import cv2
import numpy as np

from retivas.training.widths.camera import photographed

_WIDE_VESSEL = 0.07
"""In disc diameters."""


def spoilt(pixels: np.ndarray, field: np.ndarray, disc_px: float, random: np.random.Generator) -> np.ndarray:
    """A copy of RGB pixels that is badly blurred, hazy, noisy, small or shadowed, or that a random camera took."""
    image, kind = pixels.astype(np.float32), random.integers(7)
    if kind == 0:
        image = cv2.GaussianBlur(image, (0, 0), disc_px * random.uniform(0.01, 0.045))
    elif kind == 1:
        image += np.float32(1 - 0.03 ** random.uniform(0.2, 1)) * (
            1.3 * np.float32(cv2.mean(image, field.view(np.uint8))[:3]) - image
        )
    elif kind == 2:
        image += random.standard_normal(image.shape, np.float32) * np.float32(disc_px * random.uniform(0.03, 0.25))
    elif kind == 3:
        turn, (rows, columns) = (
            random.uniform(0, 2 * np.pi),
            np.ogrid[-1 : 1 : len(image) * 1j, -1 : 1 : image.shape[1] * 1j],
        )
        light = (random.uniform(0, 0.7) - rows * np.sin(turn) - columns * np.cos(turn)) * 3
        image = image * light.clip(0.04, 1)[..., None].astype(np.float32) + random.standard_normal(
            image.shape, np.float32
        )
    copy = cv2.convertScaleAbs(image.clip(0) * field[..., None])
    if kind == 4:
        zoom = min(random.uniform(28, 80) / disc_px, 1)
        return np.asarray(cv2.resize(copy, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    if kind > 4:
        copy = photographed(copy, _WIDE_VESSEL * disc_px, random, 0)[0]
        copy *= cv2.resize(field.view(np.uint8), copy.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)[..., None]
    return copy
