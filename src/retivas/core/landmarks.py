"""The optic disc, its cup, the fovea and the eye. Positions are in the photograph's pixels."""

from dataclasses import dataclass

import numpy as np

from retivas.core.choices import Eye
from retivas.core.flags import Note


@dataclass(frozen=True, eq=False)
class Disc:
    row: float
    column: float
    diameter_px: float
    confidence: float | None = None
    """None for a disc that a person gave."""
    outline: np.ndarray | None = None

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.row, self.column])

    @property
    def radius_px(self) -> float:
        return self.diameter_px / 2

    @property
    def height_px(self) -> float:
        """The outline's height, or the diameter of a disc that was given as a circle."""
        return self.diameter_px if self.outline is None else float(np.ptp(self.outline[:, 0]))


@dataclass(frozen=True, eq=False)
class Cup:
    ratio: float
    """The cup's height over the disc's."""
    ratio_sd: float | None
    """How much the ratio differs between photographs of one eye. None for a cup that a person gave."""
    outline: np.ndarray
    """Rows and columns, (N, 2). It is empty for a given mask that shows no cup."""


@dataclass(frozen=True)
class Fovea:
    row: float
    column: float
    confidence: float | None
    """None for a fovea that a person gave."""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Each is None when it is out of the picture or doubtful, and `notes` says so."""

    disc: Disc | None = None
    fovea: Fovea | None = None
    eye: Eye | None = None
    eye_confidence: float | None = None
    notes: tuple[Note, ...] = ()
    cup: Cup | None = None
