"""Turning samples upright, as a viewer shows them."""

import numpy as np
from PIL import Image

ORIENTATION_TAG = 0x0112


def upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation, from 1 to 8, to samples of shape (H, W) or (H, W, C)."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return samples


def upright_samples(image: Image.Image) -> np.ndarray:
    """Give a PIL image's samples as grey or RGB, with any alpha, and with its EXIF orientation applied."""
    image.load()  # turns a TIFF upright by itself, and drops the tag
    orientation = image.getexif().get(ORIENTATION_TAG, 1)
    if not (image.mode in ("L", "LA", "RGB", "RGBA", "I", "F") or image.mode.startswith("I;16")):
        image = image.convert("L" if image.mode == "1" else "RGB")
    return upright(np.asarray(image), orientation)
