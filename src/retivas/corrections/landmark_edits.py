"""Applying the last disc and the last fovea that a person placed."""

from dataclasses import replace

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.corrections.log import Edit


def with_landmarks(landmarks: Landmarks, edits: list[Edit]) -> Landmarks:
    """The landmarks with these edits, which are the very same ones if no edit bears on them."""
    last = {edit["kind"]: edit for edit in edits}
    given_eye = landmarks.eye is not None and landmarks.eye_confidence is None
    if edit := last.get("disc"):
        landmarks = _with_disc(landmarks, Disc(edit["y"], edit["x"], edit["diameter_px"]), given_eye)
    if edit := last.get("fovea"):
        landmarks = _with_fovea(landmarks, Fovea(edit["y"], edit["x"], None), given_eye)
    return landmarks


def _with_disc(landmarks: Landmarks, disc: Disc, given_eye: bool) -> Landmarks:
    landmarks, before = replace(landmarks, disc=disc, notes=_without(landmarks, Flag.NO_DISC)), landmarks.disc
    if before is None or np.hypot(*(disc.centre - before.centre)) < disc.diameter_px:
        return landmarks
    # The fovea and the eye, unless they were given, were worked out from a disc in the wrong place.
    fovea = landmarks.fovea if landmarks.fovea and landmarks.fovea.confidence is None else None
    eye = landmarks.eye if given_eye else None
    if (fovea, eye) == (landmarks.fovea, landmarks.eye):
        return landmarks
    return Landmarks(disc, fovea, eye, None, (*landmarks.notes, Note(Flag.LANDMARKS_WITHDRAWN)))


def _with_fovea(landmarks: Landmarks, fovea: Fovea, given_eye: bool) -> Landmarks:
    """The fovea lies to the right of a left eye's disc, so it also settles an eye that was not given."""
    landmarks, disc = replace(landmarks, fovea=fovea, notes=_without(landmarks, Flag.NO_FOVEA)), landmarks.disc
    if disc and not given_eye and abs(fovea.column - disc.column) > abs(fovea.row - disc.row):
        landmarks = replace(landmarks, eye="left" if fovea.column > disc.column else "right", eye_confidence=None)
    if landmarks.eye is None:
        return landmarks
    return replace(landmarks, notes=_without(landmarks, Flag.NO_EYE, Flag.LANDMARKS_WITHDRAWN))


def _without(landmarks: Landmarks, *flags: Flag) -> tuple[Note, ...]:
    return tuple(note for note in landmarks.notes if note.flag not in flags)
