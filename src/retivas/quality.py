"""Whether a photograph can be graded, and how well: a score from the error that its calibres are expected to have.

There are no human quality grades behind this. The model of the error is that of `measure.uncertainty`.
"""

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.fitted import score as fitted_score
from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc
from retivas.core.photograph import Fundus
from retivas.core.types import Quality
from retivas.core.vessels import VesselGraph
from retivas.graph import Edges, Ruler
from retivas.measure.uncertainty import MAX_RELATIVE_SD, photograph_terms, variances

_DOUBTFUL = 0.8
"""Under this score, a note names the main cause."""
_SHADOWED = 0.9
_BLACK_LEVEL = 4
_MIN_TREE = 0.25
"""How far a vessel tree must reach to count, in field diameters."""
_MIN_POINTS = 20
CAUSES = {
    "blur": (Flag.BLURRED, Flag.SOFT),
    "grain": (Flag.NOISY, Flag.GRAINY),
    "haze": (Flag.HAZY, Flag.LOW_CONTRAST),
    "few_vessels": (Flag.NO_VESSELS, Flag.LOW_QUALITY),
}
"""For each cause: the fault when it makes a photograph ungradable, and the doubt when it does not."""
_TOO_SMALL, _FEWEST_PIXELS = (Flag.TOO_SMALL, Flag.LOW_QUALITY), 320
_OF_A_FUNDUS = (Flag.INFANT, Flag.SCANNING_LASER, Flag.WIDE_FIELD)
_RETINAL_REDNESS = 1.1
"""Red over blue. Even through a dense cataract, a retina has more."""
_BANDS = {"finest": 1, "fine": 2, "middling": 4, "coarse": 16}
"""The working pixels in each cell of the grids on which a picture's detail is judged."""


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
    """Judge how well a photograph can be measured.

    Args:
        fundus: The prepared photograph.
        graph, edges: Its centrelines with their widths, and what the profiles showed.
        disc: Its optic disc, if one was found.
        in_view: The `Segmentation.in_view` of its model.
        given: Whether the user gave the vessels, for then their number tells nothing of the photograph.
        equalised: How surely its contrast has been equalised, from 0 to 1.

    Returns:
        A score that is one half where calibres are expected to be a tenth out. Below that it has a fault.

    >>> import retivas, skimage.data
    >>> from retivas.graph import sample_profiles, with_widths
    >>> analysis = retivas.analyze(skimage.data.retina()[::2, ::2])
    >>> fundus = analysis.fundus
    >>> profiles = sample_profiles(analysis.graph, fundus.pixels, analysis.vessels, fundus.field)
    >>> print(assess(fundus, *with_widths(analysis.graph, profiles), analysis.landmarks.disc).fault)
    None
    """
    signs = _signs(fundus, graph, edges, in_view) | {"equalised": equalised}
    if "blur_px" not in signs:
        green = fundus.working_pixels[::8, ::8, 1][fundus.working_field[::8, ::8]]
        black = not len(green) or np.percentile(green, 90) < _BLACK_LEVEL
        return Quality(0.0, Note(Flag.BLACK if black else _cause(fundus)[0]), signs=signs)
    if given:
        del signs["vessels"]
    parts = variances("calibre", photograph_terms(signs, Ruler(disc, fundus.frame.side).radius_px))
    score = 1 / (1 + sum(parts.values()) / MAX_RELATIVE_SD["crae"] ** 2)
    if score < 0.5:
        return Quality(score, Note(_cause(fundus)[0]), signs=signs)
    doubts = [_cause(fundus)[1]] if score < _DOUBTFUL else []
    doubts += [Flag.SHADOWED] * (signs["visible_share"] < _SHADOWED)
    return Quality(score, doubts=tuple(map(Note, doubts)), signs=signs)


def refused(quality: Quality, kind: Note, *, sure: bool) -> Quality:
    """The quality of a picture that seems of a kind that is not measured, with one cause.

    A poor photograph of a fundus is easily taken for another kind, so its own fault stands unless the kind is `sure`.
    """
    fault = quality.fault and quality.fault.flag
    hides = fault in (Flag.HAZY, Flag.BLURRED) and quality.signs.get("redness", 0) > _RETINAL_REDNESS
    hides |= fault not in (None, Flag.NO_VESSELS) and kind.flag in _OF_A_FUNDUS
    return quality if fault == Flag.BLACK or (hides and not sure) else Quality(0.0, kind, signs=quality.signs)


def picture_signs(fundus: Fundus) -> dict[str, float]:
    """The logarithm of the green channel's contrast at several scales, which needs no vessel to have been found.

    Haze weakens every scale alike, blur the fine ones most, and noise adds to the finest.
    """
    signs, field = {"any": 1.0}, fundus.working_field.view(np.uint8)
    green = fundus.working_pixels[..., 1].astype(np.float32)
    level = cv2.mean(green, field)[0] + 1
    for name, cell in _BANDS.items():
        size = (len(field) // cell,) * 2
        green, field = cv2.resize(green, size, interpolation=cv2.INTER_AREA), cv2.resize(field, size)
        detail = np.abs(cv2.Laplacian(green, cv2.CV_32F))[cv2.erode(field, np.ones((9, 9), np.uint8)) > 0]
        signs[name] = float(np.log((np.sqrt(np.mean(detail**2)) if len(detail) else 0) / level * 20 + 0.01))
    return signs


def _cause(fundus: Fundus) -> tuple[Flag, Flag]:
    """The fault and the doubt that best explain why a photograph is poor."""
    if fundus.frame.side < _FEWEST_PIXELS:
        return _TOO_SMALL
    signs = {name: np.asarray(sign) for name, sign in picture_signs(fundus).items()}
    return CAUSES[max(CAUSES, key=lambda cause: float(fitted_score(f"cause_{cause}", signs)))]


def _signs(fundus: Fundus, graph: VesselGraph, edges: Edges, in_view: np.ndarray | None) -> dict[str, float]:
    """What the errors are predicted from. Blur, grain and contrast are missing if no vessel could be measured."""
    size = 256 if in_view is None else len(in_view)
    field = cv2.resize(fundus.working_field.view(np.uint8), (size, size), interpolation=cv2.INTER_NEAREST_EXACT) > 0
    seen, side = field if in_view is None else field & in_view, fundus.frame.side
    red, _, blue = fundus.working_pixels[::16, ::16][fundus.working_field[::16, ::16]].sum(axis=0) + 1
    signs = {"visible_share": float(seen.sum() / max(field.sum(), 1)), "redness": float(red / blue)}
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
