"""The kinds of edit, and what each must record. Places and lines are in the pixels of the graph."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

KEYS = {
    "vessel": {"class", "lines"},
    "trace": {"class", "lines"},
    "stretch": {"set_aside", "lines"},
    "width": {"width_px", "lines"},
    "six": {"counted", "lines"},
    "disc": {"x", "y", "diameter_px"},
    "fovea": {"x", "y"},
    "accept": {"overrules"},
    "reject": set(),
}
_CALLED = {
    "width": "setting a width",
    "disc": "placing the disc",
    "fovea": "placing the fovea",
    "accept": "accepting",
    "reject": "rejecting",
}


def require_sound(edit: Mapping[str, Any]) -> None:
    """Raise `KeyError`, `TypeError` or `ValueError` if an edit lacks what its kind records, or holds nonsense."""
    own = {name: edit[name] for name in KEYS[edit["kind"]]}
    lines, classes = own.get("lines", [[[0, 0, 0]]]), ("artery", "vein", *["excluded"] * (edit["kind"] == "vessel"))
    sizes = [edit.get(name, 1) for name in ("diameter_px", "width_px")]
    numbers = [own.get("x", 0), own.get("y", 0), *sizes]
    numbers += [number for line in lines for x, y, radius in line for number in (x, y, radius)]
    fewest = 2 if edit["kind"] == "trace" else 1
    sound = math.isfinite(sum(numbers)) and min(map(len, lines)) >= fewest and min(sizes) > 0
    if not sound or own.get("class", "vein") not in classes or own.get("counted", 1) not in (1, -1):
        raise ValueError(f"an edit of the kind {edit['kind']} is damaged")


def last_verdict(edits: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """Give the last acceptance or rejection, or else an edit of no kind."""
    return next((edit for edit in reversed(edits) if edit["kind"] in ("accept", "reject")), {"kind": ""})


def describe(edit: Mapping[str, Any]) -> str:
    """Say what an edit did, in words that can follow "Undid"."""
    one = "an artery" if edit.get("class") == "artery" else "a vein"
    match edit["kind"]:
        case "vessel" if edit.get("merged"):
            return "reading a vessel as two"
        case "vessel":
            return "excluding a vessel" if edit["class"] == "excluded" else f"making a vessel {one}"
        case "trace":
            return f"tracing {one}"
        case "stretch":
            return "setting a stretch aside" if edit["set_aside"] else "measuring a stretch again"
        case "six":
            return "putting a vessel into the six" if edit["counted"] > 0 else "taking a vessel out of the six"
    return _CALLED[edit["kind"]]
