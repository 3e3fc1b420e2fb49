"""The bias that is left when the whole analysis runs on a blurred or smaller copy, with that copy's own mask."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial import KDTree

from retivas.analysis.result import Analysis
from retivas.graph import width_model
from retivas.pipeline import analyze

_CLASSES_OF_WIDTH = (0.025, 0.035, 0.045, 0.06, 0.1)
"""In disc diameters."""
_FEWEST_POINTS = 30


def residuals(analysis: Analysis, random: np.random.Generator) -> Iterator[np.ndarray]:
    """For each copy and class of width: the median change in each of `bias_terms`, and last that in log width."""
    fundus, disc, graph = analysis.fundus, analysis.landmarks.disc, analysis.graph
    assert fundus is not None and disc is not None
    zoom = min(random.uniform(450, 800) / fundus.frame.side, 1)
    blurred = cv2.GaussianBlur(fundus.pixels, (0, 0), disc.diameter_px * random.uniform(0.005, 0.014))
    for pixels in (blurred, cv2.resize(fundus.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)):
        options = [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(85, 100))]
        copy = analyze(cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], options)[1], cv2.IMREAD_COLOR)[..., ::-1])
        if copy.status != "ok":
            continue
        scale = len(pixels) / len(fundus.pixels)
        distance, same = KDTree((copy.graph.points + 0.5) / scale - 0.5).query(graph.points)
        before, after = graph.width_px, copy.graph.width_px[same]
        terms = [
            width_model.bias_terms(w, a.findings.quality.signs["blur_px"])
            for w, a in ((before, analysis), (before * scale, copy))
        ]
        table = np.column_stack([terms[1] - terms[0], np.log(after / scale / before)])
        usable = np.isfinite(table).all(axis=1) & (distance < 0.02 * disc.diameter_px)
        size = np.digitize(graph.segment_width_px[graph.segment_of_point] / disc.diameter_px, _CLASSES_OF_WIDTH)
        for number in range(1, len(_CLASSES_OF_WIDTH)):
            if np.count_nonzero(rows := usable & (size == number)) >= _FEWEST_POINTS:
                yield np.median(table[rows], axis=0)


def fit_residual(rows: np.ndarray) -> np.ndarray:
    """The weights of `bias_terms` with the least absolute error, by reweighted least squares."""
    terms, change, trust = rows[:, :-1], rows[:, -1], np.ones(len(rows))
    for _ in range(30):
        weights = np.linalg.lstsq(terms * trust[:, None], change * trust, rcond=None)[0]
        trust = np.maximum(np.abs(change - terms @ weights), 0.002) ** -0.5
    return np.asarray(weights, np.float16)
