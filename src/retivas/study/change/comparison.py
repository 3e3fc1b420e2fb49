"""`compare`: every later photograph of each subject's eye against that eye's first usable one."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from retivas.cohort.workers.pool import Crash, Pool, open_pool
from retivas.core.choices import Progress
from retivas.core.flags import Flag
from retivas.errors import RetivasError, UsageError
from retivas.store.derived import VESSEL_CHANGES
from retivas.store.formats import CHANGES, GRAPH, RESULT
from retivas.study.change.tables import change_rows, unmeasured, vessel_rows
from retivas.study.pairs import Pair, Record, pairs_of, read_record, write_record
from retivas.study.publishing import holding, until_current, write_tables
from retivas.study.subjects import Subjects

_TABLES = (CHANGES, VESSEL_CHANGES)


@dataclass(frozen=True)
class Comparison:
    """What `compare` did."""

    counts: Counter[str]
    """Pairs by status: `ok`, `unmatched` or `ungradable`."""
    reused: int
    """Pairs that an earlier run had finished."""
    failed: int
    """Ungradable pairs whose stored files could not be read, or whose worker crashed. The next run tries them again."""
    notes: tuple[str, ...]


def compare(
    out: str | Path,
    *,
    workers: int | Executor | Pool | None = None,
    timeout: float = 300,
    progress: Progress = lambda stage, done, total: None,
) -> Comparison:
    """Write changes.csv and vessel_changes.csv for the run in `out`, as `retivas compare` does, less the report.

    The run's manifest must have a `subject` column. `workers`, `timeout` and `progress` are those of `analyze_cohort`.
    No photograph is read, and pairs whose results and corrections have not changed are not compared again.
    """
    out = Path(out).absolute()
    with holding(out, _TABLES), open_pool(workers) as pool:
        return until_current(out, _TABLES, lambda: _compare(out, pool, timeout, progress))


def _compare(out: Path, pool: Pool, timeout: float, progress: Progress) -> Comparison:
    with tempfile.TemporaryFile("w+") as every, tempfile.TemporaryFile("w+") as waiting:
        total, to_do, notes = _plan(out, every, waiting)
        if to_do:
            progress("Comparing", 0, to_do)
        with closing(pool.map(_in_worker, _pairs(out, waiting), timeout)) as results:
            for done, (pair, crash) in enumerate(results, 1):
                if isinstance(crash, Crash):
                    cause = crash.reason, Flag.ANALYSIS_FAILED
                    write_record(pair, "", unmeasured(pair.baselines[0], pair.follow_up, "ungradable", *cause))
                progress("Comparing", done, to_do)

        counts = Counter[str]()

        def counted() -> Iterator[Record]:
            for done, record in enumerate(_records(out, every, "vessels"), 1):
                counts.update([record["row"]["status"], *["failed"] * (not record["key"])])
                progress("Gathering", done, total)
                yield record

        # changes.csv comes last, as it is what says that the comparison is current.
        write_tables(out, {VESSEL_CHANGES: vessel_rows(counted()), CHANGES: change_rows(_records(out, every))})
    failed = counts.pop("failed", 0)
    return Comparison(counts, total - to_do, failed, tuple(notes))


def _plan(out: Path, every: IO[str], waiting: IO[str]) -> tuple[int, int, list[str]]:
    """List every pair, and those that have no current record. Gives how many there are of each, and notes."""
    subjects, counts = Subjects(out), Counter[str]()
    if subjects.column("subject") is None:
        raise UsageError(
            "the run does not say whose each photograph is: give 'retivas analyze' a manifest with the columns "
            "subject, eye and visit"
        )
    for subject, rows in subjects.grouped():
        pairs, unpaired = pairs_of(out, rows) if subject else ([], 0)
        counts.update(pairs=len(pairs), unpaired=unpaired, nameless=int(not subject))
        for pair in pairs:
            line, record = json.dumps([pair.baselines, pair.follow_up]), read_record(out, pair.follow_up["id"], ())
            every.write(f"{line}\n")
            folder = out / pair.baselines[0]["folder"]
            counts["graphless"] += (folder / RESULT).is_file() and not (folder / GRAPH).is_file()
            if record is None or record["key"] != pair.key():
                waiting.write(f"{line}\n")
                counts["waiting"] += 1
    if counts["graphless"] == counts["pairs"] > 0:
        raise UsageError("comparing needs each photograph's stored vessels: analyse again without --tables-only")

    notes = {
        "no eye has a usable photograph and a later one": not counts["pairs"],
        f"{counts['nameless']} photograph(s) have a blank subject, and were left out": counts["nameless"],
        f"{counts['unpaired']} photograph(s) are unusable or of an unknown side, and have no usable one before them": (
            counts["unpaired"]
        ),
        "there is no visit column, so photographs were taken in the order of their ids": not subjects.column("visit"),
        subjects.sorted_as_text: subjects.sorted_as_text,
    }
    return counts["pairs"], counts["waiting"], [note for note, holds in notes.items() if holds]


def _pairs(out: Path, listed: IO[str]) -> Iterator[Pair]:
    listed.seek(0)
    return (Pair(out, *json.loads(line)) for line in listed)


def _records(out: Path, listed: IO[str], *parts: str) -> Iterator[Record]:
    for pair in _pairs(out, listed):
        if (record := read_record(out, pair.follow_up["id"], parts)) is None:
            raise RetivasError(f"a worker's record did not reach {out}: every worker must see that same folder")
        yield record


def _in_worker(pair: Pair) -> None:
    """The coordinator names this function without importing NumPy."""
    from retivas.study.change.task import compare_pair

    compare_pair(pair)
