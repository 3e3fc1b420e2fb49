"""The few columns by which the page sorts, filters and plots every row."""

from collections.abc import Mapping
from typing import Any

from retivas.corrections.log import ACCEPTED, NOT_APPLIED, REJECTED

_NUMBERS = (
    *("avr", "avr_sd", "crae_um", "crve_um", "crae_px", "crve_px", "tortuosity_artery", "tortuosity_vein"),
    *("fractal_dimension", "vessel_density", "quality", "av_disagreement"),
)


def index_entry(cells: Mapping[str, Any]) -> dict[str, Any]:
    """From a row of results.csv, or from `store.values`."""
    notes, reason = cells["notes"] or "", cells["reason"] or ""
    return {
        "status": cells["status"],
        "reason": reason,
        "verdict": "rejected" if reason == REJECTED else "accepted" if ACCEPTED in notes else "",
        "corrected": cells["corrected"] in (True, "true"),
        "unapplied": NOT_APPLIED in notes,
        **{name: None if cells[name] in ("", None) else float(cells[name]) for name in _NUMBERS},
    }
