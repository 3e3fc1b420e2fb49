"""One image's folder, and the record of what was written there and from which inputs.

The record is written before the files that it lists, and result.json after them. So after a kill at any moment every
file of ours is known as ours, and a folder with result.json is whole. Whatever else befalls a file, such as a power
cut, shows in its checksum.
"""

import contextlib
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from retivas.errors import InputError
from retivas.io.atomic import once_closed, write_atomically
from retivas.store.formats import RECORD, RECORD_FORMAT, RESULT
from retivas.store.run_migrations import current_record

Mark = list[int]
"""A file's size and CRC-32."""


class Damaged(InputError):
    """A stored file is not as retivas wrote it."""

    def __init__(self, folder: Path, name: str) -> None:
        super().__init__(
            f"{name} in {folder.name} is damaged, missing or from another run: "
            "run the same 'retivas analyze' again, which repairs it"
        )


@dataclass(frozen=True)
class Record:
    key: str
    """A digest of all that decided the vessels: the input files' content, the models and the options."""
    stat_key: str
    """The same, with the files' sizes and times for their content. While it holds, they need not be read."""
    terms: str
    """A digest of the options alone, the scale and protocol among them."""
    pixels: str
    """The digest of the photograph's identity."""
    files: dict[str, Mark]
    format: int = RECORD_FORMAT


def read_record(folder: Path) -> Record | None:
    """Give a folder's record, or None if it has none that can be read."""
    try:
        record = Record(**current_record(json.loads((folder / RECORD).read_bytes())))
        return record if all(len(found) == 2 for found in record.files.values()) and RESULT in record.files else None
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None


def write_record(folder: Path, record: Record) -> None:
    write_atomically(folder / RECORD, json.dumps(vars(record), sort_keys=True).encode(), durable=False)


def mark(content: bytes) -> Mark:
    return [len(content), zlib.crc32(content)]


def mark_of(folder: Path, name: str) -> Mark | None:
    """Give the mark of a file as it is now, or None if it cannot be read."""
    try:
        with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123  (half the time of a Path's)
            return mark(file.readall())
    except OSError:
        return None


def read_checked(folder: Path, name: str) -> bytes:
    """Give the content of a file in an image's folder. Raises `Damaged` unless it is as it was written."""
    require_intact(folder, [name])
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise InputError(f"there is no readable {name} in {folder.name}") from error


def require_intact(folder: Path, names: Iterable[str]) -> None:
    """Raise `Damaged` if one of these files is in the folder's record, and is no longer as it was written."""
    if (record := read_record(folder)) is None:
        if (folder / RECORD).exists():
            raise Damaged(folder, RECORD)
        return
    for name in names:
        if name in record.files and mark_of(folder, name) != record.files[name]:
            raise Damaged(folder, name)


def save(folder: Path, files: dict[str, bytes], record: Record) -> Record:
    """Put files in a folder, beside those that `record` lists already. Any other file of an earlier result goes."""
    old, marks = read_record(folder), {name: mark(content) for name, content in files.items()}
    record = replace(record, files=record.files | marks)
    if old:
        _remove(folder, {name: found for name, found in old.files.items() if name in files or name not in record.files})
    _remove(folder, marks)  # files that bear our names, but that no record lists
    folder.mkdir(parents=True, exist_ok=True)
    write_record(folder, record)
    for name in sorted(files, key=lambda name: name == RESULT):
        write_atomically(folder / name, files[name], durable=False)
    return record


def clear(folder: Path) -> None:
    """Remove a result, and its folder unless someone else put files there."""
    if record := read_record(folder):
        _remove(folder, record.files)
        (folder / RECORD).unlink()
        with contextlib.suppress(OSError):
            folder.rmdir()


def _remove(folder: Path, marks: dict[str, Mark]) -> None:
    """Delete the files that are as we wrote them, or blank. One that someone changed is kept under another name."""
    if not folder.is_dir():
        return
    for path in (folder / name for name in sorted(marks, key=lambda name: name != RESULT)):
        if not path.is_file():
            continue
        if (found := mark(content := path.read_bytes())) == marks[path.name] or not content.strip(b"\0"):
            once_closed(path, path.unlink)
        else:
            once_closed(path, partial(path.replace, path.with_stem(f"{path.stem}.edited-{found[1]:08x}")))
    for leftover in folder.glob(f".*.{'?' * 12}.part"):
        leftover.unlink()
