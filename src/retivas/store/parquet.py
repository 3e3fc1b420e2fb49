"""The table with typed columns. Needs the `parquet` extra."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

_TYPES = {"text": pyarrow.string(), "true/false": pyarrow.bool_()}
_ROWS_AT_ONCE = 2048


def convert(rows: Iterator[dict[str, str]], units: dict[str, str], path: Path) -> None:
    """Write at least one row of text as Parquet. Blanks become nulls, and a column without a unit stays text."""
    first = next(rows)
    schema = pyarrow.schema([(name, _TYPES.get(units.get(name, "text"), pyarrow.float64())) for name in first])
    rows = itertools.chain([first], rows)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch := [[cell or None for cell in row.values()] for row in itertools.islice(rows, _ROWS_AT_ONCE)]:
            columns = [pyarrow.array(column, pyarrow.string()) for column in zip(*batch, strict=True)]
            writer.write_table(pyarrow.table(columns, names=schema.names).cast(schema))
