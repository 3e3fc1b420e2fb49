"""segments.csv: a row per vessel segment."""

import csv
import io

import numpy as np

from retivas.core.types import Analysis, Label
from retivas.graph import vessel_numbers
from retivas.measure import tortuosity
from retivas.measure.tortuosity import SMOOTHING
from retivas.store.columns import rounded

CLASS_NAMES = {
    Label.ARTERY: "artery",
    Label.VEIN: "vein",
    Label.UNCLASSIFIED: "unclassified",
    Label.BACKGROUND: "excluded",
}


def segments_csv(analysis: Analysis) -> bytes:
    graph = analysis.graph
    lines = [graph.points[graph.span(segment)] for segment in range(len(graph))]
    bends = tortuosity(lines, SMOOTHING * analysis.findings.frame.side)
    first, last = graph.points[graph.starts[:-1]], graph.points[graph.starts[1:] - 1]
    measured = {
        int(s) for vessel in analysis.measured_vessels for s in np.unique(graph.segment_of_point[vessel.points])
    }
    columns = {
        "segment": range(len(graph)),
        "vessel": vessel_numbers(graph).tolist(),
        "class": [CLASS_NAMES[label] for label in graph.label.tolist()],
        "artery_probability": graph.artery_probability,
        "network_artery_probability": graph.network_probability,
        "colour_artery_votes": graph.colour_votes[:, 0],
        "colour_vein_votes": graph.colour_votes[:, 1],
        "colour_class": [CLASS_NAMES[label] for label in graph.colour_label.tolist()],
        "length_px": bends.length,
        "width_px": graph.segment_width_px,
        "tortuosity": bends.arc_over_chord,
        "curvature_per_px": bends.mean_curvature,
        "squared_curvature_per_px2": bends.mean_squared_curvature,
        "tortuosity_density_per_px": bends.grisan_density,
        "in_calibre": ["true" if segment in measured else "false" for segment in range(len(graph))],
        "x_start": first[:, 1],
        "y_start": first[:, 0],
        "x_end": last[:, 1],
        "y_end": last[:, 0],
    }
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    cells = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    writer.writerows(zip(*(map(rounded, column) for column in cells), strict=True))  # type: ignore[call-overload]
    return text.getvalue().encode()
