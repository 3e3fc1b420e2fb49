"""The cells of an xlsx workbook as text, as a spreadsheet program shows them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from retivas.errors import UsageError

_MERGED = re.compile(rb"<(?:\w+:)?mergeCell ref=\"([A-Z]+\d+:[A-Z]+\d+)\"")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_BOOK = re.compile(r"(?:[^/]+/)?workbook[^/]*\.xml", re.IGNORECASE)
_UNSEEN = re.compile(r'("[^"]*"|\\.)|[_*].|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]')
"""Padding, fills, locales and colours show no character. Quoted text and a currency's sign do, and are kept."""
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|(General|[0#@])|([^.,%?*_\[\]E])|(.)')


class Shown(str):
    """The text of a cell whose format adds to its `value`, as `P007` does to 7."""

    value: str


class Uncalculated(str):
    """Stands for a formula that has no stored value. Its text is the cell's name."""


def read_worksheets(path: Path) -> dict[str, list[list[str]]]:
    """Give the rows of each visible worksheet, by its title. A merged cell's value is repeated in each of its rows."""
    import openpyxl

    try:
        with ExitStack() as stack, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the styles and extensions that openpyxl drops
            values, formulas = (
                stack.enter_context(closing(openpyxl.load_workbook(path, read_only=True, data_only=stored)))
                for stored in (True, False)
            )
            # Some scripts store 0 for every formula, and ask for the workbook to be calculated when it is opened.
            parts = stack.enter_context(zipfile.ZipFile(path))
            zeros = any(b'fullCalcOnLoad="1"' in parts.read(name) for name in parts.namelist() if _BOOK.fullmatch(name))
            visible = [page for page in values.worksheets if page.sheet_state == "visible"]
            return {page.title: list(_rows(page, formulas[page.title], zeros)) for page in visible}
    except OSError as error:
        raise UsageError(f"{path.name} cannot be read as an xlsx workbook: {error.strerror or error}") from error
    except Exception as error:  # openpyxl raises a dozen kinds over a damaged file
        raise UsageError(f"{path.name} is not an xlsx workbook, is damaged, or has a password ({error})") from error


def _rows(page: Any, formulas: Any, zeros: bool) -> Iterator[list[str]]:
    from openpyxl.utils import range_boundaries

    with page._get_source() as file:  # in its mode for large files, openpyxl does not give the merged ranges
        source = file.read()
    merged_from: dict[int, list[tuple[int, int]]] = {}
    for cells in _MERGED.findall(source):
        column, top, _, bottom = range_boundaries(cells.decode())
        merged_from.setdefault(top, []).append((column - 1, bottom))
    page.reset_dimensions()  # some writers state a size that leaves rows out
    formulas.reset_dimensions()
    written = formulas.iter_rows() if _FORMULA.search(source) else None
    held: dict[int, tuple[str, int]] = {}
    for number, cells in enumerate(page.iter_rows(), 1):
        row = [_text(cell) for cell in cells]
        for column, cell in enumerate(next(written) if written else ()):
            stored = cells[column]
            if (
                cell.data_type == "f"
                and stored.data_type != "str"
                and stored.value in ((None, 0) if zeros else (None,))
            ):
                row[column] = Uncalculated(cell.coordinate)
        held = {column: (text, bottom) for column, (text, bottom) in held.items() if number <= bottom}
        for column, (text, _) in held.items() if any(row) else ():
            row += [""] * (column + 1 - len(row))
            row[column] = text
        held |= {column: (row[column], bottom) for column, bottom in merged_from.get(number, ()) if column < len(row)}
        yield row


def plain_text(value: object) -> str:
    """Write a cell's value with no format: a whole number without a point, and a date as ISO's."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).removesuffix(" 00:00:00" if hasattr(value, "year") else "")


def _text(cell: Any) -> str:
    plain = plain_text(cell.value)
    if not plain or cell.number_format == "General" or cell.is_date:
        return plain
    shown = Shown(_formatted(plain, cell.number_format.split(";")[0], isinstance(cell.value, str)))
    shown.value = plain
    return shown


def _formatted(plain: str, pattern: str, is_text: bool) -> str:
    """Apply a format that only adds letters or zeros. One that rounds or scales is ignored, so that nothing is lost."""
    pattern = _UNSEEN.sub(lambda found: found[1] or found[2] or "", pattern)
    if not is_text and re.fullmatch(r"0\.0+", pattern) and re.fullmatch(r"\d+(\.\d+)?", plain):
        whole, _, decimals = plain.partition(".")
        return f"{whole}.{decimals.ljust(len(pattern) - 2, '0')}"
    parts = _FORMAT_PART.findall(pattern)
    slots = [slot for _, _, slot, _, _ in parts if slot]
    whole_value = slots in (["@"], ["General"])
    if any(other for *_, other in parts) or not slots or not (whole_value or (plain.isdigit() and not is_text)):
        return plain
    digits = plain.zfill(slots.count("0"))
    # The last slots take one digit each, and the first takes all that are left.
    spare = len(digits) - len(slots)
    fills = iter([digits[: spare + 1], *digits[spare + 1 :]] if spare >= 0 else [""] * -spare + list(digits))
    return "".join(next(fills) if slot else quoted + escaped + bare for quoted, escaped, slot, bare, _ in parts)
