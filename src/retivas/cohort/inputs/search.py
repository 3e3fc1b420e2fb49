"""Finding the photographs in files and folders, and giving each its id."""

import functools
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from retivas.cohort.inputs.files import FileSet
from retivas.cohort.jobs import Entry
from retivas.cohort.output import FOLDERS
from retivas.errors import UsageError
from retivas.images import is_dicom, is_image_name
from retivas.store.runs import is_output

_CLUTTER = {"thumbs.db", "desktop.ini", "dicomdir", "@eadir", "$recycle.bin", "system volume information", "lost+found"}
_SHEETS = (".csv", ".tsv", ".xlsx")


def find_photographs(inputs: Sequence[Path], listed: Sequence[Entry] = ()) -> tuple[list[Entry], Counter[str]]:
    """An entry for each photograph that `listed` does not name, and a count by extension of the files passed over."""
    given = FileSet()
    roots = {Path(os.path.normpath(path)): path for path in map(Path.absolute, inputs) if not given.add(path)}
    seen = FileSet(path for entry in (listed if roots else ()) for path in entry.files.values())
    depth = next(n for n in itertools.count(1) if len({root.parts[-n:] for root in roots}) == len(roots))
    entries, passed_over = [], Counter[str]()
    holds_output = functools.cache(is_output)
    for named, root in roots.items():
        if not root.exists():
            raise UsageError(f"there is no file or folder {root}")
        lead = named.parts[1:][-depth:] if len(roots) > 1 or not root.is_dir() else ()
        for path, below in _walk(root, (), frozenset()) if root.is_dir() else [(root, ())]:
            if seen.add(path):
                continue
            if below and not _is_photograph(path):
                suffix = path.suffix.lower()
                if suffix not in _SHEETS and not any(map(holds_output, path.parents[:2])):
                    passed_over[suffix if suffix[1:2].isalpha() and len(suffix) <= 5 else "other"] += 1
                continue
            name = os.fsencode("/".join((*lead, *below))).decode(errors="backslashreplace")
            entries.append(Entry(name, {"photograph": str(path)}))
    return entries, passed_over


def _is_photograph(path: Path) -> bool:
    if is_image_name(path) or path.suffix.lower() in (".dcm", ".dicom"):
        return True
    # A file that cannot be looked into may be DICOM, and a broken link a folder of photographs, so each gets a row.
    if not os.access(path, os.R_OK):
        return True
    return path.is_file() and is_dicom(path)


def _walk(folder: Path, below: tuple[str, ...], above: frozenset[Path]) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Files that are not hidden, through links but not round their loops, and none that a run of ours wrote."""
    if (real := folder.resolve()) in above:
        return
    try:
        with os.scandir(folder) as listing:
            children = sorted((child.name, _is_folder(child)) for child in listing)
    except OSError as error:
        raise UsageError(f"the folder {folder} cannot be read: {error.strerror}") from error
    ours = FOLDERS if is_output(folder) else ()
    for name, is_folder in children:
        if name.startswith(".") or name.lower() in _CLUTTER or name in ours:
            continue
        if is_folder:
            yield from _walk(folder / name, (*below, name), above | {real})
        else:
            yield folder / name, (*below, name)


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # a link that leads to itself
        return False
