"""Pairing files with photographs by name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from retivas.core.words import listing
from retivas.errors import UsageError
from retivas.images import is_image_name

File = TypeVar("File")


def pictures(folder: Path) -> dict[str, Path]:
    """The pictures below `folder`, by their path from it, sorted. Hidden folders are passed over."""
    found = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in filter(is_image_name, (Path(parent, name) for name in names)):
            found[path.relative_to(folder).as_posix()] = path
    return dict(sorted(found.items()))


def stem(name: str) -> str:
    """A picture's name without its extension, `.ppm.gz` counting as one."""
    return re.sub(r"\.\w+(\.gz)?$", "", name, flags=re.IGNORECASE) if is_image_name(Path(name)) else name


def pair(names: Iterable[str], files: Mapping[str, File], *, wanted: Iterable[str] | None = None) -> dict[str, File]:
    """The file for each name that has one. Raises `UsageError` if two files fit a wanted name equally well.

    A file fits best when it has the very name. Failing that it may add words (`a1_pred.png`, `seg_a1.png`), but never
    a number, and it may drop a name's closing `_test` or `_training`, as DRIVE's labels do.
    """
    exact, by_words = defaultdict(list), defaultdict(list)
    for name in names:
        exact[_folded(name)].append(name)
        words = _words(name)
        by_words[words].append((1, name))
        if len(words) > 1 and words[-1] in ("test", "training"):
            by_words[words[:-1]].append((2, name))

    fits: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for file in files:
        same = exact.get(_folded(file)) or exact.get(_folded(stem(file)))
        owners = [(0, name) for name in same] if same else _longest_within(_words(stem(file)), by_words)
        if len(owners) > 1:
            raise UsageError(f"{file} could belong to {' or '.join(name for _, name in owners)}: rename it")
        for rank, name in owners:
            fits[name].append((rank, file))

    paired = {}
    for name in fits.keys() if wanted is None else filter(fits.__contains__, wanted):
        best = [file for rank, file in fits[name] if rank == min(fits[name])[0]]
        if len(best) > 1:
            raise UsageError(f"more than one file fits {name}: {listing(best)}. Keep one kind of file in a folder")
        paired[name] = files[best[0]]
    return paired


def _longest_within(
    words: tuple[str, ...], by_words: Mapping[tuple[str, ...], list[tuple[int, str]]]
) -> list[tuple[int, str]]:
    for length in range(len(words), 0, -1):
        owners = [
            owner
            for start in range(len(words) - length + 1)
            if not any(word.isdigit() for word in words[:start] + words[start + length :])
            for owner in by_words.get(words[start : start + length], ())
        ]
        if owners:
            return owners
    return []


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", _folded(name)))
