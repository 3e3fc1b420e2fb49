"""Whether a photograph can be graded, and how well: a score from the error that its calibres are expected to have.

There are no human quality grades behind this. The model of the error is that of `measure.uncertainty`.
"""

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc
from retivas.core.photograph import Fundus
from retivas.core.types import Quality
from retivas.core.vessels import VesselGraph
from retivas.graph import Edges, Ruler
from retivas.measure.uncertainty import MAX_RELATIVE_SD, photograph_terms, variances

_DOUBTFUL = 0.75
"""Under this score, a note names the main cause."""
_SHADOWED = 0.9
_BLACK_LEVEL = 4
_MIN_TREE = 0.25
"""How far a vessel tree must reach to count, in field diameters."""
_MIN_POINTS = 20
_CAUSES = {
    "blur": (Flag.BLURRED, Flag.SOFT),
    "heavy_blur": (Flag.BLURRED, Flag.SOFT),
    "grain": (Flag.NOISY, Flag.GRAINY),
    "haze": (Flag.HAZY, Flag.LOW_CONTRAST),
    "coarse": (Flag.TOO_SMALL, Flag.LOW_QUALITY),
    "few_vessels": (Flag.NO_VESSELS, Flag.LOW_QUALITY),
}
"""For each term of the error: the fault when it makes a photograph ungradable, and the doubt when it does not."""


def assess(
    fundus: Fundus,
    graph: VesselGraph,
    edges: Edges,
    disc: Disc | None,
    in_view: np.ndarray | None = None,
    *,
    given: bool = False,
    equalised: float = 0,
) -> Quality:
    """The quality of a photograph, from its graph with widths and the `Segmentation.in_view` of its model.

    The score is one half where calibres are expected to be a tenth out, and the photograph is ungradable below that.
    Say if the vessels were `given`, for then their number tells nothing of the photograph.
    """
    signs = _signs(fundus, graph, edges, in_view) | {"equalised": equalised}
    if "blur_px" not in signs:
        green = fundus.working_pixels[::8, ::8, 1][fundus.working_field[::8, ::8]]
        black = not len(green) or np.percentile(green, 90) < _BLACK_LEVEL
        return Quality(0.0, Note(Flag.BLACK if black else Flag.NO_VESSELS), signs=signs)
    if given:
        del signs["vessels"]
    parts = variances("calibre", photograph_terms(signs, Ruler(disc, fundus.frame.side).radius_px))
    score = 1 / (1 + sum(parts.values()) / MAX_RELATIVE_SD["crae"] ** 2)
    fault, doubt = _CAUSES[max(_CAUSES, key=parts.__getitem__)]
    if score < 0.5:
        return Quality(score, Note(fault), signs=signs)
    doubts = [doubt] * (score < _DOUBTFUL) + [Flag.SHADOWED] * (signs["visible_share"] < _SHADOWED)
    return Quality(score, doubts=tuple(map(Note, doubts)), signs=signs)


def refused(quality: Quality, kind: Note, *, sure: bool) -> Quality:
    """The quality of a picture of a kind that is not measured. A very poor picture's kind is only a guess."""
    if quality.fault == Note(Flag.BLACK):
        return quality
    if sure or quality.fault is None:
        return Quality(0.0, kind, signs=quality.signs)
    return Quality(0.0, Note(kind.flag, f"{kind}, or else {quality.fault}"), (quality.fault,), signs=quality.signs)


def _signs(fundus: Fundus, graph: VesselGraph, edges: Edges, in_view: np.ndarray | None) -> dict[str, float]:
    """What the errors are predicted from. Blur, grain and contrast are missing if no vessel could be measured."""
    size = 256 if in_view is None else len(in_view)
    field = cv2.resize(fundus.working_field.view(np.uint8), (size, size), interpolation=cv2.INTER_NEAREST_EXACT) > 0
    seen, side = field if in_view is None else field & in_view, fundus.frame.side
    signs = {"visible_share": float(seen.sum() / max(field.sum(), 1))}
    trusted = np.flatnonzero(np.isfinite(graph.width_px) & _in_trees(graph, _MIN_TREE * side))
    if len(trusted) < _MIN_POINTS:
        return signs
    step = curves.steps(graph.points, graph.starts) / side
    # A fixed length of the most conspicuous vessel, so that finding more thin ones changes nothing.
    ranked = trusted[np.argsort(-(edges.contrast * graph.width_px)[trusted], kind="stable")]
    strongest = ranked[: np.searchsorted(np.cumsum(step[ranked]), 2 * field.mean()) + 1]
    return signs | {
        "blur_px": edges.blur_px,
        "grain": edges.grain,
        "contrast": float(np.median(edges.contrast[strongest])),
        # The measurable length of long vessels, in diameters of a whole round field.
        "vessels": float(step[trusted].sum() / max(seen.mean(), 0.3) * np.pi / 4),
    }


def _in_trees(graph: VesselGraph, reach_px: float) -> np.ndarray:
    """Per point: whether the segments joined to it span `reach_px`. Fur, text and noise give only scraps."""
    count = len(graph) + len(graph.nodes)
    if not count:
        return np.zeros(0, bool)
    joined = np.where(graph.end_node >= 0, len(graph) + graph.end_node, graph.end_link // 2)
    ends = np.flatnonzero(joined >= 0)
    leader = list(range(count))

    def lead(member: int) -> int:
        while leader[member] != member:
            leader[member] = member = leader[leader[member]]
        return member

    for segment, other in zip((ends // 2).tolist(), joined[ends].tolist(), strict=True):
        leader[lead(segment)] = lead(other)
    tree = np.array(list(map(lead, range(len(graph)))), int)[graph.segment_of_point]
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for axis in (0, 1):
        np.minimum.at(low[axis], tree, graph.points[:, axis])
        np.maximum.at(high[axis], tree, graph.points[:, axis])
    return np.hypot(*(high - low))[tree] > reach_px
