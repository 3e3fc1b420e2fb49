"""Decoding JPEG strictly. Most decoders fill in data that is missing or damaged, and the picture then looks whole."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import simplejpeg
from PIL import Image, UnidentifiedImageError

from retivas.images.limits import require_within_limit
from retivas.images.orientation import ORIENTATION_TAG, upright

_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8\x01]")
_HUFFMAN_TABLES, _SCAN, _END = 0xC4, 0xDA, 0xD9
_METADATA, _COLOUR_PROFILE = 0xE1, 0xE2
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS, _ARITHMETIC = (0xC0, 0xC1), (0xC2, 0xCA), 0xC3, (0xC9, 0xCA)
_FRAMES = {*_SEQUENTIAL, *_PROGRESSIVE, _LOSSLESS, *_ARITHMETIC}
_OTHER_ENDING = bytes(3) + b"\xa7\x5c\xe9" * 200
_DAMAGE = re.compile("Corrupt JPEG data|Premature end|Inconsistent progression")
_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_MAX_SPARE_BYTES = 16
"""Some cameras leave a few bytes before the end marker."""
_ZEROED, _ZEROED_PROGRESSIVE = bytes(48), bytes(256)


def decode_jpeg(content: bytes, grey: bool = False) -> np.ndarray | None:
    """Give the 8-bit samples of a JPEG stream, of shape (H, W, 3), or (H, W, 1) if `grey`.

    Raises `ValueError` if its data end early or are damaged. Gives None for a stream that shows no damage but is of a
    kind that libjpeg-turbo's strict interface does not take, such as one with 12 bits or unusual subsampling.
    """
    segments = list(_segments(content))
    stream = _whole_stream(segments)
    if any(marker in _ARITHMETIC for marker, _, _ in segments):
        return _unless_cut(stream, partial(simplejpeg.decode_jpeg, colorspace="GRAY" if grey else "RGB", strict=False))
    try:
        return _decode(stream + b"\xff\xd9", grey)
    except ValueError as error:
        if not _SPARE_BYTES.search(str(error)):
            raise
    # Zeros before the end marker are padding if the picture is whole without them. Its last codes may be zeros too.
    return _decode(stream.rstrip(b"\0") + b"\0\0\xff\xd9", grey, _MAX_SPARE_BYTES)


def decode_deep_jpeg(content: bytes) -> tuple[np.ndarray, bytes]:
    """Give the upright samples of a JPEG stream with more than 8 bits, and its ICC profile, which may be empty."""
    import imagecodecs

    segments, exif = list(_segments(content)), Image.Exif()
    frame = next((header for marker, header, _ in segments if marker in _FRAMES), b"")
    if len(frame) < 10 or frame[4] <= 8:
        raise UnidentifiedImageError
    require_within_limit(int.from_bytes(frame[7:9]), int.from_bytes(frame[5:7]))
    for marker, header, _ in segments:
        if marker == _METADATA and header[4:8] == b"Exif":
            exif.load(header[4:])
    profile = b"".join(part[18:] for marker, part, _ in segments if marker == _COLOUR_PROFILE and part[4:7] == b"ICC")
    samples = _unless_cut(_whole_stream(segments), imagecodecs.jpeg8_decode)
    return upright(samples, exif.get(ORIENTATION_TAG, 1)), profile


def _unless_cut(stream: bytes, decode: Callable[[bytes], Any]) -> np.ndarray:
    """Decode where no warning tells that the data ended early. A whole picture does not depend on what follows them."""
    samples = np.asarray(decode(stream + b"\xff\xd9"))
    if not np.array_equal(samples, decode(stream.rstrip(b"\0") + _OTHER_ENDING + b"\xff\xd9")):
        raise ValueError("its data end early")
    return samples


def _decode(stream: bytes, grey: bool, max_spare_bytes: int = 0) -> np.ndarray | None:
    colours = "GRAY" if grey else "RGB"
    try:
        return simplejpeg.decode_jpeg(stream, colours, strict=True)
    except ValueError as error:
        if (spare := _SPARE_BYTES.search(str(error))) and int(spare[1]) <= max_spare_bytes:
            return simplejpeg.decode_jpeg(stream, colours, strict=False)
        if _DAMAGE.search(str(error)):
            raise
        return None


def _segments(content: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Give each segment's marker, its bytes, and for a scan its coded data. Stray bytes between them are dropped."""
    found = _MARKER.search(content)
    while found and (marker := found[0][1]) != _END:
        end = found.end() + int.from_bytes(content[found.end() : found.end() + 2])
        header, found = content[found.start() : end], _MARKER.search(content, end)
        yield marker, header, content[end : found.start() if found else None] if marker == _SCAN else b""


def _whole_stream(segments: list[tuple[int, bytes, bytes]]) -> bytes:
    """Join the segments, but refuse damage that gives no warning: lost scans, and zeros that keep in step."""
    scans = [(header, data.rstrip(b"\0")) for marker, header, data in segments if marker == _SCAN]
    kind, frame = next(((marker, header) for marker, header, _ in segments if marker in _FRAMES), (0, b""))
    colours = int.from_bytes(frame[9:10])
    if sum(int.from_bytes(scan[4:5]) for scan, _ in scans) < colours:
        raise ValueError("its data end before the last scan")
    if kind in _PROGRESSIVE:
        # A scan's header ends with its first and last coefficient and, in the low half of a byte, the bits yet to come.
        finished = sum(scan[4] * (scan[-2] - scan[-3] + 1) for scan, _ in scans if len(scan) > 7 and scan[-1] % 16 == 0)
        if finished < 64 * colours:
            raise ValueError("its data end before the last scan")
        zeroed = any(scan[-3] > 0 and _ZEROED_PROGRESSIVE in data for scan, data in scans)
    else:
        telling = kind in _ARITHMETIC or (kind in _SEQUENTIAL and not _flat_is_zeros(segments))
        zeroed = telling and any(_ZEROED in data for _, data in scans[:1])
    if zeroed:
        raise ValueError("a block of its data is zeroed")
    return b"".join([b"\xff\xd8", *(header + data for _, header, data in segments)])


def _flat_is_zeros(segments: list[tuple[int, bytes, bytes]]) -> bool:
    """Say whether the first AC table codes "end of block" as zero bits, so that a black surround is a run of zeros."""
    for tables in (header[4:] for marker, header, _ in segments if marker == _HUFFMAN_TABLES):
        while len(tables) > 17:
            if tables[0] >> 4:
                return tables[17] == 0
            tables = tables[17 + sum(tables[1:17]) :]
    return False
