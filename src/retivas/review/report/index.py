"""The few columns by which the page sorts, filters and plots every row."""

from collections.abc import Mapping
from typing import Any

STATE = ("status", "verdict", "flags", "corrected")
"""These take few values, so the page's index lists each combination of them once."""
NUMBERS = (
    *("avr", "avr_sd", "crae_um", "crve_um", "crae_px", "crve_px", "tortuosity_artery", "tortuosity_vein"),
    *("fractal_dimension", "vessel_density", "quality", "av_disagreement"),
)


def index_entry(cells: Mapping[str, Any]) -> dict[str, Any]:
    """A row's `reason`, `STATE` and `NUMBERS`. `cells` has today's columns, as text or as `store.values` gives them."""
    entry: dict[str, Any] = {name: cells[name] or "" for name in ("reason", "status", "verdict", "flags")}
    entry["corrected"] = cells["corrected"] in (True, "true")
    return entry | {name: None if cells[name] in ("", None) else float(cells[name]) for name in NUMBERS}
