"""Decoding JPEG strictly. Most decoders fill in data that is missing or damaged, and the picture then looks whole."""

import re
from collections.abc import Iterator

import numpy as np
import simplejpeg

_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8\x01]")
_HUFFMAN_TABLES, _SCAN, _END = 0xC4, 0xDA, 0xD9
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), 0xC2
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
    _require_whole(segments)
    stream = b"".join([b"\xff\xd8", *(header + data for _, header, data in segments)])
    try:
        return _decode(stream + b"\xff\xd9", grey)
    except ValueError as error:
        if not _SPARE_BYTES.search(str(error)):
            raise
    # Zeros before the end marker are padding if the picture is whole without them. Its last codes may be zeros too.
    return _decode(stream.rstrip(b"\0") + b"\0\0\xff\xd9", grey, _MAX_SPARE_BYTES)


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


def _require_whole(segments: list[tuple[int, bytes, bytes]]) -> None:
    """Refuse the damage that still decodes without a warning: lost scans, and zeros that happen to keep in step."""
    scans = [(header, data.rstrip(b"\0")) for marker, header, data in segments if marker == _SCAN]
    markers = {marker: header for marker, header, _ in segments}
    if _PROGRESSIVE in markers:
        # A scan's header ends with its first and last coefficient and, in the low half of a byte, the bits yet to come.
        finished = sum(scan[4] * (scan[-2] - scan[-3] + 1) for scan, _ in scans if len(scan) > 7 and scan[-1] % 16 == 0)
        if finished < 64 * int.from_bytes(markers[_PROGRESSIVE][9:10]):
            raise ValueError("its data end before the last scan")
        zeroed = any(scan[-3] > 0 and _ZEROED_PROGRESSIVE in data for scan, data in scans)
    else:
        sequential = any(marker in markers for marker in _SEQUENTIAL)
        zeroed = sequential and not _flat_is_zeros(segments) and any(_ZEROED in data for _, data in scans[:1])
    if zeroed:
        raise ValueError("a block of its data is zeroed")


def _flat_is_zeros(segments: list[tuple[int, bytes, bytes]]) -> bool:
    """Say whether the first AC table codes "end of block" as zero bits, so that a black surround is a run of zeros."""
    for tables in (header[4:] for marker, header, _ in segments if marker == _HUFFMAN_TABLES):
        while len(tables) > 17:
            if tables[0] >> 4:
                return tables[17] == 0
            tables = tables[17 + sum(tables[1:17]) :]
    return False
