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
    """An 8-bit picture of (H, W) `uint8` indices into (N, 1) greys or (N, 3) colours, whose levels are 0 or 255."""
    (height, width), channels = indices.shape, colours.shape[1]
    lines = np.zeros((_BAND, 1 + width * channels), np.uint8)  # each starts with a zero, for no filter
    pixels = lines[:, 1:].reshape(_BAND, width, channels)
    lit_by = [np.flatnonzero(levels).tolist() for levels in colours.T]
    packer, packed = isal_zlib.compressobj(1), []
    for top in range(0, height, _BAND):
        band = indices[top : top + _BAND]
        planes = [np.negative(reduce(np.logical_or, (band == i for i in lit)).view(np.uint8)) for lit in lit_by]
        cv2.merge(planes, pixels[: len(band)])
        packed.append(packer.compress(lines[: len(band)].data))
    header = struct.pack(">2I5B", width, height, 8, 2 if channels == 3 else 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"".join([b"IDAT", *packed, packer.flush()]), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
