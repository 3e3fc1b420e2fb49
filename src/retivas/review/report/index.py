"""The few columns by which the page sorts, filters and plots every row."""

from collections.abc import Mapping
from typing import Any

from retivas.core.flags import Flag
from retivas.store.migrations import current_row

_NUMBERS = (
    *("avr", "avr_sd", "crae_um", "crve_um", "crae_px", "crve_px", "tortuosity_artery", "tortuosity_vein"),
    *("fractal_dimension", "vessel_density", "quality", "av_disagreement"),
)


def index_entry(cells: Mapping[str, Any]) -> dict[str, Any]:
    """From a row of results.csv, or from `store.values`."""
    cells = current_row(cells)
    return {
        "status": cells["status"],
        "reason": cells["reason"] or "",
        "verdict": cells["verdict"] or "",
        "corrected": cells["corrected"] in (True, "true"),
        "unapplied": Flag.CORRECTION_WAITING in (cells["flags"] or "").split(";"),
        **{name: None if cells[name] in ("", None) else float(cells[name]) for name in _NUMBERS},
    }
