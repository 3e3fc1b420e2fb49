"""Tables that people make: CSV, TSV and xlsx, read as rows of text."""

import csv
import itertools
import math
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retivas.core.types import Eye
from retivas.errors import UsageError

_HEADER_WITHIN = 50
_EYES: dict[str, Eye] = {"left": "left", "l": "left", "os": "left", "right": "right", "r": "right", "od": "right"}
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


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
        text = self.text(column)
        if text.casefold() in _NO_NUMBER:
            return None
        if not self.sheet.decimal_comma and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(
                column, f"{text!r} is ambiguous: write {text.replace(',', '.')} or {text.replace(',', '')}"
            )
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


def read_sheet(path: Path, required: str = "image") -> tuple[Sheet, Iterator[Row]]:
    """The columns, and a stream of the rows that are not blank. The header is the first row that names `required`."""
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        delimiter, records = None, _workbook_records(path, required)
    else:
        delimiter = _delimiter(path, required)
        records = _text_records(path, delimiter)
    numbered = enumerate(records, 1)
    for position, header in itertools.islice(numbered, _HEADER_WITHIN):
        names = [_column_name(cell) for cell in header]
        if required not in names:
            continue
        for name in filter(None, names):
            if names.count(name) > 1:
                raise UsageError(f"{path.name}, row {position}: there are two columns named {name}")
        headers = {name: cell.strip() for name, cell in zip(names, header, strict=True) if name}
        sheet = Sheet(path, headers, decimal_comma=delimiter == ";")
        return sheet, _rows(sheet, names, numbered, delimiter)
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
        if "".join(cells.values()).strip():
            yield Row(sheet, position, cells)


def _column_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().casefold())


def _delimiter(path: Path, required: str) -> str:
    """The delimiter that makes the widest header."""

    def header_width(delimiter: str) -> int:
        records = itertools.islice(_text_records(path, delimiter, strict=False), _HEADER_WITHIN)
        return next((len(record) for record in records if required in map(_column_name, record)), 0)

    return max("\t,;", key=header_width)


def _text_records(path: Path, delimiter: str, *, strict: bool = True) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            yield from reader
        except UnicodeDecodeError as error:
            raise UsageError(f"{path.name} is not UTF-8 text: save it as 'CSV UTF-8' or as xlsx") from error
        except csv.Error as error:
            raise UsageError(f"{path.name}, row {reader.line_num}: check its quotes ({error})") from error


def _workbook_records(path: Path, required: str) -> Iterator[list[str]]:
    """The rows of the first visible worksheet that has the required column."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise UsageError(f"{path.name} is not an xlsx workbook: {error}") from error
    try:
        for page in book.worksheets:
            page.reset_dimensions()  # some writers state a size that leaves rows out
            top = page.iter_rows(max_row=_HEADER_WITHIN, values_only=True)
            if page.sheet_state == "visible" and any(_column_name(str(v)) == required for row in top for v in row):
                yield from ([_cell_text(cell) for cell in row] for row in page.iter_rows())
                return
    finally:
        book.close()


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):  # 7, shown as 007
        return str(cell.value).zfill(len(cell.number_format))
    return str(cell.value).removesuffix(" 00:00:00") if cell.is_date else str(cell.value)
