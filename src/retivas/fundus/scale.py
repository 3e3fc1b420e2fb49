"""Deciding the size of a pixel. Microns are reported only from a scale that can be true."""

import math
from typing import Literal

from retivas.core.flags import Flag
from retivas.core.frame import Frame
from retivas.core.landmarks import Landmarks
from retivas.core.photograph import Photograph
from retivas.core.types import Scale
from retivas.errors import InputError, require_plausible, require_plausible_eye

REFERENCE_LENGTH_MM = 23.5
"""The axial length of the eye for which a camera's scale is taken to hold."""
_TO_PRINCIPAL_POINT_MM = 1.82
_PER_DIOPTRE = 0.017

_GIVEN_FIELD_MM = (1.5, 60.0)
_STATED_FIELD_MM = (4.0, 25.0)
"""Fields of about 15 to 80 degrees. A file's own value is trusted less than a person's."""
_MM_PER_DEGREE = (0.18, 0.42)
"""A degree of the field is about 0.28 mm of retina."""
_DISC_TO_FOVEA_MM = (3.0, 7.5)
"""It is about 4.76 mm."""


def stated_scale(photograph: Photograph, frame: Frame, landmarks: Landmarks) -> Scale:
    """Return the scale that a file states, if the field's size, its stated angle and the eye itself all bear it out."""
    if (stated := photograph.microns_per_pixel) is None:
        return Scale()
    field_mm, disc, fovea = stated * frame.side / 1000, landmarks.disc, landmarks.fovea
    checks = [(field_mm, _STATED_FIELD_MM)]
    if angle := float(photograph.camera.get("field_angle", 0)):
        checks.append((field_mm / angle, _MM_PER_DEGREE))
    if disc and fovea:
        checks.append((stated * math.dist(disc.centre, (fovea.row, fovea.column)) / 1000, _DISC_TO_FOVEA_MM))
    # A spacing that is the same both ways cannot be true of a squeezed frame.
    if frame.file_shape is None and all(low <= value <= high for value, (low, high) in checks):
        return Scale(stated, "dicom", stated=stated)
    return Scale(stated_is_false=True)


def chosen_scale(
    earlier: Scale,
    frame: Frame,
    given: float | Literal["disc"] | None,
    axial_length_mm: float | None = None,
    refraction_d: float | None = None,
) -> Scale:
    """Return the user's scale, else the file's, else the disc's if asked for. `earlier` tells what the file states."""
    factor, of_file = magnification(axial_length_mm, refraction_d), (earlier.stated, earlier.stated_is_false)
    if given is not None and given != "disc":
        require_plausible(given)
        if not _GIVEN_FIELD_MM[0] <= (across := given * frame.side / 1000) <= _GIVEN_FIELD_MM[1]:
            words = f"{given:g} microns per pixel is implausible: the field would be {across:.1f} mm across"
            raise InputError(words, Flag.IMPLAUSIBLE_INPUT)
        return Scale(float(given), "given", factor, *of_file)
    if earlier.stated is not None:
        return Scale(earlier.stated, "dicom", factor, *of_file)
    # A scale from the eye's own disc already holds its magnification.
    return Scale(None, "disc estimate", 1.0, *of_file) if given == "disc" else Scale(None, "", factor, *of_file)


def magnification(axial_length_mm: float | None, refraction_d: float | None) -> float:
    """Return how much more retina a pixel of a telecentric camera covers in this eye than in the reference eye.

    The length is used if there is one (Bennett et al. 1994), else the refraction (Bengtsson and Krakau 1992).

    >>> round(magnification(27, None), 3), round(magnification(None, -6), 3), magnification(None, None)
    (1.161, 1.102, 1.0)
    """
    require_plausible_eye(axial_length_mm, refraction_d)
    if axial_length_mm is not None:
        return (axial_length_mm - _TO_PRINCIPAL_POINT_MM) / (REFERENCE_LENGTH_MM - _TO_PRINCIPAL_POINT_MM)
    return 1 - _PER_DIOPTRE * (refraction_d or 0)
