"""Bringing pixels that carry a colour profile, such as Adobe RGB, into sRGB, as a viewer shows them."""

import io
import itertools

import numpy as np
from PIL import Image

_PROBES = np.array([list(itertools.product((20, 70, 140, 220), repeat=3))], np.uint8)
_SAME_LEVELS = 3
"""The many profiles that call themselves sRGB differ by less than this."""


def in_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Return (H, W, 3) 8-bit pixels in sRGB. As in viewers, a profile that is damaged or not of RGB is passed over."""
    if not profile:
        return pixels
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB")  # type: ignore[arg-type]
    except ImageCms.PyCMSError:
        return pixels
    if np.abs(np.asarray(transform.apply(Image.fromarray(_PROBES)), int) - _PROBES).max() <= _SAME_LEVELS:
        return pixels
    return np.asarray(transform.apply(Image.fromarray(pixels)))
