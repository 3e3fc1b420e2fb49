"""A run's tables as pandas DataFrames, in which text stays text and numbers are numbers. Needs the `pandas` extra."""

import io
import itertools
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from retivas.cohort.results import Run
from retivas.core.columns import COLUMNS
from retivas.errors import UsageError, import_extra, require_choice
from retivas.io.escaping import unescape
from retivas.store import formats
from retivas.store.table import write_csv
from retivas.study.change import tables
from retivas.study.summary.people import VALUE_COLUMNS

if TYPE_CHECKING:
    import pandas

    from retivas.analysis.result import Analysis

RunTable = Literal["results", "regions", "changes", "vessel_changes", "trends", "cameras", "unpaired", "people"]
VesselTable = Literal["segments", "calibre"]

_DTYPES = {"text": "string", "true/false": "boolean", "count": "Int64"}
_TEXT = (
    *("id", "baseline", "follow_up", "status", "reason", "subject", "eye", "visit", "baseline_visit"),
    *("follow_up_visit", "flags", "notes", "class", "camera", "against"),
)
_COUNTS = ("vessel", "n_visits", "n_eyes", "n_photographs", "n_excluded", "field_diameter_px", "format")
_TYPED = {
    "results.csv": {name: _DTYPES.get(column.unit, "float64") for name, column in COLUMNS.items()},
    "regions.csv": {"value": "float64"},
    "people.csv": dict.fromkeys(VALUE_COLUMNS, "float64") | dict.fromkeys(_COUNTS[2:], "Int64"),
    **{
        table: {name: "float64" for name in columns if name not in _TEXT} | dict.fromkeys(_COUNTS, "Int64")
        for table, columns in tables.COLUMNS.items()
    },
}
"""The columns that are not text."""
_VESSEL_TYPES = {
    **dict.fromkeys(("class", "colour_class", "region"), "string"),
    **dict.fromkeys(("segment", "vessel", "parent_vessel", "colour_artery_votes", "colour_vein_votes"), "Int64"),
    **dict.fromkeys(("in_calibre", "by_hand"), "boolean"),
}


def read_results(out: str | Path, table: RunTable = "results") -> "pandas.DataFrame":
    """Read one of a run's tables, as it follows from the stored results and the corrections.

    Args:
        out: The output folder of a finished run.
        table: `results` or `regions`; `changes`, `vessel_changes`, `trends`, `cameras` or `unpaired`, which `compare`
            writes; or `people`, which `summarize` writes. One that is out of date raises `UsageError`.

    Returns:
        A DataFrame. Blanks are missing values, and an id such as `007` or `NA` stays as it is.

    >>> import retivas
    >>> retivas.read_results("study", "changes").follow_up.tolist()[:2]
    ['wider', 'again']
    """
    require_choice("table", table, RunTable)
    import_extra("pandas", "pandas")
    run, name = Run(out), f"{table}.csv"
    if table in ("results", "regions"):
        with tempfile.TemporaryDirectory() as folder:
            first = next(rows := run.table(name), {})
            lines = itertools.chain([first or ["id"], first.values()], (row.values() for row in rows))
            write_csv(Path(folder, name), lines)
            frame = _read(Path(folder, name), _TYPED[name], "string")
    else:
        frame = _read(
            run.require_current(name, "summarize" if table == "people" else "compare"), _TYPED[name], "string"
        )
    for column in frame.columns[frame.dtypes == "string"]:
        if (escaped := frame[column].str.startswith("'", na=False)).any():
            frame.loc[escaped, column] = frame.loc[escaped, column].map(unescape)
    return frame.rename(columns=unescape).copy()


def read_vessels(
    source: "Analysis | str | Path", id: str | None = None, *, table: VesselTable = "segments"
) -> "pandas.DataFrame":
    """Read one eye's vessels, with its corrections.

    Args:
        source: An `Analysis`, a photograph's folder, or a run's output folder.
        id: The photograph's id, if `source` is a run's folder.
        table: `segments` for a row for each segment, or `calibre` for each vessel that entered an equivalent.

    Returns:
        A DataFrame with the columns of segments.csv or calibre.csv.

    >>> import retivas
    >>> vessels = retivas.read_vessels("study", "first", table="calibre")
    >>> vessels[vessels.region == "zone_b"].groupby("class").size().tolist()
    [6, 6]
    """
    from retivas.analysis.result import Analysis
    from retivas.corrections.eye import ReviewedEye
    from retivas.corrections.log import Log
    from retivas.store.records import read_checked
    from retivas.store.vessel_tables import calibre_csv, segments_csv

    require_choice("table", table, VesselTable)
    if not isinstance(source, Analysis):
        folder = _folder(Path(source).resolve(), id)
        out, below = folder.parent.parent.parent, "/".join(folder.parts[-3:])
        if not (folder / formats.RESULT).is_file():
            raise UsageError(f"{folder} has no {table}.csv: give a photograph's folder, or a run's and an id")
        if not (Log(out, below).path.is_file() and (folder / formats.GRAPH).is_file()):
            return _read(io.BytesIO(read_checked(folder, f"{table}.csv")), _VESSEL_TYPES, "float64")
        source = ReviewedEye(out, below).reviewed().analysis
    return _read(io.BytesIO((segments_csv if table == "segments" else calibre_csv)(source)), _VESSEL_TYPES, "float64")


def _folder(source: Path, id: str | None) -> Path:
    if id is None:
        return source
    run = Run(source)
    listed = next((listed for listed in run.roster if listed.id == id), None)
    if listed is None or (found := run.read(listed)) is None:
        raise UsageError(f"{source} has no photograph with the id {id!r}")
    if not listed.folder:
        raise UsageError(f"{id} failed: {found[0]['reason']}")
    return source / listed.folder


def _read(source: Any, types: dict[str, str], otherwise: str) -> "pandas.DataFrame":
    return import_extra("pandas", "pandas").read_csv(
        source,
        dtype=defaultdict(lambda: otherwise, types),
        keep_default_na=False,
        na_values=[""],
    )
