"""Tables that people make: CSV, TSV, xlsx and pandas DataFrames, read as rows of text."""

import csv
import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retivas.core.choices import Eye
from retivas.errors import UsageError
from retivas.io.escaping import unescape
from retivas.io.workbooks import Shown, Uncalculated, plain_text, read_worksheets

_HEADER_WITHIN = 50
_EYES: dict[str, Eye] = {"left": "left", "l": "left", "os": "left", "right": "right", "r": "right", "od": "right"}
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_MISSING = ("", "na", "n/a", "n.a.", "<na>", "#n/a", "nan", "null", "none", "-", ".", "?", "unknown")
_ERROR_CELL = re.compile(r"#(?:[^\W\d]+(?:/0)?[!?¡]|[¡¿][^\W\d]+(?:/0)?[!?]|N[/.]?[ABDV]|#+)|Err:\d{3}", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path
    headers: dict[str, str]
    """Each column's name, in lower case with `_` for spaces and hyphens, and its header as written."""
    decimal_comma: bool
    """Whether `1,234` is known to be a little over one, as it is between semicolons."""


@dataclass(frozen=True, slots=True)
class Row:
    sheet: Sheet
    position: int
    """The row's number as a spreadsheet shows it."""
    cells: dict[str, str]
    """The text as written, by column name."""

    def error(self, column: str, problem: str) -> UsageError:
        header = self.sheet.headers.get(column, column)
        return UsageError(f"{self.sheet.path.name}, row {self.position}, column {header}: {problem}")

    def text(self, column: str) -> str:
        """The cell without surrounding space. Like every parser here, it takes an absent column as blank."""
        return self.cells.get(column, "").strip()

    def number(self, column: str) -> float | None:
        """Give the cell as a number, with either decimal mark and any thousands separators, or None if it is blank."""
        text = cell.value if isinstance(cell := self.cells.get(column), Shown) else self.text(column)
        if text.casefold() in _MISSING:
            return None
        text = text.replace("\N{MINUS SIGN}", "-")
        if thousands := _THOUSANDS.fullmatch(text):
            # Between semicolons, a point may part thousands, but only a position or a length in pixels has so many.
            in_pixels = column.endswith(("_x", "_y", "_px"))
            if (thousands[1] == "." and in_pixels) if self.sheet.decimal_comma else thousands[1] == ",":
                other = "," if self.sheet.decimal_comma else "."
                either = f"{text.replace(thousands[1], other)} or {text.replace(thousands[1], '')}"
                raise self.error(column, f"{text!r} is ambiguous: write {either}")
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(column, f"{text!r} is not a plain number")
        return value

    def eye(self, column: str = "eye") -> Eye | None:
        text = self.text(column)
        if text and text.casefold() not in _EYES:
            raise self.error(column, f"{text!r} is not an eye: write left, right, L, R, OS or OD")
        return _EYES.get(text.casefold())

    def path(self, column: str) -> Path | None:
        """A path relative to the sheet's folder, with either separator. It need not exist."""
        text = self.text(column)
        return self.sheet.path.parent / text.replace("\\", "/") if text else None


def is_error_cell(text: str) -> bool:
    """Say whether a cell holds a spreadsheet's error, such as `#N/A` or `#REF!`, in place of its value."""
    return bool(_ERROR_CELL.fullmatch(text))


def is_missing(text: str) -> bool:
    """Say whether a cell holds an error, or one of the words that people and programs write for no value."""
    return text.casefold() in _MISSING or is_error_cell(text)


def read_sheet(path: str | Path, required: str = "image") -> tuple[Sheet, Iterator[Row]]:
    """Give the columns, and a stream of the rows that are not blank. The header is the first row naming `required`."""
    path = Path(path)
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _table(path, enumerate(_workbook_records(path, required), 1), required, None)
    delimiter = _delimiter(path, required)
    return _table(path, enumerate(_text_records(path, delimiter), 1), required, delimiter)


def read_frame(frame: Any, required: str = "image") -> tuple[Sheet, Iterator[Row]]:
    """Read a pandas DataFrame as `read_sheet` reads a file in the working folder. Its rows are numbered from 0."""
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    records = ([plain_text(value) for value in row] for row in itertools.chain([frame.columns], rows))
    return _table(Path.cwd() / "the DataFrame", enumerate(records, -1), required, None)


def _table(
    path: Path, records: Iterator[tuple[int, list[str]]], required: str, delimiter: str | None
) -> tuple[Sheet, Iterator[Row]]:
    for position, header in itertools.islice(records, _HEADER_WITHIN):
        names = [column_name(cell) for cell in header]
        if required not in names:
            continue
        _require_calculated(path, header)
        for name in filter(None, names):
            if names.count(name) > 1:
                raise UsageError(f"{path.name}, row {position}: there are two columns named {name}")
        headers = {name: cell.strip() for name, cell in zip(names, header, strict=True) if name}
        sheet = Sheet(path, headers, decimal_comma=delimiter == ";")
        rows = _rows(sheet, names, records, delimiter)
        return sheet, (row for row in rows if row.text(required) != headers[required])  # not a header's repeats
    raise UsageError(f"{path.name} has no column named {required}: no header in rows 1 to {_HEADER_WITHIN} has it")


def _rows(
    sheet: Sheet, names: list[str], records: Iterator[tuple[int, list[str]]], delimiter: str | None
) -> Iterator[Row]:
    for position, record in records:
        if delimiter and "".join(record[len(names) :]).strip():
            raise UsageError(
                f"{sheet.path.name}, row {position}: {len(record)} cells under {len(names)} columns; "
                f"put quotes round any cell that holds {delimiter!r}"
            )
        cells = {name: cell for name, cell in itertools.zip_longest(names, record, fillvalue="") if name}
        if not delimiter:
            _require_calculated(sheet.path, cells.values())
        if "".join(cells.values()).strip():
            yield Row(sheet, position, cells)


def _require_calculated(path: Path, cells: Iterable[str]) -> None:
    if formula := next((cell for cell in cells if isinstance(cell, Uncalculated)), None):
        raise UsageError(
            f"{path.name}, cell {formula}: its formula has no stored value. "
            "Open the workbook in a spreadsheet program and save it, or write the value itself"
        )


def column_name(header: str) -> str:
    """Return the name by which a column is known, however its header is spelt.

    >>> column_name(" Axial length (mm)")
    'axial_length_mm'
    """
    return re.sub(r"[\s-]+", "_", re.sub(r"\s*[(\[](\w+)[)\]]$", r" \1", header.strip().casefold()))


def _delimiter(path: Path, required: str) -> str:
    """The delimiter that makes the widest header."""

    def header_width(delimiter: str) -> int:
        records = itertools.islice(_text_records(path, delimiter, strict=False), _HEADER_WITHIN)
        return next((len(record) for record in records if required in map(column_name, record)), 0)

    return max("\t,;", key=header_width)


def _text_records(path: Path, delimiter: str, *, strict: bool = True) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            yield from ([unescape(cell) for cell in record] for record in reader)
        except UnicodeDecodeError as error:
            raise UsageError(f"{path.name} is not UTF-8 text: save it as 'CSV UTF-8' or as xlsx") from error
        except csv.Error as error:
            raise UsageError(f"{path.name}, row {reader.line_num}: check its quotes ({error})") from error


def _workbook_records(path: Path, required: str) -> list[list[str]]:
    """Give the rows of the one visible worksheet that has the required column."""
    found = {}
    for title, rows in read_worksheets(path).items():
        for top, row in enumerate(rows[:_HEADER_WITHIN]):
            if required in (names := [column_name(cell) for cell in row]):
                column = names.index(required)
                found[title] = rows, [row[column] for row in rows[top + 1 : top + _HEADER_WITHIN] if row[column:]]
                break
    # A sheet that explains the columns has the required name too, but no files below it.
    listing = [title for title, (_, below) in found.items() if any(_is_path(path.parent, cell) for cell in below)]
    if len(listing) > 1:
        raise UsageError(
            f"{path.name} lists files on the sheets {' and '.join(map(repr, listing))}: "
            "put all the rows on one sheet, and hide or delete the others"
        )
    return next((found[title][0] for title in (*listing, *found)), [])


def _is_path(folder: Path, text: str) -> bool:
    return bool(re.search(r"[/\\]|\.\w{2,5}$", text)) or os.path.isfile(folder / text)  # noqa: PTH113
