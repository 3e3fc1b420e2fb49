"""The faults that retivas expects. Each message names the cause and is fit to show to a user."""

import importlib
from types import ModuleType
from typing import get_args

from retivas.core.flags import Flag


class RetivasError(Exception):
    """Base of every expected fault."""


class InputError(RetivasError):
    """One photograph, mask or label cannot be used. Its `flag` is that of the row which fails."""

    def __init__(self, message: str, flag: Flag = Flag.UNREADABLE_FILE) -> None:
        super().__init__(message)
        self.flag = flag


class UsageError(RetivasError):
    """The call itself is wrong: an option, a manifest, a model file, an output folder."""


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
