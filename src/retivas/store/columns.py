"""The columns of results.csv: what each means, and its value for one analysis."""

from collections import defaultdict
from dataclasses import asdict, dataclass

import numpy as np

from retivas.core.types import Analysis, Label, VesselGraph
from retivas.measure import microns_per_pixel
from retivas.measure.definitions import QUANTITIES

Value = str | float | int | bool | None


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    """`text` and `true/false` are not numbers; `1` is a ratio; `DD` is the disc's diameter."""
    definition: str
    vessels: str = ""
    region: str = ""
    source: str = ""


_ABOUT_THE_IMAGE = (
    Column("id", "text", "The manifest's id, else the path below the input folder"),
    Column("status", "text", "ok, ungradable or failed"),
    Column("reason", "text", "Why the status is not ok"),
    Column("notes", "text", "Why any value is blank or doubtful"),
    Column("folder", "text", "This image's folder, relative to results.csv"),
    Column("quality", "1", "From 0 to 1; under 0.5 is ungradable"),
    Column("eye", "text", "left or right: as given, else from DICOM, else from the photograph"),
    Column("corrected", "true/false", "Whether a person corrected or rejected the result"),
    Column("disc_x", "px", "Column of the optic disc's centre, from the centre of the top-left pixel"),
    Column("disc_y", "px", "Row of the optic disc's centre"),
    Column("disc_diameter_px", "px", "Diameter of the circle with the disc's area"),
    Column("fovea_x", "px", "Column of the fovea"),
    Column("fovea_y", "px", "Row of the fovea"),
    Column("microns_per_pixel", "um/px", "Size of a pixel on the retina"),
    Column("scale_source", "text", "given, dicom or disc estimate"),
    Column("disc_confidence", "1", "The network's confidence in the disc; blank for one that a person placed"),
    Column("fovea_confidence", "1", "The network's confidence that the fovea is within a disc radius of this place"),
    Column("eye_confidence", "1", "The network's confidence in left or right; blank if the eye was given"),
    Column("field_diameter_px", "px", "Diameter of the field of view"),
    Column("av_disagreement", "1", "Share of the centreline with colour votes where they name the other class"),
)  # fmt: skip
_LEADING = (
    *(column.name for column in _ABOUT_THE_IMAGE[:15]),
    *("crae_px", "crve_px", "crae_um", "crve_um", "avr", "crae_px_sd", "crve_px_sd", "avr_sd", "n_arteries", "n_veins"),
    *("tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density"),
)


def _columns() -> dict[str, Column]:
    columns = list(_ABOUT_THE_IMAGE)
    for quantity in QUANTITIES:
        for region in quantity.regions:
            for vessels in quantity.vessels:
                name = quantity.name(vessels, region)
                columns.append(Column(name, quantity.unit, quantity.definition, vessels, region, quantity.source))
                if quantity.uncertain:
                    columns.append(
                        Column(f"{name}_sd", quantity.unit, f"Standard uncertainty of {name}", vessels, region)
                    )
    by_name = {column.name: column for column in columns}
    return {name: by_name[name] for name in _LEADING} | by_name


COLUMNS = _columns()
"""Every column by name, in order."""


def data_dictionary() -> list[dict[str, str]]:
    return [asdict(column) for column in COLUMNS.values()]


def values(analysis: Analysis) -> dict[str, Value]:
    """Every column but `id` and `folder`, which belong to a run. None is blank."""
    findings, landmarks = analysis.findings, analysis.landmarks
    disc, fovea, microns = landmarks.disc, landmarks.fovea, microns_per_pixel(findings)
    row: dict[str, Value] = {
        "status": analysis.status,
        "reason": findings.quality.fault,
        "notes": "; ".join(_notes(analysis)),
        "quality": findings.quality.score,
        "eye": landmarks.eye,
        "corrected": analysis.corrected,
        "microns_per_pixel": microns,
        "scale_source": findings.scale.source if microns else None,
        "eye_confidence": landmarks.eye_confidence,
        "field_diameter_px": findings.frame.side,
        "av_disagreement": _disagreement(analysis.graph),
    }
    if disc:
        row |= {"disc_x": disc.column, "disc_y": disc.row, "disc_diameter_px": disc.diameter_px}
        row["disc_confidence"] = disc.confidence
    if fovea:
        row |= {"fovea_x": fovea.column, "fovea_y": fovea.row, "fovea_confidence": fovea.confidence}
    for name, measurement in analysis.measurements.items():
        row[name], row[f"{name}_sd"] = measurement.value, measurement.sd
    return {name: rounded(row.get(name)) for name in COLUMNS if name not in ("id", "folder")}


def rounded(value: Value) -> Value:
    """Six significant digits, more than any measurement holds; None for what is not a number."""
    if isinstance(value, float | np.floating):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return value


def _disagreement(graph: VesselGraph) -> float | None:
    by_colour = graph.colour_label
    compared = graph.length_px * ((by_colour != Label.UNCLASSIFIED) & np.isin(graph.label, (Label.ARTERY, Label.VEIN)))
    return float(compared[by_colour != graph.label].sum() / compared.sum()) if compared.any() else None


def _notes(analysis: Analysis) -> list[str]:
    """Each doubt once, and each reason for a blank once, with the first columns that it blanks."""
    blank, doubts = defaultdict(list), []
    for name in COLUMNS:
        if (measurement := analysis.measurements.get(name)) is None:
            continue
        if measurement.value is None:
            blank[measurement.note].append(name)
        elif measurement.note:
            doubts += measurement.note.split("; ")
    reasons = [
        f"{reason} (blank: {', '.join(names[:3])}{f' and {len(names) - 3} more' if len(names) > 3 else ''})"
        for reason, names in blank.items()
    ]
    return [*analysis.findings.notes, *analysis.landmarks.notes, *dict.fromkeys(doubts), *reasons]
