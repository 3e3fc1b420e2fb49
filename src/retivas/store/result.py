"""result.json: every value of one analysis, and all its findings but the arrays."""

import json
from collections import defaultdict
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.core.flags import Note
from retivas.errors import InputError
from retivas.store import formats, migrations
from retivas.version import __version__

if TYPE_CHECKING:
    from retivas.analysis.result import Analysis


def describe(analysis: "Analysis", row: dict[str, Any]) -> dict[str, Any]:
    """The content of result.json, given the analysis's `values`."""
    findings, landmarks = analysis.findings, asdict(analysis.landmarks)
    for outlined in (landmarks["disc"], landmarks["cup"]):
        if outlined and outlined["outline"] is not None:
            outlined["outline"] = outlined["outline"].round(1).tolist()
    concerned: dict[Note, list[str]] = defaultdict(list)
    for name, measurement in analysis.measurements.items():
        for note in measurement.notes:
            concerned[note].append(name)
    return {
        "format": formats.RESULT_FORMAT,
        "retivas_version": __version__,
        "provenance": analysis.provenance,
        "values": row,
        "blank": {name: found.note for name, found in analysis.measurements.items() if found.value is None},
        "measurement_notes": [asdict(note) | {"columns": " ".join(names)} for note, names in concerned.items()],
        "calibre_vessels": [
            {part.name: getattr(vessel, part.name) for part in fields(vessel) if part.name != "points"}
            for vessel in analysis.calibre_vessels
        ],
        "doubt": analysis.doubt and asdict(analysis.doubt),
        "frame": asdict(findings.frame),
        "landmarks": landmarks,
        "scale": asdict(findings.scale),
        "protocol": findings.protocol,
        "quality": asdict(findings.quality),
        "notes": [asdict(note) for note in findings.notes],
    }


def result_json(result: dict[str, Any]) -> bytes:
    """Return the bytes of result.json."""
    return json.dumps(result, ensure_ascii=False, allow_nan=False, indent=1).encode()


def read_result(folder: str | Path) -> dict[str, Any]:
    """The result.json of a photograph's folder, in today's format whichever release wrote it."""
    folder = Path(folder)
    try:
        result: dict[str, Any] = json.loads((folder / formats.RESULT).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"there is no readable {formats.RESULT} in {folder.name}") from error
    formats.require_known(result["format"], formats.RESULT_FORMAT, f"the result in {folder.name}")
    return migrations.current_result(result)
