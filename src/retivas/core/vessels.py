"""Vessels as centrelines with widths and classes. Points are (row, column) in the photograph's pixels."""

from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np

from retivas.core import curves


class Label(IntEnum):
    """What a pixel or a segment is. Only pixels are background or crossing."""

    BACKGROUND = 0
    ARTERY = 1
    VEIN = 2
    CROSSING = 3
    UNCLASSIFIED = 4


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
    """Per segment, by the method that gave `label`; NaN if it gave none. Only a person's word is exactly 0 or 1."""
    colour_votes: np.ndarray
    """Per segment: the colour method's votes for artery and for vein."""
    network_probability: np.ndarray
    """Per segment: the network's own mean probability of artery, before neighbours are heard; NaN if not run."""
    merged_probability: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Per point: that two vessels run together there although the classes show one."""
    hand_width_px: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Per point: a width that a person measured, or NaN. It stands for its whole vessel in the equivalents."""
    counted: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    """Per point: 1 if a person put its vessel among the six, -1 if they took it out, and else 0."""

    def __post_init__(self) -> None:
        for name, unmarked in (("merged_probability", 0.0), ("hand_width_px", np.nan), ("counted", np.int8(0))):
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.points), unmarked))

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
    """What the measured width was multiplied by, to allow for other plausible readings and for unseen vessels."""
    by_hand: bool = False
    """Whether a person measured its width."""
    put_in: bool = False
    """Whether a person put it among the six."""
    entered: bool = True
    """False if its equivalent is blank. Such vessels of zone B are kept to be shown, and are not in calibre.csv."""
    probability: float | None = None
    """That it is one retinal vessel of this class. Results of earlier releases have none."""

    @property
    def measured_width_px(self) -> float:
        return self.width_px / self.correction


@dataclass(frozen=True)
class Doubt:
    """The vessel whose other reading is expected to change AVR the most."""

    point: int
    """An index into the graph's points, in the middle of the stretch that was measured."""
    read_as: Literal["artery", "vein", "merged", "none"]
    alternative: Literal["artery", "vein", "merged", "none"]
    """`merged` is two vessels that run together, and `none` is no retinal vessel."""
    probability: float
    """Of the alternative."""
    avr: float
    """What AVR would be if the alternative were certain."""
