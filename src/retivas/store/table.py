"""Reading and writing the CSV files of an output folder."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from retivas.errors import UsageError
from retivas.io.escaping import as_cell, unescape
from retivas.store.formats import TABLE


def as_text(value: object) -> str:
    """Give a value as a table has it, before any escaping for spreadsheets."""
    return "" if value is None else "true" if value is True else "false" if value is False else str(value)


def read_rows(out: str | Path, name: str = TABLE) -> Iterator[dict[str, str]]:
    """Give the rows of a CSV file as it is on disk, current or not. Each cell is text, with its escaping taken off."""
    try:
        with Path(out, name).open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file)
            header = [unescape(cell) for cell in next(reader, [])]
            if name == TABLE and not {"id", "status", "folder"} <= set(header):
                raise ValueError(header)
            for row in filter(None, reader):
                yield dict(zip(header, [unescape(cell) if "'" in cell else cell for cell in row], strict=True))
    except (OSError, ValueError, csv.Error) as error:
        raise UsageError(
            f"{name} in {out} is missing, or another program changed it: run the same 'retivas analyze' again"
        ) from error


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(as_cell, row) for row in rows)


def csv_record(cells: Iterable[object]) -> bytes:
    """Give one row as it stands in a file."""
    text = io.StringIO()
    csv.writer(text).writerow(map(as_cell, cells))
    return text.getvalue().encode()


def csv_records(file: BinaryIO) -> Iterator[bytes]:
    """Give each row's bytes, unparsed, which is ten times faster. A line with a quote left open goes on."""
    record = b""
    for line in file:
        record += line
        if record.count(b'"') % 2 == 0:
            yield record
            record = b""
