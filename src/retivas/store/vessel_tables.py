"""A photograph's own tables: segments.csv, and calibre.csv with the widths behind its equivalents."""

from typing import Any

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core import curves
from retivas.core.vessels import Label
from retivas.graph import forest_of
from retivas.measure.tortuosity import SMOOTHING_RADII, tortuosity
from retivas.measure.unit import usual_radius_px

CLASS_NAMES = {
    Label.ARTERY: "artery",
    Label.VEIN: "vein",
    Label.UNCLASSIFIED: "unclassified",
    Label.BACKGROUND: "excluded",
}


def segments_csv(analysis: Analysis) -> bytes:
    """A row for each stretch of vessel between junctions."""
    graph, forest = analysis.graph, forest_of(analysis.findings)
    parents = np.array([vessel.parent for vessel in forest.vessels] + [-1] * len(graph), int)[forest.vessel_of_segment]
    lines = [graph.points[graph.span(segment)] for segment in range(len(graph))]
    bends = tortuosity(lines, SMOOTHING_RADII * usual_radius_px(forest))
    ends = analysis.findings.frame.points_to_file(graph.points[graph.end_point])
    first, last = ends[::2], ends[1::2]
    measured = {
        int(s) for vessel in analysis.measured_vessels for s in np.unique(graph.segment_of_point[vessel.points])
    }
    columns = {
        "segment": range(len(graph)),
        "vessel": forest.vessel_of_segment,
        "class": [CLASS_NAMES[label] for label in graph.label.tolist()],
        "artery_probability": graph.artery_probability,
        "network_artery_probability": graph.network_probability,
        "colour_artery_votes": graph.colour_votes[:, 0],
        "colour_vein_votes": graph.colour_votes[:, 1],
        "colour_class": [CLASS_NAMES[label] for label in graph.colour_label.tolist()],
        "length_px": bends.length,
        "width_px": curves.medians(forest.width_px, graph.starts),
        "tortuosity": bends.arc_over_chord,
        "curvature_per_px": bends.mean_curvature,
        "squared_curvature_per_px2": bends.mean_squared_curvature,
        "tortuosity_density_per_px": bends.grisan_density,
        "in_calibre": ["true" if segment in measured else "false" for segment in range(len(graph))],
        "x_start": first[:, 1],
        "y_start": first[:, 0],
        "x_end": last[:, 1],
        "y_end": last[:, 0],
        "parent_vessel": np.where(parents < 0, np.nan, parents),
    }
    return _csv(columns)


def calibre_csv(analysis: Analysis) -> bytes:
    """A row for each vessel that entered an equivalent. Knudtson's formula on `width_px` gives that equivalent."""
    graph, vessels, disc = analysis.graph, [v for v in analysis.calibre_vessels if v.entered], analysis.landmarks.disc
    middles = np.array([vessel.points[len(vessel.points) // 2] for vessel in vessels], int)
    places = analysis.findings.frame.points_to_file(graph.points[middles])
    offsets = graph.points[middles] - (disc.centre if disc else 0)
    return _csv(
        {
            "region": [vessel.region for vessel in vessels],
            "class": [CLASS_NAMES[vessel.label] for vessel in vessels],
            "width_px": [vessel.width_px for vessel in vessels],
            "width_px_sd": np.array([vessel.width_sd_px for vessel in vessels], float),
            "angle_deg": np.degrees(np.arctan2(-offsets[:, 0], offsets[:, 1])) % 360,
            "share_outside_zone": [vessel.share_outside_zone for vessel in vessels],
            "correction": [vessel.correction for vessel in vessels],
            "vessel": forest_of(analysis.findings).vessel_of_point[middles],
            "x": places[:, 1],
            "y": places[:, 0],
            "measured_width_px": [vessel.measured_width_px for vessel in vessels],
            "probability": np.array([vessel.probability for vessel in vessels], float),
            "by_hand": ["true" if vessel.by_hand else "false" for vessel in vessels],
        }
    )


def _csv(columns: dict[str, Any]) -> bytes:
    """Every cell is a number or one of this module's own words, so none needs quotes. NaN is blank."""
    cells = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values()]
    line = ",".join("%s" if len(column) and isinstance(column[0], str) else "%.6g" for column in cells) + "\r\n"
    rows = "".join([line % row for row in zip(*cells, strict=True)])
    return (",".join(columns) + "\r\n" + rows.replace("nan", "")).encode()
