"""The values that pass between stages. Arrays are (row, column); positions are in the photograph's pixels."""

from collections.abc import Iterator, KeysView
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.choices import AvMethod, Eye, Progress  # noqa: F401
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.quantities import Vessels

Verdict = Literal["", "accepted", "rejected"]
_VIEW_SIZE = 256
DISC_MICRONS = 1800
"""The diameter of a usual disc."""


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
    notes: tuple[Note, ...] = ()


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
        return self.frame.to_working(self.field) > 0.5


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Probabilities in a frame of their own, and the threshold whose level set is the vessels' outline."""

    fundus: Fundus
    frame: Frame
    vessel: np.ndarray
    threshold: float
    artery: np.ndarray | None = None
    """Probability of artery rather than vein, meaningful on vessels."""
    crossing: np.ndarray | None = None
    visible: np.ndarray | None = None
    """Probability that a vessel could be seen there, if the model can tell. The square may be a smaller one."""
    given_mask: np.ndarray | None = None
    """A user's own mask at the photograph's size, which the probabilities were made from."""

    @cached_property
    def in_view(self) -> np.ndarray | None:
        """Where vessels could be seen, as a small boolean square over the frame; None if the model cannot tell."""
        if self.visible is None:
            return None
        return np.asarray(cv2.resize(self.visible, (_VIEW_SIZE, _VIEW_SIZE), interpolation=cv2.INTER_AREA) > 0.5)

    @cached_property
    def levels(self) -> np.ndarray:
        """Vessel probability in 8 bits at the photograph's size, zero outside the field."""
        if self.given_mask is not None:
            return self.given_mask.view(np.uint8) * np.uint8(255)
        levels = self.frame.to_source((self.vessel * np.float32(255) + np.float32(0.5)).astype(np.uint8))
        levels *= self.fundus.field
        return levels

    @property
    def probability(self) -> np.ndarray:
        """Vessel probability from 0 to 1 at the photograph's size, zero outside the field."""
        return self.levels / np.float32(255)

    @cached_property
    def mask(self) -> np.ndarray:
        """Vessels at the photograph's size."""
        return self.levels >= round(self.threshold * 255)


class Junction(IntEnum):
    BRANCHING = 0
    CROSSING = 1
    TANGLE = 2
    """Four or more arms that do not pair off."""


