"""The list of a run's photographs: their ids, the manifest's cells, the failures, and which result is whose.

photographs.jsonl is written as a run ends. From its start until then, unfinished.jsonl lists what it set out to do.
Each has a line of JSON about the run, one for each photograph, and a last line with the digest of the others.
"""

import hashlib
import io
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from retivas.errors import UsageError
from retivas.io.atomic import replacing
from retivas.store.formats import ROSTER_FORMAT

AGAIN = "run the same 'retivas analyze' again"
_LAST_LINE = 35


class Listed(NamedTuple):
    """One photograph of a run."""

    id: str
    folder: str
    """Blank if it failed."""
    carried: list[str]
    proof: int | str
    """The CRC-32 of its result.json. In an unfinished run, the terms that its record must have."""
    pixels: str = ""
    """The digest of its identity."""
    graph: bool = True
    """Whether its vessels are stored."""
    failure: dict[str, Any] | None = None
    """Its cells, if it failed."""
    duplicate: bool = False
    """Whether another subject has the very same pixels."""


@dataclass(frozen=True)
class Roster:
    """A list that was found whole. Its lines stay on disk, and are read each time that it is iterated."""

    path: Path
    digest: str
    key: str
    """That of the run.json which it belongs to."""
    carried: list[str]
    """The headers of the manifest's own columns."""
    total: int
    content: bytes | None = None
    """The lines of an earlier release's run, which has no such file until something is written to its folder."""

    def __iter__(self) -> Iterator[Listed]:
        with self.path.open("rb") if self.content is None else io.BytesIO(self.content) as file:
            if _stated_digest(file) != self.digest:
                raise UsageError(f"'retivas analyze' changed {self.path.parent} while it was being read: try again")
            for line in itertools.islice(file, 1, self.total + 1):
                yield Listed(*json.loads(line))


def read_roster(path: Path, content: bytes | None = None) -> Roster:
    """Open a list, from `content` if that is given. Raises `UsageError` if it is missing or damaged."""
    try:
        with path.open("rb") if content is None else io.BytesIO(content) as file:
            stated, found = _stated_digest(file), hashlib.sha256(first := file.readline())
            head = json.loads(first)
            if head["format"] > ROSTER_FORMAT:
                raise UsageError(f"{path} has format {head['format']}, which needs a newer retivas")
            for line in itertools.islice(file, head["total"]):
                found.update(line)
        if found.hexdigest()[:32] == stated:
            return Roster(path, stated, head["key"], head["carried"], head["total"], content)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise UsageError(f"{path} is missing or damaged: {AGAIN}, which repairs it")


def roster_lines(key: str, carried: list[str], total: int, rows: Iterable[Listed]) -> Iterator[bytes]:
    """Give the lines of a list of `total` rows."""
    digest, head = hashlib.sha256(), {"format": ROSTER_FORMAT, "key": key, "carried": carried, "total": total}
    for content in itertools.chain([head], rows):
        digest.update(line := json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
        yield line
    yield f'"{digest.hexdigest()[:32]}"\n'.encode()


def write_roster(path: Path, lines: Iterable[bytes]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.writelines(lines)


def _stated_digest(file: BinaryIO) -> str:
    file.seek(-_LAST_LINE, os.SEEK_END)
    stated = file.read()[1:33].decode()
    file.seek(0)
    return stated
