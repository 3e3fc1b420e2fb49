"""From the content of result.json back to an analysis, less the arrays that other files hold."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Cup, Disc, Fovea, Landmarks
from retivas.core.quantities import QUANTITIES
from retivas.core.types import Findings, Measurement, Quality, Scale
from retivas.core.vessels import Doubt, Label, MeasuredVessel, VesselGraph


def without_arrays(result: dict[str, Any]) -> Analysis:
    """Return the stored analysis with empty maps, an empty graph, and no points in its measured vessels."""
    quality, no_map = result["quality"], np.empty((0, 0), np.uint8)
    fault = _note(quality["fault"]) if quality["fault"] else None
    frame: dict[str, Any] = {key: tuple(part) if type(part) is list else part for key, part in result["frame"].items()}
    findings = Findings(
        Frame(**frame),
        no_map.view(bool),
        no_map,
        _no_graph(),
        _landmarks(result["landmarks"]),
        Scale(**result["scale"]),
        Quality(quality["score"], fault, tuple(map(_note, quality["doubts"])), quality["signs"]),
        tuple(map(_note, result["notes"])),
        protocol=result["protocol"],
    )
    vessels = tuple(
        MeasuredVessel(**row | {"label": Label(row["label"]), "points": np.empty(0, int)})
        for row in result["calibre_vessels"] or ()
    )
    doubt = result["doubt"] and Doubt(**result["doubt"])
    return Analysis(findings, _measurements(result), vessels, result["provenance"], doubt=doubt)


def _no_graph() -> VesselGraph:
    shaped = {"starts": np.zeros(1, int), "points": np.empty((0, 2)), "colour_votes": np.empty((0, 2))}
    return VesselGraph(**{part.name: np.empty(0) for part in fields(VesselGraph)} | shaped)


def _landmarks(stored: dict[str, Any]) -> Landmarks:
    disc, fovea, cup = stored["disc"], stored["fovea"], stored.get("cup")
    return Landmarks(
        disc and Disc(**disc | {"outline": disc["outline"] and np.array(disc["outline"])}),
        fovea and Fovea(**fovea),
        stored["eye"],
        stored["eye_confidence"],
        tuple(map(_note, stored["notes"])),
        cup=cup and Cup(**cup | {"outline": np.reshape(cup["outline"], (-1, 2))}),
    )


def _measurements(result: dict[str, Any]) -> dict[str, Measurement]:
    row, notes = result["values"], defaultdict(list)
    for stored in result["measurement_notes"]:
        note = _note(stored)
        for name in stored["columns"].split():
            notes[name].append(note)
    return {
        name: Measurement(name, vessels, region, quantity.unit, row[name], row.get(f"{name}_sd"), tuple(notes[name]))
        for quantity in QUANTITIES
        for name, vessels, region in quantity.columns()
    }


def _note(stored: dict[str, str]) -> Note:
    return Note(Flag(stored["flag"]), stored["detail"])
