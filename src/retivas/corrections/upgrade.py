"""Finding the photograph of each edit that release 0.5.0 stored, so that the edit can record its pixels' identity."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from retivas.corrections.log import Edit
from retivas.errors import InputError
from retivas.store import read_result

_SAME_BITS = 4
"""How many of a fingerprint's 256 bits may differ, as libraries round otherwise. A retake differs by many more."""


def identify_old_edits(out: Path, edits: list[Edit], *candidates: Mapping[str, str]) -> bool:
    """Give each edit without an identity that of the first candidate with its fingerprint. Says whether any got one.

    The candidates are the paths of photographs, by their folders.
    """
    old = [edit for edit in edits if "photograph" not in edit]
    waiting = old
    for folder, path in (candidate for group in candidates for candidate in group.items()):
        if not waiting:
            break
        photograph = read_result(out / folder)["provenance"]["photograph"]
        for edit in waiting:
            frame = edit["frame"]
            if list(frame["source_shape"]) == photograph["shape"]:
                left = frame["source_shape"][1] - frame["left"] - frame["side"] if frame["mirrored"] else frame["left"]
                found = _fingerprint(path, photograph["digest"], frame["top"], left, frame["side"], frame["size"])
                if found is not None and (found ^ int(edit["fingerprint"], 16)).bit_count() <= _SAME_BITS:
                    edit["photograph"] = photograph
        waiting = [edit for edit in waiting if "photograph" not in edit]
    return len(waiting) < len(old)


@lru_cache(1 << 16)
def _fingerprint(path: str, digest: str, top: int, left: int, side: int, size: int) -> int | None:
    """Take the fingerprint as release 0.5.0 took it. `digest` tells the cache which pixels the file holds now."""
    import cv2
    import numpy as np

    from retivas.images import read_photograph

    try:
        pixels: Any = read_photograph(path).file_pixels
    except InputError:
        return None
    shift = np.array([[1.0, 0, -left], [0, 1, -top]])
    field = cv2.warpAffine(pixels[..., 1].copy(), shift, (side, side), flags=cv2.INTER_NEAREST)
    working = cv2.resize(field, (size, size), interpolation=cv2.INTER_AREA if side > size else cv2.INTER_CUBIC)
    green = cv2.resize(working.astype(np.float32), (24, 24), interpolation=cv2.INTER_AREA)
    detail = cv2.Laplacian(green, cv2.CV_32F)[4:-4, 4:-4]
    return int.from_bytes(np.packbits(detail > np.median(detail)).tobytes())
