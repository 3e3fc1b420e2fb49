"""A photograph as it was read, and with its field of view found. Arrays are (row, column)."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from retivas.core.choices import Eye
from retivas.core.flags import Note
from retivas.core.frame import Frame


@dataclass(frozen=True, eq=False)
class Photograph:
    """Upright 8-bit RGB pixels of shape (H, W, 3), and the few facts that a file may add."""

    pixels: np.ndarray
    eye: Eye | None = None
    microns_per_pixel: float | None = None
    """As the file states it, and so perhaps false."""
    camera: dict[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    turned: bool = False
    """Whether the file says that the picture is mirrored or turned."""
    before_profile: np.ndarray | None = None
    """The pixels as the file has them, if its colour profile was not sRGB."""

    @property
    def file_pixels(self) -> np.ndarray:
        """The pixels by which the photograph is known again, whatever is made of its colours."""
        return self.pixels if self.before_profile is None else self.before_profile


@dataclass(frozen=True, eq=False)
class Fundus:
    """A photograph with its field of view found and its scale normalised."""

    pixels: np.ndarray
    field: np.ndarray
    frame: Frame
    grey: bool
    """No colour to judge by: a grey, red-free or tinted monochrome photograph."""
    notes: tuple[Note, ...] = ()
    fault: Note | None = None
    """Why the picture cannot be measured, if its frame already shows that."""

    @cached_property
    def working_pixels(self) -> np.ndarray:
        return self.frame.to_working(self.pixels)

    @cached_property
    def working_field(self) -> np.ndarray:
        return self.frame.region_to_working(self.field)
