"""The types of the arguments that every interface shares. Checking a call against them needs no array library."""

from collections.abc import Callable
from typing import Literal

Eye = Literal["left", "right"]
AvMethod = Literal["network", "colour", "colour-plain"]
Protocol = Literal["default", "strict"]
Verdict = Literal["", "accepted", "rejected"]
Progress = Callable[[str, int, int], None]
"""Told the name of a stage, how much of it is done, and its total."""