@dataclass(frozen=True, eq=False)
class VesselGraph:
    """Segments of centreline between junctions, in flat arrays. Empty is valid.

    Segment `s` is `points[starts[s] : starts[s + 1]]` and stops short of the junctions at its ends.
    Its two ends are numbered `2 * s` and `2 * s + 1`.
    """

    points: np.ndarray
    starts: np.ndarray
    radius_px: np.ndarray
    """Per point: half of the mask's width."""
    width_px: np.ndarray
    """Per point: the width on the photograph, or NaN where no profile could be trusted."""
    width_sd_px: np.ndarray
    """Per point: that width's standard uncertainty, or NaN where it is unknown."""
    shared: np.ndarray
    """Per point: whether an artery and a vein overlap or wind together there, so that a width would be of both."""
    set_aside: np.ndarray
    """Per point: whether a person marked it as not to be measured. The vessel still runs through it."""
    end_node: np.ndarray
    """Per end: its junction, or -1."""
    end_link: np.ndarray
    """Per end: the end that the same vessel goes on from, past a crossing or a gap, or -1."""
    nodes: np.ndarray
    node_kind: np.ndarray
    label: np.ndarray
    """Per segment: a `Label`. Background marks a segment that a person excluded."""
    artery_probability: np.ndarray
    """Per segment, by the method that gave `label`; NaN if it gave none."""
    colour_votes: np.ndarray
    """Per segment: the colour method's votes for artery and for vein."""
    network_probability: np.ndarray
    """Per segment: the network's own mean probability of artery, before neighbours are heard; NaN if not run."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def span(self, segment: int) -> slice:
        return slice(self.starts[segment], self.starts[segment + 1])

    def as_stored(self) -> "VesselGraph":
        """Rounded to the single precision of graph.npz, so that measuring it again gives the same numbers."""
        arrays = {part.name: getattr(self, part.name) for part in fields(self)}
        return replace(
            self, **{k: v.astype(np.float32).astype(float) for k, v in arrays.items() if v.dtype.kind == "f"}
        )

    @cached_property
    def colour_label(self) -> np.ndarray:
        """Per segment: vein where more than half of the colour votes say so, artery where fewer, else unclassified."""
        artery, vein = self.colour_votes.T
        return np.select([artery > vein, vein > artery], [Label.ARTERY, Label.VEIN], Label.UNCLASSIFIED).astype(
            np.uint8
        )

    @cached_property
    def segment_of_point(self) -> np.ndarray:
        return curves.owners(self.starts)

    @cached_property
    def end_point(self) -> np.ndarray:
        """Per end: its index in `points`."""
        return np.column_stack([self.starts[:-1], self.starts[1:] - 1]).ravel()

    @cached_property
    def length_px(self) -> np.ndarray:
        return curves.totals(curves.steps(self.points, self.starts), self.starts)

    @cached_property
    def spacing_px(self) -> float:
        """The mean distance from one point of a segment to the next."""
        return float(self.length_px.sum() / max(len(self.points) - len(self), 1))

    @cached_property
    def segment_width_px(self) -> np.ndarray:
        """Per segment: the median of its trusted widths, or NaN."""
        return curves.medians(self.width_px, self.starts)

    @cached_property
    def rough_width_px(self) -> np.ndarray:
        """Per segment: its width, or its mask's where none could be measured. For comparing, never for reporting."""
        masked = 2 * curves.totals(self.radius_px, self.starts) / np.diff(self.starts)
        return np.where(np.isnan(self.segment_width_px), masked, self.segment_width_px)

    @cached_property
    def arms(self) -> list[list[int]]:
        """Per junction: the ends that meet there."""
        arms: list[list[int]] = [[] for _ in self.nodes]
        for end in np.flatnonzero(self.end_node >= 0).tolist():
            arms[self.end_node[end]].append(end)
        return arms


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
class MeasuredVessel:
    """A vessel that entered an equivalent, and so a row of calibre.csv."""

    region: str
    label: Label
    width_px: float
    """As it enters Knudtson's formula."""
    width_sd_px: float | None
    points: np.ndarray
    """Indices into the graph's points, where it was measured."""
    share_outside_zone: float = 0.0
    correction: float = 1.0
    """What the width that was seen was multiplied by, to allow for the photograph's framing."""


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

    @property
    def microns_per_pixel(self) -> float | None:
        """The size of a pixel. One that is estimated follows the disc, wherever a person has moved that."""
        if self.scale.source != "disc estimate":
            return self.scale.microns_per_pixel
        disc = self.landmarks.disc
        return DISC_MICRONS / disc.diameter_px if disc and not self.quality.fault else None

    @property
    def all_notes(self) -> tuple[Note, ...]:
        """Its own notes, and those of its quality and landmarks."""
        return (*self.notes, *self.quality.doubts, *self.landmarks.notes)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything known about one photograph. One that was read back from disk has no fundus or segmentation."""

    findings: Findings
    measurements: dict[str, Measurement]
    calibre_vessels: tuple[MeasuredVessel, ...]
    """The vessels behind every equivalent."""
    provenance: dict[str, Any] = field(default_factory=dict)
    fundus: Fundus | None = None
    segmentation: Segmentation | None = None
    corrected: bool = False
    verdict: Verdict = ""

    def __getitem__(self, column: str) -> Any:
        """The value of any column of results.csv but `id` and `folder`, such as `avr_sd`. None is blank."""
        return self._row[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._row)

    def keys(self) -> KeysView[str]:
        """The columns' names, so that `dict(analysis)` is its row."""
        return self._row.keys()

    def __repr__(self) -> str:
        from retivas.store.notebook import short_description

        return short_description(self)

    def _repr_jpeg_(self) -> bytes | None:
        from retivas.store.notebook import overlay_jpeg

        return overlay_jpeg(self)

    @cached_property
    def _row(self) -> dict[str, Any]:
        from retivas.store.row import values

        return values(self)

    @property
    def measured_vessels(self) -> tuple[MeasuredVessel, ...]:
        """The vessels behind zone B's CRAE and CRVE."""
        return tuple(vessel for vessel in self.calibre_vessels if vessel.region == "zone_b")

    @property
    def flags(self) -> tuple[Flag, ...]:
        """Every reason that the photograph is ungradable, or that a value is blank or doubtful."""
        found = {note.flag for note in (*self.findings.all_notes, self.findings.quality.fault) if note}
        found |= {note.flag for measurement in self.measurements.values() for note in measurement.notes}
        return tuple(flag for flag in Flag if flag in found)

    @property
    def status(self) -> Literal["ok", "ungradable"]:
        return "ungradable" if self.findings.quality.fault else "ok"

    @property
    def av(self) -> np.ndarray:
        """A `Label` per pixel of the photograph."""
        return self.findings.av

    @property
    def vessels(self) -> np.ndarray:
        return self.av != Label.BACKGROUND

    @property
    def graph(self) -> VesselGraph:
        return self.findings.graph

    @property
    def landmarks(self) -> Landmarks:
        return self.findings.landmarks
