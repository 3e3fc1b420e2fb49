"""The kinds of edit, and what each must record. Places and lines are in the photograph's pixels."""

import math
from collections.abc import Mapping
from typing import Any

KEYS = {
    "vessel": {"class", "lines"},
    "trace": {"class", "lines"},
    "stretch": {"set_aside", "lines"},
    "disc": {"x", "y", "diameter_px"},
    "fovea": {"x", "y"},
    "accept": {"overrules"},
    "reject": set(),
}
_CALLED = {"disc": "placing the disc", "fovea": "placing the fovea", "accept": "accepting", "reject": "rejecting"}


def require_sound(edit: Mapping[str, Any]) -> None:
    """Raise `KeyError`, `TypeError` or `ValueError` if an edit lacks what its kind records, or holds nonsense."""
    own = {name: edit[name] for name in KEYS[edit["kind"]]}
    lines, classes = own.get("lines", [[[0, 0, 0]]]), ("artery", "vein", *["excluded"] * (edit["kind"] == "vessel"))
    numbers = [own[name] for name in ("x", "y", "diameter_px") if name in own]
    numbers += [number for line in lines for x, y, radius in line for number in (x, y, radius)]
    fewest = 2 if edit["kind"] == "trace" else 1
    sound = math.isfinite(sum(numbers)) and min(map(len, lines)) >= fewest and own.get("diameter_px", 1) > 0
    if not sound or own.get("class", "vein") not in classes:
        raise ValueError(f"an edit of the kind {edit['kind']} is damaged")


def describe(edit: Mapping[str, Any]) -> str:
    """What an edit did, in words that can follow "Undid"."""
    one = "an artery" if edit.get("class") == "artery" else "a vein"
    if edit["kind"] == "vessel":
        return "excluding a vessel" if edit["class"] == "excluded" else f"making a vessel {one}"
    if edit["kind"] == "trace":
        return f"tracing {one}"
    if edit["kind"] == "stretch":
        return "setting a stretch aside" if edit["set_aside"] else "measuring a stretch again"
    return _CALLED[edit["kind"]]
