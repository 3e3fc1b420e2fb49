"""One image's automatic result, its edits, and the analysis that the two make together."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.choices import Verdict
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings, Measurement
from retivas.corrections import matching, stretches
from retivas.corrections.edits import describe
from retivas.corrections.identity import made_on, stamp
from retivas.corrections.landmark_edits import with_landmarks
from retivas.corrections.log import Edit, now, read_edits, write_edits
from retivas.corrections.remembered import recall, sources
from retivas.corrections.vessel_edits import CLASSES, VesselEditor, not_applied
from retivas.errors import InputError
from retivas.landmarks.given import placed_disc, placed_fovea
from retivas.measure import measure
from retivas.store import formats, read_analysis, read_result
from retivas.store.migrations import is_current_row
from retivas.version import __version__

Place = tuple[float, float]
"""x and y in the photograph's pixels."""


@dataclass(frozen=True, eq=False)
class Reviewed:
    """An eye with its edits applied."""

    analysis: Analysis
    edits: list[Edit]
    """Those that stand, and so could be undone."""
    current: bool
    """Whether the person saw this very result, and not an earlier run's."""

    @property
    def verdict(self) -> Verdict:
        return self.analysis.verdict


def standing(edits: list[Edit], result: dict[str, Any]) -> tuple[list[Edit], list[Note]]:
    """The edits of this photograph that were not undone, and a note about those of another."""
    live = [edit for edit in edits if "undone" not in edit]
    ours = [edit for edit in live if made_on(edit, result)]
    return ours, not_applied(len(live) - len(ours), "the photograph has changed")


def last_verdict(edits: list[Edit]) -> Edit:
    """The last acceptance or rejection, or else an edit of no kind."""
    return next((edit for edit in reversed(edits) if edit["kind"] in ("accept", "reject")), {"kind": ""})


