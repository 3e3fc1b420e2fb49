"""Real eyes: the same places seen in each photograph of an eye, and in each of those through other cameras."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas.core.frame import shrink
from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.graph import Ruler, sample_profiles
from retivas.graph.place import field_circle
from retivas.study.registration import register
from retivas.training.widths.camera import photographed
from retivas.training.widths.views import View, chosen_places, view_of, zoomed

PLACES = 256
_RADII = (1.3, 6)
"""Places lie this far from the disc's centre, about where calibres are measured."""
_LARGEST_UNIT_PX = 14
_COPIES = 8
"""Of one eye, shared among its photographs."""


@dataclass(frozen=True, eq=False)
class EyeViews:
    """Widths are in pixels of the eye's first photograph."""

    photographs: list[View]
    copies: list[View]
    log_scales: list[np.ndarray]
    """Per photograph and place: its pixels for each of the first photograph's."""
    off_centre: list[np.ndarray]
    """Per photograph and place: `FieldCircle.off_centre`."""


def eye_views(photographs: Sequence[tuple[np.ndarray, Findings]], seed: int) -> EyeViews | None:
    """The views of one eye's RGB pixels and findings, or None if its first photograph has no disc or few vessels."""
    random, first = np.random.default_rng(seed), photographs[0][1]
    graph = first.graph
    radii = Ruler(first.landmarks.disc, first.frame.side).radii(graph.points)
    chances = np.nan_to_num(graph.segment_width_px)[graph.segment_of_point] ** 2.5 * np.isfinite(graph.width_px)
    chances *= (radii > _RADII[0]) & (radii < _RADII[1])
    if np.count_nonzero(chances) < PLACES:
        return None
    places = chosen_places(chances, graph.label[graph.segment_of_point] == Label.ARTERY, PLACES, random)
    eye = EyeViews([], [], [], [])
    for pixels, findings in photographs:
        own, scale = np.arange(len(chances)), np.ones(len(chances))
        if findings is not first:
            if (match := register(first, findings)) is None:
                continue
            own[:] = -1
            own[match.matched[0]], scale[match.matched[0]] = match.matched[1], match.scale_across
        views = [_view(findings, pixels, own[places], random)]
        zoom = min(_LARGEST_UNIT_PX / views[0].unit_px, 1)
        smaller = shrink(pixels, round(zoom * pixels.shape[1]), round(zoom * pixels.shape[0]))
        for _ in range(max(_COPIES // len(photographs), 2)):
            seen = photographed(smaller, views[0].unit_px * zoom, random, 0.15)[0]
            views.append(_view(findings, seen, own[places], random, wobble_px=0.3))
        log_scale = np.log(scale[places], dtype=np.float32)
        views = [replace(view, log_width=view.log_width - log_scale) for view in views]
        eye.photographs.append(views[0])
        eye.copies.extend(views[1:])
        eye.log_scales.append(log_scale)
        eye.off_centre.append(field_circle(findings.field).off_centre(findings.graph.points[own[places]]))
    return eye


def _view(
    findings: Findings, pixels: np.ndarray, places: np.ndarray, random: np.random.Generator, wobble_px: float = 0
) -> View:
    """The centrelines wobble, as those would that were found in the copy itself."""
    graph, field, zoom = zoomed(findings.graph, findings.field, pixels)
    wobble = cv2.GaussianBlur(random.normal(0, 3.3 * wobble_px, graph.points.shape), (1, 0), 0.01, sigmaY=3)
    graph = replace(graph, points=graph.points + wobble)
    return view_of(sample_profiles(graph, pixels, field, field), places, zoom, random)
