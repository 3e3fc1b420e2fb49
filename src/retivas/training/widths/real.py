"""Real eyes: the same places seen in each photograph of an eye, and in each of those through other cameras."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas.core.types import Findings
from retivas.graph import Ruler
from retivas.study.registration import register
from retivas.training.widths.camera import photographed
from retivas.training.widths.views import Scene, View, view_of

PLACES = 192
_RADII = 6
"""Places lie this near the disc, where calibres are measured."""
_LARGEST_UNIT_PX = 16
_COPIES = 10
"""Of one eye, shared among its photographs."""


@dataclass(frozen=True, eq=False)
class EyeViews:
    """Widths are in pixels of the eye's first photograph."""

    photographs: list[View]
    copies: list[View]


def eye_views(photographs: Sequence[tuple[np.ndarray, Findings]], seed: int) -> EyeViews | None:
    """The views of one eye's RGB pixels and findings, or None if its first photograph has no disc or few vessels."""
    random, first = np.random.default_rng(seed), photographs[0][1]
    radii = Ruler(first.landmarks.disc, first.frame.side).radii(first.graph.points)
    chances = np.nan_to_num(first.graph.width_px) ** 2 * ((radii > 1) & (radii < _RADII))
    if np.count_nonzero(chances) < PLACES:
        return None
    places = random.choice(len(chances), PLACES, replace=False, p=chances / chances.sum())
    eye = EyeViews([], [])
    for pixels, findings in photographs:
        own, scale = np.arange(len(chances)), np.ones(len(chances))
        if findings is not first:
            if findings.landmarks.disc is None or (match := register(first, findings)) is None:
                continue
            own[:] = -1
            own[match.matched[0]], scale[match.matched[0]] = match.matched[1], match.scale_across
        scene = _around_disc(pixels, findings)
        views = [view_of(scene, scene.pixels, own[places])]
        zoom = min(_LARGEST_UNIT_PX / views[0].unit_px, 1)
        smaller = cv2.resize(scene.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for _ in range(_COPIES // len(photographs)):
            seen = photographed(smaller, views[0].unit_px * zoom, random, 0.2)[0]
            radius = scene.graph.radius_px * np.exp(random.normal(0.03, 0.08)) + random.uniform(0, 0.6)
            views.append(view_of(scene, seen, own[places], radius))
        views = [replace(view, log_width=view.log_width - np.log(scale[places], dtype=np.float32)) for view in views]
        eye.photographs.append(views[0])
        eye.copies.extend(views[1:])
    return eye


def _around_disc(pixels: np.ndarray, findings: Findings) -> Scene:
    disc = findings.landmarks.disc
    assert disc is not None
    low, high = ((disc.centre + sign * _RADII * disc.radius_px).clip(0).astype(int) for sign in (-1, 1))
    part = np.s_[low[0] : high[0], low[1] : high[1]]
    graph = replace(findings.graph, points=findings.graph.points - low)
    return Scene(pixels[part].copy(), findings.av[part] > 0, findings.field[part].copy(), graph)
