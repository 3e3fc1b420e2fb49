"""graph.npz: the graph, where vessels could be seen, and the points at which each vessel was measured."""

import csv
import io
import zipfile
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from retivas.analysis.result import Analysis
from retivas.artery_vein import with_merged
from retivas.core import curves
from retivas.core.landmarks import Disc
from retivas.core.vessels import Label, MeasuredVessel, VesselGraph
from retivas.graph.ruler import Ruler
from retivas.store import formats

_ZONE_B_OF_FORMAT_1 = (2, 3)
_NEARLY_NONE = 1e-7
_INCOMPRESSIBLE = ("points", "nodes", "artery_probability", "network_probability")


def graph_npz(analysis: Analysis) -> bytes:
    """As `numpy.savez_compressed`, less the time stamps, so that equal graphs are equal files."""
    arrays = {part.name: getattr(analysis.graph, part.name) for part in fields(VesselGraph)}
    if not analysis.graph.counted.any() and np.isnan(analysis.graph.hand_width_px).all():
        del arrays["counted"], arrays["hand_width_px"]
    measured = [vessel.points for vessel in analysis.calibre_vessels]
    arrays["calibre_points"], arrays["calibre_starts"] = curves.joined(measured)
    if analysis.findings.visible is not None:
        arrays["visible"] = analysis.findings.visible
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array.astype(np.float32) if array.dtype.kind == "f" else array)
            method = zipfile.ZIP_STORED if name in _INCOMPRESSIBLE else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), method, 1)
    return content.getvalue()


def read_arrays(
    folder: Path, rows: list[dict[str, Any]] | None, disc: Disc | None
) -> tuple[VesselGraph, np.ndarray | None, tuple[MeasuredVessel, ...]]:
    """The graph, the visible retina and the measured vessels. `rows` are result.json's, which format 1 lacks."""
    with np.load(folder / formats.GRAPH) as stored:
        arrays = {name: array.astype(float) if array.dtype.kind == "f" else array for name, array in stored.items()}
    if rows is None:
        count = len(arrays["points"])
        unmarked = np.zeros(count, bool)
        graph = VesselGraph(**arrays, width_sd_px=np.full(count, np.nan), shared=unmarked, set_aside=unmarked)
        return _as_of_today(graph), None, _measured_in_format_1(folder, graph, disc)
    graph = VesselGraph(**{part.name: arrays[part.name] for part in fields(VesselGraph) if part.name in arrays})
    points = np.split(arrays["calibre_points"], arrays["calibre_starts"][1:-1])
    rows = [row | {"label": Label(row["label"]), "points": own} for row, own in zip(rows, points, strict=False)]
    graph = graph if "merged_probability" in arrays else _as_of_today(graph)
    return graph, arrays.get("visible"), tuple(MeasuredVessel(**row) for row in rows)


def _as_of_today(graph: VesselGraph) -> VesselGraph:
    """Earlier releases stored no merged stretches, and could round a class's probability to a person's certainty."""
    chance = graph.artery_probability
    if ((chance > 0) & (chance < 1)).any():
        graph = replace(graph, artery_probability=chance.clip(_NEARLY_NONE, 1 - _NEARLY_NONE))
    return with_merged(graph)


def _measured_in_format_1(folder: Path, graph: VesselGraph, disc: Disc | None) -> tuple[MeasuredVessel, ...]:
    """It kept only which segments had entered CRAE and CRVE, so each of those stands as its stretch of zone B."""
    with (folder / formats.SEGMENTS).open(encoding="utf-8", newline="") as file:
        entered = [row.get("in_calibre") == "true" for row in csv.DictReader(file)]
    radii = Ruler(disc, 0).radii(graph.points)
    inside = (radii >= _ZONE_B_OF_FORMAT_1[0]) & (radii < _ZONE_B_OF_FORMAT_1[1]) & np.isfinite(graph.width_px)
    widths = curves.medians(np.where(inside, graph.width_px, np.nan), graph.starts)
    return tuple(
        MeasuredVessel(
            "zone_b", Label(graph.label[s]), widths[s], None, np.flatnonzero(inside & (graph.segment_of_point == s))
        )
        for s in np.flatnonzero(entered[: len(graph)])
        if np.isfinite(widths[s])
    )
