"""results.csv, regions.csv and results.parquet, which are written from a run's true rows and never read back."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from retivas.cohort.output import keep_copy
from retivas.cohort.results import Row, Run
from retivas.corrections import corrected_regions
from retivas.corrections.alike import read_alike
from retivas.errors import InputError, UsageError, import_extra
from retivas.io.escaping import unescape
from retivas.store import derived, runs
from retivas.store import table as files
from retivas.store.formats import ALIKE, CORRECTION, DICTIONARY, PARQUET, REGIONS, TABLE
from retivas.store.locks import lock
from retivas.store.roster import Listed
from retivas.store.table import csv_record, csv_records, write_csv

_REGION_COLUMNS = ("id", "region", "vessels", "measurement", "value", "unit", "flag")


def read_rows(out: str | Path, name: str = TABLE) -> Iterator[Row]:
    """Give the rows of a run's table, one at a time, with every correction so far.

    Args:
        out: The output folder.
        name: The table's file, such as `changes.csv`.

    Returns:
        Each row's cells by column, as text.

    Raises:
        UsageError: The run is unfinished or damaged, or the table is outdated.

    >>> next(read_rows("study"))["status"]
    'ok'
    """
    return Run(out).table(name)


def region_rows(run: Run) -> Iterator[Row]:
    """Give the rows of regions.csv."""
    run.require_settled()
    for listed in run.roster:
        for cells in csv.reader(io.StringIO(_regions(run, listed).decode(), newline="")):
            yield dict(zip(_REGION_COLUMNS, map(unescape, cells), strict=True))


def refresh(out: str | Path, since: Run | None = None) -> Run:
    """Bring the tables up to the corrections, unless the run is unfinished, and give the run.

    If `since` is what the last call gave, only the rows whose corrections have changed are made again. Raises
    `FileInUse` if another program holds a table.
    """
    runs.upgrade(out := Path(out))
    with lock(out, "table", wait=True):
        if (run := Run(out, unfinished=True)).finished:
            if edited := changed_by_others(out):
                keep_copy(out, edited)
            write_tables(run, parquet=derived.is_ours(out, PARQUET), since=since)
            derived.outdate(out, run.sources)
    return run


def changed_by_others(out: Path) -> list[str]:
    """Give the names of the tables that another program has changed."""
    names = (TABLE, DICTIONARY, *[REGIONS] * derived.is_ours(out, REGIONS))
    return [name for name in names if (out / name).is_file() and derived.made_from(out, name) is None]


def write_tables(
    run: Run, *, parquet: bool, since: Run | None = None, results: Iterable[tuple[Row, Any]] | None = None
) -> None:
    """Write each table that is not current. `results` stands for the run's own. The caller holds the tables' lock."""
    out, state = run.out, run.state
    if (made_from := derived.made_from(out, TABLE)) != state or results is not None:
        with derived.writing(out, TABLE, state) as path:
            if (changed := _changed(run, since, made_from)) is None:
                write_csv(path, _led_by(run.columns, (row.values() for row, _ in results or run.results())))
            else:
                _patch(run, TABLE, path, changed, lambda listed: csv_record((run.read(listed) or [{}])[0].values()))
    if derived.made_from(out, DICTIONARY) != run.roster.digest:
        with derived.writing(out, DICTIONARY, run.roster.digest) as path:
            write_csv(path, _led_by((rows := run.dictionary())[0], (row.values() for row in rows)))
    if run.about["settings"]["regions"] and (made_from := derived.made_from(out, REGIONS)) != state:
        with derived.writing(out, REGIONS, state) as path:
            if (changed := _changed(run, since, made_from)) is None:
                with path.open("wb") as file:
                    file.write(csv_record(_REGION_COLUMNS))
                    file.writelines(_regions(run, listed) for listed in run.roster)
            else:
                _patch(run, REGIONS, path, changed, lambda listed: _regions(run, listed))
    if parquet and derived.made_from(out, PARQUET) != state:
        units = {column["name"]: column["unit"] for column in run.dictionary()}
        with derived.writing(out, PARQUET, state) as path:
            import_extra("retivas.store.parquet", "parquet").convert(files.read_rows(out), units, path)


def _led_by(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Iterator[Iterable[object]]:
    yield header
    yield from rows


def _changed(run: Run, since: Run | None, made_from: str | None) -> list[Listed] | None:
    """Give the photographs whose corrections differ from those that a table was made from, or None if not known."""
    if since is None or since.state != made_from or since.roster.digest != run.roster.digest:
        return None
    paths = {path for path, _ in since.sources.logs.items() ^ run.sources.logs.items()}
    folders = {path.removesuffix(f"/{CORRECTION}") for path in paths}
    if ALIKE in paths or any(folders.intersection(others) for others in read_alike(run.out).offers.values()):
        return None
    return [listed for listed in run.roster if listed.folder in folders]


def _patch(run: Run, name: str, path: Path, changed: list[Listed], make: Callable[[Listed], bytes]) -> None:
    """Copy a table to `path`, with new rows in the place of those of these photographs."""
    waiting = {_lead(listed.id): listed for listed in changed}
    with (run.out / name).open("rb") as old, path.open("wb") as new:
        records, leads = csv_records(old), tuple(waiting)
        new.write(next(records))
        for record in records:
            if not record.startswith(leads):
                new.write(record)
            elif listed := waiting.pop(next(filter(record.startswith, leads)), None):
                new.write(make(listed))
        new.writelines(map(make, waiting.values()))  # one whose log was damaged had no regions


def _lead(name: str) -> bytes:
    return csv_record([name, ""]).rstrip(b"\r\n")


def _regions(run: Run, listed: Listed) -> bytes:
    """Put the id before each row of an image's own regions.csv but the header. No cell there holds a line break."""
    try:
        content = corrected_regions(run.out, listed.folder) if listed.folder else b""
    except InputError as error:
        raise UsageError(str(error)) from error
    return _lead(listed.id).join([b"", *content.splitlines(keepends=True)[1:]])
