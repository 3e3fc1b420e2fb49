"""The rows of results.csv and regions.csv for an image that has corrections."""

import csv
import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.core.columns import COLUMNS, Value
from retivas.core.flags import Flag, Note
from retivas.corrections.alike import read_alike
from retivas.corrections.edits import last_verdict
from retivas.corrections.log import Log, read_log
from retivas.errors import InputError
from retivas.store import derived, formats
from retivas.store.formats import GRAPH, REGIONS, RESULT
from retivas.store.migrations import current_row
from retivas.store.records import read_checked, require_intact
from retivas.store.run_migrations import earlier_correction

if TYPE_CHECKING:
    from retivas.analysis.result import Analysis

_MEASURED_FROM = (RESULT, GRAPH, formats.AV, formats.FIELD, formats.PHOTO)


def corrected_values(out: str | Path, folder: str, second: str = "") -> dict[str, Value] | None:
    """Give an image's `store.values` with its corrections, or None if it has none or has no result.

    `second` names a second grader, whose log is then taken in place of the main one. A correction that cannot be
    applied leaves the automatic values, and `notes` says so.
    """
    log = Log(out, folder, second, bool(second))
    edited = log.path.is_file() or (not second and folder in read_alike(log.out).offers)
    if not (folder and edited and (log.out / folder / RESULT).is_file()):
        return None
    if earlier := log.earlier_row():
        return dict.fromkeys(COLUMNS.keys() - {"id", "folder"}) | current_row(earlier)
    return _made_once(log, "row", _values)


def corrected_regions(out: str | Path, folder: str) -> bytes:
    """Give the content of an image's regions.csv with any corrections. The image must have that file."""
    row, log = corrected_values(out, folder), Log(out, folder)
    if row is None or not (row["corrected"] or row["status"] == "failed"):
        return read_checked(log.out / folder, REGIONS)
    if row["status"] == "failed":
        return b""
    return str(
        (earlier_correction(log.out, folder, "regions") or _made_once(log, "regions", _regions))["text"]
    ).encode()


def second_gradings(out: str | Path) -> list[tuple[str, str]]:
    """Give the folder and the grader's name for each log of a second grader that can be read."""
    found = []
    for folder, _, name in sorted(path.rpartition("/") for path in derived.log_files(Path(out))):
        with suppress(InputError):
            edits = read_log(Path(out, formats.CORRECTIONS, folder, name)) if name != formats.CORRECTION else []
            found += [(folder, edit["grader"]) for edit in edits[:1]]
    return found


def _made_once(log: Log, name: str, make: Callable[[Log], dict[str, Any]]) -> dict[str, Any]:
    if (made := log.recall(name)) is None:
        sources = log.sources
        require_intact(log.out / log.folder, _MEASURED_FROM)
        made = make(log)
        if log.sources == sources:  # no edit came meanwhile
            log.remember(made, name, sources)
    return made


def _values(log: Log) -> dict[str, Value]:
    automatic: dict[str, Value] = log.result["values"]
    try:
        edits, notes = log.standing()
    except InputError as error:
        # The file may have held a rejection.
        return _unmeasured(automatic) | {"status": "failed", "reason": str(error), "flags": Flag.DAMAGED_CORRECTION}
    if (log.out / log.folder / GRAPH).is_file():
        from retivas.store import values

        return values(_reviewed(log))

    if last_verdict(edits)["kind"] == "reject":
        rejected = {"status": "ungradable", "reason": Flag.REJECTED.sentence, "flags": Flag.REJECTED}
        return (
            _unmeasured(automatic)
            | rejected
            | {"verdict": "rejected", "corrected": True, "grader": edits[-1].get("grader", "")}
        )
    words = f"{len(edits)} correction(s) kept but not applied: the image was analysed with --tables-only"
    notes += [Note(Flag.CORRECTION_WAITING, words)] * bool(edits)
    return automatic | {
        "notes": "; ".join(filter(None, [*map(str, notes), str(automatic["notes"])])),
        "flags": ";".join(filter(None, [str(automatic["flags"]), *{note.flag for note in notes}])),
    }


def _regions(log: Log) -> dict[str, str]:
    if (log.out / log.folder / GRAPH).is_file():
        from retivas.store.region_table import regions_csv

        return {"text": regions_csv(_reviewed(log)).decode()}
    # Without the graph, only a rejection applies.
    rows = list(csv.DictReader(read_checked(log.out / log.folder, REGIONS).decode().splitlines()))
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *((row | {"value": "", "flag": Flag.REJECTED}).values() for row in rows)])
    return {"text": text.getvalue()}


def _reviewed(log: Log) -> "Analysis":
    from retivas.corrections.eye import ReviewedEye  # only now, as it takes longer to import than most runs to read

    return ReviewedEye(log.out, log.folder, log.grader, log.second).reviewed().analysis


def _unmeasured(row: dict[str, Value]) -> dict[str, Value]:
    blank: dict[str, Value] = {name: None for name, column in COLUMNS.items() if column.region}
    return row | blank | {"notes": "every measurement is blank for the reason given"}
