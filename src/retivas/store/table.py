"""results.csv: reading it, and replacing it without losing what it held."""

import csv
import io
import json
import shutil
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from retivas.errors import UsageError, import_extra
from retivas.io.atomic import replacing, write_atomically
from retivas.io.escaping import as_cell, unescape
from retivas.store.locks import STATE, lock

CSV, PARQUET, DICTIONARY, RUN = "results.csv", "results.parquet", "data_dictionary.csv", "run.json"
EARLIER = "earlier"


def read_rows(out: Path, name: str = CSV) -> Iterator[dict[str, str]]:
    """The rows of results.csv, one at a time, with text as it was before it was escaped for spreadsheets."""
    if not (out / name).is_file():
        raise UsageError(f"{out} has no {name}: run 'retivas analyze' to its end first")
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        header = [unescape(cell) for cell in next(reader, [])]
        for row in reader:
            yield dict(zip(header, [unescape(cell) if "'" in cell else cell for cell in row], strict=False))


def update_row(out: Path, folder: str, values: Mapping[str, object]) -> bool:
    """Put `values` in the row of `folder`, in results.csv and any results.parquet. Says whether there is such a row.

    Store a correction before calling this: a run that gathers the table at the same time then has it either way.
    """
    found = False
    with lock(out, "table", wait=True):
        if not (out / CSV).is_file():
            return False
        if not is_ours(out, CSV):
            raise UsageError(f"another program changed {CSV}: run 'retivas analyze' again, which keeps a copy of it")
        with _rewriting(out, CSV) as temporary, (out / CSV).open("rb") as old, temporary.open("wb") as new:
            records, wanted = _records(old), folder.encode()
            new.write(first := next(records))
            header = _cells(first)
            for record in records:
                if wanted in record and (row := dict(zip(header, _cells(record), strict=True)))["folder"] == folder:
                    record = _record(values.get(name, cell) for name, cell in row.items())
                    found = True
                new.write(record)
        if is_ours(out, PARQUET):
            write_parquet(out)
    return found


def write_rows(out: Path, name: str, rows: Iterable[Iterable[object]]) -> None:
    """Replace a CSV file. The caller holds the table's lock."""
    with _rewriting(out, name) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(as_cell, row) for row in rows)


def write_parquet(out: Path) -> None:
    units = {column["name"]: column["unit"] for column in read_rows(out, DICTIONARY)}
    with _rewriting(out, PARQUET) as temporary:
        import_extra("retivas.store.parquet", "parquet").convert(read_rows(out), units, temporary)


def is_ours(out: Path, name: str) -> bool:
    """Whether a table is there, and as retivas left it."""
    record = out / STATE / f"{name}.crc32"
    return record.is_file() and (out / name).is_file() and _checksum(out / name) in json.loads(record.read_bytes())


def keep_copy(out: Path) -> Path:
    """Copy the table and what explains it to a new folder under earlier/."""
    folder = out / EARLIER / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    folder.mkdir(parents=True)
    for name in (CSV, DICTIONARY, RUN):
        if (out / name).is_file():
            with replacing(folder / name) as temporary:
                shutil.copyfile(out / name, temporary)
    return folder


def retire(out: Path) -> Path | None:
    """Take away a table that no longer describes the folder, keeping a copy. The caller holds the table's lock."""
    if not (out / CSV).is_file():
        return None
    folder = keep_copy(out)
    if is_ours(out, PARQUET):
        (out / PARQUET).replace(folder / PARQUET)
    (out / CSV).unlink()
    return folder


@contextmanager
def _rewriting(out: Path, name: str) -> Iterator[Path]:
    """Both checksums are recorded before the swap, so that a kill at any moment leaves a table known as ours."""
    record = out / STATE / f"{name}.crc32"
    with replacing(out / name) as temporary:
        yield temporary
        checksums = [_checksum(path) for path in (out / name, temporary) if path.is_file()]
        write_atomically(record, json.dumps(checksums).encode())
    write_atomically(record, json.dumps(checksums[-1:]).encode())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _records(file: BinaryIO) -> Iterator[bytes]:
    """Each row's bytes, unparsed, which is ten times faster. A line with a quote left open goes on."""
    record = b""
    for line in file:
        record += line
        if record.count(b'"') % 2 == 0:
            yield record
            record = b""


def _record(values: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(as_cell, values))
    return text.getvalue().encode()


def _cells(record: bytes) -> list[str]:
    return [unescape(cell) for cell in next(csv.reader(io.StringIO(record.decode(), newline="")))]
