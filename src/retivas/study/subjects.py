"""A run's photographs by subject, in the true order of their visits."""

import itertools
import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from retivas.cohort.inputs.subjects import Subjects as Spellings
from retivas.cohort.results import Run
from retivas.errors import UsageError
from retivas.io.sheets import column_name
from retivas.io.visits import Timeline, Visit, date_column
from retivas.study.cameras import Camera, Cameras
from retivas.version import __version__

Row = dict[str, str]
_ALWAYS = ("id", "status", "reason", "folder", "eye", "corrected", "flags", "field_diameter_px")
_CAMERA = " camera"
"""The cell that holds the camera's name. No manifest's header starts with a space."""
_OF_TIME = re.compile(
    r"visit|(?<![a-z])date|time.?point|(?<![a-z])(wave|session|week|month|year)s?(?![a-z])|follow.?up"
)


@dataclass(frozen=True, eq=False)
class Photo:
    """A row of the run, and where it stands in the study."""

    cells: Row
    visit: Visit
    camera: Camera | None
    """None unless it is usable."""

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    @property
    def usable(self) -> bool:
        return self.cells["status"] == "ok"

    @property
    def cause(self) -> str:
        """The flag that says why it is not usable."""
        return self.cells["flags"].partition(";")[0] or self.cells["status"]


class Subjects:
    """The rows of a run. They are sorted on disk, so memory does not grow with the cohort."""

    def __init__(self, run: Run) -> None:
        self.run, self.cameras = run, Cameras()
        self.subject, self.visit, self.camera = map(self.column, ("subject", "visit", "camera"))
        self.date = date_column(run.carried)
        self.unread_time = ""
        """A column that seems to tell one eye's visits apart, in a run that has neither `visit` nor `date`."""
        self._timeline = Timeline()
        # This release's manifests have had their subjects checked already.
        self._spellings = Spellings() if self.subject and run.about["retivas_version"] != __version__ else None
        self._of_time = [name for name in run.carried if _OF_TIME.search(name.casefold())]

    def column(self, name: str) -> str | None:
        """A column's header as the run spells it, in whichever case."""
        if name in self.run.columns:
            return name
        return next((found for found in self.run.columns if column_name(found) == column_name(name)), None)

    def grouped(self, columns: Sequence[str] = ()) -> Iterator[tuple[str, list[Photo]]]:
        """Each subject with its photographs, which have the cells of `columns` and those that every study needs.

        A photograph whose subject is blank comes alone. Without a column of subjects, each one's id is its subject.
        `cameras` is complete once the first subject has been given.
        """
        ours = filter(None, (self.visit, self.date, _CAMERA))
        kept = list(dict.fromkeys([*_ALWAYS, *ours, *self._of_time, *columns]))
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE photographs (subject TEXT, cells TEXT)")
            named = (self._with_camera(*found) for found in self.run.results())
            rows = ((self._seen(row), json.dumps([row[name] for name in kept])) for row in named)
            database.executemany("INSERT INTO photographs VALUES (?, ?)", rows)
            ordered = database.execute("SELECT subject, cells FROM photographs ORDER BY subject, rowid")
            for subject, group in itertools.groupby(ordered, key=lambda found: found[0]):
                own = (dict(zip(kept, json.loads(cells), strict=True)) for _, cells in group)
                for together in [list(own)] if subject else ([row] for row in own):
                    yield subject, self._in_order(subject, together)

    def _with_camera(self, row: Row, result: dict[str, Any]) -> Row:
        """Name a row's camera as the manifest does, or else as its DICOM file did."""
        stated = result.get("provenance", {}).get("camera") or {}
        row[_CAMERA] = (row[self.camera].strip() if self.camera else "") or " ".join(stated.values())
        return row

    def _seen(self, row: Row) -> str:
        """Learn the cameras and the spelling of dates from a row, and give its subject."""
        subject = row[self.subject or "id"].strip()
        if self._spellings and (problem := self._spellings.problem(subject, row["id"])):
            raise UsageError(f"{row['id']}, column {self.subject}: {problem}. Then run 'retivas analyze' again")
        if row["status"] == "ok":
            self.cameras.see(*_camera(row))
        try:
            self._timeline.see(*self._when(subject, row))
        except ValueError as error:
            raise UsageError(f"{row['id']}, column {self.date}: {error}. Then run 'retivas analyze' again") from None
        return subject

    def _in_order(self, subject: str, rows: list[Row]) -> list[Photo]:
        try:
            visits = self._timeline.order(subject, [self._when(subject, row) for row in rows])
        except UsageError as error:
            raise UsageError(f"{error}, in the manifest. Then run 'retivas analyze' again") from None
        for name in self._of_time if not (self.visit or self.date or self.unread_time) else ():
            if len({(row["eye"], row[name].strip()) for row in rows}) > len({row["eye"] for row in rows}):
                self.unread_time = name
        photos = [
            Photo(row, visit, self.cameras.of(*_camera(row)) if row["status"] == "ok" else None)
            for row, visit in zip(rows, visits, strict=True)
        ]
        return sorted(photos, key=lambda photo: (photo.visit.rank, _moment(photo.visit)))

    def _when(self, subject: str, row: Row) -> tuple[str, str]:
        """Dates order a subject's visits, so those of a photograph that is nobody's are not read."""
        dated = self.date and self.subject and subject
        return row[self.visit].strip() if self.visit else "", row[self.date].strip() if self.date and dated else ""


def _camera(row: Row) -> tuple[str, int]:
    return row[_CAMERA], round(float(row["field_diameter_px"] or 0))


def _moment(visit: Visit) -> datetime:
    return visit.date.day + visit.date.clock if visit.date else datetime.max
