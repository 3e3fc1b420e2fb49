"""The squares that the landmark network and the outliner learn from: people's labels, completed by the teacher's."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.datasets import Example
from retivas.evaluation.landmark_scores import RADII_ACROSS_FIELD, RADII_TO_FOVEA
from retivas.images import read_mask, read_photograph
from retivas.landmarks.fovea import DISCS_TO_FOVEA
from retivas.model.views import CLOSE_UP_DISCS, CLOSE_UP_SIZE, OVERVIEW_SIZE
from retivas.training.default.corpus import Photo
from retivas.training.default.guesses import Guess, Teacher
from retivas.training.default.squares import Square, in_frame

DISC, FOVEA, TEMPORAL = range(3)
"""The landmark network's targets: the disc; within a disc radius of the fovea; temporal to the disc."""
CUP, UPPER = 1, 2
"""After the disc, the outliner's targets: the cup, and the half of the retina that is uppermost."""
_SURROUNDINGS = 2.5
"""The width of the outliner's square, in close-ups."""
_GUESSED = 0.5
"""The weight of the teacher's labels against people's."""


@dataclass(frozen=True)
class _Marks:
    """A photograph's landmarks in a frame."""

    disc: np.ndarray | None
    fovea: np.ndarray | None
    radius: float
    target: np.ndarray
    weight: np.ndarray
    """Zero where the edge of a disc of unknown size may lie."""

    def offsets_from(self, point: np.ndarray) -> np.ndarray:
        """Return each pixel's (2, S, S) offsets from a point, in disc radii."""
        return (np.indices(self.target.shape, np.float32) - point.astype(np.float32)[:, None, None]) / self.radius


def landmark_square(photo: Photo, guess: Guess) -> Square:
    """Return a photograph's overview with the landmark network's targets."""
    frame = photo.frame.resized(OVERVIEW_SIZE)
    marks = _marks(photo, guess, frame)
    targets, weights = np.zeros((2, 4, frame.size, frame.size), np.float32)
    targets[DISC], weights[DISC] = marks.target, marks.weight
    if marks.disc is not None:
        offsets = marks.offsets_from(marks.disc)
        radii = np.hypot(*offsets)
        possible = (radii > 2 * DISCS_TO_FOVEA[0] - 1) & (radii < 2 * DISCS_TO_FOVEA[1] + 1.5)
        temporal = _temporal_direction(photo.example, frame, marks.disc, marks.fovea)
        if temporal is None:
            targets[TEMPORAL], weights[TEMPORAL] = guess.maps[TEMPORAL], _GUESSED * (radii < 4)
        else:
            along = np.tensordot(temporal / np.linalg.norm(temporal), offsets, 1)
            targets[TEMPORAL], weights[TEMPORAL] = along > 0, (radii < 4) & (np.abs(along) > 0.5 * radii + 0.2)
            possible &= along > 0.6 * radii
        # A fovea that the teacher does not see may yet be there, but only where anatomy allows one.
        weights[FOVEA] = ~possible
    if marks.fovea is not None:
        targets[FOVEA] = np.clip(2.5 - 2 * np.hypot(*marks.offsets_from(marks.fovea)), 0, 1)
        weights[FOVEA] = 1
    return Square.of(guess.view.reduced(frame.size), targets, weights)


def close_up_square(photo: Photo, teacher: Teacher, *, trust_edge: bool = False, keep_cup: bool = False) -> Square:
    """Return the disc and its surroundings at a close-up's scale, with the outliner's targets.

    Where there is no label, the teacher outlines the disc if `trust_edge` is set, and the cup if `keep_cup` is.
    """
    guess, example = teacher.guess(photo), photo.example
    marks = _marks(photo, guess, photo.frame)
    centre = np.full(2, photo.frame.size / 2) if marks.disc is None else marks.disc
    size = round(_SURROUNDINGS * CLOSE_UP_SIZE)
    view, frame = guess.view.around(centre, _SURROUNDINGS * CLOSE_UP_DISCS * 2 * marks.radius, size)
    targets, weights = np.zeros((2, 4, size, size), np.float32)
    targets[DISC], weights[DISC] = frame.to_working(marks.target), frame.to_working(marks.weight)
    rim = (size - CLOSE_UP_SIZE) // 2
    if trust_edge or keep_cup:
        middle = view.around(np.full(2, (size - 1) / 2), CLOSE_UP_SIZE, CLOSE_UP_SIZE)[0]
        guessed = np.pad(teacher.outlines(middle), ((0, 0), (rim, rim), (rim, rim)))
        if trust_edge:
            targets[DISC], weights[DISC] = guessed[DISC], np.maximum(weights[DISC], _GUESSED)
    weights[CUP] = 0.2 * weights[DISC] * (1 - targets[DISC])
    if example.cup_mask is not None:
        targets[CUP], weights[CUP] = frame.to_working(_cup(photo)), 1
    elif keep_cup:
        targets[CUP], weights[CUP] = guessed[CUP], _GUESSED
    if marks.disc is not None:
        targets[UPPER, : size // 2], weights[UPPER] = 1, 1
    return Square.of(view, targets, weights)


def _cup(photo: Photo) -> np.ndarray:
    """Return the cup in the working frame. Where a mask's grey levels count observers, it is what most agree on."""
    assert photo.example.cup_mask is not None
    levels = read_photograph(photo.example.cup_mask).pixels.max(axis=2)
    return in_frame(levels > 0.6 * levels.max(), "cup mask", photo, photo.frame)


def _marks(photo: Photo, guess: Guess, frame: Frame) -> _Marks:
    example, zoom = photo.example, frame.size / photo.frame.size
    target, weight = np.zeros((2, frame.size, frame.size), np.float32)

    def place(row: float | None, column: float | None, guessed: np.ndarray | None) -> np.ndarray | None:
        if row is None or column is None:
            return None if guessed is None else (guessed + 0.5) * zoom - 0.5
        return frame.points_to_working(frame.points_from_file(np.array([row, column])))

    disc, fovea = (
        place(example.disc_y, example.disc_x, guess.disc),
        place(example.fovea_y, example.fovea_x, guess.fovea),
    )
    radius = None if example.disc_diameter_px is None else example.disc_diameter_px / 2 / frame.scale
    if example.disc_mask is not None:
        target[:], weight[:] = in_frame(read_mask(example.disc_mask), "disc mask", photo, frame), 1
        moments = cv2.moments(target)
        area, disc = moments["m00"], None
        if area:
            disc, radius = np.array([moments["m01"], moments["m10"]]) / area, float(np.sqrt(area / np.pi))
    sized = radius is not None
    if radius is None and guess.radius is not None:
        radius = guess.radius * zoom
    if radius is None and disc is not None and fovea is not None:
        radius = float(np.linalg.norm(fovea - disc)) / RADII_TO_FOVEA
    marks = _Marks(disc, fovea, radius or frame.size / RADII_ACROSS_FIELD, target, weight)
    if disc is not None and example.disc_mask is None:
        radii = np.hypot(*marks.offsets_from(disc))
        target[:], weight[:] = radii < 1, sized | (radii < 0.55) | (radii > 1.5)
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
