"""Measuring a stored result again under another scale or protocol, without its photograph or the networks."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import simplejpeg

from retivas.analysis import pictures as drawn
from retivas.analysis.result import Analysis
from retivas.analysis.row import values
from retivas.core.choices import Protocol
from retivas.core.threads import one_thread
from retivas.core.types import Scale
from retivas.fundus.scale import chosen_scale
from retivas.measure import in_microns, measure
from retivas.store import formats
from retivas.store.folder import read_analysis, vessel_files
from retivas.store.region_table import regions_csv
from retivas.store.restoring import without_arrays
from retivas.store.result import describe, read_result, result_json
from retivas.store.vessel_tables import calibre_csv, segments_csv

_OF_THE_SCALE = ("microns_per_pixel", "scale_source", "magnification", "flags", "notes")


def measured_again(
    folder: Path,
    *,
    microns_per_pixel: float | Literal["disc"] | None = None,
    axial_length_mm: float | None = None,
    refraction_d: float | None = None,
    protocol: Protocol = "default",
    regions: bool = False,
) -> dict[str, bytes] | None:
    """Return the files of a photograph's folder that differ under these settings, as a fresh analysis makes them.

    A new scale needs result.json alone. Another protocol, or regions.csv, needs the graph and the masks, and None is
    returned if the folder has none. Raises `InputError` if the scale cannot be true of this photograph.
    """
    result = read_result(folder)
    same_protocol = protocol == result["protocol"]
    needs_arrays = regions or not same_protocol
    if needs_arrays and not (folder / formats.GRAPH).is_file():
        return None
    stored = read_analysis(folder) if needs_arrays else without_arrays(result)
    scale = chosen_scale(stored.findings.scale, stored.findings.frame, microns_per_pixel, axial_length_mm, refraction_d)
    settings = stored.provenance["settings"] | {"microns_per_pixel": microns_per_pixel}
    stored = replace(stored, provenance=stored.provenance | {"settings": settings})
    if same_protocol:
        analysis, row = _rescaled(stored, result["values"], scale)
        files = {}
    else:
        with one_thread():
            analysis = replace(
                measure(replace(stored.findings, scale=scale, protocol=protocol)), provenance=stored.provenance
            )
        photograph = simplejpeg.decode_jpeg((folder / formats.PHOTO).read_bytes())
        row, files = values(analysis), vessel_files(analysis, drawn.overlay(analysis, photograph))
        files |= {formats.SEGMENTS: segments_csv(analysis), formats.CALIBRE: calibre_csv(analysis)}
    if regions:
        files[formats.REGIONS] = regions_csv(analysis)
    return files | {formats.RESULT: result_json(result | describe(analysis, row))}


def _rescaled(stored: Analysis, row: dict[str, Any], scale: Scale) -> tuple[Analysis, dict[str, Any]]:
    """Return the analysis at another scale, and its row. What rests on the graph stays as it was stored."""
    findings = replace(stored.findings, scale=scale)
    measurements = in_microns(stored.measurements, stored.calibre_vessels, findings.microns_per_pixel)
    analysis = replace(stored, findings=findings, measurements=measurements)
    changed = {*_OF_THE_SCALE, *measurements, *(f"{name}_sd" for name in measurements)}
    return analysis, row | {name: value for name, value in values(analysis).items() if name in changed}
