"""The analysis that an automatic result and its edits make together."""

from dataclasses import dataclass, replace
from typing import Any

from retivas.analysis.result import Analysis
from retivas.core.choices import Verdict
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings, Measurement
from retivas.corrections.edits import last_verdict
from retivas.corrections.landmark_edits import with_landmarks
from retivas.corrections.log import Edit, Log
from retivas.corrections.vessel_edits import VesselEditor
from retivas.measure import measure
from retivas.version import __version__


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


def applied(editor: VesselEditor, edits: list[Edit], notes: list[Note]) -> tuple[Findings, Verdict, bool]:
    """Give the findings with these edits and notes, the verdict, and whether any edit bears on a value."""
    findings, waiting = editor.apply(edits)
    notes = notes + waiting
    if (landmarks := with_landmarks(findings.landmarks, edits)) is not findings.landmarks:
        findings = replace(findings, landmarks=landmarks)

    last, quality = last_verdict(edits), findings.quality
    verdict: Verdict = ""
    if last["kind"] == "reject":
        verdict, findings = "rejected", replace(findings, quality=replace(quality, fault=Note(Flag.REJECTED)))
    elif last["kind"] == "accept":
        if not edits[-1].get("reopens"):
            verdict = "accepted" if last.get("result") == editor.result else ""
            notes += [Note(Flag.ACCEPTANCE_OUTDATED)] * (not verdict)
        # Vessels that have changed since were not seen, but the photograph was.
        if last["overrules"] and quality.fault:
            notes.append(Note(Flag.QUALITY_OVERRULED, f"judged gradable in review, although {quality.fault}"))
            findings = replace(findings, quality=replace(quality, fault=None))
    corrected = findings is not editor.automatic
    return replace(findings, notes=(*notes, *findings.notes)) if notes else findings, verdict, corrected


def measured(findings: Findings, log: Log) -> Analysis:
    """Measure corrected findings. The values that an earlier release gave these edits stand until there is another."""
    analysis, release = measure(findings), log.result["retivas_version"]
    if release == __version__ or findings.quality.fault:
        return analysis
    if row := log.earlier_row():
        return replace(analysis, measurements={n: _as_stored(m, row) for n, m in analysis.measurements.items()})
    words = f"measured again by retivas {__version__}, unlike uncorrected results of {release}"
    return replace(analysis, findings=replace(findings, notes=(Note(Flag.MEASURED_AGAIN, words), *findings.notes)))


def _as_stored(fresh: Measurement, row: dict[str, Any]) -> Measurement:
    if (value := row.get(fresh.name)) is None:
        return fresh if fresh.value is None else replace(fresh, value=None, sd=None, notes=(Note(Flag.OLDER_RESULT),))
    return replace(fresh, value=value, sd=row.get(f"{fresh.name}_sd"), notes=() if fresh.value is None else fresh.notes)