class ReviewedEye:
    """The image in `folder` of the output folder `out`, to correct. Each edit is on disk before its method returns.

    An edit that cannot be made raises `InputError`, and changes nothing.
    """

    def __init__(self, out: str | Path, folder: str) -> None:
        self.out, self.folder = Path(out), folder
        self.automatic, self._stored = read_analysis(self.out / folder), read_result(self.out / folder)
        self._undone: tuple[str, list[Edit]] = ("", [])
        """The revision that the last undoing or redoing left, and the edits that can be redone from it."""

    @cached_property
    def result(self) -> str:
        """A digest of the automatic vessels and disc."""
        graph, disc = self.automatic.graph, self.automatic.landmarks.disc
        place = np.array([disc.row, disc.column, disc.diameter_px] if disc else [])
        return hashlib.sha256(graph.points.tobytes() + graph.label.tobytes() + place.tobytes()).hexdigest()[:16]

    @property
    def revision(self) -> str:
        """A digest that changes with every edit and undoing, whoever makes it, and with any value of the result."""
        marks = [(edit["kind"], edit["time"], "undone" in edit) for edit in self._log()]
        return hashlib.sha256(json.dumps([self.result, self._stored["values"], marks]).encode()).hexdigest()[:16]

    @cached_property
    def vessel_editor(self) -> VesselEditor:
        return VesselEditor(self.automatic.findings, self.out / self.folder / formats.PHOTO)

    def classify(self, segments: list[int], vessel_class: str) -> None:
        """Make segments `artery`, `vein` or `excluded`. They are numbered as in segments.csv, then as traced."""
        graph = self.automatic.graph
        if vessel_class not in CLASSES:
            raise InputError(f"a vessel is artery, vein or excluded, not {vessel_class!r}")
        if max(segments, default=0) >= len(graph):
            graph = self.findings().graph
        if not segments or not set(segments) <= set(range(len(graph))):
            raise InputError("this image has no such vessel")
        self._add({"kind": "vessel", "class": vessel_class, "lines": matching.lines_of(graph, segments)})

    def trace(self, start: Place, stop: Place, vessel_class: str) -> None:
        """Add the `artery` or `vein` that runs between two places."""
        from retivas.corrections.vessel_path import follow

        if vessel_class not in ("artery", "vein"):
            raise InputError(f"a traced vessel is artery or vein, not {vessel_class!r}")
        line = follow(self.vessel_editor.picture, self.automatic.findings, _rows_and_columns(start, stop))
        edit = {"kind": "trace", "class": vessel_class, "lines": [line.round(2).tolist()]}
        edits = self._standing()[0]
        before, after = (self.vessel_editor.redrawn(own).graph.label for own in (edits, [*edits, edit]))
        if np.array_equal(before, after):
            raise InputError("the way between these two places runs along vessels that were found already")
        self._add(edit)

    def set_aside(self, start: Place, stop: Place) -> None:
        """Take no width or tortuosity from a vessel between two places. It is still a vessel, and still leads on."""
        findings = self.findings()
        points = stretches.between(findings, _rows_and_columns(start, stop))
        self._add({"kind": "stretch", "set_aside": True, "lines": matching.lines_through(findings.graph, points)})

    def measure_again(self, place: Place) -> None:
        """Take back the stretch at this place, which was set aside."""
        findings = self.findings()
        points = stretches.set_aside_at(findings, _rows_and_columns(place)[0])
        self._add({"kind": "stretch", "set_aside": False, "lines": matching.lines_through(findings.graph, points)})

    def place_disc(self, x: float, y: float, diameter_px: float) -> None:
        """Put the disc's centre at this place."""
        placed_disc(x, y, diameter_px, self.automatic.findings.frame)  # refuses what cannot be a disc
        self._add({"kind": "disc", "x": x, "y": y, "diameter_px": diameter_px})

    def place_fovea(self, x: float, y: float) -> None:
        """Put the fovea at this place."""
        placed_fovea(x, y, self.automatic.findings.frame)  # refuses what cannot be a fovea
        disc = with_landmarks(self.automatic.landmarks, self._standing()[0]).disc
        if disc and np.hypot(y - disc.row, x - disc.column) < disc.diameter_px:
            raise InputError("the fovea cannot lie on the optic disc or beside it")
        self._add({"kind": "fovea", "x": x, "y": y})

    def accept(self) -> None:
        """Vouch for the result. A photograph that was judged ungradable is then measured."""
        self._add({"kind": "accept", "overrules": bool(self.automatic.findings.quality.fault)})

    def reject(self) -> None:
        """Blank every measurement."""
        self._add({"kind": "reject"})

    def undo(self) -> str:
        """Take back the last edit that stands. Returns what it did, in words, or nothing if there is none."""
        edits, undone = self._log(), self.redoable
        if not (ours := standing(edits, self._stored)[0]):
            return ""
        undone = [*undone, dict(ours[-1])]
        ours[-1]["undone"] = now()
        self._write(edits)
        self._undone = self.revision, undone
        return describe(ours[-1])

    def redo(self) -> str:
        """Make the last of `redoable` again. Returns what it did, in words, or nothing if there is none."""
        if not (undone := self.redoable):
            return ""
        self._write([*self._log(), undone[-1] | {"time": now()}])
        self._undone = self.revision, undone[:-1]
        return describe(undone[-1])

    @property
    def redoable(self) -> list[Edit]:
        """The edits that this object has undone since anyone last made one."""
        revision, undone = self._undone
        return undone if undone and revision == self.revision else []

    def findings(self) -> Findings:
        """The automatic findings with the edits applied. Nothing is measured."""
        return self._applied(*self._standing())[0]

    def reviewed(self) -> Reviewed:
        """Apply the edits to the automatic findings, and measure again."""
        edits, notes = self._standing()
        findings, verdict, corrected = self._applied(edits, notes)
        analysis = self._measured(findings) if corrected else replace(self.automatic, findings=findings)
        analysis = replace(analysis, provenance=self.automatic.provenance, corrected=corrected, verdict=verdict)
        return Reviewed(analysis, edits, bool(edits) and edits[-1]["result"] == self.result)

    def _applied(self, edits: list[Edit], notes: list[Note]) -> tuple[Findings, Verdict, bool]:
        """The findings, the verdict, and whether any edit bears on a value."""
        findings, waiting = self.vessel_editor.apply(edits)
        notes = notes + waiting
        if (landmarks := with_landmarks(findings.landmarks, edits)) is not findings.landmarks:
            findings = replace(findings, landmarks=landmarks)

        last, quality = last_verdict(edits), findings.quality
        verdict: Verdict = ""
        if last["kind"] == "reject":
            verdict, findings = "rejected", replace(findings, quality=replace(quality, fault=Note(Flag.REJECTED)))
        elif last["kind"] == "accept":
            # The vessels that another model draws were not seen, but the photograph was.
            verdict = "accepted" if last["result"] == self.result else ""
            notes += [Note(Flag.ACCEPTANCE_OUTDATED)] * (not verdict)
            if last["overrules"] and quality.fault:
                notes.append(Note(Flag.QUALITY_OVERRULED, f"judged gradable in review, although {quality.fault}"))
                findings = replace(findings, quality=replace(quality, fault=None))
        corrected = findings is not self.automatic.findings
        return replace(findings, notes=(*notes, *findings.notes)) if notes else findings, verdict, corrected

    def _measured(self, findings: Findings) -> Analysis:
        """The values that an earlier release gave these edits stand until there is another edit."""
        analysis, release = measure(findings), self._stored["retivas_version"]
        if release == __version__ or findings.quality.fault:
            return analysis
        row = recall(self.out, self.folder, sources(self.out, self.folder))
        if row and not is_current_row(row):
            return replace(analysis, measurements={n: _as_stored(m, row) for n, m in analysis.measurements.items()})
        words = f"measured again by retivas {__version__}, unlike uncorrected results of {release}"
        return replace(analysis, findings=replace(findings, notes=(Note(Flag.MEASURED_AGAIN, words), *findings.notes)))

    def _standing(self) -> tuple[list[Edit], list[Note]]:
        return standing(self._log(), self._stored)

    def _add(self, edit: Edit) -> None:
        """An edit that only repeats the last one is dropped, so that one undoing takes it back."""
        edits, edit = self._log(), {"result": self.result, **edit}
        if not any(edit.items() <= last.items() for last in standing(edits, self._stored)[0][-1:]):
            self._write([*edits, {"time": now(), **stamp(self._stored), **edit}])

    def _log(self) -> list[Edit]:
        return read_edits(self.out, self.folder)

    def _write(self, edits: list[Edit]) -> None:
        write_edits(self.out, self.folder, edits)


def _rows_and_columns(*places: Place) -> np.ndarray:
    return np.array(places, float)[:, ::-1]


def _as_stored(fresh: Measurement, row: dict[str, Any]) -> Measurement:
    if (value := row.get(fresh.name)) is None:
        return fresh if fresh.value is None else replace(fresh, value=None, sd=None, notes=(Note(Flag.OLDER_RESULT),))
    return replace(fresh, value=value, sd=row.get(f"{fresh.name}_sd"), notes=() if fresh.value is None else fresh.notes)
