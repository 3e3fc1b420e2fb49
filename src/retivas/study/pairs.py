"""Which photographs are compared, and the record that is kept of each comparison."""

import hashlib
import json
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from retivas.corrections.log import log_path
from retivas.io.atomic import write_atomically
from retivas.store.formats import GRAPH, RESULT, STATE
from retivas.study.subjects import Row
from retivas.version import __version__

RECORD_FORMAT = 1
Record = dict[str, Any]
"""`row` has a row of changes.csv, `vessels` those of vessel_changes.csv, and `shapes` what the report draws."""
_LARGE_PARTS = ("vessels", "shapes")


@dataclass(frozen=True)
class Pair:
    """A later photograph, and the first usable one of its eye."""

    out: Path
    baselines: list[Row]
    """One, unless the later photograph's side is unknown: then one for each of the subject's eyes."""
    follow_up: Row

    def key(self) -> str:
        """A digest of all that the comparison depends on."""
        digest = hashlib.sha256(_method())
        for row in (*self.baselines, self.follow_up):
            digest.update(json.dumps([row, (self.out / row["folder"] / GRAPH).is_file()]).encode())
            for path in (self.out / row["folder"] / RESULT, log_path(self.out, row["folder"])):
                digest.update(path.read_bytes() if path.is_file() else b"")
        return digest.hexdigest()[:32]


def pairs_of(out: Path, rows: list[Row]) -> tuple[list[Pair], int]:
    """The pairs among one subject's rows, which are in order of visit, and how many rows no baseline comes before."""
    sided = any(row["eye"] and row["status"] == "ok" for row in rows)
    baselines: dict[str, Row] = {}
    pairs = []
    for row in rows:
        side = row["eye"] if sided else ""
        if earlier := [first for eye, first in baselines.items() if side in (eye, "")]:
            pairs.append(Pair(out, earlier, row))
        elif row["status"] == "ok" and (side or not sided):
            baselines[side] = row
    return pairs, len(rows) - len(pairs) - len(baselines)


def read_record(out: Path, follow_up: str, parts: tuple[str, ...] = _LARGE_PARTS) -> Record | None:
    """What was last found for a later photograph, by its id. A damaged record, or another release's, is None.

    Of `vessels` and `shapes`, which take most of the time, only those in `parts` are read.
    """
    try:
        head, *lines = _path(out, follow_up).read_bytes().split(b"\n")
        record: Record = json.loads(head)
        if record["format"] != RECORD_FORMAT or record.pop("checksum") != zlib.crc32(b"".join(lines)):
            return None
        return record | {name: json.loads(lines[_LARGE_PARTS.index(name)]) for name in parts}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_record(pair: Pair, key: str, found: Record) -> None:
    """Keep a comparison as a line of JSON, and one for each large part. With a blank `key`, it is made again."""
    path = _path(pair.out, pair.follow_up["id"])
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [_line(found[name]) for name in _LARGE_PARTS]
    head = {name: part for name, part in found.items() if name not in _LARGE_PARTS}
    head |= {"format": RECORD_FORMAT, "key": key, "checksum": zlib.crc32(b"".join(lines))}
    write_atomically(path, b"\n".join([_line(head), *lines]))


def _line(content: object) -> bytes:
    return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def _path(out: Path, follow_up: str) -> Path:
    name = hashlib.sha256(json.dumps(follow_up).encode()).hexdigest()[:32]
    return out / STATE / "pairs" / name[:2] / f"{name}.jsonl"


@cache
def _method() -> bytes:
    return __version__.encode() + Path(__file__).with_name("change").joinpath("uncertainty.json").read_bytes()
