"""The faults that retivas expects. Each message names the cause and is fit to show to a user."""

import importlib
from types import ModuleType
from typing import get_args

from retivas.core.flags import Flag

MICRONS_PER_PIXEL = (0.5, 100.0)
"""What a fundus camera's pixel can measure on the retina."""
AXIAL_LENGTH_MM, REFRACTION_D = (15.0, 40.0), (-35.0, 20.0)


class RetivasError(Exception):
    """Base of every expected fault."""


class InputError(RetivasError):
    """One photograph, mask or label cannot be used. Its `flag` is that of the row which fails."""

    def __init__(self, message: str, flag: Flag = Flag.UNREADABLE_FILE) -> None:
        super().__init__(message)
        self.flag = flag


class UsageError(RetivasError):
    """The call itself is wrong: an option, a manifest, a model file, an output folder."""


class FileInUse(RetivasError):
    """A file cannot be replaced while another program has it open, as is the rule on Windows."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which optional extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"this needs {error.name}, which comes with the '{extra}' extra: "
            f'run  pip install ".[{extra}]"  in the retivas folder'
        ) from error


def require_choice(name: str, value: object, literal: object) -> None:
    """Refuse an argument that is not one of a `Literal` type's values."""
    if value not in (choices := get_args(literal)):
        raise UsageError(f"{name} must be {' or '.join(map(repr, choices))}, got {value!r}")


def require_plausible(microns_per_pixel: float) -> None:
    """Refuse a scale that no fundus camera has."""
    low, high = MICRONS_PER_PIXEL
    if not low <= microns_per_pixel <= high:
        hint = f"; if that is in millimetres, write {microns_per_pixel * 1000:g}" if 0 < microns_per_pixel < 0.1 else ""
        raise UsageError(
            f"{microns_per_pixel:g} microns per pixel is implausible: it must be {low:g} to {high:g}{hint}"
        )


def require_plausible_eye(axial_length_mm: float | None = None, refraction_d: float | None = None) -> None:
    """Refuse a length or a refraction that no eye has."""
    for value, (low, high), what in (
        (axial_length_mm, AXIAL_LENGTH_MM, "an axial length of {:g} mm"),
        (refraction_d, REFRACTION_D, "a spherical equivalent of {:g} dioptres"),
    ):
        if value is not None and not low <= value <= high:
            raise UsageError(f"{what.format(value)} is implausible: it must be {low:g} to {high:g}")
