"""The values that pass between stages. Arrays are (row, column); positions are in the photograph's pixels."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np

from retivas.frame import Frame

Eye = Literal["left", "right"]


class Label(IntEnum):
    """What a pixel or a segment is. Only pixels are background or crossing."""

    BACKGROUND = 0
    ARTERY = 1
    VEIN = 2
    CROSSING = 3
    UNCLASSIFIED = 4


@dataclass(frozen=True, eq=False)
class Photograph:
    """Upright 8-bit RGB pixels of shape (H, W, 3), and the few facts that a file may add."""

    pixels: np.ndarray
    eye: Eye | None = None
    microns_per_pixel: float | None = None
    """As the file states it, and so perhaps false."""
    camera: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Fundus:
    """A photograph with its field of view found and its scale normalised."""

    pixels: np.ndarray
    field: np.ndarray
    frame: Frame
    grey: bool
    """No colour to judge by: a grey, red-free or tinted monochrome photograph."""
    notes: tuple[str, ...] = ()

    @cached_property
    def working_pixels(self) -> np.ndarray:
        return self.frame.to_working(self.pixels)

    @cached_property
    def working_field(self) -> np.ndarray:
        return self.frame.to_working(self.field) > 0.5


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Probabilities in a working frame, and the threshold that makes a mask of them."""

    fundus: Fundus
    frame: Frame
    vessel: np.ndarray
    threshold: float
    artery: np.ndarray | None = None
    """Probability of artery rather than vein, meaningful on vessels."""
    crossing: np.ndarray | None = None

    @cached_property
    def probability(self) -> np.ndarray:
        """Vessel probability at the photograph's size, zero outside the field."""
        probability = self.frame.to_source(self.vessel)
        probability *= self.fundus.field
        return probability

    @cached_property
    def mask(self) -> np.ndarray:
        """Vessels at the photograph's size."""
        return self.probability >= self.threshold
