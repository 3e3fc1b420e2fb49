"""`summarize`: a row for each subject and visit, and the tables that describe a study."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag
from retivas.errors import UsageError
from retivas.store.derived import PEOPLE_FORMAT
from retivas.store.formats import PEOPLE, TABLE
from retivas.study.cameras import Cameras
from retivas.study.publishing import holding, until_current, write_tables
from retivas.study.subjects import Row, Subjects
from retivas.study.summary.overview import NO_SUBJECT, Overview, Spread
from retivas.study.summary.people import (
    MEASUREMENTS,
    MIXED_PIXELS,
    NEEDED,
    SAME_PIXELS,
    VALUE_COLUMNS,
    Person,
    combine,
    number,
)

_LEADING = ("subject", "visit", "n_eyes", "n_photographs", "n_excluded", "flags")
_MOST_GROUPS = 50


def summarize(out: str | Path, by: str | None = None) -> Overview:
    """Write people.csv for the run in `out`, as `retivas summarize` does, and give the tables that it prints.

    `by` names a column of results.csv, such as one carried from the manifest, whose values are the groups.
    """
    out = Path(out).absolute()

    def make() -> Overview:
        study = _Study(Subjects(out), by)
        write_tables(out, {PEOPLE: study.rows()})
        return study.finished()

    with holding(out, (PEOPLE,)):
        return until_current(out, (PEOPLE,), make)


class _Study:
    """Tallies an overview while it gives the rows of people.csv."""

    def __init__(self, subjects: Subjects, by: str | None) -> None:
        self.subjects, self.camera, self.cameras = subjects, subjects.column("camera"), Cameras()
        self.by = None if by is None else subjects.column(by)
        if by is not None and self.by is None:
            known = ", ".join(["eye", *subjects.carried])
            raise UsageError(f"{TABLE} has no column {by!r} to group by. Choose from: {known}")
        own = {*_LEADING, *VALUE_COLUMNS, "format", subjects.column("subject"), subjects.column("visit")}
        self.carried = [name for name in subjects.carried if name not in own]
        self.overview = Overview(self.by)
        self.scales: list[float] = []
        """The least and the greatest scale that was given."""

    def rows(self) -> Iterator[list[object]]:
        yield [*_LEADING, *VALUE_COLUMNS, *self.carried, "format"]
        columns = [*NEEDED, "disc_diameter_px", *self.carried, *filter(None, [self.by])]
        for subject, rows in self.subjects.grouped(columns):
            self.overview.flow["photographs"] += len(rows)
            if not subject:
                self.overview.excluded[NO_SUBJECT] += 1
                continue
            visits = [list(own) for _, own in itertools.groupby(rows, key=lambda row: row["visit"])]
            people = [combine(own) for own in visits]
            self._count(people)
            self._group(visits, people)
            yield from map(self._row, visits, people)

    def finished(self) -> Overview:
        overview, notes = self.overview, self.overview.notes
        overview.cameras = self.cameras.found()
        fields = [camera.field_diameter_px for camera in overview.cameras]
        if any(sizes and max(sizes) > SAME_PIXELS * min(sizes) for sizes in (fields, self.scales)):
            for name, spreads in overview.groups.items():
                overview.groups[name] = {key: found for key, found in spreads.items() if COLUMNS[key].unit != "px"}
            notes.append(
                "the photographs' pixels differ in size, so values in pixels cannot be compared and are not in the "
                "table: give each camera's microns_per_pixel in the manifest"
            )
        if self.subjects.column("subject") is None:
            notes.append("the manifest has no subject column, so each photograph counts as a person")
        if self.subjects.sorted_as_text:
            notes.append(self.subjects.sorted_as_text)
        return overview

    def _row(self, rows: list[Row], person: Person) -> list[object]:
        flags = {*person.excluded, *(flag for row in person.used for flag in row["flags"].split(";"))}
        listed = [flag for flag in Flag if flag in flags] + [MIXED_PIXELS] * person.mixed_pixels
        cells: list[object] = [rows[0]["subject"], rows[0]["visit"], person.eyes, len(person.used)]
        cells += [len(person.excluded), ";".join(listed)]
        for name in MEASUREMENTS:
            cells += [None if part is None else float(f"{part:.6g}") for part in person.values.get(name, (None, None))]
        for name in self.carried:
            given = {row[name] for row in rows} - {""}
            cells.append(given.pop() if len(given) == 1 else None)
        return [*cells, PEOPLE_FORMAT]

    def _count(self, people: list[Person]) -> None:
        overview, measured = self.overview, sum(bool(person.used) for person in people)
        overview.flow.update(
            subjects=1, measured_subjects=min(measured, 1), visits=len(people), measured_visits=measured
        )
        for person in people:
            overview.flow.update(used=len(person.used), eyes=person.eyes)
            overview.excluded.update(map(str, person.excluded))
            for row in person.used:
                overview.flagged.update(flags := list(filter(None, row["flags"].split(";"))))
                if field := number(row, "field_diameter_px"):
                    self.cameras.add(
                        row[self.camera].strip() if self.camera else "", field, number(row, "disc_diameter_px")
                    )
                if Flag.SCALE_ESTIMATED not in flags and (scale := number(row, "microns_per_pixel")):
                    self.scales = [min([scale, *self.scales]), max([scale, *self.scales])]

    def _group(self, visits: list[list[Row]], people: list[Person]) -> None:
        """Count a subject once in each group, at the first visit with a usable photograph of that group."""
        counted = set()
        for rows, whole in zip(visits, people, strict=True):
            parts: dict[str, list[Row]] = defaultdict(list)
            for row in rows:
                parts[row[self.by].strip() if self.by else "All"].append(row)
            for name, own in parts.items():
                if name in counted or not (person := whole if len(parts) == 1 else combine(own)).used:
                    continue
                counted.add(name)
                self.overview.people[name] += 1
                spreads = self.overview.groups.setdefault(name, {})
                for key, (value, _) in person.values.items():
                    spreads.setdefault(key, Spread()).add(value)
        if len(self.overview.groups) > _MOST_GROUPS:
            raise UsageError(f"{self.by} has over {_MOST_GROUPS} different values: group by a column of categories")
