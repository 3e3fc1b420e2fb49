"""What the editor's page is told about one eye."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from retivas.corrections.eye import ReviewedEye
from retivas.graph import forest_of
from retivas.images import AV_COLOURS
from retivas.review.report.corrected_pictures import data_url
from retivas.review.report.index import index_entry
from retivas.store import values
from retivas.store.pictures import PREVIEW_SIDE


def eye_state(eye: ReviewedEye) -> dict[str, Any]:
    """Everything that an edit can change."""
    reviewed = eye.reviewed()
    analysis, graph = reviewed.analysis, reviewed.analysis.graph
    forest = forest_of(analysis.findings)
    cells = values(analysis)
    return {
        "result": eye.result,
        "edits": reviewed.edits,
        "cells": cells,
        "index": index_entry(cells),
        "automatic": values(eye.automatic),
        "av": data_url(_small_av_png(analysis.av), "png"),
        "size": analysis.av.shape[::-1],
        "labels": graph.label.tolist(),
        "vessel": forest.vessel_of_segment.tolist(),
        "parent": forest.parent_of_segment.tolist(),
        "measured": [
            {"line": _line(graph.points[found.points]), "width": found.width_px, "kind": found.label.name.lower()}
            for found in analysis.measured_vessels
        ],
    }


def segment_shapes(eye: ReviewedEye) -> list[dict[str, Any]]:
    graph = eye.automatic.graph
    spans = map(graph.span, range(len(graph)))
    return [{"line": _line(graph.points[span]), "radius": float(np.median(graph.radius_px[span]))} for span in spans]


def _small_av_png(labels: np.ndarray) -> bytes:
    """At the size of photo.jpg and with a palette, which is far quicker to make and to show than av.png."""
    picture, encoded = Image.fromarray(labels), io.BytesIO()
    picture.putpalette(AV_COLOURS.tobytes())
    picture.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), Image.Resampling.NEAREST, reducing_gap=None)
    picture.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def _line(points: np.ndarray) -> list[list[float]]:
    """As (x, y), with only the points that drawing needs."""
    corners = cv2.approxPolyDP(points[:, ::-1].astype(np.float32), 0.2, False)
    return list(corners[:, 0].astype(float).round(1).tolist())
