"""A run's tables as pandas DataFrames, in which text stays text and numbers are numbers. Needs the `pandas` extra."""

import io
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from retivas.core.columns import COLUMNS
from retivas.errors import UsageError, import_extra, require_choice
from retivas.io.escaping import unescape
from retivas.store import derived, formats
from retivas.store.table import read_rows
from retivas.study.change.tables import CHANGE_COLUMNS, VESSEL_COLUMNS
from retivas.study.summary.people import VALUE_COLUMNS

if TYPE_CHECKING:
    import pandas

    from retivas.analysis.result import Analysis

RunTable = Literal["results", "regions", "changes", "vessel_changes", "people"]
VesselTable = Literal["segments", "calibre"]

_DTYPES = {"text": "string", "true/false": "boolean", "count": "Int64"}
_TEXT = ("baseline", "follow_up", "status", "reason", "subject", "eye", "baseline_visit", "follow_up_visit", "flags")
_TYPED = {
    "regions": {"value": "float64"},
    "changes": {name: "float64" for name in CHANGE_COLUMNS if name not in (*_TEXT, "notes")} | {"format": "Int64"},
    "vessel_changes": {name: "float64" for name in VESSEL_COLUMNS if name not in (*_TEXT, "class")}
    | {"vessel": "Int64", "format": "Int64"},
    "people": dict.fromkeys(VALUE_COLUMNS, "float64")
    | dict.fromkeys(("n_eyes", "n_photographs", "n_excluded", "format"), "Int64"),
}
"""The columns that are not text."""
_MADE_BY = {"regions": "analyze --regions", "changes": "compare", "vessel_changes": "compare", "people": "summarize"}
_VESSEL_TYPES = {
    **dict.fromkeys(("class", "colour_class", "region"), "string"),
    **dict.fromkeys(("segment", "vessel", "parent_vessel", "colour_artery_votes", "colour_vein_votes"), "Int64"),
    "in_calibre": "boolean",
}


def read_results(out: str | Path, table: RunTable = "results") -> "pandas.DataFrame":
    """One of the tables of the run in `out`. Blanks are missing values; an id such as `007` or `NA` stays as it is."""
    require_choice("table", table, RunTable)
    out, name = Path(out), f"{table}.csv"
    if table != "results" and not derived.is_current(out, name):
        raise UsageError(f"{out} has no current {name}: run 'retivas {_MADE_BY[table]}'")
    first = next(read_rows(out, name), None)
    types = _TYPED[table] if table != "results" else _result_types(out, list(first or ()))
    try:
        frame = _read(out / name, types, "string")
    except ValueError as error:
        raise UsageError(f"another program changed {name}, which no longer has numbers where it should") from error
    for column in frame.columns[frame.dtypes == "string"]:
        escaped = frame[column].str.startswith("'", na=False)
        frame.loc[escaped, column] = frame.loc[escaped, column].map(unescape)
    return frame.rename(columns=unescape)


def read_vessels(
    source: "Analysis | str | Path", id: str | None = None, *, table: VesselTable = "segments"
) -> "pandas.DataFrame":
    """One eye's vessels: a row for each segment, or with `calibre` for each vessel that entered an equivalent.

    `source` is an `Analysis`, a photograph's folder, or a run's folder with the photograph's `id`. Corrections apply.
    """
    from retivas.analysis.result import Analysis
    from retivas.corrections.eye import ReviewedEye
    from retivas.corrections.log import log_path
    from retivas.store.vessel_tables import calibre_csv, segments_csv

    require_choice("table", table, VesselTable)
    if not isinstance(source, Analysis):
        folder = _folder(Path(source).resolve(), id)
        out, below = folder.parent.parent.parent, "/".join(folder.parts[-3:])
        if not (log_path(out, below).is_file() and (folder / formats.GRAPH).is_file()):
            if not (folder / f"{table}.csv").is_file():
                raise UsageError(f"{folder} has no {table}.csv: give a photograph's folder, or a run's and an id")
            return _read(folder / f"{table}.csv", _VESSEL_TYPES, "float64")
        source = ReviewedEye(out, below).reviewed().analysis
    return _read(io.BytesIO((segments_csv if table == "segments" else calibre_csv)(source)), _VESSEL_TYPES, "float64")


def _folder(source: Path, id: str | None) -> Path:
    if id is None:
        return source
    row = next((row for row in read_rows(source) if row["id"] == id), None)
    if row is None or not row["folder"]:
        raise UsageError(f"{id} failed: {row['reason']}" if row else f"{source} has no photograph with the id {id!r}")
    return source / row["folder"]


def _result_types(out: Path, header: list[str]) -> dict[str, str]:
    """The run's own dictionary decides, as a column that an older run carried may have a name that is ours now."""
    units = {name: column.unit for name, column in COLUMNS.items()}
    if (out / formats.DICTIONARY).is_file():
        units = {column["name"]: column["unit"] for column in read_rows(out, formats.DICTIONARY)}
    return {name: _DTYPES.get(units[name], "float64") for name in header if name in units}


def _read(source: Any, types: dict[str, str], otherwise: str) -> "pandas.DataFrame":
    return import_extra("pandas", "pandas").read_csv(
        source,
        dtype=defaultdict(lambda: otherwise, types),
        keep_default_na=False,
        na_values=[""],
    )
