"""Random shapes and patterns, from which poor photographs and pictures of other kinds are painted."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator


def colour(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """Return an image under a Gaussian blur. A wide blur is taken at a lower resolution."""
    step = int(sigma // 3)
    if step < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    step = 1 << int(np.log2(step))
    small = cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), image.shape[1::-1])


def mean_nearby(image: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """Return the Gaussian mean of an image around each pixel, counting each pixel by its `weight`."""
    total = blurred(weight, sigma) + 1e-5
    if image.ndim == 3:
        weight, total = weight[..., None], total[..., None]
    return blurred(image * weight, sigma) / total


def smooth_noise(rng: Generator, size: int, cell: float) -> np.ndarray:
    """Return (size, size) noise of about unit variance that changes over `cell` pixels."""
    count = int(size / cell) + 2
    return cv2.resize(rng.standard_normal((count, count), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)


def grain(rng: Generator, size: int) -> np.ndarray:
    """Return (size, size, 3) white noise of unit variance, cut from a sheet that is drawn once."""
    top, left = rng.integers(size, size=2)
    return _sheet_of_grain(size)[top : top + size, left : left + size]


@cache
def _sheet_of_grain(size: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((2 * size, 2 * size, 3), np.float32)


@cache
def coordinates(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of each pixel of a square, from -1 to 1."""
    axis = (np.arange(size, dtype=np.float32) + 0.5) * (2 / size) - 1
    x, y = np.meshgrid(axis, axis)
    return x, y


def turned_coordinates(rng: Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `coordinates` turned by a random angle."""
    x, y = coordinates(size)
    angle = rng.uniform(0, 2 * np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y * sin, y * cos - x * sin


def soft_step(distance: np.ndarray, width: float) -> np.ndarray:
    """Return 0 where `distance` is well below zero and 1 where it is well above, changing over `width`."""
    return 0.5 + 0.5 * np.tanh(distance * (2 / width))


def stroke(canvas: np.ndarray, start: np.ndarray, headings: np.ndarray, step: float, width: float, ink: float) -> None:
    """Draw on a `uint8` canvas the path that takes one `step` from `start` (x, y) along each heading in turn."""
    path = start + step * np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    cv2.polylines(canvas, [(path * 8).astype(np.int32)], False, int(255 * ink), max(round(width), 1), cv2.LINE_AA, 3)


def winding_lines(rng: Generator, size: int, count: int, widths: tuple[float, float], winding: float) -> np.ndarray:
    """Return a map from 0 to 1 of long lines that mostly run one way. `winding` is in radians a step."""
    canvas, trend, spread = np.zeros((size, size), np.uint8), rng.uniform(0, np.pi), rng.uniform(0.15, 1.2)
    for _ in range(count):
        turns = np.convolve(rng.normal(0, winding, rng.integers(14, 36)), np.ones(3) / 3)
        headings = trend + np.pi * rng.integers(2) + rng.normal(0, spread) + np.cumsum(turns)
        stroke(canvas, rng.uniform(0, size, 2), headings, size / 32, rng.uniform(*widths), rng.uniform(0.5, 1))
    return canvas / np.float32(255)


def eyelashes(rng: Generator, size: int, widths: tuple[float, float], reach: float = 1.0) -> np.ndarray:
    """Return a map from 0 to 1 of gently bent hairs that fan out from the top edge, up to `reach` of the way down."""
    canvas, fan, lean, bend = np.zeros((size, size), np.uint8), rng.uniform(-0.6, 0.9), *rng.normal(0, (0.25, 0.3))
    longest, scatter = reach * rng.uniform(0.4, 1.3), rng.uniform(0.02, 0.25)
    for along in rng.uniform(-0.1, 1.1, rng.integers(3, 24)):
        heading = np.pi / 2 + lean + fan * (0.5 - along) + rng.normal(0, scatter)
        headings = heading + np.linspace(0, bend + rng.normal(0, 0.25), 16)
        step = size * longest * rng.uniform(0.5, 1) / 16
        stroke(canvas, np.array([along * size, -step]), headings, step, rng.uniform(*widths), rng.uniform(0.6, 1))
    return canvas / np.float32(255)


def blend(pixels: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Return pixels moved toward `other`, a colour or an image, by each pixel's `share`."""
    return pixels + (other - pixels) * share[..., None]


def equalised(pixels: np.ndarray, rng: Generator, tiles: int) -> np.ndarray:
    """Return 8-bit pixels under CLAHE, of the lightness or of each colour."""
    clahe = cv2.createCLAHE(rng.uniform(1.5, 4.5), (tiles, tiles))
    if rng.random() < 0.3:
        return cv2.merge([clahe.apply(plane) for plane in cv2.split(pixels)])
    lightness, *rest = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(cv2.merge([clahe.apply(lightness), *rest]), cv2.COLOR_LAB2RGB)


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """Return pixels from 0 to 1 as `uint8`, clipping what lies beyond."""
    return cv2.convertScaleAbs(np.maximum(pixels, 0), alpha=255)
