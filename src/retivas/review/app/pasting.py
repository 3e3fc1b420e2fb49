"""Pasting a spreadsheet's cells into the table. Rows go by name where they have one, so their order does not matter."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from retivas.errors import UsageError
from retivas.images import is_image_name
from retivas.io.sheets import column_name
from retivas.review.app.table import Table

_HEADERS = ("id", "visit", "age", "sex", "file", "filename", "file_name", "photograph")
_Places = dict[str, list[int]]
"""The rows of the table that each name stands for."""


def paste(table: Table, text: str, row: int, column: int) -> tuple[Table, str]:
    """Give the table with tab-separated `text` pasted at a cell, and a sentence that says how it was placed.

    >>> paste([["image", "subject"], ["a.jpg", ""], ["b.jpg", ""]], "b.jpg\\tP2\\na.jpg\\tP1", 1, 0)[0]
    [['image', 'subject'], ['a.jpg', 'P1'], ['b.jpg', 'P2']]
    """
    lines = list(csv.reader(io.StringIO(text.rstrip("\r\n"), newline=""), "excel-tab")) or [[]]
    width, names = max(1, *map(len, lines)), [column_name(header) for header in table[0]]
    block = [[cell.strip() for cell in line] + [""] * (width - len(line)) for line in lines]
    header = block.pop(0) if len(block) > 1 and _is_header(block[0], names) else None
    key, places = _key(table, block, [column_name(cell) for cell in header or ()], column)
    sources = [at for at in range(width) if at != key and (not header or header[at])]
    table = [list(cells) for cells in table]
    if header:
        for at in sources:
            if (name := column_name(header[at])) not in names:
                names.append(name)
                table = [[*cells, "" if number else header[at]] for number, cells in enumerate(table)]
        targets = [names.index(column_name(header[at])) for at in sources]
    else:
        targets = list(range(max(column, key is not None), len(names)))[: len(sources)]
    if 0 in targets or not sources:
        raise UsageError("those cells name none of the photographs, or nothing else: paste into a later column")
    if len(set(targets)) < len(sources):
        raise UsageError(f"{len(sources)} columns do not fit there: copy them with their headers, each a different one")
    if key is None and row + len(block) > len(table):
        raise UsageError(f"{len(block)} rows do not fit from row {row + 1} down: copy them with the files' names")

    filled, unknown = set[int](), []
    for at, cells in enumerate(block, row):
        found = [at] if key is None else places.get(_plain(cells[key]), [])
        if key is not None and not found and any(cells):
            unknown.append(repr(cells[key]))
        if key is not None and filled.intersection(found):
            raise UsageError(f"two of the pasted rows are for {cells[key]!r}")
        filled.update(found)
        for number in found:
            for source, target in zip(sources, targets, strict=True):
                table[number][target] = cells[source]
    how = "in the order pasted: check that each is beside its photograph" if key is None else "matched by name"
    left_out = f" {len(unknown)} matched no row, or several: {', '.join(unknown[:3])}." if unknown else ""
    return table, f"Filled {len(filled)} of {len(table) - 1} rows, {how}.{left_out}"


def _is_header(cells: list[str], names: list[str]) -> bool:
    """One word alone, such as `age`, may as well be a group."""
    known = {*names, *(_HEADERS if len(cells) > 1 else ())}
    return any(column_name(cell) in known for cell in cells) and not any(map(is_image_name, cells))


def _key(table: Table, block: Table, header: list[str], column: int) -> tuple[int | None, _Places]:
    """Find the pasted column that names the photographs, or else their ids or their subjects."""
    columns = [[_plain(cell) for cell in cells if cell] for cells in zip(*block, strict=True)]
    files = _places(table, 0, lambda path: {path, PurePosixPath(path).name})
    # Without its extension, a file's name could as well be a subject's number.
    stems = _places(table, 0, lambda path: {PurePosixPath(path).stem}) | files
    for at, cells in enumerate(columns):
        named = header[at].startswith(("image", "file", "photo")) if header else at == column == 0
        if (places := stems if named else files).keys() & set(cells):
            return at, {name: rows for name, rows in places.items() if len(rows) == 1}
    names = [column_name(cell) for cell in table[0]]
    for name in ("id", "subject") if len(header) > 1 else ():
        if name in header and name in names:
            cells, places = columns[header.index(name)], _places(table, names.index(name), lambda cell: {cell})
            if len(set(cells)) == len(cells) and places.keys() & set(cells):
                return header.index(name), places
    if any(is_image_name(cell) for cells in columns for cell in cells):
        raise UsageError("the files that those cells name are not among the photographs")
    return None, {}


def _places(table: Table, column: int, spellings: Callable[[str], Iterable[str]]) -> _Places:
    places = defaultdict(list)
    for number, cells in enumerate(table[1:], 1):
        for name in filter(None, spellings(_plain(cells[column]))):
            places[name].append(number)
    return places


def _plain(name: str) -> str:
    return name.strip().replace("\\", "/").removeprefix("./").casefold()
