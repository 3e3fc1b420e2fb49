"""Knowing one file by any spelling that its disk takes for the same."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path


class FileSet:
    """Paths of files. Two that differ only in case or in the coding of accents are one if the disk says so."""

    def __init__(self, paths: Iterable[str | Path] = ()) -> None:
        self._spellings: dict[str, tuple[str, ...]] = {}
        for path in paths:
            self.add(path)

    def add(self, path: str | Path) -> str | None:
        """Add a path, and give the spelling under which its file was already here, if any."""
        plain = os.path.normpath(path)
        folded = unicodedata.normalize("NFC", plain.casefold())
        known = self._spellings.get(folded, ())
        if same := next((other for other in known if other == plain or _same_file(other, plain)), None):
            return same
        self._spellings[folded] = (*known, plain)
        return None


def _same_file(first: str, second: str) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:
        return False
