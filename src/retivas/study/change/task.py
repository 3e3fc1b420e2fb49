"""One pair, from its two folders to its record. This is what a worker runs."""

from pathlib import Path
from typing import Any

import numpy as np

from retivas.analysis.row import rounded
from retivas.core.columns import Value
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.corrections.eye import ReviewedEye
from retivas.errors import InputError
from retivas.store import read_analysis
from retivas.store.vessel_tables import CLASS_NAMES
from retivas.study.change.measure import VesselChange, measure_change
from retivas.study.change.tables import unmeasured
from retivas.study.change.uncertainty import Estimate
from retivas.study.pairs import Pair, Record, write_record
from retivas.study.registration import Registration, register
from retivas.study.registration.centrelines import Centrelines
from retivas.study.subjects import Row

_UNMATCHED = "the vessels are not the same in the two photographs: check the subject and the eye"
_DRAWN_SPACING = 0.008
"""Between the points of a line in the report, in field diameters."""


def compare_pair(pair: Pair) -> None:
    """Compare a pair and store its record. A photograph whose files cannot be read makes it `ungradable`."""
    key = pair.key()
    try:
        record = _compared(pair)
    except InputError as error:
        key, record = "", unmeasured(pair.baselines[0], pair.follow_up, "ungradable", str(error), error.flag)
    write_record(pair, key, record)


def stored_findings(out: Path, row: Row) -> Findings:
    """A photograph's findings with its corrections. Those of an uncorrected one lack the map of vessels."""
    if row["corrected"] == "true":
        return ReviewedEye(out, row["folder"]).findings()
    return read_analysis(out / row["folder"], vessel_map=False).findings


def _compared(pair: Pair) -> Record:
    later = pair.follow_up
    if later["status"] != "ok":
        reason = f"the follow-up {'failed' if later['status'] == 'failed' else 'is ungradable'}: {later['reason']}"
        return unmeasured(pair.baselines[0], later, "ungradable", reason, later["flags"].partition(";")[0])
    follow_up = Centrelines(stored_findings(pair.out, later))
    for first in pair.baselines:
        baseline = stored_findings(pair.out, first)
        if fault := baseline.quality.fault or follow_up.findings.quality.fault:
            raise InputError(f"a result is no longer that of the table ({fault}): analyse again", fault.flag)
        if registration := register(baseline, follow_up):
            return _measured(registration, first, later)
    return unmeasured(pair.baselines[0], later, "unmatched", _UNMATCHED)


def _measured(registration: Registration, first: Row, later: Row) -> Record:
    change, record = measure_change(registration), unmeasured(first, later, "ok", "")
    notes = [found for found in change.estimates.values() if isinstance(found, Note)]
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
    for name, found in change.estimates.items():
        row |= _cells(name, found)
    record["row"] |= {name: rounded(value) for name, value in row.items()}
    record["vessels"] = [_vessel_row(registration, vessel) for vessel in change.vessels]
    record["shapes"] = _shapes(registration, change.vessels)
    return record


def _cells(name: str, found: Estimate | Note | None) -> dict[str, Value]:
    """To a ten-thousandth of a percent, so that a photograph against itself gives zero."""
    if not isinstance(found, Estimate):
        return {}
    return {f"{name}_change_pct": round(found.pct, 4) + 0.0, f"{name}_change_pct_sd": round(found.pct_sd, 4)}


def _vessel_row(registration: Registration, vessel: VesselChange) -> dict[str, Value]:
    stretch, half = vessel.stretch, np.exp(vessel.width.log_ratio / 2)
    y, x = registration.baseline.findings.graph.points[stretch.points[len(stretch.points) // 2]].tolist()
    row: dict[str, Value] = {
        "vessel": stretch.vessel,
        "class": CLASS_NAMES[stretch.label],
        "x": round(x, 1),
        "y": round(y, 1),
        "length_px": round(stretch.length_px, 1),
        "baseline_width_px": stretch.width_px / half,
        "follow_up_width_px": stretch.width_px * half,
        "share_of_calibre": round(vessel.share_of_calibre, 4),
    }
    row |= _cells("width", vessel.width) | _cells("tortuosity", vessel.tortuosity)
    return {name: rounded(value) for name, value in row.items()}


def _shapes(registration: Registration, vessels: list[VesselChange]) -> dict[str, Any]:
    """The map between the photographs, and each vessel's compared stretches as lists of x and y in the baseline."""
    points = registration.baseline.findings.graph.points
    step, lines = max(round(_DRAWN_SPACING / registration.baseline.spacing), 1), []
    for vessel in vessels:
        places = points[vessel.stretch.points][:, ::-1]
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
