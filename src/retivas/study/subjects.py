"""A run's rows by subject, in order of visit, with every correction applied."""

import itertools
import json
import math
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from retivas.core.columns import COLUMNS
from retivas.corrections import corrected_values
from retivas.corrections.log import logged_folders
from retivas.errors import UsageError
from retivas.store.formats import TABLE
from retivas.store.migrations import current_row
from retivas.store.table import read_rows

Row = dict[str, str]
_ALWAYS = ("id", "status", "reason", "folder", "eye", "corrected")


class Subjects:
    """The table of a run. It is sorted on disk, so memory does not grow with the cohort."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.header = list(next(read_rows(out), ()))
        if missing := [name for name in _ALWAYS if name not in self.header]:
            raise UsageError(f"{out / TABLE} has no rows, or no column {missing[0]!r}: run 'retivas analyze' again")
        self.carried = [name for name in self.header if name not in COLUMNS]
        """The manifest's own columns."""
        self.sorted_as_text = ""
        """A note on the first subject whose visits were not all numbers or all ISO dates, if there was one."""

    def column(self, name: str) -> str | None:
        """A column's header as the table spells it, in whichever case."""
        if name in self.header:
            return name
        return next((header for header in self.header if header.strip().casefold() == name.strip().casefold()), None)

    def grouped(self, columns: Sequence[str] = ()) -> Iterator[tuple[str, list[Row]]]:
        """Each subject with its rows, which have `subject`, `visit`, `flags` and `columns`, and their status.

        A row whose subject is blank comes alone. Without a column of subjects, each photograph's id is its subject.
        """
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE photographs (subject TEXT, cells TEXT)")
            rows = ((row["subject"], json.dumps(row)) for row in self._rows(columns))
            database.executemany("INSERT INTO photographs VALUES (?, ?)", rows)
            ordered = database.execute("SELECT subject, cells FROM photographs ORDER BY subject, rowid")
            for subject, group in itertools.groupby(ordered, key=lambda found: found[0]):
                own = (json.loads(cells) for _, cells in group)
                yield from [(subject, self._by_visit(list(own)))] if subject else (("", [row]) for row in own)

    def _rows(self, columns: Sequence[str]) -> Iterator[Row]:
        logged, subject, visit = logged_folders(self.out), self.column("subject") or "id", self.column("visit")
        for stored in read_rows(self.out):
            row = current_row(stored)
            # An editor that was killed may have left a correction that the table does not have yet.
            if row.get("folder") in logged and (corrected := corrected_values(self.out, row["folder"])):
                row |= {name: _text(value) for name, value in corrected.items()}
            kept = {name: row.get(name) or "" for name in (*_ALWAYS, "flags", *columns)}
            yield kept | {"subject": stored.get(subject, "").strip(), "visit": stored.get(visit or "", "").strip()}

    def _by_visit(self, rows: list[Row]) -> list[Row]:
        visits = {row["visit"] for row in rows} - {""}
        order = _ordered(visits, _number) or _ordered(visits, _moment)
        if order is None and len(visits) > 1 and not self.sorted_as_text:
            example = " before ".join(map(repr, sorted(visits)[:4]))
            self.sorted_as_text = f"visits that are not all numbers or all ISO dates were sorted as text: {example}"
        rank = {visit: place for place, visit in enumerate([*(order or sorted(visits)), ""])}
        return sorted(rows, key=lambda row: rank[row["visit"]])


def _ordered(visits: set[str], parse: Callable[[str], Any]) -> list[str] | None:
    try:
        return sorted(visits, key=lambda visit: (parse(visit), visit))
    except ValueError:
        return None


def _number(text: str) -> float:
    if "_" in text or not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
