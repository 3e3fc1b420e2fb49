"""One analysis as a row of results.csv."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from retivas.core.columns import COLUMNS, Value
from retivas.core.flags import ORDINARY
from retivas.core.vessels import Label, VesselGraph
from retivas.graph.ruler import Ruler

if TYPE_CHECKING:
    from retivas.analysis.result import Analysis


def values(analysis: "Analysis") -> dict[str, Value]:
    """Make an analysis's row of results.csv.

    Args:
        analysis: A fresh or a stored analysis.

    Returns:
        Every column but `id` and `folder`, which belong to a run. None is blank.

    >>> import retivas, skimage.data
    >>> row = values(retivas.analyze(skimage.data.retina()[::2, ::2]))
    >>> row["status"], row["crae_um"]
    ('ok', None)
    """
    findings, landmarks = analysis.findings, analysis.landmarks
    disc, fovea, microns, quality = landmarks.disc, landmarks.fovea, findings.microns_per_pixel, findings.quality
    scale = findings.scale
    row: dict[str, Value] = {
        "status": analysis.status,
        "reason": str(quality.fault or ""),
        "notes": "; ".join(_notes(analysis)),
        "flags": ";".join(analysis.flags),
        "verdict": analysis.verdict,
        "grader": analysis.grader,
        "quality": quality.score,
        "blur": quality.signs.get("blur_px", np.nan) / (2 * Ruler(disc, findings.frame.side).radius_px),
        "visible_share": quality.signs.get("visible_share"),
        "eye": landmarks.eye,
        "corrected": analysis.corrected,
        "microns_per_pixel": scale.microns_per_pixel or microns,
        "scale_source": scale.source if microns else None,
        "magnification": scale.magnification if microns or scale.magnification != 1 else None,
        "eye_confidence": landmarks.eye_confidence,
        "field_diameter_px": findings.frame.side,
        "av_disagreement": None if _by_colour(analysis) else _disagreement(analysis.graph),
    }
    if disc:
        row["disc_y"], row["disc_x"] = findings.frame.points_to_file(disc.centre).tolist()
        row |= {"disc_diameter_px": disc.diameter_px, "disc_confidence": disc.confidence}
        row["disc_offset"] = 2 * np.hypot(*findings.frame.resized(1).points_to_working(disc.centre))
    if fovea:
        row["fovea_y"], row["fovea_x"] = findings.frame.points_to_file(np.array([fovea.row, fovea.column])).tolist()
        row["fovea_confidence"] = fovea.confidence
    if landmarks.cup and not quality.fault:
        row |= {"cup_disc_ratio": landmarks.cup.ratio, "cup_disc_ratio_sd": landmarks.cup.ratio_sd}
    for name, measurement in analysis.measurements.items():
        row[name], row[f"{name}_sd"] = measurement.value, measurement.sd
    return {name: rounded(row.get(name)) for name in COLUMNS if name not in ("id", "folder")}


def rounded(value: Value) -> Value:
    """Six significant digits, more than any measurement holds; None for what is not a number."""
    if isinstance(value, float | np.floating):
        return float(f"{value:.6g}") if abs(value) < np.inf else None
    return value


def _by_colour(analysis: "Analysis") -> bool:
    """Whether the colour votes gave the classes, and so cannot disagree with them."""
    provenance = analysis.provenance
    return bool(provenance) and provenance["settings"]["av"] != "network" and "av_mask" not in provenance["given"]


def _disagreement(graph: VesselGraph) -> float | None:
    by_colour = graph.colour_label
    compared = graph.length_px * ((by_colour != Label.UNCLASSIFIED) & np.isin(graph.label, (Label.ARTERY, Label.VEIN)))
    return float(compared[by_colour != graph.label].sum() / compared.sum()) if compared.any() else None


def _notes(analysis: "Analysis") -> list[str]:
    """Each doubt and each reason for a blank once, with the columns that it blanks. Ordinary ones are only flags."""
    blank, doubts = defaultdict(list), list(analysis.findings.all_notes)
    for measurement in filter(None, map(analysis.measurements.get, COLUMNS)):
        if measurement.value is not None:
            doubts += measurement.notes
        elif measurement.notes[0].flag not in ORDINARY:
            blank[measurement.notes[0]].append(measurement.name)
    words = ["accepted in review"] * (analysis.verdict == "accepted")
    words += [str(note) for note in doubts if note.flag not in ORDINARY and note not in blank]
    words += [
        f"{reason} (blank: {', '.join(names[:3])}{f' and {len(names) - 3} more' if len(names) > 3 else ''})"
        for reason, names in blank.items()
    ]
    return list(dict.fromkeys(words))
