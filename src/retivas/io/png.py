"""Masks as PNG files, several times faster than by the picture libraries: see benchmarks/png_writing.py."""

import struct
import zlib
from functools import reduce

import cv2
import numpy as np
from isal import isal_zlib

_BAND = 32
"""So many rows are coloured and packed at a time, which keeps them in the processor's cache."""


def mask_png(indices: np.ndarray, colours: np.ndarray) -> bytes:
    """A picture of (H, W) `uint8` indices into (N, 1) greys or (N, 3) colours, of 0 and 255. The first is black."""
    (height, width), channels = indices.shape, colours.shape[1]
    lines = np.zeros((_BAND, 1 + width * channels), np.uint8)  # each starts with a zero, for no filter
    pixels = lines[:, 1:].reshape(_BAND, width, channels)
    lit_by = [np.flatnonzero(levels).tolist() for levels in colours.T]
    packer, packed = isal_zlib.compressobj(1), []
    for top in range(0, height, _BAND):
        band = indices[top : top + _BAND]
        if len(colours) == 2 and channels == 1:
            np.multiply(band, colours[1], out=pixels[: len(band), :, 0])
        else:
            where = {index: cv2.compare(band, index, cv2.CMP_EQ) for index in range(1, len(colours))}
            cv2.merge([reduce(cv2.bitwise_or, map(where.get, lit)) for lit in lit_by], pixels[: len(band)])
        packed.append(packer.compress(lines[: len(band)].data))
    header = struct.pack(">2I5B", width, height, 8, 2 if channels == 3 else 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"".join([b"IDAT", *packed, packer.flush()]), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
