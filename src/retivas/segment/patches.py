"""Vessels by the sliding-window network of Fan and Mo (2016). Training shares every step here."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.model import Model

MIN_THRESHOLD = 0.1
"""Otsu's method splits any histogram, even one with no vessels in it."""

_BATCH = 512


def segment_patches(fundus: Fundus, model: Model) -> Segmentation:
    """Vessel probabilities from a `dae` model, with the threshold t x Otsu."""
    settings = model.card.settings
    green, field = working_green(fundus, settings["field_diameter"])
    vessel = probability_map(
        normalise(green, field),
        field,
        lambda patches: model.run({"patches": patches})["vessel"],
        patch=settings["patch"],
        stride=settings["stride"],
    )
    threshold = float(thresholds(vessel, field, settings["t"]))
    return Segmentation(fundus, fundus.frame.resized(settings["field_diameter"]), vessel, threshold)


def working_green(fundus: Fundus, field_diameter: int) -> tuple[np.ndarray, np.ndarray]:
    """The 8-bit green channel and the boolean field, scaled so that the field is `field_diameter` pixels wide."""
    frame = fundus.frame.resized(field_diameter)
    return frame.to_working(cv2.extractChannel(fundus.pixels, 1)), frame.to_working(fundus.field) > 0.5


def normalise(green: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Green relative to its local mean, with about unit variance; zero outside the field and on its rim."""
    size = len(green)
    rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(size / 180) + 1,) * 2)
    inside = cv2.erode(field.view(np.uint8), rim, borderType=cv2.BORDER_CONSTANT, borderValue=0).astype(np.float32)
    if not inside.any() or np.ptp(green[inside > 0]) == 0:
        return np.zeros(green.shape, np.float32)

    def local_mean(image: np.ndarray, sigma: float) -> np.ndarray:
        return _smooth(image * inside, sigma) / np.maximum(_smooth(inside, sigma), 1e-6)

    level = np.log(green + np.float32(8))  # the offset keeps noise in the darkest parts from dominating
    contrast = (level - local_mean(level, size / 50)) * inside
    # Clipping keeps glare, exudates and a stray piece of dark rim from setting the scale.
    power = np.minimum(contrast**2, np.percentile(contrast[inside > 0] ** 2, 98))
    variance = (power[inside > 0].mean() + local_mean(power, size / 25)) / 2
    return np.clip(contrast / np.sqrt(variance + np.float32(1e-5)), -6, 6).astype(np.float32)


def _smooth(image: np.ndarray, sigma: float) -> np.ndarray:
    """Three box filters: close to a Gaussian, and much faster at these widths."""
    for _ in range(3):
        image = cv2.blur(image, (2 * round(sigma) + 1,) * 2, borderType=cv2.BORDER_CONSTANT)
    return image


def probability_map(
    image: np.ndarray, field: np.ndarray, predict: Callable[[np.ndarray], np.ndarray], *, patch: int, stride: int
) -> np.ndarray:
    """Each field pixel's mean over the predicted patches that cover it; all zero for an image without contrast.

    A window is centred on every `stride`-th pixel, that pixel being its element (patch // 2, patch // 2), and sees
    zeros beyond the image. `predict` maps (N, patch²) windows to (N, patch²) probabilities.
    """
    if not image.any():
        return np.zeros(image.shape, np.float32)
    half = patch // 2
    padded = np.pad(image, half)
    windows = sliding_window_view(padded, (patch, patch))
    touching = cv2.dilate(field.view(np.uint8), np.ones((patch, patch), np.uint8))
    rows, columns = (stride * indices for indices in np.nonzero(touching[::stride, ::stride]))
    offsets = (np.arange(patch)[:, None] * padded.shape[1] + np.arange(patch)).ravel()
    total, count = np.zeros(padded.size, np.float32), np.zeros(padded.size, np.float32)
    for start in range(0, len(rows), _BATCH):
        row, column = rows[start : start + _BATCH], columns[start : start + _BATCH]
        predicted = predict(windows[row, column].reshape(len(row), -1))
        pixels = ((row * padded.shape[1] + column)[:, None] + offsets).ravel()
        np.add.at(total, pixels, predicted.ravel())
        np.add.at(count, pixels, np.float32(1))
    mean = (total / np.maximum(count, 1)).reshape(padded.shape)
    return mean[half : half + image.shape[0], half : half + image.shape[1]] * field


def thresholds(probability: np.ndarray, field: np.ndarray, t: float | np.ndarray) -> np.ndarray:
    """The paper's Equation 7 for each t: t times Otsu's threshold of the probabilities inside the field."""
    levels = np.round(probability[field] * 255).astype(np.uint8)
    otsu = cv2.threshold(levels[None], 0, 1, cv2.THRESH_OTSU)[0] if levels.size else 0
    return np.maximum(np.multiply(t, (otsu + 0.5) / 255), MIN_THRESHOLD)
