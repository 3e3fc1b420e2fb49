"""Labelled photographs as paths, and their labels as arrays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from retivas.core.choices import Eye
from retivas.core.flags import Flag
from retivas.errors import InputError
from retivas.images import read_mask

Split = Literal["training", "test"]
UNSTATED = "Not stated"


@dataclass(frozen=True)
class Example:
    """One photograph and whatever labels it has. Positions are in the photograph's pixels."""

    name: str
    image: Path
    vessels: Path | None = None
    av: Path | None = None
    field: Path | None = None
    split: Split | None = None
    subject: str = ""
    """Who was photographed; the example's own name if that is unknown."""
    eye: Eye | None = None
    disc_mask: Path | None = None
    cup_mask: Path | None = None
    disc_x: float | None = None
    disc_y: float | None = None
    disc_diameter_px: float | None = None
    fovea_x: float | None = None
    fovea_y: float | None = None
    fit_for_width: bool = True
    """False for labels that are drawn strokes, from which only artery and vein may be learnt."""
    kind: Flag | None = None
    """What the picture is, if it is one to refuse."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "subject", self.subject or self.name)

    @property
    def has_vessels(self) -> bool:
        return self.vessels is not None or self.av is not None


@dataclass(frozen=True)
class Dataset:
    name: str
    credit: str
    terms: str
    examples: tuple[Example, ...]
    notes: tuple[str, ...] = ()
    """What was left out or taken from elsewhere. Show these to the user."""

    @property
    def training(self) -> tuple[Example, ...]:
        """The examples not kept for testing: all of them, if there are no splits."""
        return tuple(example for example in self.examples if example.split != "test")

    @property
    def test(self) -> tuple[Example, ...]:
        return tuple(example for example in self.examples if example.split == "test")

    def unfit_for_width(self) -> "Dataset":
        """Return the data set with every label marked as good for its classes alone."""
        return replace(self, examples=tuple(replace(example, fit_for_width=False) for example in self.examples))


def vessel_mask(example: Example) -> np.ndarray:
    """The vessel label as a boolean mask, or else the artery/vein label's pixels that are not black."""
    path = example.vessels or example.av
    if path is None:
        raise InputError(f"{example.name} has no vessel label")
    return read_mask(path)
