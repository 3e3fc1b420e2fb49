"""A reading is one quantity of one class of vessel, before it has a region's name and an uncertainty."""

from dataclasses import dataclass, field, replace

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.quantities import Vessels
from retivas.core.vessels import Label


@dataclass(frozen=True, eq=False)
class Reading:
    """A value, or else a note that says why there is none."""

    key: str
    vessels: Vessels
    value: float | Note
    doubts: tuple[Note, ...] = ()
    family: str = ""
    """The error model that gives its uncertainty, if it has one."""
    terms: dict[str, float] = field(default_factory=dict)
    """What that model needs to know of this reading."""

    def in_microns(self, microns_per_pixel: float | None) -> "Reading":
        """This reading in pixels as the one in microns."""
        value = self.value
        if not isinstance(value, Note):
            value = Note(Flag.NO_SCALE) if microns_per_pixel is None else value * microns_per_pixel
        return replace(self, key=self.key.replace("_px", "_um"), value=value)


def of_class(labels: np.ndarray, vessels: Vessels) -> np.ndarray:
    """Which of an array of `Label` belong to a class of vessel."""
    return labels != Label.BACKGROUND.value if vessels == "all" else labels == Label[vessels.upper()].value


def too_little(detail: str) -> Note:
    return Note(Flag.TOO_LITTLE_VESSEL, detail)
