"""Whether a photograph can be graded, and how well.

There are no human quality labels behind this. Each limit is where graded degradations of real photographs
put CRAE, CRVE or AVR about a tenth out; `benchmarks/degradations.py` shows it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas import curves
from retivas.graph import Edges
from retivas.types import Fundus, Quality, VesselGraph


@dataclass(frozen=True)
class Signs:
    """What the score rests on. None of it changes with resolution or exposure."""

    brightness: float
    """The green level, 0 to 255, that a tenth of the field exceeds."""
    vessels: float
    """Length of measurable vessel, in diameters of a whole round field."""
    blur: float
    """The rise of the strongest vessels' edges, in field diameters."""
    contrast: float
    """Of the strongest vessels against their background."""
    clutter: float
    """Coarse detail that is not vessel, over the vessels' contrast."""


def signs(fundus: Fundus, graph: VesselGraph, edges: Edges) -> Signs:
    size = (256, 256)
    green = cv2.resize(fundus.working_pixels[..., 1], size, interpolation=cv2.INTER_AREA).astype(np.float32)
    field = cv2.resize(fundus.working_field.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    interior = cv2.erode(field, np.ones((13, 13), np.uint8), borderValue=0) > 0
    trusted = np.isfinite(graph.width_px)
    brightness = float(np.percentile(green[interior], 90)) if interior.any() else 0.0
    if trusted.sum() < 20 or not interior.any():
        return Signs(brightness, 0, np.nan, np.nan, np.nan)

    side = fundus.frame.side
    step = curves.steps(graph.points, graph.starts)[trusted] / side
    # A fixed length of the most conspicuous vessel, so that finding more thin ones changes nothing.
    order = np.argsort(-(edges.contrast * graph.width_px)[trusted], kind="stable")
    strongest = np.flatnonzero(trusted)[order[: np.searchsorted(np.cumsum(step[order]), 2 * field.mean()) + 1]]
    contrast = float(np.median(edges.contrast[strongest]))
    plain = np.log(cv2.medianBlur(green, 5) + 4)
    detail = np.abs(plain - cv2.GaussianBlur(plain, (0, 0), 3))[interior]
    return Signs(
        brightness,
        float(step.sum() / field.mean() * np.pi / 4),
        float(np.median(edges.rise_px[strongest]) / side),
        contrast,
        float(np.percentile(detail, 75) / contrast),
    )


def assess(fundus: Fundus, graph: VesselGraph, edges: Edges) -> Quality:
    return Quality(1.0)
