"""Masks as PNG files. zlib-ng packs their long runs five times faster than the picture libraries' own encoders."""

import struct
import zlib
from typing import cast

import numpy as np


def mask_png(indices: np.ndarray, colours: np.ndarray) -> bytes:
    """An 8-bit picture of (H, W) `uint8` indices into (N, 1) greys or (N, 3) colours, the first of which is black."""
    from imagecodecs import zlibng_encode

    (height, width), channels = indices.shape, colours.shape[1]
    lines = np.zeros((height, 1 + width * channels), np.uint8)  # each starts with a zero, for no filter
    if colours.shape == (2, 1):
        np.multiply(indices, colours[1], out=lines[:, 1:])
    else:
        cells = np.flatnonzero(indices != 0)
        places, lit = cells * channels + cells // width + 1, indices.ravel()[cells]
        for channel in range(channels):
            lines.ravel()[places + channel] = colours[:, channel].take(lit)
    header = struct.pack(">2I5B", width, height, 8, 2 if channels == 3 else 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlibng_encode(cast(bytes, lines), level=2), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
