"""The files of one photograph's folder, and reading them back."""

import json
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from retivas.analysis import pictures as drawn
from retivas.analysis.result import Analysis
from retivas.analysis.row import values
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.core.quantities import QUANTITIES
from retivas.core.types import Findings, Measurement, Quality, Scale
from retivas.errors import InputError
from retivas.store import formats
from retivas.store.arrays import graph_npz, read_arrays
from retivas.store.region_table import regions_csv
from retivas.store.result import describe, read_result
from retivas.store.shapes import shapes_script
from retivas.store.vessel_tables import calibre_csv, segments_csv


def analysis_files(
    analysis: Analysis, *, pictures: bool = True, probability: bool = False, regions: bool = False
) -> dict[str, bytes]:
    """The content of each file of a fresh analysis, by name. Write result.json last: it marks the folder complete."""
    files = {formats.SEGMENTS: segments_csv(analysis), formats.CALIBRE: calibre_csv(analysis)}
    if pictures:
        assert analysis.fundus is not None
        photograph = drawn.preview(analysis.fundus)
        files |= {
            formats.VESSELS: drawn.grey_png(analysis.vessels),
            formats.AV: drawn.av_png(analysis.av),
            formats.FIELD: drawn.grey_png(analysis.findings.field),
            formats.PHOTO: drawn.jpeg(photograph),
            formats.OVERLAY: drawn.jpeg(drawn.overlay(analysis, photograph)),
            formats.GRAPH: graph_npz(analysis),
            formats.SHAPES: shapes_script(analysis),
        }
    if probability:
        found = analysis.segmentation
        files[formats.PROBABILITY] = drawn.grey_png(analysis.vessels if found is None else found.levels)
    if regions:
        files[formats.REGIONS] = regions_csv(analysis)
    result = describe(analysis, values(analysis))
    files[formats.RESULT] = json.dumps(result, ensure_ascii=False, allow_nan=False, indent=1).encode()
    return files


def read_analysis(folder: str | Path, *, vessel_map: bool = True) -> Analysis:
    """The automatic analysis in a photograph's folder, with the values that it was stored with.

    Nothing is measured again. A measurement that the release which stored it lacked is blank. Without
    `vessel_map`, av.png is not decoded, which is most of the time, and `av` is an empty array.
    """
    folder = Path(folder)
    result = read_result(folder)
    if not (folder / formats.GRAPH).is_file():
        raise InputError(f"{folder.name} has no masks or graph: analyse it again without --tables-only")
    landmarks, quality = _landmarks(result["landmarks"]), result["quality"]
    try:
        graph, visible, vessels = read_arrays(folder, result["calibre_vessels"], landmarks.disc)
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError, KeyError) as error:
        raise InputError(f"{formats.GRAPH} in {folder.name} is damaged: analyse the photograph again") from error
    fault = _note(quality["fault"]) if quality["fault"] else None
    findings = Findings(
        Frame(**result["frame"] | {"source_shape": tuple(result["frame"]["source_shape"])}),
        drawn.read_grey_png(folder / formats.FIELD) > 0,
        drawn.read_av_png(folder / formats.AV) if vessel_map else np.empty((0, 0), np.uint8),
        graph,
        landmarks,
        Scale(**result["scale"]),
        Quality(quality["score"], fault, tuple(map(_note, quality["doubts"])), quality["signs"]),
        tuple(map(_note, result["notes"])),
        visible,
    )
    return Analysis(findings, _measurements(result), vessels, result["provenance"])


def _landmarks(stored: dict[str, Any]) -> Landmarks:
    disc, fovea = stored["disc"], stored["fovea"]
    return Landmarks(
        disc and Disc(**disc | {"outline": disc["outline"] and np.array(disc["outline"])}),
        fovea and Fovea(**fovea),
        stored["eye"],
        stored["eye_confidence"],
        tuple(map(_note, stored["notes"])),
    )


def _measurements(result: dict[str, Any]) -> dict[str, Measurement]:
    row, notes = result["values"], defaultdict(list)
    for stored in result["measurement_notes"]:
        for name in stored["columns"].split():
            notes[name].append(_note(stored))
    return {
        name: Measurement(
            name,
            vessels,
            region,
            quantity.unit,
            row.get(name),
            row.get(f"{name}_sd"),
            tuple(notes[name]) if name in row else (Note(Flag.OLDER_RESULT),),
        )
        for quantity in QUANTITIES
        for name, vessels, region in quantity.columns()
    }


def _note(stored: dict[str, str]) -> Note:
    return Note(Flag(stored["flag"]), stored["detail"])
