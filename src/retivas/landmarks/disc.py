"""The optic disc and its cup, outlined in close-ups of the place that the landmark network points to."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.landmarks import Cup, Disc
from retivas.landmarks.regions import interior, outline_of, strongest
from retivas.model.networks import Networks
from retivas.model.views import CLOSE_UP_DISCS, CLOSE_UP_SIZE, View

_MIN_CONFIDENCE = 0.7
_MIN_ROUGH_PEAK, _MIN_ROUGH_SHARE = 0.05, 0.6
"""The least probability of a disc that is worth a closer look, and its least share of all the likely places'."""
_DISCS_ACROSS_FIELD = (2.2, 20)
_FIRST_DISCS_ACROSS_FIELD = 9
"""A faint peak is smaller than its disc, so the first close-up is framed for one at least this large."""
_MIN_IN_VIEW, _WHOLLY_IN_VIEW = 0.6, 0.9
_HEIGHT_OVER_WIDTH = 1.1
"""Of the median disc in the training labels."""
_EXCESS_IF_CUT = 0.13
"""A completed disc is too large by this times the share of its outline that is hidden, in cut training photographs."""
_MIN_SOLIDITY = 0.9
"""The least share of its convex hull that a disc fills. A myope's is a narrow oval, so roundness is no test."""
_SETTLED_WITHIN = (0.04, 0.1, 0.1, 0.1)
"""Close-ups are taken until, in turn, the disc's edge has moved by less than these shares of its diameter."""
_CUP_SIZES, _CUP_LEVELS = (0.5, 0.75), (0.85, 0.5)
"""The probability at which a cup is outlined, by its share of the disc's width.

The labelled cups are large, and an outliner in doubt leans toward them, so a small cup is only what it is sure of.
"""
_PAIRED_SHARES = (0.5, 0.8)
"""Which way is up is told from both arcades. It cannot be told, and can be, with these shares of them in view."""
_FINER = 4
"""Outlines are traced at this many times a map's resolution, so that sizes do not move in steps."""


@dataclass(frozen=True)
class _Outline:
    """A disc in one close-up, in the working frame's pixels."""

    centre: np.ndarray
    diameter: float
    outline: np.ndarray
    confidence: float
    """Zero if it has not the shape of a disc, or too little of it is in view."""
    whole: bool


