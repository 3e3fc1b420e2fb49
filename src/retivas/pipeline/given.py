"""What a user gives in place of a stage's prediction, moved from the file's pixels into those that are measured."""

from dataclasses import dataclass, replace

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.images import GivenMasks
from retivas.landmarks.given import cup_of_mask, disc_of_mask, placed_disc, placed_fovea


@dataclass(frozen=True, eq=False)
class Given:
    """Each is None unless the user gave it."""

    vessels: np.ndarray | None
    av: np.ndarray | None
    disc: Disc | None
    fovea: Fovea | None
    cup: np.ndarray | None


def without_guessed_eye(landmarks: Landmarks) -> Landmarks:
    """Return the landmarks of a picture whose file says that it is mirrored or turned, and so looks like either eye."""
    notes = tuple(note for note in landmarks.notes if note.flag != Flag.EYE_CONTRADICTED)
    if landmarks.eye_confidence is None or landmarks.eye is None:
        return replace(landmarks, notes=notes)
    why = Note(Flag.NO_EYE, "the file says that the picture is mirrored or turned, and does not say which eye it shows")
    return replace(landmarks, eye=None, eye_confidence=None, notes=(*notes, why))


def with_cup(landmarks: Landmarks, given: Given) -> Landmarks:
    """Return the landmarks with the given cup in place of the predicted one, and a note if a disc has neither."""
    cup = landmarks.cup if given.cup is None else cup_of_mask(given.cup, landmarks.disc)
    return replace(landmarks, cup=cup, notes=landmarks.notes + (Note(Flag.NO_CUP),) * bool(landmarks.disc and not cup))


def given_in(
    frame: Frame, masks: GivenMasks, disc: tuple[float, float, float] | None, fovea: tuple[float, float] | None
) -> Given:
    """Return the given masks and places. Raises `InputError` for one that cannot be true of the photograph."""

    def moved(x: float, y: float) -> list[float]:
        return [float(value) for value in frame.points_from_file(np.array([y, x], float))[::-1]]

    vessels, av, disc_mask, cup = (
        None if mask is None else frame.from_file(mask) for mask in (masks.vessels, masks.av, masks.disc, masks.cup)
    )
    found = None if disc_mask is None else disc_of_mask(disc_mask, frame)
    if disc is not None:
        x, y = moved(*disc[:2])
        found = placed_disc(x, y, disc[2], frame)
    if fovea is None:
        return Given(vessels, av, found, None, cup)
    x, y = moved(*fovea)
    return Given(vessels, av, found, placed_fovea(x, y, frame), cup)
