"""Telling which files are pictures without decoding them. Searching a folder needs no imaging library."""

import re
from pathlib import Path

_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".ppm", ".pgm", ".pnm", ".jp2", ".j2k", ".jpx", ".jpf"),
}
_FIRST_TAG = re.compile(rb"[\x02\x08]\x00[\x00-\x20]\x00")
"""A low element of the file's meta group, or of the first group of a bare data set."""


def is_image_name(path: str | Path) -> bool:
    """Say whether a file's name is that of a picture. Hidden files, such as macOS's `._a.jpg`, are not."""
    name = Path(path).name.lower().removesuffix(".gz")
    return not name.startswith(".") and name[name.rfind(".") :] in _SUFFIXES


def is_dicom(path: str | Path) -> bool:
    """Say whether a file is DICOM, by the mark after its preamble, or else by the first tag of a file without one."""
    try:
        with Path(path).open("rb") as file:
            head = file.read(132)
    except OSError:
        return False
    return head[128:] == b"DICM" or bool(_FIRST_TAG.match(head))