@dataclass(frozen=True, eq=False)
class CloseUp:
    """What the outliner saw around one place."""

    view: View
    frame: Frame
    """Where it lies in the working frame."""
    logits: np.ndarray

    @classmethod
    def of(cls, working: View, networks: Networks, centre: np.ndarray, diameter: float) -> "CloseUp":
        """Look at a disc of about this centre and diameter."""
        framed = len(working) / np.clip(len(working) / diameter, *_DISCS_ACROSS_FIELD)
        view, frame = working.around(centre, CLOSE_UP_DISCS * framed, CLOSE_UP_SIZE)
        return cls(view, frame, networks.outlines(view))

    def both_ways(self, networks: Networks) -> "CloseUp":
        """Return the mean with the same view turned upside down."""
        return replace(self, logits=(self.logits + networks.outlines(self.view.upside_down())[:, ::-1]) / 2)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Of the disc and of the cup."""
        return self.view.field / (1 + np.exp(-self.logits[:2].clip(-20, 20)))

    @cached_property
    def disc(self) -> _Outline | None:
        return _outline(self)

    @property
    def upside_down(self) -> float:
        """The log odds that the photograph is upside down."""
        field = self.view.field
        paired = field & field[::-1]  # where the field's edge cuts one half, the other is cut to match
        above, below = np.split(self.logits[2] * paired, 2)
        trust = np.interp(paired.sum() / max(field.sum(), 1), _PAIRED_SHARES, (0, 1))
        return float(trust * (below.sum() - above.sum()) / max(paired.sum(), 1))


def find_disc(view: View, frame: Frame, networks: Networks, rough: np.ndarray) -> tuple[Disc, CloseUp] | None:
    """Return the disc to which the landmark network's `rough` map points, or None if it is out of view or doubtful.

    `view` is the photograph in `frame`. Each close-up is framed on what the last one showed, and the last is returned.
    """
    rough = cv2.GaussianBlur(rough, (0, 0), 3)
    region, share = strongest(rough, rough.max() / 2)
    if rough.max() < _MIN_ROUGH_PEAK or share < _MIN_ROUGH_SHARE:
        return None
    zoom = len(view) / len(rough)
    centre = (np.argwhere(region).mean(axis=0) + 0.5) * zoom - 0.5
    diameter = max(2 * np.sqrt(region.sum() / np.pi) * zoom, len(view) / _FIRST_DISCS_ACROSS_FIELD)
    for settled in _SETTLED_WITHIN:
        close = CloseUp.of(view, networks, centre, diameter)
        if (seen := close.disc) is None:
            return None
        if np.linalg.norm(seen.centre - centre) + abs(seen.diameter - diameter) / 2 < settled * diameter:
            break
        centre, diameter = seen.centre, seen.diameter
    else:
        return None
    close = close.both_ways(networks)
    if (seen := close.disc) is None:
        return None
    if seen.confidence < _MIN_CONFIDENCE or not _DISCS_ACROSS_FIELD[0] < len(view) / diameter < _DISCS_ACROSS_FIELD[1]:
        return None
    row, column = frame.points_to_source(seen.centre).tolist()
    return Disc(row, column, seen.diameter * frame.scale, seen.confidence, frame.points_to_source(seen.outline)), close


def find_cup(close: CloseUp, frame: Frame, disc: Disc, ratio_sd: float) -> Cup | None:
    """Return the cup in a close-up of `disc`, or None if the disc is cut or doubtful, or shows no cup."""
    seen = close.disc
    if seen is None or not seen.whole or seen.confidence < _MIN_CONFIDENCE:
        return None
    probability = close.probabilities.min(axis=0)
    size = np.sqrt(np.sum(probability > 0.5) / np.sum(close.probabilities[0] > 0.5))
    level = np.clip(_CUP_LEVELS[0] * probability.max(), 0.1, np.interp(size, _CUP_SIZES, _CUP_LEVELS))
    if (cup := _finely(probability * np.float32(0.5 / level))) is None:
        return None
    outline = frame.points_to_source(close.frame.points_to_source(cup))
    # A disc that was given as a circle has no height of its own, and is taken to have the shape that is seen here.
    height = (
        disc.height_px if disc.outline is not None else disc.diameter_px * np.ptp(seen.outline[:, 0]) / seen.diameter
    )
    ratio = float(np.ptp(outline[:, 0]) / height)
    within = ratio <= 1 and np.linalg.norm(outline.mean(axis=0) - disc.centre) < disc.radius_px
    return Cup(ratio, ratio_sd, outline) if within else None


def _finely(probability: np.ndarray) -> np.ndarray | None:
    """Return the outline of a map's strongest region, to a fraction of a pixel, or None if there is next to none."""
    region, _ = strongest(probability, 0.5)
    if region.sum() < 4:
        return None
    near = cv2.dilate(region.view(np.uint8), np.ones((3, 3), np.uint8))
    left, top, width, height = cv2.boundingRect(near)
    fine = cv2.resize((probability * near)[top : top + height, left : left + width], None, fx=_FINER, fy=_FINER) > 0.5
    return (outline_of(fine) + 0.5) / _FINER - 0.5 + (top, left) if fine.any() else None


def _outline(close: CloseUp) -> _Outline | None:
    probability = close.probabilities[0]
    if (outline := _finely(probability)) is None or not (moments := cv2.moments(outline.astype(np.float32)))["m00"]:
        return None
    area = moments["m00"]
    centre, radius = np.array([moments["m10"], moments["m01"]]) / area, np.sqrt(area / np.pi)
    in_view = interior(close.view.picture)[tuple(outline.round().astype(int).clip(0, len(probability) - 1).T)]
    if in_view.mean() < 0.4:
        return None
    if in_view.mean() < _WHOLLY_IN_VIEW:
        # The field's edge cuts the disc: complete it as the typical oval through the outline that is in view.
        stretch = np.sqrt([_HEIGHT_OVER_WIDTH, 1 / _HEIGHT_OVER_WIDTH])
        arc = outline[in_view] / stretch
        solution = np.linalg.lstsq(np.column_stack([2 * arc, np.ones(len(arc))]), (arc**2).sum(axis=1), rcond=None)[0]
        centre, radius = solution[:2] * stretch, np.sqrt(solution[2] + (solution[:2] ** 2).sum())
        radius /= 1 + _EXCESS_IF_CUT * (1 - in_view.mean())
    hull = cv2.contourArea(cv2.convexHull(outline.astype(np.float32)))
    disc_like = area >= _MIN_SOLIDITY * hull and area >= _MIN_IN_VIEW * np.pi * radius**2
    region, share = strongest(probability, 0.5)
    return _Outline(
        close.frame.points_to_source(centre),
        float(2 * radius * close.frame.scale),
        close.frame.points_to_source(outline),
        float(probability[region].mean()) * share * bool(disc_like),
        bool(in_view.mean() >= _WHOLLY_IN_VIEW),
    )
