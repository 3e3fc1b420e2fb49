"""The kinds of edit, and what each must record. Places and lines are in the photograph's pixels."""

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
