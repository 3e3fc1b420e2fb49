"""Reading what earlier releases stored as today's formats. Nothing is measured again, and no file is changed.

Format 1 kept its state in sentences. This is the one place where they are read back into flags.
"""

import re
from collections.abc import Mapping
from typing import Any

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag

_FLAG_OF_WORDS = {
    **{re.escape(flag.sentence) + "$": flag for flag in Flag},
    r"it is too noisy": Flag.NOISY,
    r"too few vessels can be seen": Flag.NO_VESSELS,
    r"(measured on the given mask|judged gradable in review), although": Flag.QUALITY_OVERRULED,
    r"the optic disc was not found": Flag.NO_DISC,
    r"only [0-4]?\d% of zone": Flag.ZONE_OUTSIDE,
    r"only \d+% of zone": Flag.ZONE_PARTIAL,
    r"only \d .* are needed": Flag.TOO_FEW_VESSELS,
    r"only \d .* measured in zone": Flag.FEW_VESSELS,
    r"no (width|fork|vessel in)|too little vessel": Flag.TOO_LITTLE_VESSEL,
    r"the photograph is soft": Flag.SOFT,
    r"the photograph is noisy": Flag.GRAINY,
    r"the photograph (is very dark|has much detail)|few vessels can be seen": Flag.LOW_QUALITY,
    r"\d+ corrections? kept but not applied": Flag.CORRECTION_WAITING,
    r"\d+ corrected vessels? found only in part": Flag.CORRECTION_PARTIAL,
    r"measured again by": Flag.MEASURED_AGAIN,
    r".*pixel spacing": Flag.SPACING_IGNORED,
}
_ACCEPTED, _UNGRADABLE = "accepted in review", "the photograph is ungradable"


def current_result(result: dict[str, Any]) -> dict[str, Any]:
    """The content of a result.json of any version, as the newest."""
    result = _result_from_1(result) if result["format"] == 1 else result
    return _result_from_2(result) if result["format"] == 2 else result


def is_current_row(cells: Mapping[str, Any]) -> bool:
    """Whether a row has today's columns. The one asked for is no name that a manifest would carry, as `flags` is."""
    return "crae_px_temporal" in cells


def current_row(cells: Mapping[str, Any]) -> dict[str, Any]:
    """A row of results.csv with `flags` and `verdict`, which a table of release 0.5.0 has only in words."""
    if is_current_row(cells):
        return dict(cells)
    reason, notes = cells["reason"] or "", (cells["notes"] or "").split("; ")
    fault = _flag(reason, Flag.UNREADABLE_FILE if cells["status"] == "failed" else Flag.LOW_QUALITY) if reason else None
    found = {fault, *(_flag(words, None) for words in notes)}
    verdict = "rejected" if fault == Flag.REJECTED else "accepted" if _ACCEPTED in notes else ""
    return {**cells, "flags": ";".join(flag for flag in Flag if flag in found), "verdict": verdict}


def _result_from_1(result: dict[str, Any]) -> dict[str, Any]:
    row, fault = result["values"], result["quality"]["fault"]
    fault_flag = _flag(fault, Flag.LOW_QUALITY)

    def note(words: str) -> dict[str, Any]:
        flag = fault_flag if words.startswith(_UNGRADABLE) else _flag(words, Flag.LOW_QUALITY)
        return {"flag": flag, "detail": words}

    concerned: dict[str, list[str]] = {}
    for name, words in result["blank"].items():
        concerned.setdefault(words, []).append(name)
    # Format 1 lists each doubt once for the whole row. Its words name the zone and the class that it bears on.
    for words in row["notes"].split("; "):
        if _flag(words, None) in (Flag.ZONE_PARTIAL, Flag.FEW_VESSELS):
            concerned[words] = [name for name in row if row[name] is not None and _bears_on(words, name)]
    return result | {
        "format": 2,
        "values": current_row(row),
        "measurement_notes": [note(words) | {"columns": " ".join(names)} for words, names in concerned.items()],
        "calibre_vessels": None,
        "landmarks": result["landmarks"] | {"notes": list(map(note, result["landmarks"]["notes"]))},
        "quality": result["quality"] | {"fault": note(fault) if fault else None, "doubts": [], "signs": {}},
        "notes": [note(words) for text in result["notes"] for words in text.split("; ")],
    }


def _result_from_2(result: dict[str, Any]) -> dict[str, Any]:
    row = result["values"]
    absent = [name for name, column in COLUMNS.items() if column.region and name not in row]
    added = {name: None for name in COLUMNS if name not in ("id", "folder")}
    return result | {
        "format": 3,
        "values": added | {"magnification": row["microns_per_pixel"] and 1.0} | row,
        "measurement_notes": [
            *result["measurement_notes"],
            {"flag": Flag.OLDER_RESULT, "detail": "", "columns": " ".join(absent)},
        ],
        "protocol": "default",
        "doubt": None,
    }


def _bears_on(words: str, name: str) -> bool:
    column = COLUMNS.get(name)
    if column is None or column.region != f"zone_{words.partition('zone ')[2][0].lower()}":
        return False
    if "%" in words:
        return not name.startswith("zone_coverage")
    return name.startswith(("avr", "crae" if "arter" in words else "crve"))


def _flag(words: str, otherwise: Flag | None) -> Flag | None:
    words = words.partition(" (blank: ")[0]
    return next((flag for pattern, flag in _FLAG_OF_WORDS.items() if re.match(pattern, words)), otherwise)
