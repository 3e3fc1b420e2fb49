"""Whether a photograph can be graded, and how well.

There are no human quality labels behind this. `benchmarks/degradations.py` ties the score to the calibre error that
graded degradations of real photographs cause.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.types import Disc, Fundus, Quality, VesselGraph
from retivas.graph import Edges, Ruler

_DOUBTFUL = 0.75
"""Around this score, degraded photographs have calibres a tenth out."""

_MIN_BRIGHTNESS = 4
_MAX_BLUR = 0.046
_MIN_CONTRAST = 0.08
_MAX_GRAIN = 0.16
_MIN_VESSELS, _MIN_VESSELS_WITHOUT_DISC = 1.2, 2.0
_MAX_CLUTTER, _MAX_CLUTTER_WITHOUT_DISC = 0.12, 0.055
_MIN_TREE = 0.25
"""How far a vessel tree must reach to count, in field diameters."""
_VERDICTS = {
    "brightness": (Flag.BLACK, Flag.LOW_QUALITY),
    "clutter": (Flag.NOT_FUNDUS, Flag.LOW_QUALITY),
    "blur": (Flag.BLURRED, Flag.SOFT),
    "contrast": (Flag.HAZY, Flag.LOW_CONTRAST),
    "grain": (Flag.NOISY, Flag.GRAINY),
    "vessels": (Flag.NO_VESSELS, Flag.LOW_QUALITY),
}
"""What is said of each sign past its limit and near it, in the order in which one fault explains those after it."""


@dataclass(frozen=True)
class Signs:
    """What the score rests on. Blur and contrast are NaN when no vessel can be measured."""

    brightness: float
    """The green level, 0 to 255, that a tenth of the field exceeds."""
    clutter: float
    """Coarse detail other than vessels, as a share of the brightness. A retina has little."""
    vessels: float
    """Measurable length of long vessels, in diameters of a whole round field."""
    blur: float
    """The rise of the strongest vessels' edges, in disc diameters."""
    contrast: float
    """Of the strongest vessels against their background."""


def assess(
    fundus: Fundus, graph: VesselGraph, edges: Edges, disc: Disc | None, in_view: np.ndarray | None = None
) -> Quality:
    """A score from the sign that is nearest its limit: one half at the limit, and ungradable below."""
    found = signs(fundus, graph, edges, disc)
    excess = {
        "brightness": _MIN_BRIGHTNESS / max(found.brightness, 1e-3),
        "clutter": found.clutter / (_MAX_CLUTTER if disc else _MAX_CLUTTER_WITHOUT_DISC),
        "blur": found.blur / _MAX_BLUR,
        "contrast": _MIN_CONTRAST / found.contrast,
        "grain": edges.grain / _MAX_GRAIN,
        "vessels": (_MIN_VESSELS if disc else _MIN_VESSELS_WITHOUT_DISC) / max(found.vessels, 1e-3),
    }
    scores = {sign: float(1 / (1 + ratio**3)) for sign, ratio in excess.items() if not np.isnan(ratio)}
    faults = [fault for sign, (fault, _) in _VERDICTS.items() if excess[sign] > 1]
    if faults:
        return Quality(min(scores.values()), Note(faults[0]))
    doubts = [_VERDICTS[sign][1] for sign, score in scores.items() if score < _DOUBTFUL]
    return Quality(min(scores.values()), doubts=tuple(map(Note, doubts)))


def signs(fundus: Fundus, graph: VesselGraph, edges: Edges, disc: Disc | None) -> Signs:
    size = (256, 256)
    green = cv2.resize(fundus.working_pixels[..., 1], size, interpolation=cv2.INTER_AREA).astype(np.float32)
    field = cv2.resize(fundus.working_field.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    interior = cv2.erode(field, np.ones((13, 13), np.uint8), borderValue=0) > 0
    brightness = clutter = 0.0
    if interior.any():
        plain = np.log(cv2.medianBlur(green, 5) + 4)
        clutter = float(np.percentile(np.abs(plain - cv2.GaussianBlur(plain, (0, 0), 3))[interior], 75))
        brightness = float(np.percentile(green[interior], 90))

    side = fundus.frame.side
    trusted = np.flatnonzero(np.isfinite(graph.width_px) & _in_trees(graph, _MIN_TREE * side))
    if len(trusted) < 20:
        return Signs(brightness, clutter, 0, np.nan, np.nan)
    step = curves.steps(graph.points, graph.starts) / side
    # A fixed length of the most conspicuous vessel, so that finding more thin ones changes nothing.
    ranked = trusted[np.argsort(-(edges.contrast * graph.width_px)[trusted], kind="stable")]
    strongest = ranked[: np.searchsorted(np.cumsum(step[ranked]), 2 * field.mean()) + 1]
    return Signs(
        brightness,
        clutter,
        float(step[trusted].sum() / max(field.mean(), 0.1) * np.pi / 4),
        float(np.median(edges.rise_px[strongest]) / (2 * Ruler(disc, side).radius_px)),
        float(np.median(edges.contrast[strongest])),
    )


def _in_trees(graph: VesselGraph, reach_px: float) -> np.ndarray:
    """Per point: whether the segments joined to it span `reach_px`. Fur, text and noise give only scraps."""
    count = len(graph) + len(graph.nodes)
    if not count:
        return np.zeros(0, bool)
    joined = np.where(graph.end_node >= 0, len(graph) + graph.end_node, graph.end_link // 2)
    ends = np.flatnonzero(joined >= 0)
    ties = coo_array((np.ones(len(ends)), (ends // 2, joined[ends])), (count, count))
    tree = connected_components(ties, directed=False)[1][graph.segment_of_point]
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for axis in (0, 1):
        np.minimum.at(low[axis], tree, graph.points[:, axis])
        np.maximum.at(high[axis], tree, graph.points[:, axis])
    return np.hypot(*(high - low))[tree] > reach_px
