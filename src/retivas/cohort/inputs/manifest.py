"""A manifest's rows as entries. Anything wrong is refused here, before any work."""

import json
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from retivas.cohort.jobs import Entry
from retivas.errors import UsageError, require_plausible
from retivas.io.sheets import Row, Sheet, read_sheet

_FILES = {"image": "photograph", "field_mask": "field_mask", "vessel_mask": "vessel_mask", "av_mask": "av_mask"}
_DISC = ("disc_x", "disc_y", "disc_diameter_px")
_READ = {*_FILES, *_DISC, "id", "eye", "microns_per_pixel"}


def read_manifest(path: Path, taken: Iterable[str]) -> tuple[list[Entry], list[str]]:
    """The entries, and the headers of the columns that they carry, renamed where `taken` has the name."""
    sheet, rows = read_sheet(path.absolute())
    carried = _carried(sheet, set(taken))
    entries: list[Entry] = []
    positions: dict[str, int] = {}
    for row in rows:
        files = _files(row)
        name = _id(row)
        if positions.setdefault(name, row.position) != row.position:
            if row.text("id"):
                raise row.error("id", f"{name!r} is a duplicate of row {positions[name]}")
            raise row.error("image", f"a duplicate of row {positions[name]}: give each row its own id")
        cells = json.dumps([row.cells[column] for column in carried], ensure_ascii=False, separators=(",", ":"))
        entries.append(Entry(name, files, _options(row), cells))
    if not entries:
        raise UsageError(f"{path.name} has no rows below its header")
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
    if (microns := row.number("microns_per_pixel")) is not None:
        try:
            require_plausible(microns)
        except UsageError as error:
            raise row.error("microns_per_pixel", str(error)) from error
        options["microns_per_pixel"] = microns
    disc = [row.number(column) for column in _DISC]
    if disc != [None] * 3:
        if None in disc:
            raise row.error(_DISC[disc.index(None)], f"it is missing: a disc needs all of {', '.join(_DISC)}")
        if disc[2] is not None and disc[2] <= 0:
            raise row.error(_DISC[2], f"a diameter must be above 0, got {disc[2]:g}")
        options["disc"] = tuple(disc)
    return options
