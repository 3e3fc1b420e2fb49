"""Photographs from files and arrays, converted once to 8-bit RGB."""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retivas.core.photograph import Photograph
from retivas.errors import InputError, UsageError
from retivas.images.colour_profiles import in_srgb
from retivas.images.decode import decode, decode_with_profile
from retivas.images.dicom import read_dicom
from retivas.images.limits import require_within_limit
from retivas.images.names import is_dicom
from retivas.images.orientation import upright_samples

MIN_SIDE = 64
_FULL_SCALES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16, 32)]
_OVERSHOOT = 1.25
"""Resampling and sharpening take floating-point samples a little past black and white."""

Picture = str | Path | np.ndarray | Image.Image
"""A photograph or a mask as a caller may give it."""


def as_photograph(picture: Picture) -> Photograph:
    """Turn a path, an array or a PIL image into a photograph. Raises `InputError` with the cause if it cannot."""
    if isinstance(picture, str | os.PathLike):
        return read_photograph(picture)
    profile = picture.info.get("icc_profile") if isinstance(picture, Image.Image) else None
    return _converted(Photograph(samples_of(picture)), profile)


def samples_of(picture: Picture) -> np.ndarray:
    """Give the upright samples of a path, an array or a PIL image, at their own depth."""
    if isinstance(picture, str | os.PathLike):
        return decode(picture)
    if isinstance(picture, np.ndarray):
        return picture
    if not isinstance(picture, Image.Image):
        raise UsageError(f"a picture is a path, an array or a PIL image, got {type(picture).__name__}")
    try:
        return upright_samples(picture)
    except (OSError, ValueError) as error:
        raise InputError(f"the image is truncated, damaged or closed: {error}") from error


def read_photograph(path: str | Path) -> Photograph:
    """Read a photograph as a viewer shows it.

    Args:
        path: An image file or a DICOM file.

    Returns:
        Its upright pixels, of shape (H, W, 3) in 8-bit sRGB, and the eye and scale if the file states them.

    Raises:
        InputError: The file cannot be used. The message names the cause.

    >>> import skimage.data
    >>> read_photograph(f"{skimage.data.data_dir}/retina.jpg").pixels.shape
    (1411, 1411, 3)
    """
    if is_dicom(path := Path(path)):
        return _converted(*read_dicom(path))
    samples, profile = decode_with_profile(path)
    return _converted(Photograph(samples), profile)


def _converted(stored: Photograph, profile: bytes | None) -> Photograph:
    pixels = as_rgb(stored.pixels)
    shown = in_srgb(pixels, profile)
    return replace(stored, pixels=shown, before_profile=None if shown is pixels else pixels)


def as_rgb(samples: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA samples of any depth as (H, W, 3) `uint8`. Transparent pixels become black."""
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.dtype.kind not in "uif":
        raise InputError(f"expected numbers of shape (H, W) or (H, W, 3), got {samples.dtype} of shape {samples.shape}")
    height, width, channels = samples.shape
    if min(height, width) < MIN_SIDE:
        raise InputError(f"the image is only {width} x {height}; a photograph needs {MIN_SIDE} pixels a side")
    require_within_limit(width, height)
    pixels = _to_8_bits(samples[..., : 3 if channels >= 3 else 1])
    if channels in (2, 4) and samples[..., -1].any() and not samples[..., -1].all():
        pixels = pixels * (samples[..., -1:] > 0)
    pixels = np.ascontiguousarray(pixels)
    return pixels if channels >= 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def _to_8_bits(samples: np.ndarray) -> np.ndarray:
    """Scale from the fewest bits that hold the values, so that 12 bits in a 16-bit file keep their range."""
    if samples.dtype == np.uint8:
        return samples
    real = samples.dtype.kind == "f"
    if real:
        samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, peak = float(samples.min()), float(samples.max())
    if peak == 2**16 - 1:  # white text or a hot pixel says nothing of the camera's depth
        peak = max(float(np.max(samples, where=samples < peak, initial=0)), 1)
    slack = _OVERSHOOT if real else 1
    full = next((top for top in _FULL_SCALES[not real :] if peak <= slack * top), None)
    if full is None or low < (1 - slack) * full:
        raise InputError(f"pixel values must run from 0 to 1, 255 or 65535, but run from {low:g} to {peak:g}")
    if samples.dtype != np.uint16:
        samples = samples.astype(np.float32, copy=False).clip(0)
    rows = np.ascontiguousarray(samples).reshape(len(samples), -1)
    return cv2.convertScaleAbs(rows, alpha=255 / full).reshape(samples.shape)
