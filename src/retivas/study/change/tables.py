"""The columns of changes.csv and vessel_changes.csv, and their rows from the pairs' records."""

from collections.abc import Iterable, Iterator

from retivas.store.derived import CHANGES_FORMAT
from retivas.study.pairs import Record
from retivas.study.subjects import Row


def _with_sd(*names: str) -> list[str]:
    return [f"{name}_change_pct{suffix}" for name in names for suffix in ("", "_sd")]


CHANGE_COLUMNS = (
    *("baseline", "follow_up", "status", "reason", "overlap"),
    *_with_sd("crae", "crve", "avr", "tortuosity_artery", "tortuosity_vein", "vessel_density"),
    *("subject", "eye", "baseline_visit", "follow_up_visit", "flags", "notes", "agreement", "scale", "rotation_deg"),
)
VESSEL_COLUMNS = (
    *("baseline", "follow_up", "vessel", "class", "x", "y", "length_px", "baseline_width_px", "follow_up_width_px"),
    *_with_sd("width", "tortuosity"),
    "share_of_calibre",
)


def unmeasured(baseline: Row, follow_up: Row, status: str, reason: str, flag: str = "") -> Record:
    """The record of a pair, before any change is put in it."""
    row = {
        "baseline": baseline["id"],
        "follow_up": follow_up["id"],
        "status": status,
        "reason": reason,
        "flags": flag,
        "subject": follow_up["subject"],
        "eye": follow_up["eye"] or (baseline["eye"] if status == "ok" else ""),
        "baseline_visit": baseline["visit"],
        "follow_up_visit": follow_up["visit"],
    }
    return {"row": row, "folders": [baseline["folder"], follow_up["folder"]], "vessels": [], "shapes": None}


def change_rows(records: Iterable[Record]) -> Iterator[list[object]]:
    yield [*CHANGE_COLUMNS, "format"]
    for record in records:
        yield [*map(record["row"].get, CHANGE_COLUMNS), CHANGES_FORMAT]


def vessel_rows(records: Iterable[Record]) -> Iterator[list[object]]:
    yield [*VESSEL_COLUMNS, "format"]
    for record in records:
        ids = record["row"]["baseline"], record["row"]["follow_up"]
        yield from ([*ids, *map(vessel.get, VESSEL_COLUMNS[2:]), CHANGES_FORMAT] for vessel in record["vessels"])
