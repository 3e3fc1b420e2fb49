"""Deciding the size of a pixel. Microns are reported only from a scale that can be true."""

from typing import Literal

from retivas.core.flags import Flag, Note
from retivas.core.types import Scale
from retivas.errors import InputError, require_plausible

_GIVEN_FIELD_MM = (1.5, 60.0)
_STATED_FIELD_MM = (4.0, 25.0)
"""Fields of about 15 to 80 degrees. A file's own value is trusted less than a person's."""


def choose_scale(
    given: float | Literal["disc"] | None, stated: float | None, field_diameter_px: float
) -> tuple[Scale, tuple[Note, ...]]:
    """The user's value, else a plausible one from the file, else the disc's if asked for; and any notes."""
    if given is not None and given != "disc":
        require_plausible(given)
        if not _GIVEN_FIELD_MM[0] <= given * field_diameter_px / 1000 <= _GIVEN_FIELD_MM[1]:
            across = given * field_diameter_px / 1000
            raise InputError(
                f"{given:g} microns per pixel is implausible: the field would be {across:.1f} mm across",
                Flag.IMPLAUSIBLE_INPUT,
            )
        return Scale(float(given), "given"), ()
    notes: tuple[Note, ...] = ()
    if stated is not None:
        if _STATED_FIELD_MM[0] <= stated * field_diameter_px / 1000 <= _STATED_FIELD_MM[1]:
            return Scale(stated, "dicom"), ()
        notes = (Note(Flag.SPACING_IGNORED),)
    if given == "disc":
        return Scale(None, "disc estimate"), (*notes, Note(Flag.SCALE_ESTIMATED))
    return Scale(), notes
