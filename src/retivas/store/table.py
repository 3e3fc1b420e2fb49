"""The tables of a run: reading them, and replacing them without losing what they held."""

import csv
import io
import json
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from retivas.errors import UsageError, import_extra
from retivas.io.atomic import once_closed, replacing, write_atomically
from retivas.io.escaping import as_cell, unescape
from retivas.store.derived import outdate
from retivas.store.formats import DICTIONARY, EARLIER, PARQUET, REGIONS, RUN, STATE, TABLE
from retivas.store.locks import lock

_REGION_COLUMNS = ("id", "region", "vessels", "measurement", "value", "unit", "flag")


def read_rows(out: str | Path, name: str = TABLE) -> Iterator[dict[str, str]]:
    """Give the rows of a run's results.csv, or of its table `name`, one at a time and by column.

    Every cell is text, as it was before it was escaped for spreadsheets.
    """
    if not (path := Path(out, name)).is_file():
        raise UsageError(f"{out} has no {name}: run 'retivas analyze' to its end first")
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            reader = csv.reader(file)
            header = [unescape(cell) for cell in next(reader, [])]
            if name == TABLE and not {"id", "status", "folder"} <= set(header):
                raise _saved_again(name, "with other columns or separators")
            for row in filter(None, reader):
                if len(row) != len(header):
                    raise _saved_again(name, f"with {len(row)} cells under {len(header)} columns")
                yield dict(zip(header, [unescape(cell) if "'" in cell else cell for cell in row], strict=True))
        except (UnicodeDecodeError, csv.Error) as error:
            raise _saved_again(name, "not as UTF-8 CSV") from error


def _saved_again(name: str, how: str) -> UsageError:
    return UsageError(
        f"another program changed {name}, and saved it {how}: run the same 'retivas analyze' again, "
        f"which keeps that file in {EARLIER}/ and writes the table afresh"
    )


def update_row(
    out: str | Path, folder: str, values: Mapping[str, object], regions: Callable[[], bytes] = bytes
) -> bool:
    """Put `values` in the row of `folder`, in results.csv and any results.parquet. Says whether there is such a row.

    If the run has a regions.csv, the image's rows there become those of `regions()`, the content of its own such file.
    Store a correction before calling this: a run that gathers the table at the same time then has it either way.
    """
    out, found = Path(out), None
    with lock(out, "table", wait=True):
        if not (out / TABLE).is_file():
            return False
        by_region = (out / REGIONS).is_file() and (out / STATE / f"{REGIONS}.crc32").is_file()
        if changed := next((name for name in (TABLE, *[REGIONS] * by_region) if not is_ours(out, name)), None):
            raise UsageError(
                f"another program changed {changed}: run 'retivas analyze' again, which keeps a copy of it"
            )
        with _rewriting(out, TABLE) as temporary, (out / TABLE).open("rb") as old, temporary.open("wb") as new:
            records, wanted = _records(old), folder.encode()
            new.write(first := next(records))
            header = _cells(first)
            for record in records:
                if wanted in record and (row := dict(zip(header, _cells(record), strict=True)))["folder"] == folder:
                    record = _record(values.get(name, cell) for name, cell in row.items())
                    found = row["id"]
                new.write(record)
        if by_region and found is not None:
            _update_regions(out, found, regions())
        if is_ours(out, PARQUET):
            write_parquet(out)
    return found is not None


@contextmanager
def writing_regions(out: Path) -> Iterator[Callable[[str, bytes], object]]:
    """Replace the run's regions.csv. Gives a function that takes an image's id and the content of its own such file."""
    with _rewriting(out, REGIONS) as temporary, temporary.open("wb") as file:
        file.write(_record(_REGION_COLUMNS))
        yield lambda name, content: file.write(_led_by(name, content))


def _update_regions(out: Path, name: str, content: bytes) -> None:
    lead, rows = _lead(name), _led_by(name, content)
    with _rewriting(out, REGIONS) as temporary, (out / REGIONS).open("rb") as old, temporary.open("wb") as new:
        new.write(old.readline())
        for record in _records(old):
            if record.startswith(lead):
                record, rows = rows, b""
            new.write(record)
        new.write(rows)


def _lead(name: str) -> bytes:
    return _record([name, ""]).rstrip(b"\r\n")


def _led_by(name: str, content: bytes) -> bytes:
    """Put an id before each row but the header. No cell of an image's regions.csv holds a line break."""
    return _lead(name).join([b"", *content.splitlines(keepends=True)[1:]])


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
    for name in (TABLE, DICTIONARY, RUN, *[REGIONS] * (not is_ours(out, REGIONS))):
        if (out / name).is_file():
            with replacing(folder / name) as temporary:
                shutil.copyfile(out / name, temporary)
    return folder


def retire(out: Path) -> Path | None:
    """Take away a table that no longer describes the folder, keeping a copy. The caller holds the table's lock."""
    if not (out / TABLE).is_file():
        return None
    folder = keep_copy(out)
    once_closed(out / TABLE, (out / TABLE).unlink)
    for name in (PARQUET, REGIONS):
        if is_ours(out, name):
            once_closed(out / name, partial((out / name).replace, folder / name))
    outdate(out)
    return folder


@contextmanager
def _rewriting(out: Path, name: str) -> Iterator[Path]:
    """Both checksums are recorded before the swap, so that a kill at any moment leaves a table known as ours."""
    record = out / STATE / f"{name}.crc32"
    with replacing(out / name) as temporary:
        yield temporary
        checksums = [_checksum(path) for path in (out / name, temporary) if path.is_file()]
        if name == TABLE and checksums[:-1] != checksums[-1:]:
            outdate(out)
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
