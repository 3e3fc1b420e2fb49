"""One image's folder, and the record of what was written there and from which inputs.

The record is written before the files that it lists, and result.json after them. So after a kill at any moment every
file of ours is known as ours, and a folder with result.json is whole.
"""

import contextlib
import json
import os
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from retivas.cohort.jobs import Settings
from retivas.io.atomic import once_closed, write_atomically
from retivas.store.formats import CALIBRE, PROBABILITY, RECORD, RECORD_FORMAT, REGIONS, RESULT, SEGMENTS, VESSELS
from retivas.store.run_migrations import current_record


@dataclass(frozen=True)
class Record:
    key: str
    """`Job.key` of the input files' content."""
    stat_key: str
    """`Job.key` of their sizes and times. While it holds, they need not be read."""
    files: dict[str, list[int]]
    """Each file's size and checksum."""
    format: int = RECORD_FORMAT


def read_record(folder: Path) -> Record | None:
    try:
        return Record(**current_record(json.loads((folder / RECORD).read_bytes())))
    except (OSError, ValueError, TypeError, KeyError):
        return None


def write_record(folder: Path, record: Record) -> None:
    write_atomically(folder / RECORD, json.dumps(vars(record)).encode())


def is_complete(folder: Path, record: Record, settings: Settings) -> bool:
    """Whether the folder has every file that `settings` ask for, at its full size."""
    wanted = {RESULT, SEGMENTS, CALIBRE}
    if settings.pictures:
        wanted |= {VESSELS, *record.files} - {PROBABILITY, REGIONS}
    if settings.probability:
        wanted.add(PROBABILITY)
    if settings.regions:
        wanted.add(REGIONS)
    try:
        return all(os.stat(f"{folder}/{name}").st_size == record.files[name][0] for name in wanted)  # noqa: PTH116
    except (OSError, KeyError):
        return False


def save(folder: Path, files: dict[str, bytes], key: str, stat_key: str) -> None:
    """Put a result in its folder. Files of the same result that were not asked for this time stay."""
    old = read_record(folder)
    kept = {name: mark for name, mark in old.files.items() if name not in files} if old and old.key == key else {}
    _remove(folder, {name: mark for name, mark in old.files.items() if name not in kept} if old else {})
    marks = {name: _mark(content) for name, content in files.items()}
    _remove(folder, marks)  # files that bear our names, but that no record lists
    folder.mkdir(parents=True, exist_ok=True)
    write_record(folder, Record(key, stat_key, kept | marks))
    for name in sorted(files, key=lambda name: name == RESULT):
        write_atomically(folder / name, files[name])


def clear(folder: Path) -> None:
    """Remove a result, and its folder unless someone else put files there."""
    if record := read_record(folder):
        _remove(folder, record.files)
        (folder / RECORD).unlink()
        with contextlib.suppress(OSError):
            folder.rmdir()


def _remove(folder: Path, marks: dict[str, list[int]]) -> None:
    """Delete the files that are as we wrote them. One that someone changed is kept under another name."""
    if not folder.is_dir():
        return
    for path in (folder / name for name in sorted(marks, key=lambda name: name != RESULT)):
        if not path.is_file():
            continue
        if (mark := _mark(path.read_bytes())) == marks[path.name] or mark[0] == 0:
            once_closed(path, path.unlink)
        else:
            once_closed(path, partial(path.replace, path.with_stem(f"{path.stem}.edited-{mark[1]:08x}")))
    for leftover in folder.glob(f".*.{'?' * 12}.part"):
        leftover.unlink()


def _mark(content: bytes) -> list[int]:
    return [len(content), zlib.crc32(content)]
