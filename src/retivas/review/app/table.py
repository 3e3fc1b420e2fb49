"""The table of subjects, eyes, dates and groups. It is a list of rows of text, whose first row is the header."""

import csv
from dataclasses import replace
from pathlib import Path

from retivas.cohort.inputs.search import find_photographs
from retivas.cohort.jobs import Entry
from retivas.errors import UsageError
from retivas.io.atomic import replacing
from retivas.io.escaping import escape
from retivas.io.sheets import column_name, read_sheet
from retivas.io.workbooks import Shown
from retivas.review.app.project import MANIFEST, Project
from retivas.store.derived import checksum

Table = list[list[str]]
OFFERED = ("subject", "eye", "date", "group", "camera")
MOST_ROWS = 2000
_FILES = ("image", "field_mask", "vessel_mask", "av_mask", "disc_mask", "cup_mask")
_NUMBERS = ("microns_per_pixel", "_x", "_y", "_px", "_mm", "refraction_d")


def usual_place(project: Project) -> Path:
    """Give the file that the table is saved to, unless the person names another."""
    return Path(project.manifest).with_suffix(".csv") if project.manifest else Path(project.folder, MANIFEST)


def read_table(project: Project) -> Table:
    """Give the manifest's rows, right or wrong, and then one for each photograph of the folder that it lacks."""
    headers, rows, listed = {"image": "image"}, [], []
    if project.manifest:
        sheet, stream = read_sheet(project.manifest)
        headers |= sheet.headers
        for row in stream:
            rows.append({name: _stored(name, cell) for name, cell in row.cells.items()})
            listed.append(Entry("", {name: str(path) for name in _FILES if (path := row.path(name))}))
            if len(rows) > MOST_ROWS:
                break
    for entry in find_photographs(project.inputs, listed)[0] if project.folder else []:
        beside = usual_place(project).parent == Path(project.folder)
        rows.append({"image": entry.id if beside else entry.files["photograph"], "id": entry.id})
    if len(rows) > MOST_ROWS:
        raise UsageError(f"this table takes up to {MOST_ROWS:,} photographs: make the manifest in a spreadsheet")
    headers |= {name: name for name in OFFERED if name not in headers}
    return [list(headers.values()), *([row.get(name, "") for name in headers] for row in rows)]


def is_ours(project: Project, path: Path) -> bool:
    """Say whether saving to `path` replaces nothing but what the app itself last saved."""
    return not path.exists() or (str(path) == project.manifest and checksum(path) == project.saved)


def save_table(project: Project, table: Table, path: Path) -> Project:
    """Write the table as a manifest, less its blank columns, and give the project that uses it."""
    if path.suffix.lower() != ".csv":
        raise UsageError(f"the table is saved as CSV, so its name must end in .csv, which {path.name} does not")
    columns = [list(column) for column in zip(*table, strict=True) if "".join(column[1:]).strip()]
    if path.parent != (base := usual_place(project).parent):
        # The paths must lead to the same files from there, and the ids must stay, as results are kept by id.
        if "id" not in (column_name(column[0]) for column in columns):
            columns.append(["id", *(row[0].strip().replace("\\", "/").removeprefix("./") for row in table[1:])])
        for column in (column for column in columns if column_name(column[0]) in _FILES):
            column[1:] = [cell.strip() and str(base / cell.strip().replace("\\", "/")) for cell in column[1:]]
    try:
        # Without its byte order mark, Excel would garble accents.
        with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(map(escape, row) for row in zip(*columns, strict=True))
    except OSError as error:
        raise UsageError(f"cannot write in {path.parent}: {error.strerror}. Save the table elsewhere") from error
    return replace(project, manifest=str(path), saved=checksum(path))


def _stored(name: str, cell: str) -> str:
    """A workbook may show a number rounded, or with a unit."""
    return cell.value if isinstance(cell, Shown) and name.endswith(_NUMBERS) else cell
