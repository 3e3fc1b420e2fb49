"""The rows of results.csv and regions.csv for an image that has corrections."""

import csv
import io
from pathlib import Path

from retivas.core.columns import COLUMNS, Value
from retivas.core.flags import Flag
from retivas.corrections.eye import ReviewedEye, last_verdict, not_applied, standing
from retivas.corrections.log import read_edits
from retivas.errors import InputError
from retivas.store import read_result, values
from retivas.store.formats import GRAPH, REGIONS
from retivas.store.region_table import regions_csv


def row_values(out: Path, folder: str) -> dict[str, Value]:
    result = read_result(out / folder)
    automatic: dict[str, Value] = result["values"]
    try:
        edits = read_edits(out, folder)
    except InputError as error:
        # The file may have held a rejection.
        return _unmeasured(automatic) | {"status": "failed", "reason": str(error), "flags": Flag.DAMAGED_CORRECTION}
    if (out / folder / GRAPH).is_file():
        return values(ReviewedEye(out, folder).reviewed().analysis)

    edits, notes = standing(edits, result)
    if last_verdict(edits)["kind"] == "reject":
        rejected: dict[str, Value] = {
            "reason": Flag.REJECTED.sentence,
            "flags": Flag.REJECTED,
            "verdict": "rejected",
            "corrected": True,
        }
        return _unmeasured(automatic) | {"status": "ungradable", **rejected}
    notes += not_applied(len(edits), "the image was analysed with --tables-only")
    return automatic | {
        "notes": "; ".join(filter(None, [*map(str, notes), str(automatic["notes"])])),
        "flags": ";".join(filter(None, [str(automatic["flags"]), *{note.flag for note in notes}])),
    }


def regions_text(out: Path, folder: str) -> str:
    """Give the text of the regions.csv of an image that a correction changes. One whose log is damaged has no rows."""
    try:
        read_edits(out, folder)
    except InputError:
        return ""
    if (out / folder / GRAPH).is_file():
        return regions_csv(ReviewedEye(out, folder).reviewed().analysis).decode()
    # Without the graph, only a rejection applies.
    rows, text = list(csv.DictReader((out / folder / REGIONS).read_text("utf-8").splitlines())), io.StringIO()
    csv.writer(text).writerows([rows[0], *((row | {"value": "", "flag": Flag.REJECTED}).values() for row in rows)])
    return text.getvalue()


def _unmeasured(row: dict[str, Value]) -> dict[str, Value]:
    blank: dict[str, Value] = {name: None for name, column in COLUMNS.items() if column.region}
    return row | blank | {"notes": "every measurement is blank for the reason given"}
