"""What the editor's page is told about one eye."""

from typing import Any

import numpy as np

from retivas.analysis.result import Analysis
from retivas.corrections import matching, stretches
from retivas.corrections.edits import describe
from retivas.corrections.eye import Place, ReviewedEye
from retivas.graph import forest_of
from retivas.review.editor.sitting import Sitting
from retivas.review.report.listing import index_entry
from retivas.store import values
from retivas.store.shapes import shapes

_WORTH_ASKING = 0.005
"""A doubt is put to the grader if it is expected to move AVR by this share."""


def eye_state(eye: ReviewedEye, sitting: Sitting) -> dict[str, Any]:
    """Give everything that an edit can change, and the `revision` that the next edit must name."""
    revision, reviewed, redoable = eye.revision, eye.reviewed(), eye.redoable
    analysis, cells = reviewed.analysis, sitting.cells(values(reviewed.analysis))
    # A click takes a vessel of the automatic result, or a traced one, so that no edit changes what the next one takes.
    first, now = forest_of(eye.automatic.findings), forest_of(analysis.findings)
    traced = range(len(first.graph), len(analysis.graph))
    six = [now.vessel_of_point[vessel.points[0]] for vessel in analysis.calibre_vessels if vessel.region == "zone_b"]
    return {
        "revision": revision,
        "undo": describe(reviewed.edits[-1]) if reviewed.edits else "",
        "redo": describe(redoable[-1]) if redoable else "",
        "cells": cells,
        "index": index_entry(cells),
        "automatic": index_entry(sitting.cells(values(eye.automatic))),
        "shapes": sitting.shapes(shapes(analysis)),
        "vessel": [*first.vessel_of_segment.tolist(), *(-1 - int(now.vessel_of_segment[own]) for own in traced)],
        "parent": [*first.parent_of_segment.tolist(), *[-1] * len(traced)],
        "six": np.flatnonzero(np.isin(now.vessel_of_segment, six)).tolist(),
        "doubt": _doubt(analysis),
        "advice": _advice(analysis),
        "offered": [describe(edit) for edit in eye.log.offered()],
    }


def traced_line(eye: ReviewedEye, places: list[Place], vessel_class: str) -> dict[str, Any]:
    """Give the line that a trace through these places would save, and whether it would need its edges set by hand."""
    way = eye.follow(places, vessel_class)
    return {"line": _flat([way.line.tolist()])[0], "shows": way.shows, "measured": way.width_px is not None}


def stretch_in_zone(eye: ReviewedEye, place: Place) -> dict[str, Any]:
    """Give the stretch that stands for the vessel at a place, drawn at the width that it has now."""
    analysis = eye.reviewed().analysis
    findings, graph = analysis.findings, analysis.graph
    vessel = stretches.vessel_at(findings, findings.frame.points_from_file(np.array(place[::-1], float)))
    points = stretches.across_zone(findings, vessel)
    counted = [own.measured_width_px for own in analysis.measured_vessels if own.points[0] in vessel]
    known = (graph.hand_width_px[vessel], np.array(counted), graph.width_px[points], 2 * graph.radius_px[points])
    width = np.nanmedian(next(widths for widths in known if np.isfinite(widths).any()))
    return {"line": _flat([[[x, y, width / 2] for y, x in graph.points[points]]])[0]}


def effects(eye: ReviewedEye) -> dict[str, Any]:
    """Give the chance of the doubt's other reading, and the AVR that each answer would lead to.

    Both are measured, since the doubt's own estimate leaves out that a vessel of another class joins other trees.
    """
    changed, kept = (eye.if_settled(change)["avr"] for change in (True, False))
    doubt = eye.reviewed().analysis.doubt
    return {"revision": eye.revision, "probability": doubt and doubt.probability, "changed": changed, "kept": kept}


def _advice(analysis: Analysis) -> str:
    """What to do with an eye that asks no question. It holds no value, so a masked grader may read it."""
    if fault := analysis.findings.quality.fault:
        return f"This photograph is not measured: {fault.flag.sentence}. Reject it, or accept it to have it measured."
    if analysis.landmarks.disc is None:
        return "No optic disc was found. Place it, or reject the photograph."
    if analysis["avr"] is None:
        cause = analysis.measurements["avr"].notes[0].flag.sentence
        return f"There is no AVR: {cause}. Trace what was missed, or accept the eye as it is."
    weighed = "No vessel that was found is in doubt. " * (analysis["avr_doubt"] is not None)
    return f"{weighed}Look for a vessel that was missed, then accept."


def _doubt(analysis: Analysis) -> dict[str, Any] | None:
    if (doubt := analysis.doubt) is None or (analysis["avr_doubt"] or 0) < _WORTH_ASKING:
        return None
    forest = forest_of(analysis.findings)
    points = forest.vessels[forest.vessel_of_point[doubt.point]].points
    near = np.hypot(*(analysis.graph.points[points] - analysis.graph.points[doubt.point]).T) < forest.ruler.radius_px
    lines = _flat(matching.lines_through(analysis.graph, np.sort(points[near])))
    return {"readAs": doubt.read_as, "alternative": doubt.alternative, "lines": lines}


def _flat(lines: matching.Lines) -> list[list[int]]:
    """Lines as `store.shapes` writes them."""
    return [np.rint(10 * np.ravel(line)).astype(int).tolist() for line in lines]
