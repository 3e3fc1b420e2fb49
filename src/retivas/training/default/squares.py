"""Labelled photographs as the 8-bit squares that training samples from.

A square has ten channels: red, green, blue and field; three targets; and the weight of each target, which is
zero wherever the labels are silent.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.types import Fundus, Label
from retivas.datasets import Example
from retivas.evaluation.landmark_scores import RADII_ACROSS_FIELD, RADII_TO_FOVEA
from retivas.images import read_av, read_mask, require_same_size
from retivas.segment.network import (
    CLOSE_UP_DISCS,
    CLOSE_UP_SIZE,
    OVERVIEW_SIZE,
    close_up_input,
    close_up_view,
    network_input,
)
from retivas.segment.views import view_diameters

INPUT, TARGETS, WEIGHTS = slice(0, 4), slice(4, 7), slice(7, 10)
VIEWS = {
    "field_diameters": [1024, 1024],
    "detailed_diameter": 1472,
    "detailed_windows": [[1408, 1600], [1344, 1664], [1280, 1792]],
}
"""The card's settings for `view_diameters`. The vessel network learns from a field at the size at which it sees it."""
_SURROUNDINGS = 3
"""The width of the outliner's square, in close-ups."""
_BESIDE = np.ones((25, 25), np.uint8)


def has_disc(example: Example) -> bool:
    return example.disc_mask is not None or example.disc_x is not None


def has_disc_size(example: Example) -> bool:
    return has_disc(example) and (example.disc_mask is not None or example.disc_diameter_px is not None)


def has_landmarks(example: Example) -> bool:
    return has_disc(example) or example.fovea_x is not None


def vessel_square(example: Example, fundus: Fundus) -> np.ndarray:
    """Targets: vessel; artery rather than vein; crossing."""
    frame = fundus.frame.resized(max(view_diameters(fundus, VIEWS)))
    maps = np.zeros((6, frame.size, frame.size), np.float32)
    if example.av is not None:
        labels = read_av(example.av)
        require_same_size(f"the artery/vein label of {example.name}", labels, fundus.pixels)
        artery, vein, crossing = (
            frame.to_working(labels == label) for label in (Label.ARTERY, Label.VEIN, Label.CROSSING)
        )
        # HRF-AV also draws green the vessels that its observers could not class, which cross nothing.
        crossing *= cv2.dilate(artery, _BESIDE) * cv2.dilate(vein, _BESIDE) > 0.1
        maps[0], maps[3] = frame.to_working(labels > 0), 1
        maps[1], maps[4] = _share(artery, artery + vein), artery + vein
        maps[2], maps[5] = _share(crossing, artery + vein + crossing), artery + vein + crossing
    if example.vessels is not None:
        vessels = read_mask(example.vessels)
        require_same_size(f"the vessel label of {example.name}", vessels, fundus.pixels)
        maps[0], maps[3] = frame.to_working(vessels), 1
    if frame.scale < 1:
        # Enlarging a label blurs it, and its thin vessels would fade below the threshold that suits other cameras.
        maps[0] = 0.5 + (maps[0] - 0.5) / frame.scale + 0.17 * min(1 / frame.scale - 1, 1)
    if frame.size > fundus.frame.size:
        # These labels hold vessels finer than a pixel, which fade likewise unless a miss costs more than a false alarm.
        maps[3] *= 0.62 + 0.38 * maps[0]
        maps[4:] *= 0.4  # classes are plain at this size, and the network is better spent on the finest vessels
    return _square(network_input(fundus, frame.size), maps)


def landmark_square(example: Example, fundus: Fundus) -> np.ndarray:
    """Targets: disc; within a disc radius of the fovea; on the temporal side of the disc."""
    frame = fundus.frame.resized(OVERVIEW_SIZE)
    marks = _marks(example, fundus, frame)
    disc, fovea, radius = marks.disc, marks.fovea, marks.radius
    maps = np.zeros((6, frame.size, frame.size), np.float32)
    maps[0], maps[3] = marks.target, marks.weight
    if disc is not None:
        from_disc = marks.radii_from(disc)
        maps[4] = from_disc < 3
        temporal = _temporal_direction(example, frame, disc, fovea)
        if temporal is not None:
            along = (marks.pixels - disc) @ (temporal / np.linalg.norm(temporal)) / radius
            maps[2], maps[5] = along > 0, (from_disc < 4) & (np.abs(along) > 0.5 * from_disc + 0.2)
    if fovea is not None:
        maps[1], maps[4] = np.clip(2.5 - 2 * marks.radii_from(fovea), 0, 1), 1
    return _square(network_input(fundus, frame.size), maps)


