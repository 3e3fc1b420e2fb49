"""Everything that is known about one photograph."""

from collections.abc import Iterator, KeysView
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from retivas.analysis.pictures import jpeg, overlay, preview
from retivas.analysis.row import values
from retivas.core.choices import Verdict
from retivas.core.flags import Flag
from retivas.core.landmarks import Landmarks
from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.core.types import Findings, Measurement
from retivas.core.vessels import Doubt, Label, MeasuredVessel, VesselGraph

_SHOWN = ("crae_px", "crve_px", "avr", "vessel_density")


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
    grader: str = ""
    """Who made the last edit or verdict that stands."""
    doubt: Doubt | None = None

    def __getitem__(self, column: str) -> Any:
        """The value of any column of results.csv but `id` and `folder`, such as `avr_sd`. None is blank."""
        return self._row[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._row)

    def keys(self) -> KeysView[str]:
        """The columns' names, so that `dict(analysis)` is its row."""
        return self._row.keys()

    def __repr__(self) -> str:
        row, (height, width) = self._row, self.findings.frame.file_shape or self.findings.frame.source_shape
        parts = [self.status, f"{width} x {height} px", *[f"{row['eye']} eye"] * bool(row["eye"])]
        if row["reason"]:
            return f"<Analysis: {', '.join(parts)}: {row['reason']}>"
        parts += [f"{name} {'blank' if row[name] is None else format(row[name], '.3g')}" for name in _SHOWN]
        return f"<Analysis: {', '.join(parts)}>"

    def _repr_jpeg_(self) -> bytes | None:
        """Jupyter shows the overlay. An analysis that was read from disk has no photograph, and so none."""
        return None if self.fundus is None else jpeg(overlay(self, preview(self.fundus)))

    @cached_property
    def _row(self) -> dict[str, Any]:
        return values(self)

    @property
    def measured_vessels(self) -> tuple[MeasuredVessel, ...]:
        """The vessels behind zone B's CRAE and CRVE."""
        return tuple(vessel for vessel in self.calibre_vessels if vessel.region == "zone_b" and vessel.entered)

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
        """A `Label` per pixel of the photograph, at its size in the file."""
        return self.findings.frame.to_file(self.findings.av)

    @property
    def vessels(self) -> np.ndarray:
        return self.av != Label.BACKGROUND

    @property
    def graph(self) -> VesselGraph:
        return self.findings.graph

    @property
    def landmarks(self) -> Landmarks:
        return self.findings.landmarks
