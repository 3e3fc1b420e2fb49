"""`compare`: all the photographs of each subject's eyes, brought together and followed through their visits."""

import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from retivas.cohort.derive import derive
from retivas.cohort.results import Run
from retivas.cohort.workers.pool import Crash, Pool, open_pool
from retivas.core.choices import Progress
from retivas.errors import RetivasError, UsageError
from retivas.io.atomic import replacing
from retivas.store.formats import GRAPH
from retivas.study.change.notes import Tally
from retivas.study.change.records import FOLDER, Record, Subject, read_record, write_record
from retivas.study.change.tables import CAMERAS, CHANGES, TRENDS, UNPAIRED, VESSEL_CHANGES, table, unpaired_row
from retivas.study.change.trends import MOST_CAMERAS, Eye, Trends
from retivas.study.subjects import Subjects

_FINISHED = f"{FOLDER}/finished.jsonl"
"""The run's state, and then a line for each eye."""
_MOST_PHOTOGRAPHS = 200
"""Of one subject. They are all in one worker's memory at once."""


@dataclass(frozen=True)
class Comparison:
    """What `compare` did."""

    counts: Counter[str]
    """Pairs by status: `ok`, `unmatched` or `ungradable`."""
    reused: int
    """Pairs that an earlier run had finished."""
    failed: int
    """Photographs whose stored files could not be read, or whose worker crashed. The next run tries them again."""
    notes: tuple[str, ...]
    trends: int = 0
    """The rows of trends.csv."""


def compare(
    out: str | Path,
    *,
    workers: int | Executor | Pool | None = None,
    timeout: float = 300,
    progress: Progress = lambda stage, done, total: None,
) -> Comparison:
    """Follow each eye through its visits, as `retivas compare` does, but write no report.

    No photograph is read, and a subject whose results and corrections have not changed is not compared again.

    Args:
        out: The output folder of a finished run, whose manifest has a `subject` column.
        workers: How many processes to use, or an executor. By default there is one for each allowed core.
        timeout: The seconds that one subject may take.
        progress: Is called with a stage's name, how much of it is done, and its total.

    Returns:
        The counts and notes. changes.csv, vessel_changes.csv, trends.csv, cameras.csv and unpaired.csv are in `out`.

    >>> import retivas
    >>> retivas.compare("study", workers=1).counts["ok"]
    3
    """
    with open_pool(workers) as pool:
        return derive(out, "compare", lambda run: _compare(run, pool, timeout, progress))


def read_eyes(run: Run) -> Iterator[Eye]:
    """Each eye of a current comparison: its `trend`, and its `visits` with their pairs' rows, vessels and shapes."""
    run.require_current(CHANGES, "compare")
    return _finished(run, details=True)


def _compare(run: Run, pool: Pool, timeout: float, progress: Progress) -> Comparison:
    subjects, tally = Subjects(run), Tally()
    with tempfile.TemporaryFile() as every, tempfile.TemporaryFile() as waiting:
        to_do, reused = _plan(subjects, every, waiting)
        if to_do:
            progress("Comparing", 0, to_do)
        with closing(pool.map(_in_worker, _listed(waiting), timeout)) as results:
            for done, (subject, crash) in enumerate(results, 1):
                if isinstance(crash, Crash):
                    rows = [unpaired_row(subject.name, photo, crash.reason) for photo in subject.photos]
                    write_record(subject, "", {"eyes": [], "unpaired": rows, "failed": len(rows), "details": {}})
                progress("Comparing", done, to_do)

        trends = Trends(camera for camera, _ in subjects.cameras.photographs.most_common(MOST_CAMERAS))

        def unpaired() -> Iterator[dict[str, str]]:
            for record in _records(run.out, every):
                for eye in record["eyes"]:
                    trends.see(eye)
                yield from tally.unpaired(record)

        run.write_rows(UNPAIRED, table(UNPAIRED, unpaired()))
        (run.out / FOLDER).mkdir(parents=True, exist_ok=True)
        with replacing(run.out / _FINISHED) as path, path.open("w") as file:
            file.write(f"{json.dumps(run.state)}\n")
            for eye in (trends.finished(eye) for record in _records(run.out, every) for eye in record["eyes"]):
                tally.see(eye)
                file.write(f"{json.dumps(eye)}\n")

    def vessels() -> Iterator[dict[str, Any]]:
        for done, pair in enumerate(_pairs(run, details=True), 1):
            ids = {name: pair["row"][name] for name in ("baseline", "follow_up")}
            yield from (vessel | ids for vessel in pair["vessels"])
            progress("Gathering", done, tally.pairs.total())

    cameras = list(trends.camera_rows())
    run.write_rows(CAMERAS, table(CAMERAS, cameras))
    run.write_rows(TRENDS, table(TRENDS, (eye["trend"] for eye in _finished(run) if eye["trend"])))
    run.write_rows(VESSEL_CHANGES, table(VESSEL_CHANGES, vessels()))
    # changes.csv comes last, as it is what says that the comparison is current.
    run.write_rows(CHANGES, table(CHANGES, (pair["row"] for pair in _pairs(run))))
    notes = tally.notes(cameras, ordered=bool(subjects.visit or subjects.date))
    return Comparison(tally.pairs, reused, tally.failed, tuple(notes), tally.trends)


