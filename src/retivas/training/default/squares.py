"""Labelled photographs as the 8-bit squares that training cuts its crops from."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.vessels import Label
from retivas.datasets import Example
from retivas.errors import InputError
from retivas.evaluation.landmark_scores import RADII_ACROSS_FIELD, RADII_TO_FOVEA
from retivas.images import read_av, read_mask
from retivas.segment.inputs import CLOSE_UP_DISCS, CLOSE_UP_SIZE, OVERVIEW_SIZE, close_up, close_up_view, reduced
from retivas.training.default.corpus import Photo

VESSEL, ARTERY, CROSSING, VISIBLE = range(4)
"""The vessel network's targets. `ARTERY` is artery rather than vein."""
_SURROUNDINGS = 3
"""The width of the outliner's square, in close-ups."""
_BESIDE = np.ones((25, 25), np.uint8)


@dataclass(frozen=True, eq=False)
class Square:
    """A picture, four targets, and each target's weight, which is zero wherever the labels are silent.

    All are (S, S, 4) `uint8`.
    """

    picture: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, picture: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "Square":
        """Make a square from (4, S, S) targets and weights that run from 0 to 1."""
        planes = ([cv2.convertScaleAbs(plane.clip(0), alpha=255) for plane in maps] for maps in (targets, weights))
        return cls(picture, *map(cv2.merge, planes))


def has_disc(example: Example) -> bool:
    return example.disc_mask is not None or example.disc_x is not None


def has_disc_size(example: Example) -> bool:
    return has_disc(example) and (example.disc_mask is not None or example.disc_diameter_px is not None)


def has_landmarks(example: Example) -> bool:
    return has_disc(example) or example.fovea_x is not None


def has_widths(example: Example) -> bool:
    return example.has_vessels and example.fit_for_width


def vessel_labels(photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    """Return the (4, S, S) targets and weights that a photograph's own labels give the vessel network."""
    example, frame = photo.example, photo.frame
    targets, weights = np.zeros((2, 4, frame.size, frame.size), np.float32)
    if example.av is not None:
        labels = _sized(read_av(example.av), "artery/vein label", example, frame)
        artery, vein, crossing = (
            frame.to_working(labels == label) for label in (Label.ARTERY, Label.VEIN, Label.CROSSING)
        )
        # HRF-AV also draws green the vessels that its observers could not class, which cross nothing.
        crossing *= cv2.dilate(artery, _BESIDE) * cv2.dilate(vein, _BESIDE) > 0.1
        targets[ARTERY], weights[ARTERY] = _share(artery, artery + vein), artery + vein
        if example.fit_for_width:
            targets[VESSEL] = frame.to_working(labels > 0)
            targets[CROSSING], weights[CROSSING] = _share(crossing, artery + vein + crossing), artery + vein + crossing
    if example.vessels is not None and example.fit_for_width:
        targets[VESSEL] = frame.to_working(_sized(read_mask(example.vessels), "vessel label", example, frame))
    weights[VESSEL] = has_widths(example)
    if frame.scale < 1:
        # Enlarging a label blurs it, and its thin vessels would fade below the threshold that suits other cameras.
        targets[VESSEL] = (0.5 + (targets[VESSEL] - 0.5) / frame.scale + 0.12 * min(1 / frame.scale - 1, 1)).clip(0, 1)
    else:
        # Shrinking one spreads its finest vessels over pixels that they half fill, so that they fade likewise.
        targets[VESSEL] = (targets[VESSEL] * min(frame.scale**0.2, 1.25)).clip(0, 1)
    return targets, weights


def landmark_square(photo: Photo) -> Square:
    """Return an overview whose targets are: disc; within a disc radius of the fovea; temporal to the disc."""
    frame = photo.frame.resized(OVERVIEW_SIZE)
    marks = _marks(photo.example, frame)
    disc, fovea, radius = marks.disc, marks.fovea, marks.radius
    targets, weights = np.zeros((2, 4, frame.size, frame.size), np.float32)
    targets[0], weights[0] = marks.target, marks.weight
    if disc is not None:
        from_disc = marks.radii_from(disc)
        weights[1] = from_disc < 3
        temporal = _temporal_direction(photo.example, frame, disc, fovea)
        if temporal is not None:
            along = (marks.pixels - disc) @ (temporal / np.linalg.norm(temporal)) / radius
            targets[2], weights[2] = along > 0, (from_disc < 4) & (np.abs(along) > 0.5 * from_disc + 0.2)
    if fovea is not None:
        targets[1], weights[1] = np.clip(2.5 - 2 * marks.radii_from(fovea), 0, 1), 1
    return Square.of(reduced(photo.picture, frame.size), targets, weights)


def close_up_square(photo: Photo) -> Square:
    """Return the disc and its surroundings at a close-up's scale. The one target is the disc."""
    marks = _marks(photo.example, photo.frame)
    centre = np.full(2, photo.frame.size / 2) if marks.disc is None else marks.disc
    side = _SURROUNDINGS * CLOSE_UP_DISCS * 2 * marks.radius
    view = close_up_view(photo.picture, centre, side, _SURROUNDINGS * CLOSE_UP_SIZE)
    targets, weights = np.zeros((2, 4, view.size, view.size), np.float32)
    targets[0], weights[0] = view.to_working(marks.target), view.to_working(marks.weight)
    return Square.of(close_up(photo.picture, view), targets, weights)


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


def _marks(example: Example, frame: Frame) -> _Marks:
    target, weight = np.zeros((2, frame.size, frame.size), np.float32)
    pixels = np.moveaxis(np.indices(target.shape), 0, -1)
    disc, fovea = _point(frame, example.disc_y, example.disc_x), _point(frame, example.fovea_y, example.fovea_x)
    radius = None if example.disc_diameter_px is None else example.disc_diameter_px / 2 / frame.scale
    if example.disc_mask is not None:
        outline = _sized(read_mask(example.disc_mask), "disc mask", example, frame)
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
    """Return `part / whole`, spread just past the vessel so that resampling does not dilute it."""
    spread = cv2.blur(part, (7, 7)) / (cv2.blur(whole, (7, 7)) + 1e-6)
    return np.where(whole > 0.02, part / (whole + 1e-6), spread)


def _sized(label: np.ndarray, what: str, example: Example, frame: Frame) -> np.ndarray:
    if label.shape != frame.source_shape:
        sizes = ("{1} x {0}".format(*shape) for shape in (label.shape, frame.source_shape))
        raise InputError("{}: the {} is {}, but the photograph is {}".format(example.name, what, *sizes))
    return label
