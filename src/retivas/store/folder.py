"""The files of one photograph's folder, and reading them back."""

import io
import json
import zipfile
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from retivas.core.frame import Frame
from retivas.core.types import Analysis, Disc, Findings, Fovea, Landmarks, Measurement, Quality, Scale, VesselGraph
from retivas.errors import InputError
from retivas.images import read_av, read_mask
from retivas.measure import measure
from retivas.store import pictures as drawn
from retivas.store.columns import values
from retivas.store.segments import segments_csv
from retivas.version import __version__

RESULT_FORMAT = 1
"""The version of result.json and of the files that it describes."""


def analysis_files(analysis: Analysis, *, pictures: bool = True, probability: bool = False) -> dict[str, bytes]:
    """The content of each file of a fresh analysis, by name. Write result.json last: it marks the folder complete."""
    files = {"segments.csv": segments_csv(analysis)}
    if pictures:
        assert analysis.fundus is not None
        photograph = drawn.preview(analysis.fundus)
        files |= {
            "vessels.png": drawn.grey_png(analysis.vessels),
            "av.png": drawn.av_png(analysis.av),
            "field.png": drawn.grey_png(analysis.findings.field),
            "photo.jpg": drawn.jpeg(photograph),
            "overlay.jpg": drawn.jpeg(drawn.overlay(analysis, photograph)),
            "graph.npz": _graph_npz(analysis.graph),
        }
    if probability:
        chance = analysis.vessels if analysis.segmentation is None else analysis.segmentation.probability
        files["probability.png"] = drawn.grey_png((chance * np.float32(255) + np.float32(0.5)).astype(np.uint8))
    files["result.json"] = json.dumps(describe(analysis), ensure_ascii=False, allow_nan=False, indent=1).encode()
    return files


def describe(analysis: Analysis) -> dict[str, Any]:
    """The content of result.json."""
    findings, landmarks = analysis.findings, asdict(analysis.landmarks)
    if landmarks["disc"] and landmarks["disc"]["outline"] is not None:
        landmarks["disc"]["outline"] = landmarks["disc"]["outline"].round(1).tolist()
    return {
        "format": RESULT_FORMAT,
        "retivas_version": __version__,
        "provenance": analysis.provenance,
        "values": values(analysis),
        "blank": {name: found.note for name, found in analysis.measurements.items() if found.value is None},
        "frame": asdict(findings.frame),
        "landmarks": landmarks,
        "scale": asdict(findings.scale),
        "quality": {"score": findings.quality.score, "fault": findings.quality.fault},
        "notes": findings.notes,
    }


def read_result(folder: Path) -> dict[str, Any]:
    try:
        result: dict[str, Any] = json.loads((folder / "result.json").read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"there is no readable result.json in {folder.name}") from error
    if result["format"] > RESULT_FORMAT:
        raise InputError(f"{folder.name} has result format {result['format']}, which needs a newer retivas")
    return result


def read_analysis(folder: Path) -> Analysis:
    """The automatic analysis in a folder, measured again from its stored graph, masks and landmarks.

    Another release's result keeps the values that it was stored with.
    """
    result = read_result(folder)
    if not (folder / "graph.npz").is_file():
        raise InputError(f"{folder.name} has no masks or graph: analyse it again without --tables-only")
    with np.load(folder / "graph.npz") as arrays:
        graph = VesselGraph(**{name: _widened(array) for name, array in arrays.items()})
    stored = result["landmarks"]
    disc, fovea = stored["disc"], stored["fovea"]
    landmarks = Landmarks(
        disc and Disc(**disc | {"outline": disc["outline"] and np.array(disc["outline"])}),
        fovea and Fovea(**fovea),
        stored["eye"],
        stored["eye_confidence"],
        tuple(stored["notes"]),
    )
    findings = Findings(
        Frame(**result["frame"] | {"source_shape": tuple(result["frame"]["source_shape"])}),
        read_mask(folder / "field.png"),
        read_av(folder / "av.png"),
        graph,
        landmarks,
        Scale(**result["scale"]),
        Quality(**result["quality"]),
        tuple(result["notes"]),
    )
    measurements, vessels = measure(findings)
    if result["retivas_version"] != __version__:
        measurements = {name: _as_stored(fresh, result) for name, fresh in measurements.items()}
    return Analysis(findings, measurements, vessels, result["provenance"])


def _as_stored(fresh: Measurement, result: dict[str, Any]) -> Measurement:
    value, sd = result["values"][fresh.name], result["values"].get(f"{fresh.name}_sd")
    doubts = [doubt for doubt in fresh.note.split("; ") if doubt in result["values"]["notes"].split("; ")]
    return replace(fresh, value=value, sd=sd, note=result["blank"].get(fresh.name, "; ".join(doubts)))


def _graph_npz(graph: VesselGraph) -> bytes:
    """As `numpy.savez_compressed`, less the time stamps, so that equal graphs are equal files."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in (field.name for field in fields(graph)):
            array, member = getattr(graph, name), io.BytesIO()
            np.save(member, array.astype(np.float32) if array.dtype.kind == "f" else array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 1)
    return content.getvalue()


def _widened(array: np.ndarray) -> np.ndarray:
    return array.astype(float) if array.dtype.kind == "f" else array