def close_up_square(example: Example, fundus: Fundus) -> np.ndarray:
    """The disc and its surroundings, at a close-up's scale. The one target is the disc."""
    marks = _marks(example, fundus, fundus.frame)
    centre = np.full(2, fundus.frame.size / 2) if marks.disc is None else marks.disc
    side = _SURROUNDINGS * CLOSE_UP_DISCS * 2 * marks.radius
    view = close_up_view(fundus, centre, side, _SURROUNDINGS * CLOSE_UP_SIZE)
    maps = np.zeros((6, view.size, view.size), np.float32)
    maps[0], maps[3] = view.to_working(marks.target), view.to_working(marks.weight)
    return _square(close_up_input(fundus, view), maps)


@dataclass(frozen=True)
class _Marks:
    """An example's landmarks in a frame. A radius that the labels do not give is a typical one."""

    disc: np.ndarray | None
    fovea: np.ndarray | None
    radius: float
    target: np.ndarray
    weight: np.ndarray
    """Zero where the edge of a disc of unknown size may lie."""
    pixels: np.ndarray
    """The row and column of each of the frame's pixels."""

    def radii_from(self, point: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.pixels - point, axis=-1) / self.radius


def _marks(example: Example, fundus: Fundus, frame: Frame) -> _Marks:
    target, weight = np.zeros((2, frame.size, frame.size), np.float32)
    pixels = np.moveaxis(np.indices(target.shape), 0, -1)
    disc, fovea = _point(frame, example.disc_y, example.disc_x), _point(frame, example.fovea_y, example.fovea_x)
    radius = None if example.disc_diameter_px is None else example.disc_diameter_px / 2 / frame.scale
    if example.disc_mask is not None:
        outline = read_mask(example.disc_mask)
        require_same_size(f"the disc mask of {example.name}", outline, fundus.pixels)
        target[:], weight[:] = frame.to_working(outline), 1
        if target.any():
            disc, radius = np.average(pixels, (0, 1), target), np.sqrt(target.sum() / np.pi)
    sized = radius is not None
    if radius is None and disc is not None and fovea is not None:
        radius = float(np.linalg.norm(fovea - disc)) / RADII_TO_FOVEA
    radius = radius or frame.size / RADII_ACROSS_FIELD
    marks = _Marks(disc, fovea, radius, target, weight, pixels)
    if disc is not None and example.disc_mask is None:
        from_disc = marks.radii_from(disc)
        target[:], weight[:] = from_disc < 1, sized | (from_disc < 0.55) | (from_disc > 1.6)
    return marks


def _temporal_direction(
    example: Example, frame: Frame, disc: np.ndarray, fovea: np.ndarray | None
) -> np.ndarray | None:
    if fovea is not None:
        return fovea - disc
    if example.eye is not None:
        return np.array([0, 1 if (example.eye == "left") != frame.mirrored else -1])
    # A disc far to one side means that the photograph is centred on the macula.
    inward = frame.size / 2 - disc
    return inward if abs(inward[1]) > 0.27 * frame.size else None


def _point(frame: Frame, row: float | None, column: float | None) -> np.ndarray | None:
    return None if row is None or column is None else frame.points_to_working(np.array([row, column]))


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, spread just past the vessel so that resampling does not dilute it."""
    spread = cv2.blur(part, (7, 7)) / (cv2.blur(whole, (7, 7)) + 1e-6)
    return np.where(whole > 0.02, part / (whole + 1e-6), spread)


def _square(photograph: np.ndarray, maps: np.ndarray) -> np.ndarray:
    return np.concatenate([photograph, (maps.clip(0, 1) * 255 + 0.5).astype(np.uint8)])
