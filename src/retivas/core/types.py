"""The values that pass between stages. Arrays are (row, column); positions are in the photograph's pixels."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal

import numpy as np

from retivas.core import curves
from retivas.core.frame import Frame

Eye = Literal["left", "right"]
AvMethod = Literal["network", "colour"]
Progress = Callable[[str, int, int], None]
"""Told the name of a stage, how much of it is done, and its total."""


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
        masked = 2 * curves.medians(self.radius_px, self.starts)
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
    confidence: float


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Each is None when it is out of the picture or doubtful, and `notes` says so."""

    disc: Disc | None = None
    fovea: Fovea | None = None
    eye: Eye | None = None
    eye_confidence: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Quality:
    score: float
    """From 0 to 1."""
    fault: str = ""
    """Why the photograph cannot be graded; empty if it can."""
    doubt: str = field(default="", compare=False)
    """What holds a gradable photograph's score low, if anything. It is stored among the notes."""


@dataclass(frozen=True)
class Scale:
    """The size of a pixel on the retina. With source `disc estimate` it follows from the disc, if there is one."""

    microns_per_pixel: float | None = None
    source: Literal["", "given", "dicom", "disc estimate"] = ""


@dataclass(frozen=True)
class Measurement:
    """A value, with its standard uncertainty where one is known, or else the reason that there is none."""

    name: str
    vessels: Literal["all", "artery", "vein"]
    region: Literal["field", "zone_b", "zone_c"]
    unit: str
    value: float | None
    sd: float | None = None
    note: str = ""
    """Why the value is blank or doubtful."""


@dataclass(frozen=True, eq=False)
class MeasuredVessel:
    """A vessel that entered CRAE or CRVE."""

    label: Label
    width_px: float
    points: np.ndarray
    """Indices into the graph's points, where it was measured."""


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
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything known about one photograph. One that was read back from disk has no fundus or segmentation."""

    findings: Findings
    measurements: dict[str, Measurement]
    measured_vessels: tuple[MeasuredVessel, ...]
    provenance: dict[str, Any]
    fundus: Fundus | None = None
    segmentation: Segmentation | None = None
    corrected: bool = False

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
