"""Which photographs are compared, and the record that is kept of each comparison."""

import hashlib
import json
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


def read_record(out: Path, follow_up: str) -> Record | None:
    """What was last found for a later photograph, by its id. A damaged record, or another release's, is None."""
    try:
        record: Record = json.loads(_path(out, follow_up).read_bytes())
        return record if record["format"] == RECORD_FORMAT else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_record(pair: Pair, key: str, found: Record) -> None:
    """Keep a comparison. With a blank `key`, the next run makes it again."""
    path = _path(pair.out, pair.follow_up["id"])
    path.parent.mkdir(parents=True, exist_ok=True)
    record = {"format": RECORD_FORMAT, "key": key, **found}
    write_atomically(path, json.dumps(record, allow_nan=False, separators=(",", ":")).encode())


def _path(out: Path, follow_up: str) -> Path:
    name = hashlib.sha256(json.dumps(follow_up).encode()).hexdigest()[:32]
    return out / STATE / "pairs" / name[:2] / f"{name}.json"


@cache
def _method() -> bytes:
    return __version__.encode() + Path(__file__).with_name("uncertainty.json").read_bytes()
