"""A manifest's rows as entries. Anything wrong is refused here, before any work."""

import json
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from retivas.cohort.inputs.files import FileSet
from retivas.cohort.inputs.subjects import Subjects
from retivas.cohort.jobs import Entry
from retivas.errors import UsageError, require_plausible, require_plausible_eye
from retivas.io.sheets import Row, Sheet, is_error_cell, read_frame, read_sheet
from retivas.io.visits import VisitCheck

_FILES = {"image": "photograph"} | {f"{name}_mask": f"{name}_mask" for name in ("field", "vessel", "av", "disc", "cup")}
_PLACES = {"disc": ("disc_x", "disc_y", "disc_diameter_px"), "fovea": ("fovea_x", "fovea_y")}
_READ = {*_FILES, *_PLACES["disc"], *_PLACES["fovea"], "id", "eye", "microns_per_pixel"}
_CHECKED_NUMBERS = {
    "microns_per_pixel": require_plausible,
    "axial_length_mm": lambda value: require_plausible_eye(axial_length_mm=value),
    "refraction_d": lambda value: require_plausible_eye(refraction_d=value),
}
_NAMES = ("id", "visit", "date", "camera")
"""The columns, besides `subject`, whose equal cells join rows. An error cell there would join strangers."""


def read_manifest(source: Any, taken: Iterable[str]) -> tuple[list[Entry], list[str]]:
    """Read a manifest from a path or a pandas DataFrame.

    Gives the entries, and the headers of the columns that they carry, renamed where `taken` has the name.
    """
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "itertuples")):
        raise UsageError(f"a manifest is a path or a pandas DataFrame, got {type(source).__name__}")
    sheet, rows = read_frame(source) if hasattr(source, "itertuples") else read_sheet(Path(source).absolute())
    carried = _carried(sheet, set(taken))
    entries: list[Entry] = []
    positions: dict[str, int] = {}
    unnamed, subjects, visits = FileSet(), Subjects(), VisitCheck(sheet.headers)
    with_id: dict[bool, Row] = {}
    for row in rows:
        _require_names(row, subjects)
        visits.add(row)
        with_id.setdefault(bool(row.text("id")), row)
        if len(with_id) == 2:
            words = f"it is blank, although row {with_id[True].position} has one, so the file's path would be published"
            raise with_id[False].error("id", f"{words}: give every row an id, or none")
        files = _files(row)
        name = _id(row)
        if positions.setdefault(name, row.position) != row.position:
            if row.text("id"):
                raise row.error("id", f"{name!r} is a duplicate of row {positions[name]}")
            raise row.error("image", f"a duplicate of row {positions[name]}: give each row its own id")
        if not row.text("id") and (same := unnamed.add(files["photograph"])):
            first = next(entry for entry in entries if os.path.normpath(entry.files["photograph"]) == same)
            raise row.error("image", f"a duplicate of row {positions[first.id]}: give each row its own id")
        cells = json.dumps([row.cells[column] for column in carried], ensure_ascii=False, separators=(",", ":"))
        entries.append(Entry(name, files, _options(row), cells))
    if not entries:
        raise UsageError(f"{sheet.path.name} has no rows below its header")
    visits.finish()
    return entries, list(carried.values())


def _carried(sheet: Sheet, taken: set[str]) -> dict[str, str]:
    headers = {}
    for column, header in sheet.headers.items():
        if column in _READ:
            continue
        name = column
        while name in taken or (name != column and name in sheet.headers):
            name, header = f"manifest_{name}", f"manifest_{header}"
        taken.add(name)
        headers[column] = header
    return headers


def _require_names(row: Row, subjects: Subjects) -> None:
    for column in _NAMES:
        if is_error_cell(text := row.text(column)):
            raise row.error(column, f"{text!r} is a spreadsheet's error: write the value, or leave it blank")
    if problem := subjects.problem(row.text("subject"), f"row {row.position}"):
        raise row.error("subject", problem)


def _files(row: Row) -> dict[str, str]:
    if not row.text("image"):
        raise row.error("image", "it is blank")
    for column in _FILES:
        if "\0" in row.text(column):
            raise row.error(column, "a path cannot hold a NUL character")
    return {argument: str(path) for column, argument in _FILES.items() if (path := row.path(column))}


def _id(row: Row) -> str:
    if not (given := row.text("id")):
        return row.text("image").replace("\\", "/").removeprefix("./")
    as_path = PureWindowsPath(given)
    if as_path.root or ".." in as_path.parts:
        raise row.error("id", f"{given!r} climbs out of the output folder")
    if min(given) < " ":
        raise row.error("id", f"{given!r} holds a line break or another control character")
    return given


def _options(row: Row) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if eye := row.eye():
        options["eye"] = eye
    for column, require in _CHECKED_NUMBERS.items():
        if (number := row.number(column)) is not None:
            try:
                require(number)
            except UsageError as error:
                raise row.error(column, str(error)) from error
            options[column] = number
    for place, columns in _PLACES.items():
        values = [row.number(column) for column in columns]
        if None not in values:
            options[place] = tuple(values)
        elif any(value is not None for value in values):
            raise row.error(columns[values.index(None)], f"it is missing: a {place} needs {' and '.join(columns)}")
    if "disc" in options and options["disc"][2] <= 0:
        raise row.error("disc_diameter_px", f"a diameter must be above 0, got {options['disc'][2]:g}")
    return options
