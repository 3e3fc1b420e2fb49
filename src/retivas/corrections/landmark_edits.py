"""Checking and applying the last disc and the last fovea that a person placed."""

from dataclasses import replace

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Cup, Disc, Fovea, Landmarks
from retivas.corrections.log import Edit
from retivas.errors import InputError

_SAME_DISC = 0.25
"""In disc diameters."""


class Unlikely(InputError):
    """A landmark's place contradicts the other landmarks. It is saved only if the person is sure."""


def require_likely(landmarks: Landmarks, edit: Edit, sure: bool) -> None:
    """Refuse a disc or fovea that would lie on the other, and query one that would change sides with it."""
    disc, fovea = landmarks.disc, landmarks.fovea
    if edit["kind"] == "fovea":
        fovea = Fovea(edit["y"], edit["x"], None)
    else:
        disc = Disc(edit["y"], edit["x"], edit["diameter_px"])
    if disc is None or fovea is None:
        return
    right, down = fovea.column - disc.column, fovea.row - disc.row
    if (touching := np.hypot(right, down) < disc.diameter_px) and fovea.confidence is None:
        raise InputError("the fovea cannot lie on the optic disc or beside it")
    if touching and not sure:
        raise Unlikely("the disc would lie on the fovea that was found")
    nasal = landmarks.eye and (right > 0) != (landmarks.eye == "left")
    if nasal and fovea.confidence is None and not sure:
        raise Unlikely(f"the fovea would lie on the nasal side of this {landmarks.eye} eye")


def with_landmarks(landmarks: Landmarks, edits: list[Edit]) -> Landmarks:
    """Give the landmarks with these edits, which are the very same ones if no edit bears on them."""
    last = {edit["kind"]: edit for edit in edits}
    given_eye = landmarks.eye is not None and landmarks.eye_confidence is None
    if edit := last.get("disc"):
        landmarks = _with_disc(landmarks, Disc(edit["y"], edit["x"], edit["diameter_px"]), given_eye)
    if edit := last.get("fovea"):
        landmarks = _with_fovea(landmarks, Fovea(edit["y"], edit["x"], None), given_eye)
    return landmarks


def _with_disc(landmarks: Landmarks, disc: Disc, given_eye: bool) -> Landmarks:
    before, cup = landmarks.disc, _cup_within(disc, landmarks)
    notes = _without(landmarks, Flag.NO_DISC, Flag.NO_CUP) + (Note(Flag.NO_CUP),) * (cup is None)
    landmarks = replace(landmarks, disc=disc, cup=cup, notes=notes)
    if before is None or np.hypot(*(disc.centre - before.centre)) < disc.diameter_px:
        return landmarks
    # The fovea and the eye, unless they were given, were worked out from a disc in the wrong place.
    fovea = landmarks.fovea if landmarks.fovea and landmarks.fovea.confidence is None else None
    eye = landmarks.eye if given_eye else None
    if (fovea, eye) == (landmarks.fovea, landmarks.eye):
        return landmarks
    return Landmarks(disc, fovea, eye, None, (*landmarks.notes, Note(Flag.LANDMARKS_WITHDRAWN)))


def _cup_within(disc: Disc, landmarks: Landmarks) -> Cup | None:
    """The cup as a share of the new disc. One that was found in a disc of quite another place or size is withdrawn."""
    before, cup = landmarks.disc, landmarks.cup
    if before is None or cup is None:
        return None
    change = max(np.hypot(*(disc.centre - before.centre)), abs(disc.diameter_px - before.diameter_px))
    ratio = cup.ratio * before.diameter_px / disc.diameter_px
    return replace(cup, ratio=ratio) if change <= _SAME_DISC * disc.diameter_px and ratio <= 1 else None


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
