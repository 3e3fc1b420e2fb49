"""A measured pair as cells of changes.csv and vessel_changes.csv, and as the shapes that the report draws."""

from typing import Any

import numpy as np

from retivas.analysis.row import rounded
from retivas.core.columns import Value
from retivas.core.flags import Flag, Note
from retivas.store.vessel_tables import CLASS_NAMES
from retivas.study.change.measure import Change, VesselChange
from retivas.study.change.uncertainty import Estimate
from retivas.study.registration import Registration

_DRAWN_SPACING = 0.008
"""Between the points of a line in the report, in field diameters."""


def pair_cells(change: Change) -> dict[str, Value]:
    registration, estimates = change.registration, change.estimates
    notes = [found for found in estimates.values() if isinstance(found, Note)]
    notes += [Note(Flag.CAMERA_CHANGED)] * change.other_camera
    if any("blur_px" not in lines.findings.quality.signs for lines in (registration.baseline, registration.follow_up)):
        notes.append(Note(Flag.OLDER_RESULT, "these stored widths do not allow for blur: analyse again"))
    row: dict[str, Value] = {
        "overlap": change.overlap,
        "agreement": registration.agreement,
        "scale": registration.scale,
        "rotation_deg": round(registration.rotation_deg, 2),
        "flags": ";".join(dict.fromkeys(note.flag for note in notes)),
        "notes": "; ".join(dict.fromkeys(map(str, notes))),
    }
    for name, found in estimates.items():
        row |= _cells(name, found)
    return {name: rounded(value) for name, value in row.items()}


def pair_details(change: Change) -> dict[str, Any]:
    vessels = [_vessel_row(change.registration, vessel) for vessel in change.vessels]
    return {"vessels": vessels, "shapes": _shapes(change.registration, change.vessels)}


def _cells(name: str, found: Estimate | Note | None) -> dict[str, Value]:
    """To a ten-thousandth of a percent, so that a photograph against itself gives zero."""
    if not isinstance(found, Estimate):
        return {}
    return {f"{name}_change_pct": round(found.pct, 4) + 0.0, f"{name}_change_pct_sd": round(found.pct_sd, 4)}


def _vessel_row(registration: Registration, vessel: VesselChange) -> dict[str, Value]:
    baseline, half = registration.baseline.findings, np.exp(vessel.width.log_ratio / 2)
    y, x = baseline.frame.points_to_file(baseline.graph.points[vessel.points[len(vessel.points) // 2]]).tolist()
    row: dict[str, Value] = {
        "vessel": vessel.vessel,
        "class": CLASS_NAMES[vessel.label],
        "x": round(x, 1),
        "y": round(y, 1),
        "length_px": round(vessel.length_px, 1),
        "baseline_width_px": vessel.width_px / half,
        "follow_up_width_px": vessel.width_px * half,
        "share_of_calibre": round(vessel.share_of_calibre, 4),
    }
    row |= _cells("width", vessel.width) | _cells("tortuosity", vessel.tortuosity)
    return {name: rounded(value) for name, value in row.items()}


def _shapes(registration: Registration, vessels: list[VesselChange]) -> dict[str, Any]:
    """The map between the photographs, and each vessel's compared stretches as lists of x and y in the baseline."""
    points = registration.baseline.findings.graph.points
    step, lines = max(round(_DRAWN_SPACING / registration.baseline.spacing), 1), []
    for vessel in vessels:
        places = points[vessel.points][:, ::-1]
        gaps = np.hypot(*np.diff(places, axis=0).T) > _DRAWN_SPACING * registration.baseline.unit_px
        runs = (np.concatenate([run[:-1:step], run[-1:]]) for run in np.split(places, np.flatnonzero(gaps) + 1))
        lines.append([run.round().astype(int).ravel().tolist() for run in runs if len(run) > 1])
    fields = [
        {"size": each.findings.frame.source_shape[::-1], "x": each.centre_px.real, "y": each.centre_px.imag}
        | {"diameter": each.unit_px}
        for each in (registration.baseline, registration.follow_up)
    ]
    coefficients = registration.coefficients.round(6)
    return {"fields": fields, "map": [coefficients.real.tolist(), coefficients.imag.tolist()], "lines": lines}
