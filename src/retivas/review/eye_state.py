"""What the editor's page is told about one eye."""

from typing import Any

import cv2
import numpy as np

from retivas.corrections.eye import ReviewedEye
from retivas.corrections.vessels import vessel_trees
from retivas.review.corrected_pictures import data_url
from retivas.review.index import index_entry
from retivas.store import values
from retivas.store.pictures import av_png


def eye_state(eye: ReviewedEye) -> dict[str, Any]:
    """Everything that an edit can change."""
    reviewed = eye.reviewed()
    analysis, graph = reviewed.analysis, reviewed.analysis.graph
    vessel, parent = vessel_trees(graph, analysis.landmarks.disc)
    cells = values(analysis)
    return {
        "result": eye.result,
        "edits": reviewed.edits,
        "cells": cells,
        "index": index_entry(cells),
        "automatic": values(eye.automatic),
        "av": data_url(av_png(analysis.av), "png"),
        "labels": graph.label.tolist(),
        "vessel": vessel.tolist(),
        "parent": parent.tolist(),
        "measured": [
            {"line": _line(graph.points[found.points]), "width": found.width_px, "kind": found.label.name.lower()}
            for found in analysis.measured_vessels
        ],
    }


def segment_shapes(eye: ReviewedEye) -> list[dict[str, Any]]:
    graph = eye.automatic.graph
    spans = map(graph.span, range(len(graph)))
    return [{"line": _line(graph.points[span]), "radius": float(np.median(graph.radius_px[span]))} for span in spans]


def _line(points: np.ndarray) -> list[list[float]]:
    """As (x, y), with only the points that drawing needs."""
    corners = cv2.approxPolyDP(points[:, ::-1].astype(np.float32), 0.2, False)
    return list(corners[:, 0].astype(float).round(1).tolist())
