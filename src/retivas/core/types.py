"""What goes into measuring, and what comes out of it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from retivas.core.choices import Protocol
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Landmarks
from retivas.core.quantities import Vessels
from retivas.core.vessels import VesselGraph

DISC_MICRONS = 1800
"""The diameter of a usual disc."""


@dataclass(frozen=True)
class Quality:
    """How well a photograph can be measured."""

    score: float
    """From 0 to 1."""
    fault: Note | None = None
    """Why the photograph cannot be graded, if it cannot."""
    doubts: tuple[Note, ...] = ()
    """What holds a gradable photograph's score low."""
    signs: dict[str, float] = field(default_factory=dict)
    """What was seen of the camera's blur, haze and noise, from which errors are predicted."""


@dataclass(frozen=True)
class Scale:
    """The size of a pixel on the retina. With source `disc estimate` it follows from the disc, if there is one."""

    microns_per_pixel: float | None = None
    source: Literal["", "given", "dicom", "disc estimate"] = ""
    magnification: float = 1.0
    """How much more retina a pixel covers in this eye than in the eye for which `microns_per_pixel` holds."""
    stated: float | None = None
    """The file's own scale, if it states one that can be true."""
    stated_is_false: bool = False

    @property
    def notes(self) -> tuple[Note, ...]:
        ignored, estimated = self.stated_is_false and self.source != "given", self.source == "disc estimate"
        return (Note(Flag.SPACING_IGNORED),) * ignored + (Note(Flag.SCALE_ESTIMATED),) * estimated


@dataclass(frozen=True)
class Measurement:
    """A value, with its standard uncertainty where one is known, or else the reason that there is none."""

    name: str
    vessels: Vessels
    region: str
    unit: str
    value: float | None
    sd: float | None = None
    notes: tuple[Note, ...] = ()
    """Why the value is blank or doubtful."""

    @property
    def note(self) -> str:
        """The notes in words."""
        return "; ".join(map(str, self.notes))


@dataclass(frozen=True, eq=False)
class Findings:
    """All that measuring needs, and so all that a correction can change. No pixel of the photograph is here."""

    frame: Frame
    field: np.ndarray
    av: np.ndarray
    """A `Label` per pixel of the photograph."""
    graph: VesselGraph
    landmarks: Landmarks
    scale: Scale
    quality: Quality
    notes: tuple[Note, ...] = ()
    visible: np.ndarray | None = None
    """Where vessels could be seen, as a small boolean square over `frame`. Without it, the whole field counts."""
    protocol: Protocol = "default"

    @property
    def microns_per_pixel(self) -> float | None:
        """The size of a pixel in this eye, magnification included. An estimate follows the disc, if that is moved."""
        if self.scale.source != "disc estimate":
            return self.scale.microns_per_pixel and self.scale.microns_per_pixel * self.scale.magnification
        disc = self.landmarks.disc
        return DISC_MICRONS / disc.diameter_px if disc and not self.quality.fault else None

    @property
    def all_notes(self) -> tuple[Note, ...]:
        """Its own notes, and those of its scale, quality and landmarks."""
        return (*self.notes, *self.scale.notes, *self.quality.doubts, *self.landmarks.notes)
