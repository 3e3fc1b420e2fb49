"""Tables and figures that are made from the results and corrections, and tables.json, which says from which.

A file is current when its checksum is in tables.json beside the digests that the results and corrections have now. So
it does not matter what was copied, restored or killed in between.
"""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from retivas.io.atomic import once_closed, replacing, write_atomically
from retivas.store import formats
from retivas.store.formats import CORRECTIONS, DICTIONARY, EARLIER, MADE_FROM, PARQUET, REGIONS, SECOND, TABLE

GATHERED = (TABLE, DICTIONARY, REGIONS, PARQUET)
"""The tables that `analyze` and the editor keep up to date. The others go to earlier/ once they are outdated."""
_STUDY_TABLES = ("changes.csv", "vessel_changes.csv", "trends.csv", "cameras.csv", "unpaired.csv", "people.csv")
_SUMMARY = "summary/summary.json"
_BELOW = re.compile(r"([\w-]+/)?[\w-]+\.\w+")
"""The names that a derived file may have. None leads out of the output folder."""

Records = dict[str, dict[str, str]]
"""For each file's name and checksum, what it was made from."""


@dataclass(frozen=True)
class Sources:
    """What a run's tables are a function of."""

    results: str
    """The digest of the run's list, which holds the checksum of every result."""
    logs: dict[str, str]
    """The checksum of each file of corrections, by its path below corrections/."""

    def digest(self, second: bool = False) -> str:
        """Give one digest of them all. The logs of second graders count only if `second` is true."""
        logs = sorted(item for item in self.logs.items() if second or f"/{SECOND}" not in item[0])
        return hashlib.sha256(json.dumps([self.results, second, logs]).encode()).hexdigest()[:32]


def sources(out: Path, results: str) -> Sources:
    """Give the sources of a run whose list has the digest `results`, with the corrections as they are now."""
    logs = {}
    for name in (*log_files(out), formats.ALIKE):
        with suppress(OSError):
            logs[name] = checksum(out / CORRECTIONS / name)
    return Sources(results, logs)


def log_files(out: Path) -> Iterator[str]:
    """Give the path below corrections/ of each log."""
    root = out / CORRECTIONS
    for folder, _, names in os.walk(root):
        for name in names:
            if name == formats.CORRECTION or (name.startswith(SECOND) and name.endswith(".json")):
                yield f"{folder[len(str(root)) + 1 :]}/{name}".replace(os.sep, "/")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def read_records(out: Path) -> Records:
    """Give the content of tables.json. If that is lost, no table is current, and each can be made again."""
    try:
        stored = json.loads((out / MADE_FROM).read_bytes())
        tables = stored["tables"] if stored["format"] == formats.MADE_FROM_FORMAT else {}
        return {name: dict(found) for name, found in tables.items() if _BELOW.fullmatch(name)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def write_records(out: Path, records: Records) -> None:
    content = {"format": formats.MADE_FROM_FORMAT, "tables": records}
    write_atomically(out / MADE_FROM, json.dumps(content, indent=1, sort_keys=True).encode())


def made_from(out: Path, name: str, records: Records | None = None) -> str | None:
    """Give the digest of a file's sources, or None if the file is not there as retivas wrote it."""
    known = (read_records(out) if records is None else records).get(name)
    return known.get(checksum(out / name)) if known and (out / name).is_file() else None


def is_ours(out: Path, name: str, records: Records | None = None) -> bool:
    """Say whether a file is there that retivas wrote, though it may have been changed since."""
    if not (out / name).is_file():
        return False
    if name in (records := read_records(out) if records is None else records):
        return True
    if name.startswith("summary/"):
        return _SUMMARY not in records and (out / _SUMMARY).is_file()
    if (out / formats.STATE / f"{name}.crc32").is_file():  # as earlier releases marked them
        return True
    with suppress(OSError), (out / name).open("rb") as file:  # the records may have been lost
        header = file.readline(1 << 16).rstrip()
        return header.endswith(b",format") or header.startswith(b"id,region,vessels,")
    return False


@contextmanager
def writing(out: Path, name: str, digest: str) -> Iterator[Path]:
    """Give a path to write to, then put that file in place as made from `digest`. The caller holds the tables' lock.

    Both files are on record during the swap, so that a kill at any moment leaves one that is known for what it is.
    """
    assert _BELOW.fullmatch(name), name
    (out / name).parent.mkdir(exist_ok=True)
    with replacing(out / name) as temporary:
        yield temporary
        records, new = read_records(out), {checksum(temporary): digest}
        write_records(out, records | {name: records.get(name, {}) | new})
    if records.get(name, new).keys() != new.keys():
        write_records(out, records | {name: new})


def study_files(out: Path) -> list[str]:
    """Give the names of the files of `compare` and `summarize` that are in place."""
    records = read_records(out)
    names = {*records, *_STUDY_TABLES, *(f"summary/{path.name}" for path in out.glob("summary/*.*"))}
    return [name for name in sorted(names.difference(GATHERED)) if is_ours(out, name, records)]


def outdate(out: Path, now: Sources | None = None, to: Path | None = None) -> list[str]:
    """Move to earlier/ the files of `compare` and `summarize` that were not made from `now`, and give their names."""
    records, held = read_records(out), {now.digest(), now.digest(second=True)} if now else set()
    outdated = [name for name in study_files(out) if not held or made_from(out, name, records) not in held]
    move_to_earlier(out, outdated, to)
    return outdated


def new_earlier(out: Path) -> Path:
    """Make a new folder under earlier/."""
    folder = out / EARLIER / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    folder.mkdir(parents=True)
    return folder


def move_to_earlier(out: Path, names: Iterable[str], folder: Path | None = None) -> Path | None:
    """Move those of these files that are there to a folder under earlier/, and give that folder."""
    for name in names:
        if (out / name).is_file():
            folder = folder or new_earlier(out)
            (folder / name).parent.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # another process moved it first
                once_closed(out / name, partial((out / name).replace, folder / name))
            if "/" in name:
                with suppress(OSError):
                    (out / name).parent.rmdir()  # once it is empty
    return folder


def stamp(out: Path, name: str, token: str = "") -> None:
    """Write one of `formats.STAMPS`, by default with a new token."""
    (out / name).parent.mkdir(exist_ok=True)
    write_atomically(
        out / name, f'document.currentScript.data = "{token or uuid.uuid4().hex}";\n'.encode(), durable=False
    )
