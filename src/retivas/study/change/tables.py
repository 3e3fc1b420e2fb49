"""The tables that `compare` writes: their names, their columns, and a pair's row before any change is put in it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from retivas.study.subjects import Photo

CHANGES, VESSEL_CHANGES, TRENDS = "changes.csv", "vessel_changes.csv", "trends.csv"
CAMERAS, UNPAIRED = "cameras.csv", "unpaired.csv"
CALIBRES = ("crae", "crve", "avr")
DAYS_IN_YEAR = 365.25


def _with_sd(suffix: str, *names: str) -> list[str]:
    return [f"{name}_{suffix}{sd}" for name in names for sd in ("", "_sd")]


COLUMNS = {
    CHANGES: (
        *("baseline", "follow_up", "status", "reason", "overlap"),
        *_with_sd("change_pct", *CALIBRES, "tortuosity_artery", "tortuosity_vein", "vessel_density"),
        *("subject", "eye", "baseline_visit", "follow_up_visit", "flags", "notes", "agreement", "scale"),
        *("rotation_deg", "years", *_with_sd("change_pct", "fractal_dimension", "width")),
    ),
    VESSEL_CHANGES: (
        *("baseline", "follow_up", "vessel", "class", "x", "y", "length_px", "baseline_width_px", "follow_up_width_px"),
        *_with_sd("change_pct", "width", "tortuosity"),
        "share_of_calibre",
    ),
    TRENDS: ("subject", "eye", "n_visits", "years", *_with_sd("pct_per_year", *CALIBRES), "baseline", "flags", "notes"),
    CAMERAS: ("camera", "field_diameter_px", "against", "n_eyes", *_with_sd("offset_pct", *CALIBRES), "flags", "notes"),
    UNPAIRED: ("id", "subject", "eye", "visit", "reason"),
}
"""Each table ends with one more, `format`, which is the version of its layout."""
_FORMATS = {CHANGES: 2}


def table(name: str, rows: Iterable[dict[str, Any]]) -> Iterator[Sequence[object]]:
    """A table's header and its rows' cells."""
    yield [*COLUMNS[name], "format"]
    for row in rows:
        yield [*map(row.get, COLUMNS[name]), _FORMATS.get(name, 1)]


def pair_row(subject: str, baseline: Photo, follow_up: Photo, status: str, reason: str = "") -> dict[str, Any]:
    return {
        "baseline": baseline["id"],
        "follow_up": follow_up["id"],
        "status": status,
        "reason": reason,
        "subject": subject,
        "eye": follow_up["eye"] or (baseline["eye"] if status == "ok" else ""),
        "baseline_visit": baseline.visit.name,
        "follow_up_visit": follow_up.visit.name,
        "years": years_between(baseline, follow_up),
    }


def years_between(earlier: Photo, later: Photo) -> float | None:
    first, last = earlier.visit.date, later.visit.date
    return round((last.day - first.day).days / DAYS_IN_YEAR, 4) if first and last else None


def unpaired_row(subject: str, photo: Photo, reason: str) -> dict[str, str]:
    return {"id": photo["id"], "subject": subject, "eye": photo["eye"], "visit": photo.visit.name, "reason": reason}
