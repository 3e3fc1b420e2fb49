"""Finding the photograph of each edit that release 0.5.0 stored, so that the edit can record its pixels' identity."""

import json
from collections.abc import Iterable
from typing import Any

from retivas.corrections.identity import SAME_BITS, differing_bits, square
from retivas.corrections.log import Edit
from retivas.errors import InputError

_WORTH_READING_BITS = 90
"""In another frame, a photograph's fingerprint differs by up to this much. Such a photograph is read to make sure."""
_RENAMED_BITS = 8
"""Under another id, an edit needs all but the same fingerprint, because two photographs of one eye look alike."""


class OldEdits:
    """Edits that record no identity. Each takes that of the photograph whose fingerprint, in its frame, is nearest."""

    def __init__(self, edits: Iterable[tuple[str, Edit]]) -> None:
        """Take each edit with the folder whose log holds it."""
        self._groups: dict[str, tuple[set[str], list[Edit]]] = {}
        self._nearest: dict[str, int] = {}
        for folder, edit in edits:
            folders, group = self._groups.setdefault(json.dumps([edit["fingerprint"], edit["frame"]]), (set(), []))
            folders.add(folder)
            group.append(edit)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def offer(self, folder: str, result: dict[str, Any], photograph: str) -> None:
        """Compare the edits with one result, reading the file `photograph` if any of them may be its own."""
        pixels, provenance = None, result["provenance"]
        for key, (folders, edits) in self._groups.items():
            fingerprint, frame = edits[0]["fingerprint"], edits[0]["frame"]
            if frame["source_shape"] != provenance["photograph"]["shape"] or self._nearest.get(key) == 0:
                continue
            bits = differing_bits(fingerprint, provenance["fingerprint"])
            if folder not in folders and bits > _WORTH_READING_BITS:
                continue
            if bits:
                pixels = _read(photograph) if pixels is None else pixels
                bits = min(bits, differing_bits(fingerprint, _fingerprint(pixels, frame))) if len(pixels) else bits
            if bits <= (SAME_BITS if folder in folders else _RENAMED_BITS) and bits < self._nearest.get(key, 256):
                self._nearest[key] = bits
                for edit in edits:
                    edit["photograph"] = provenance["photograph"]


def _read(path: str) -> Any:
    from retivas.images import read_photograph

    try:
        return read_photograph(path).pixels
    except InputError:
        return ()


def _fingerprint(pixels: Any, frame: dict[str, Any]) -> str:
    """Take the fingerprint as release 0.5.0 took it. This must not change with today's way."""
    import cv2
    import numpy as np

    top, left, side = square(frame)
    shift, size = np.array([[1.0, 0, -left], [0, 1, -top]]), (frame["size"],) * 2
    field = cv2.warpAffine(pixels[..., 1].copy(), shift, (side, side), flags=cv2.INTER_NEAREST)
    working = cv2.resize(field, size, interpolation=cv2.INTER_AREA if side > frame["size"] else cv2.INTER_CUBIC)
    green = cv2.resize(working.astype(np.float32), (24, 24), interpolation=cv2.INTER_AREA)
    detail = cv2.Laplacian(green, cv2.CV_32F)[4:-4, 4:-4]
    return np.packbits(detail > np.median(detail)).tobytes().hex()
