"""Gathering every image's result, correction or failure into the table."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from retivas.cohort.jobs import Entry, Outcome
from retivas.corrections import corrected_values
from retivas.corrections.orphans import Orphans
from retivas.errors import InputError, RetivasError
from retivas.store import COLUMNS, data_dictionary, read_result, table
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
    parquet: bool,
    progress: Callable[[int], None],
) -> tuple[Tally, list[str]]:
    """Write a row for each entry. Gives the rows' tally, and notes on what became of the table before."""
    tally, notes = Tally(), []
    orphans = Orphans(out, {entry.folder for entry in entries})

    def rows() -> Iterator[list[object]]:
        yield [*COLUMNS, *carried]
        for done, entry in enumerate(entries, 1):
            row = row_of(out, entry, outcomes[entry.id], None if entry.id in listed else orphans)
            tally[row["status"], row["reason"] or ""] += 1
            yield [*map(row.get, COLUMNS), *(json.loads(entry.carried) or [None] * len(carried))]
            progress(done)

    with lock(out, "table", wait=True):
        # Only an id that is new to the table can be an old image's new name.
        renamed = orphans.edits and table.is_ours(out, table.CSV)
        listed = {row["id"] for row in read_rows(out)} if renamed else set()
        if loss := _loss(out, outcomes):
            notes.append(f"{loss}; the earlier table is kept in {table.keep_copy(out)}")
        dictionary = data_dictionary()
        blank = dict.fromkeys(dictionary[0], "")
        dictionary += [blank | {"name": name, "unit": "text", "definition": "From the manifest"} for name in carried]
        table.write_rows(out, table.DICTIONARY, [blank, *(row.values() for row in dictionary)])
        table.write_rows(out, table.CSV, rows())
        if parquet:
            table.write_parquet(out)
    return tally, notes


def row_of(out: Path, entry: Entry, outcome: Outcome, orphans: Orphans | None = None) -> dict[str, Any]:
    try:
        if outcome.state == "failed":
            raise InputError(outcome.detail)
        folder = entry.folder
        result = read_result(out / folder)
        if result.get("key") != outcome.detail:
            raise InputError("another program replaced the result during this run")
        if orphans:
            orphans.offer_to(folder, result)
        return {**result["values"], **(corrected_values(out, folder) or {}), "id": entry.id, "folder": folder}
    except RetivasError as error:
        return {"id": entry.id, "status": "failed", "reason": str(error), "corrected": False}


def _loss(out: Path, outcomes: Mapping[str, Outcome]) -> str:
    """What a new table would lose of the one that is there, in words."""
    for name in (table.CSV, table.DICTIONARY):
        if (out / name).is_file() and not table.is_ours(out, name):
            return f"another program had changed {name}"
    if not (out / table.CSV).is_file():
        return ""
    left_out = changed = 0
    for row in read_rows(out):
        if row["folder"]:
            left_out += row["id"] not in outcomes
            changed += row["id"] in outcomes and outcomes[row["id"]].state in ("replaced", "failed")
    if left_out:
        return f"{left_out} earlier result(s) are not among this run's inputs: they left the table, but not the disk"
    return f"{changed} earlier result(s) no longer hold" if changed else ""
