"""The record that is kept of each subject's comparison, so that only what has changed is compared again."""

import hashlib
import json
import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from retivas.corrections.log import Log
from retivas.io.atomic import write_atomically
from retivas.store.formats import STATE
from retivas.study.change.uncertainty import WEIGHTS_FILE
from retivas.study.subjects import Photo
from retivas.version import __version__

RECORD_FORMAT = 2
FOLDER = f"{STATE}/eyes"

Record = dict[str, Any]
"""`eyes` and `unpaired` hold a subject's part of the tables. `details` has each follow-up's vessels and shapes."""


@dataclass(frozen=True)
class Subject:
    """A subject's photographs, in the order of their visits. This is what a worker is given."""

    out: Path = field(repr=False)
    name: str = field(repr=False)
    photos: list[Photo] = field(repr=False)

    def key(self) -> str:
        """A digest of all that the comparison depends on."""
        digest = hashlib.sha256(_method())
        for photo in self.photos:
            cells = [photo[name] for name in ("id", "folder", "eye", "status", "reason", "flags")]
            digest.update(repr([cells, photo.visit, photo.camera]).encode())
            if photo.usable:
                digest.update(Log(self.out, photo["folder"]).sources.encode())
        return digest.hexdigest()[:32]


def read_record(out: Path, subject: str, *, details: bool = False) -> Record | None:
    """What was last found for a subject. A damaged record, or another release's, is None."""
    try:
        checksum, content = _path(out, subject).read_bytes().split(b"\n", 1)
        if checksum != _checksum(content):
            return None
        head, rest = content.split(b"\n")
        return dict(json.loads(head), **{"details": json.loads(rest)} if details else {})
    except (OSError, ValueError):
        return None


def write_record(subject: Subject, key: str, record: Record) -> None:
    """Keep a comparison. With a blank `key`, the next run makes it again."""
    path = _path(subject.out, subject.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    head = {name: part for name, part in record.items() if name != "details"} | {"key": key}
    content = "\n".join(json.dumps(part, allow_nan=False, separators=(",", ":")) for part in (head, record["details"]))
    write_atomically(path, b"\n".join([_checksum(content.encode()), content.encode()]))


def _checksum(content: bytes) -> bytes:
    return f"format {RECORD_FORMAT}, crc32 {zlib.crc32(content)}".encode()


def _path(out: Path, subject: str) -> Path:
    name = hashlib.sha256(json.dumps(subject).encode()).hexdigest()[:32]
    return out / FOLDER / name[:2] / f"{name}.jsonl"


@cache
def _method() -> bytes:
    return __version__.encode() + WEIGHTS_FILE.read_bytes()