def _plan(subjects: Subjects, every: IO[bytes], waiting: IO[bytes]) -> tuple[int, int]:
    """List every subject, and those without a current record. Gives how many of those there are, and the pairs kept."""
    out, counts = subjects.run.out, Counter[str]()
    if subjects.subject is None:
        raise UsageError(
            "the run does not say whose each photograph is: give 'retivas analyze' a manifest with the columns "
            "subject, eye and date"
        )
    for name, photos in subjects.grouped():
        if len(photos) > _MOST_PHOTOGRAPHS:
            raise UsageError(f"subject {name!r} has over {_MOST_PHOTOGRAPHS} photographs: check the subject column")
        if len(photos) == 1:
            alone = "it is this subject's only photograph: if there was another, check both subjects' names"
            pickle.dump(unpaired_row(name, photos[0], alone if name else "its subject is blank"), every)
            continue
        subject, record = Subject(out, name, photos), read_record(out, name)
        pickle.dump(name, every)
        counts.update(
            "graph" if (out / photo["folder"] / GRAPH).is_file() else "none" for photo in photos if photo.usable
        )
        if record and record["key"] and record["key"] == subject.key():
            counts["reused"] += sum(len(eye["visits"]) - 1 for eye in record["eyes"])
        else:
            pickle.dump(subject, waiting)
            counts["waiting"] += 1
    if counts["none"] and not counts["graph"]:
        raise UsageError("comparing needs each photograph's stored vessels: analyse again without --tables-only")
    if subjects.unread_time:
        raise UsageError(
            f"the manifest has no column named visit or date, so the order of the visits is unknown. If that is in "
            f"{subjects.unread_time!r}, rename that column. Then run 'retivas analyze' again"
        )
    return counts["waiting"], counts["reused"]


def _listed(file: IO[bytes]) -> Iterator[Any]:
    """What this process has pickled into one of its temporary files."""
    end = file.seek(0, 2)
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


def _records(out: Path, every: IO[bytes]) -> Iterator[Record]:
    for item in _listed(every):
        record = read_record(out, item) if isinstance(item, str) else {"eyes": [], "unpaired": [item], "failed": 0}
        if record is None:
            raise RetivasError(f"a worker's record did not reach {out}: every worker must see that same folder")
        yield record


def _finished(run: Run, *, details: bool = False) -> Iterator[Eye]:
    gone = UsageError(f"what 'retivas compare' kept in {run.out} is gone or damaged: run it again")
    try:
        with (run.out / _FINISHED).open() as file:
            if json.loads(file.readline()) != run.state:
                raise gone
            for eye in map(json.loads, file):
                if details:
                    if (record := read_record(run.out, eye["subject"], details=True)) is None:
                        raise gone
                    for visit in (visit for visit in eye["visits"] if visit["pair"]):
                        visit["pair"] |= record["details"].get(visit["id"], {"vessels": [], "shapes": None})
                yield eye
    except (FileNotFoundError, ValueError):
        raise gone from None


def _pairs(run: Run, *, details: bool = False) -> Iterator[dict[str, Any]]:
    return (visit["pair"] for eye in _finished(run, details=details) for visit in eye["visits"] if visit["pair"])


def _in_worker(subject: Subject) -> None:
    """The coordinator names this function without importing what measures."""
    from retivas.study.change.task import compare_subject

    compare_subject(subject)
