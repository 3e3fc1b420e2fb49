"""shapes.js: the geometry from which the report draws one eye's layers.

It is a script, which is the one kind of data that a page opened from disk may load. A line is a flat list of x, y and
a radius for each of its points, in tenths of the photograph's pixels.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.flags import Flag
from retivas.core.types import Findings
from retivas.core.vessels import MeasuredVessel, VesselGraph

_STEP, _MEASURED_STEP = 4, 2
"""One point in so many is drawn: of a segment, and of a measured vessel, whose edges are looked at closely."""
_SHOWN = (
    *(f"{name}{region}" for name in ("avr", "crae_px", "crve_px") for region in ("", "_zone_c", "_temporal")),
    *("tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density"),
)


def shapes_script(analysis: Analysis) -> bytes:
    """The content of shapes.js."""
    content = json.dumps(shapes(analysis), separators=(",", ":"), check_circular=False)
    return f"document.currentScript.data = {content};\n".encode()


def shapes(analysis: Analysis) -> dict[str, Any]:
    """An analysis's segments, measured vessels, landmarks and unseen retina, as plain lists and numbers."""
    findings, graph = analysis.findings, analysis.graph
    disc, fovea, cup = findings.landmarks.disc, findings.landmarks.fovea, findings.landmarks.cup
    return {
        "size": findings.frame.source_shape[::-1],
        "field": _field_box(findings),
        "disc": disc and {"x": disc.column, "y": disc.row, "diameter": disc.diameter_px},
        "fovea": fovea and {"x": fovea.column, "y": fovea.row},
        "cup": _outline(cup.outline) if cup and len(cup.outline) else None,
        "causes": _causes(analysis),
        "labels": graph.label.tolist(),
        "segments": _segments(graph),
        "measured": _measured(graph, analysis.calibre_vessels),
        "setAside": _stretches(graph, [np.flatnonzero(graph.set_aside)], [2 * graph.radius_px[graph.set_aside]])[0],
        "unseen": _unseen(findings),
    }


def _causes(analysis: Analysis) -> dict[str, str]:
    """Why each value that the page shows is blank, if it is. None of them depends on the scale."""
    shown = filter(None, map(analysis.measurements.get, _SHOWN))
    causes = {each.name: str(each.notes[0]) for each in shown if each.value is None and each.notes}
    no_cup = [note for note in analysis.landmarks.notes if note.flag in (Flag.NO_CUP, Flag.NO_DISC)]
    return causes | ({"cup_disc_ratio": str(no_cup[0])} if no_cup else {})


def _field_box(findings: Findings) -> list[float]:
    """The left, top, right and bottom of the part of the field's square that the photograph holds."""
    frame = findings.frame
    corners = frame.points_to_source(np.array([[0, 0], [frame.size, frame.size]]) - 0.5)
    return list(np.sort(corners, axis=0).clip(-0.5, np.subtract(frame.source_shape, 0.5))[:, ::-1].ravel().tolist())


def _segments(graph: VesselGraph) -> list[list[int]]:
    """A line for each segment, led on to the junction at each end, or halfway to the end that it is linked with."""
    drawn = (np.arange(len(graph.points)) - graph.starts[graph.segment_of_point]) % _STEP == 0
    drawn[graph.end_point] = True
    starts = np.append(0, np.cumsum(drawn))[graph.starts]
    onward = (graph.points[graph.end_point] + graph.points[graph.end_point[graph.end_link]]) / 2
    onward[graph.end_node >= 0] = graph.nodes[graph.end_node[graph.end_node >= 0]]
    joined = np.flatnonzero((graph.end_node >= 0) | (graph.end_link >= 0))
    junctions = _tenths(onward[joined], graph.radius_px[graph.end_point[joined]])
    table = np.insert(_tenths(graph.points[drawn], graph.radius_px[drawn]), starts[(joined + 1) // 2], junctions, 0)
    starts += np.searchsorted(joined, 2 * np.arange(len(starts)))
    numbers = table.ravel().tolist()
    return [numbers[first:last] for first, last in pairwise((3 * starts).tolist())]


def _measured(graph: VesselGraph, vessels: Sequence[MeasuredVessel]) -> list[dict[str, Any]]:
    """A width that was set by hand is drawn all along its vessel."""
    widths = [np.full(len(v.points), v.measured_width_px) if v.by_hand else graph.width_px[v.points] for v in vessels]
    return [
        {
            "region": vessel.region,
            "label": int(vessel.label),
            "width": round(float(vessel.width_px), 3),
            "sd": vessel.width_sd_px and round(float(vessel.width_sd_px), 3),
            "outside": round(float(vessel.share_outside_zone), 2),
            "correction": round(float(vessel.correction), 3),
            "byHand": vessel.by_hand,
            "chosen": vessel.put_in,
            "unused": not vessel.entered,
            "lines": lines,
        }
        for vessel, lines in zip(vessels, _stretches(graph, [v.points for v in vessels], widths), strict=True)
    ]


def _stretches(graph: VesselGraph, groups: list[np.ndarray], widths_px: list[np.ndarray]) -> list[list[list[int]]]:
    """For each group of points: a line for each unbroken run of those that have a width."""
    lines: list[list[list[int]]] = [[] for _ in groups]
    width_px = np.concatenate([[], *widths_px])
    if not (known := np.isfinite(width_px)).any():
        return lines
    points, group = np.concatenate(groups)[known], np.repeat(np.arange(len(groups)), list(map(len, groups)))[known]
    breaks = (np.abs(np.diff(points)) > 1) | (np.diff(graph.segment_of_point[points]) != 0) | (np.diff(group) != 0)
    firsts = np.flatnonzero(np.append(True, breaks))
    drawn = (np.arange(len(points)) - firsts[np.append(0, np.cumsum(breaks))]) % _MEASURED_STEP == 0
    drawn |= np.append(breaks, True)
    numbers = _tenths(graph.points[points[drawn]], width_px[known][drawn] / 2).ravel().tolist()
    starts = [*(3 * (np.cumsum(drawn)[firsts] - 1)).tolist(), len(numbers)]
    for owner, (first, last) in zip(group[firsts].tolist(), pairwise(starts), strict=True):
        lines[owner].append(numbers[first:last])
    return lines


def _unseen(findings: Findings) -> list[list[int]]:
    """The outlines of the parts of the field in which no vessel could be seen, and of the holes in those."""
    if findings.visible is None:
        return []
    grid = findings.frame.resized(len(findings.visible))
    rows, columns = grid.points_to_source(np.arange(grid.size)[:, None].repeat(2, axis=1)).round().astype(int).T
    height, width = findings.field.shape
    field = findings.field.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    field &= ((rows >= 0) & (rows < height))[:, None] & (columns >= 0) & (columns < width)
    outlines = cv2.findContours((field & ~findings.visible).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    corners = (cv2.approxPolyDP(outline, 0.8, True)[:, 0, ::-1] for outline in outlines)
    return [_outline(grid.points_to_source(own)) for own in corners if len(own) > 2]


def _outline(points: np.ndarray) -> list[int]:
    return list(_tenths(points, np.zeros(len(points))).ravel().tolist())


def _tenths(points: np.ndarray, radius_px: np.ndarray) -> np.ndarray:
    return np.rint(10 * np.column_stack([points[:, ::-1], radius_px])).astype(int)
