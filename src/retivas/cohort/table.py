"""Gathering every image's result, correction or failure into the tables."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from retivas.cohort.jobs import Entry, Outcome
from retivas.cohort.output import read_run, write_run
from retivas.core.columns import COLUMNS, data_dictionary
from retivas.core.flags import Flag
from retivas.corrections import corrected_regions, corrected_values
from retivas.corrections.following import follow_photographs
from retivas.errors import InputError, RetivasError
from retivas.store import derived, read_result, table
from retivas.store.formats import DICTIONARY, REGIONS, TABLE
from retivas.store.locks import lock
from retivas.store.table import read_rows

__all__ = ["Tally", "gather", "read_rows", "row_of"]

Tally = Counter[tuple[str, str]]
"""Images by status and reason."""


def gather(
    out: Path,
    entries: Sequence[Entry],
    outcomes: Mapping[str, Outcome],
    carried: Sequence[str],
    progress: Callable[[int], None],
    *,
    parquet: bool,
    regions: bool,
) -> tuple[Tally, list[str]]:
    """Write a row for each entry. Gives the rows' tally, and notes on what became of the tables before."""
    tally, libraries = Tally(), defaultdict[str, set[str]](set)

    def results() -> Iterator[tuple[str, dict[str, Any], str]]:
        for entry in entries:
            with suppress(InputError):
                yield entry.folder, _result(out, entry, outcomes[entry.id]), entry.files["photograph"]

    def rows() -> Iterator[list[object]]:
        yield [*COLUMNS, *carried]
        for done, entry in enumerate(entries, 1):
            row = row_of(out, entry, outcomes[entry.id])
            tally[row["status"], row["reason"] or ""] += 1
            for name, version in row.get("libraries", {}).items():
                libraries[name].add(version)
            if add_regions and row["status"] != "failed":
                add_regions(entry.id, corrected_regions(out, row["folder"]))
            yield [*map(row.get, COLUMNS), *(json.loads(entry.carried) or [None] * len(carried))]
            progress(done)

    with lock(out, "table", wait=True), ExitStack() as stack:
        notes = follow_photographs(out, results)
        if loss := _loss(out, entries, outcomes, carried, regions):
            notes.append(f"{loss}; the earlier table is kept in {table.keep_copy(out)}")
        if not regions and (place := derived.outdate(out, (REGIONS,))):
            notes.append(f"this run was made without --regions, so the earlier {REGIONS} was moved to {place}")
        add_regions = stack.enter_context(table.writing_regions(out)) if regions else None
        table.write_rows(out, TABLE, rows())
        dictionary = data_dictionary()
        blank = dict.fromkeys(dictionary[0], "")
        dictionary += [blank | {"name": name, "unit": "text", "definition": "From the manifest"} for name in carried]
        table.write_rows(out, DICTIONARY, [blank, *(row.values() for row in dictionary)])
        if parquet:
            table.write_parquet(out)
        versions = {name: ", ".join(sorted(found)) for name, found in sorted(libraries.items())}
        write_run(out, (read_run(out) or {}) | {"libraries": versions})
    if mixed := [f"{name} {versions[name]}" for name in versions if len(libraries[name]) > 1]:
        notes.append(
            f"the results were made with several versions of a library ({'; '.join(mixed)}), which can move values by "
            "up to 1%: analyse into a new folder for one version throughout"
        )
    return tally, notes


def row_of(out: Path, entry: Entry, outcome: Outcome) -> dict[str, Any]:
    """Give an entry's cells by column, with its corrections, and the `libraries` that made its result."""
    try:
        result, folder = _result(out, entry, outcome), entry.folder
        own = {"id": entry.id, "folder": folder, "libraries": result.get("libraries", {})}
        return {**result["values"], **(corrected_values(out, folder) or {}), **own}
    except RetivasError as error:
        flag = error.flag if isinstance(error, InputError) else Flag.ANALYSIS_FAILED
        failure = {"status": "failed", "reason": str(error), "flags": flag.value, "corrected": False}
        return {"id": entry.id, "eye": entry.options.get("eye"), **failure}


def _result(out: Path, entry: Entry, outcome: Outcome) -> dict[str, Any]:
    if outcome.state == "failed":
        raise InputError(outcome.detail, outcome.flag)
    result = read_result(out / entry.folder)
    if result.get("key") != outcome.detail:
        raise InputError("another program replaced the result during this run", Flag.ANALYSIS_FAILED)
    return result


def _loss(
    out: Path, entries: Sequence[Entry], outcomes: Mapping[str, Outcome], carried: Sequence[str], regions: bool
) -> str:
    """Say in words what new tables would lose of those that are there."""
    for name in (TABLE, DICTIONARY, *[REGIONS] * regions):
        if (out / name).is_file() and not table.is_ours(out, name):
            return f"another program had changed {name}"
    if not (out / TABLE).is_file():
        return ""
    cells = {entry.id: entry.carried for entry in entries}
    left_out = changed = 0
    theirs, altered = None, set()
    for row in read_rows(out):
        if row["folder"]:
            left_out += row["id"] not in outcomes
            changed += row["id"] in outcomes and outcomes[row["id"]].state in ("replaced", "failed")
        if theirs := [name for name in row if name not in COLUMNS] if theirs is None else theirs:
            now = dict(zip(carried, json.loads(cells.get(row["id"], "[]")), strict=False))
            altered |= {name for name in theirs if row[name] not in ("", now.get(name))}
    if left_out:
        return f"{left_out} earlier result(s) are not among this run's inputs: they left the table, but not the disk"
    if changed:
        return f"{changed} earlier result(s) no longer hold"
    return f"this run drops or changes cells of the carried column(s) {', '.join(sorted(altered))}" if altered else ""
