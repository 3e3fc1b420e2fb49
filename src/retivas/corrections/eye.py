"""One image's automatic result, its edits, and the analysis that the two make together."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.types import Analysis, Disc, Findings, Label, Landmarks, Measurement, Verdict
from retivas.corrections import matching
from retivas.corrections.identity import made_on, stamp
from retivas.corrections.log import Edit, now, read_edits, write_edits
from retivas.corrections.remembered import recall, sources
from retivas.corrections.repaint import Painter
from retivas.errors import InputError
from retivas.landmarks import placed_disc
from retivas.measure import measure
from retivas.store import read_analysis, read_result
from retivas.store.migrations import is_current_row
from retivas.version import __version__

CLASSES = {"artery": Label.ARTERY, "vein": Label.VEIN, "excluded": Label.BACKGROUND}
_ARTERY_PROBABILITY = {"artery": 1.0, "vein": 0.0, "excluded": np.nan}
_FOUND, _WHOLE = 0.5, 0.8
"""The share of a corrected vessel that must be found for the edit to apply, and to apply without a note."""


@dataclass(frozen=True, eq=False)
class Reviewed:
    analysis: Analysis
    edits: int
    """How many could be undone."""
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
    return next((edit for edit in reversed(edits) if edit["kind"] in ("accept", "reject")), {"kind": ""})


def not_applied(count: int, why: str) -> list[Note]:
    words = f"{count} correction{'s' * (count > 1)} kept but not applied, because {why}"
    return [Note(Flag.CORRECTION_WAITING, words)] if count else []


class ReviewedEye:
    """Each edit is on disk before its method returns."""

    def __init__(self, out: str | Path, folder: str) -> None:
        self.out, self.folder = Path(out), folder
        self.automatic, self._stored = read_analysis(self.out / folder), read_result(self.out / folder)

    @cached_property
    def result(self) -> str:
        """A digest of the automatic vessels and disc."""
        graph, disc = self.automatic.graph, self.automatic.landmarks.disc
        place = np.array([disc.row, disc.column, disc.diameter_px] if disc else [])
        return hashlib.sha256(graph.points.tobytes() + graph.label.tobytes() + place.tobytes()).hexdigest()[:16]

    @cached_property
    def painter(self) -> Painter:
        return Painter(self.automatic.findings)

    def classify(self, segments: list[int], vessel_class: str) -> None:
        """Make segments `artery`, `vein` or `excluded`."""
        graph = self.automatic.graph
        if vessel_class not in CLASSES:
            raise InputError(f"a vessel is artery, vein or excluded, not {vessel_class!r}")
        if not segments or not set(segments) <= set(range(len(graph))):
            raise InputError("this image has no such vessel")
        self._add({"kind": "vessel", "class": vessel_class, "lines": matching.lines_of(graph, sorted(set(segments)))})

    def place_disc(self, x: float, y: float, diameter_px: float) -> None:
        placed_disc(x, y, diameter_px, self.automatic.findings.frame)  # refuses what cannot be a disc
        self._add({"kind": "disc", "x": x, "y": y, "diameter_px": diameter_px})

    def accept(self) -> None:
        """Vouch for the result. A photograph that was judged ungradable is then measured."""
        self._add({"kind": "accept", "overrules": bool(self.automatic.findings.quality.fault)})

    def reject(self) -> None:
        self._add({"kind": "reject"})

    def undo(self) -> None:
        edits = read_edits(self.out, self.folder)
        if ours := standing(edits, self._stored)[0]:
            ours[-1]["undone"] = now()
            write_edits(self.out, self.folder, edits)

    def reviewed(self) -> Reviewed:
        """Apply the edits to the automatic findings, and measure again."""
        edits, notes = standing(read_edits(self.out, self.folder), self._stored)
        if not edits and not notes:
            return Reviewed(self.automatic, 0, False)
        automatic = self.automatic.findings
        findings = self._with_vessels([edit for edit in edits if edit["kind"] == "vessel"], notes)
        if discs := [Disc(edit["y"], edit["x"], edit["diameter_px"]) for edit in edits if edit["kind"] == "disc"]:
            findings = replace(findings, landmarks=_with_disc(findings.landmarks, discs[-1]))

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
        corrected = findings is not automatic
        findings = replace(findings, notes=(*notes, *findings.notes))
        analysis = self._measured(findings) if corrected else replace(self.automatic, findings=findings)
        analysis = replace(analysis, provenance=self.automatic.provenance, corrected=corrected, verdict=verdict)
        return Reviewed(analysis, len(edits), bool(edits) and edits[-1]["result"] == self.result)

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

    def _add(self, edit: Edit) -> None:
        stamped = {"time": now(), "result": self.result, **stamp(self._stored), **edit}
        write_edits(self.out, self.folder, [*read_edits(self.out, self.folder), stamped])

    def _with_vessels(self, edits: list[Edit], notes: list[Note]) -> Findings:
        findings, graph = self.automatic.findings, self.automatic.graph
        label, probability = graph.label.copy(), graph.artery_probability.copy()
        changed, shares = np.zeros(len(graph), bool), []
        for edit in edits:
            wanted = CLASSES[edit["class"]]
            segments, share = matching.find(replace(graph, label=label), edit["lines"], wanted, findings.frame.scale)
            shares.append(share)
            if share >= _FOUND:
                label[segments], probability[segments] = wanted, _ARTERY_PROBABILITY[edit["class"]]
                changed[segments] = True
        notes += not_applied(sum(share < _FOUND for share in shares), "the vessel is not found in this result")
        if partial := sum(_FOUND <= share < _WHOLE for share in shares):
            words = f"{partial} corrected vessel{'s' * (partial > 1)} found only in part in this result"
            notes.append(Note(Flag.CORRECTION_PARTIAL, words))
        if not changed.any():
            return findings
        graph = replace(graph, label=label, artery_probability=probability)
        return replace(findings, graph=graph, av=self.painter.repainted(graph, changed))


def _as_stored(fresh: Measurement, row: dict[str, Any]) -> Measurement:
    if (value := row.get(fresh.name)) is None:
        return fresh if fresh.value is None else replace(fresh, value=None, sd=None, notes=(Note(Flag.OLDER_RESULT),))
    return replace(fresh, value=value, sd=row.get(f"{fresh.name}_sd"), notes=() if fresh.value is None else fresh.notes)


def _with_disc(landmarks: Landmarks, disc: Disc) -> Landmarks:
    notes = tuple(note for note in landmarks.notes if note.flag != Flag.NO_DISC)
    if landmarks.disc is None or np.hypot(*(disc.centre - landmarks.disc.centre)) < disc.diameter_px:
        return replace(landmarks, disc=disc, notes=notes)
    # The fovea, and the eye unless it was given, were worked out from a disc in the wrong place.
    eye = landmarks.eye if landmarks.eye_confidence is None else None
    return Landmarks(disc, None, eye, None, (*notes, Note(Flag.LANDMARKS_WITHDRAWN)))
