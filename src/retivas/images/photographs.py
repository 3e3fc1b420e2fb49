"""Photographs from files and arrays, converted once to 8-bit RGB."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retivas.core.types import Photograph
from retivas.errors import InputError
from retivas.images.decode import decode, require_within_limit, upright_samples
from retivas.images.dicom import read_dicom
from retivas.images.names import is_dicom

MIN_SIDE = 64

Picture = str | Path | np.ndarray | Image.Image
"""A photograph or a mask as a caller may give it."""


def as_photograph(picture: Picture) -> Photograph:
    """Turn a path, an array or a PIL image into a photograph. Raises `InputError` with the cause if it cannot."""
    if isinstance(picture, np.ndarray | Image.Image):
        return Photograph(as_rgb(picture if isinstance(picture, np.ndarray) else upright_samples(picture)))
    return read_photograph(picture)


def read_photograph(path: str | Path) -> Photograph:
    """Read a photograph as a viewer shows it. Raises `InputError` with the cause if it cannot be used."""
    path = Path(path)
    stored = read_dicom(path) if is_dicom(path) else Photograph(decode(path))
    return replace(stored, pixels=as_rgb(stored.pixels))


def as_rgb(samples: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA samples of any depth as (H, W, 3) `uint8`. Transparent pixels become black."""
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.dtype.kind not in "uif":
        raise InputError(f"expected numbers of shape (H, W) or (H, W, 3), got {samples.dtype} of shape {samples.shape}")
    height, width, channels = samples.shape
    require_within_limit(width, height)
    if min(height, width) < MIN_SIDE:
        raise InputError(f"the image is only {width} x {height}; a photograph needs {MIN_SIDE} pixels a side")
    pixels = _to_8_bits(samples[..., : 3 if channels >= 3 else 1])
    if channels in (2, 4) and samples[..., -1].any():
        pixels = pixels * (samples[..., -1:] > 0)
    pixels = np.ascontiguousarray(pixels)
    return pixels if channels >= 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def _to_8_bits(samples: np.ndarray) -> np.ndarray:
    """Scale from the fewest bits that hold the values, so that 12 bits in a 16-bit file keep their range."""
    if samples.dtype == np.uint8:
        return samples
    peak = float(samples.max())
    if not np.isfinite(peak) or peak > 65535 or samples.min() < 0:
        raise InputError(f"pixel values must lie between 0 and 65535, got {samples.min()} to {samples.max()}")
    if samples.dtype.kind == "f" and peak <= 1:
        full = 1
    else:
        full = next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if peak < 2**bits)
    rows = np.ascontiguousarray(samples, np.float32 if samples.dtype.kind == "f" else np.uint16)
    return cv2.convertScaleAbs(rows.reshape(len(rows), -1), alpha=255 / full).reshape(samples.shape)
