"""Random cameras: what focus, pixels, noise, sharpening and compression do to a picture."""

import cv2
import numpy as np

_MIN_UNIT_PX = 3.5
"""No camera here gives the wide vessels fewer pixels."""


def photographed(
    pixels: np.ndarray, unit_px: float, random: np.random.Generator, mildness: float
) -> tuple[np.ndarray, float]:
    """RGB pixels through a random camera, perhaps smaller, and the blur that it added, in the original's pixels.

    `unit_px` is the width of the picture's wide vessels. With chance `mildness`, little but blur is added.
    """
    harsh = random.random() > mildness

    def sometimes(chance: float) -> bool:
        return harsh and random.random() < chance

    image = pixels.astype(np.float32)
    sigma = unit_px * 0.38 * random.random() ** 1.9 * (random.random() < 0.75)
    if sigma > 0.3:
        gamma = 2.2 if random.random() < 0.3 else 1.0  # a lens blurs light, and not the levels that encode it
        image = cv2.pow(_defocused(cv2.pow(image, gamma), sigma, random).clip(0), 1 / gamma)
    shrink = max(unit_px / (_MIN_UNIT_PX + 9 * random.random() ** 1.3), 1) if random.random() < 0.5 else 1
    if shrink > 1:
        image = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    unit_px /= shrink
    if sometimes(0.3):
        halo = cv2.blur(cv2.blur(image, (size := 2 * round(unit_px * random.uniform(0.4, 2)) + 1, size)), (size, size))
        image += np.float32(random.uniform(0, 0.45)) * (halo - image)
    if sometimes(0.3):
        image += np.float32(random.uniform(0, 0.6)) * (np.float32(cv2.mean(image)[:3]) * 1.3 - image)
    if sometimes(0.5):
        image *= np.float32(np.exp(random.normal(-0.15, 0.3) + random.normal(0, (0.3, 0, 0.2))))
    if sometimes(0.4):
        image = 255 * cv2.pow(image.clip(0) / 255, np.exp(random.normal(0, 0.3)))
    if random.random() < 0.6:
        noise = np.empty(image.shape[:2] if random.random() < 0.3 else image.shape, np.float32)
        cv2.setRNGSeed(int(random.integers(2**31)))
        cv2.randn(noise.reshape(len(noise), -1), 0, 16 * random.random() ** 4 + 0.3)
        image += np.atleast_3d(noise)
    if sometimes(0.35):
        smooth = cv2.GaussianBlur(image, (0, 0), max(unit_px * random.uniform(0.04, 0.35), 0.6))
        image += np.float32(random.uniform(0.3, 2)) * (image - smooth)
    return _saved(cv2.convertScaleAbs(image.clip(0)), random, harsh), float(np.hypot(sigma, 0.33 * shrink))


def _defocused(image: np.ndarray, sigma: float, random: np.random.Generator) -> np.ndarray:
    if sigma < 1 or random.random() < 0.6:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))
    reach = int(2 * sigma) + 1
    disc = (2 * sigma + 0.5 - np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1])).clip(0, 1)
    return np.asarray(cv2.filter2D(image, -1, (disc / disc.sum()).astype(np.float32)))


def _saved(pixels: np.ndarray, random: np.random.Generator, harsh: bool) -> np.ndarray:
    if random.random() < 0.06:
        pixels = cv2.cvtColor(pixels[..., 1].copy(), cv2.COLOR_GRAY2RGB)
    if random.random() < (0.7 if harsh else 0.3):
        options = [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(35 if harsh else 85, 98))]
        encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1]
        pixels = cv2.cvtColor(cv2.imdecode(encoded, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
    return pixels
