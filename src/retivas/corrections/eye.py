"""The edits that a person can make to one eye."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.corrections import matching, stretches, traces
from retivas.corrections.edits import describe, last_verdict
from retivas.corrections.landmark_edits import require_likely, with_landmarks
from retivas.corrections.log import Edit, Log
from retivas.corrections.reviewed import Reviewed, applied, measured
from retivas.corrections.vessel_edits import CLASSES, VesselEditor
from retivas.corrections.vessel_path import Tracer, Way
from retivas.errors import InputError
from retivas.graph import forest_of
from retivas.landmarks.given import placed_disc, placed_fovea
from retivas.measure import measure
from retivas.store import formats, read_analysis

Place = tuple[float, float]
"""x and y in the photograph's pixels."""
_WIDTHS = (0.001, 0.04)
"""The narrowest and the widest vessel, as a share of the field's diameter."""


class ReviewedEye:
    """One analysed photograph, to correct. Each edit is on disk before its method returns.

    An edit that cannot be made raises `InputError`, and changes nothing. Places are x and y in the photograph's pixels.

    Args:
        out: The output folder of a run.
        folder: The image's folder, as in the column `folder` of results.csv.
        grader: A name to store with each edit.
        second: Whether this grader works apart, from the automatic result. Such edits never reach results.csv.

    Example:
        >>> import tempfile, skimage.data, retivas.store
        >>> with tempfile.TemporaryDirectory() as out:
        ...     (place := Path(out, "retina")).mkdir()
        ...     files = retivas.store.analysis_files(retivas.analyze(skimage.data.retina()[::2, ::2]))
        ...     sizes = [(place / name).write_bytes(content) for name, content in files.items()]
        ...     eye = ReviewedEye(out, "retina", grader="AB")
        ...     eye.reject()
        ...     print(eye.reviewed().verdict, eye.reviewed().analysis["avr"], eye.undo())
        rejected None rejecting
    """

    def __init__(self, out: str | Path, folder: str, grader: str = "", second: bool = False) -> None:
        self.out, self.folder, self.log = Path(out), folder, Log(out, folder, grader, second)
        self._values, self.automatic = self.log.result["values"], read_analysis(self.out / folder)
        self.masked = False
        """Whether to record with each edit that ids, groups and values were hidden from the grader."""
        self._undone: tuple[str, list[Edit]] = ("", [])
        """The revision that the last undoing or redoing left, and the edits that can be redone from it."""
        self._reviewed: tuple[object, Reviewed] | None = None

    def classify(self, segments: list[int], vessel_class: str) -> None:
        """Make `segments`, numbered as in segments.csv and then as traced, `artery`, `vein` or `excluded`."""
        graph = self.vessel_editor.graph(self.log.standing()[0])
        if vessel_class not in CLASSES:
            raise InputError(f"a vessel is artery, vein or excluded, not {vessel_class!r}")
        if not segments or not set(segments) <= set(range(len(graph))):
            raise InputError("this image has no such vessel")
        self._add({"kind": "vessel", "class": vessel_class, "lines": matching.lines_of(graph, segments)})

    def follow(self, places: Sequence[Place], vessel_class: str) -> Way:
        """Give the line along an `artery` or `vein` through `places`, as `trace` would save it. Nothing is saved."""
        if vessel_class not in ("artery", "vein"):
            raise InputError(f"a traced vessel is artery or vein, not {vessel_class!r}")
        way = self._tracer.follow(self._points(*places), self.findings().av, CLASSES[vessel_class])
        return traces.with_measured_width(way, self.vessel_editor.picture, self.automatic.findings.field)

    def trace(
        self, start: Place, stop: Place, vessel_class: str, through: Sequence[Place] = (), width_px: float | None = None
    ) -> None:
        """Add the `artery` or `vein` that runs from `start`, `through` any further places in order, to `stop`.

        Only the parts that the result lacks are added, and no other vessel changes. A pale vessel gets no width but
        the one that `width_px` sets by hand. Without that, a line along which no vessel shows is refused.
        """
        way, by_hand = self.follow([start, *through, stop], vessel_class), {}
        if width_px is not None:
            way, by_hand = way.with_width(self._plausible(width_px)), {"width_px": width_px}
        parts = traces.missing_parts(self.findings().graph, way.line, self.automatic.findings.frame.scale)
        if not parts:
            raise InputError("the line runs along vessels that were found already: change their class or edges instead")
        if not (way.shows or by_hand):
            raise InputError("no vessel can be followed along this line: add points to it, or set its edges by hand")
        lines, is_measured = [part.round(2).tolist() for part, _ in parts], way.measurable and not by_hand
        self._add({"kind": "trace", "class": vessel_class, "lines": lines, "measured": is_measured, **by_hand})

    def set_width(self, place: Place, width_px: float) -> None:
        """Give the vessel at `place` a width in the equivalents by hand, whether or not it had one."""
        self._add({"kind": "width", "width_px": self._plausible(width_px), "lines": self._zone_lines(place)})

    def count(self, place: Place, among_six: bool) -> None:
        """Put the vessel at `place` among the six of its class, or take it out so that the next takes its place."""
        findings = self.findings()
        graph, vessel = findings.graph, stretches.vessel_at(findings, self._points(place)[0])
        if among_six and np.isnan(np.fmax(graph.width_px, graph.hand_width_px)[vessel]).all():
            raise InputError("this vessel has no width: set its edges first")
        self._add({"kind": "six", "counted": 1 if among_six else -1, "lines": self._zone_lines(place)})

    def settle_doubt(self, change: bool) -> None:
        """Take the other reading of the most doubtful vessel, `reviewed().analysis.doubt`, or confirm this one."""
        self._add(self._answer(change))

    def if_settled(self, change: bool) -> Analysis:
        """Return the analysis that `settle_doubt(change)` would give. Nothing is saved."""
        return measure(applied(self.vessel_editor, [*self.log.standing()[0], self._answer(change)], [])[0])

    def set_aside(self, start: Place, stop: Place) -> None:
        """Take no width or tortuosity from a vessel between two places. It is still a vessel, and still leads on."""
        findings = self.findings()
        points = stretches.between(findings, self._points(start, stop))
        self._add({"kind": "stretch", "set_aside": True, "lines": matching.lines_through(findings.graph, points)})

    def measure_again(self, place: Place) -> None:
        """Take back the stretch at `place`, which was set aside."""
        findings = self.findings()
        points = stretches.set_aside_at(findings, self._points(place)[0])
        self._add({"kind": "stretch", "set_aside": False, "lines": matching.lines_through(findings.graph, points)})

    def place_disc(self, x: float, y: float, diameter_px: float, sure: bool = False) -> None:
        """Put the disc's centre at `x`, `y`. A place on the fovea that was found is refused, unless `sure`."""
        y, x = self._points((x, y))[0].tolist()
        placed_disc(x, y, diameter_px, self.automatic.findings.frame)  # refuses what cannot be a disc
        self._place({"kind": "disc", "x": x, "y": y, "diameter_px": diameter_px}, sure)

    def place_fovea(self, x: float, y: float, sure: bool = False) -> None:
        """Put the fovea at `x`, `y`. A place on the disc's nasal side is refused, unless `sure`."""
        y, x = self._points((x, y))[0].tolist()
        placed_fovea(x, y, self.automatic.findings.frame)  # refuses what cannot be a fovea
        self._place({"kind": "fovea", "x": x, "y": y}, sure)

    def accept(self) -> None:
        """Vouch for the result, until the next edit. A photograph that was judged ungradable is then measured."""
        self._add({"kind": "accept", "overrules": bool(self.automatic.findings.quality.fault)})

    def reject(self) -> None:
        """Blank every measurement."""
        self._add({"kind": "reject"})

    def adopt(self, agree: bool) -> None:
        """Take the edits that were made on a photograph which looks the same, or decline them."""
        self.log.answer(agree)

    def undo(self) -> str:
        """Take back the last edit that stands. Returns what it did, in words, or nothing if there is none."""
        undone = self.redoable
        if (edit := self.log.undo()) is None:
            return ""
        self._undone = self.revision, [*undone, edit]
        return describe(edit)

    def redo(self) -> str:
        """Make the last of `redoable` again. Returns what it did, in words, or nothing if there is none."""
        if not (undone := self.redoable):
            return ""
        self.log.add(undone[-1])
        self._undone = self.revision, undone[:-1]
        return describe(undone[-1])

    def findings(self) -> Findings:
        """Return the automatic findings with the edits applied. Nothing is measured."""
        standing = self.log.standing()
        if self._reviewed and self._reviewed[0] == standing:
            return self._reviewed[1].analysis.findings
        return applied(self.vessel_editor, *standing)[0]

    def reviewed(self) -> Reviewed:
        """Apply the edits and measure again. Returns the corrected `analysis`, the `verdict` and the `edits`."""
        edits, _ = standing = self.log.standing()
        if self._reviewed is None or self._reviewed[0] != standing:
            findings, verdict, corrected = applied(self.vessel_editor, *standing)
            analysis = measured(findings, self.log) if corrected else replace(self.automatic, findings=findings)
            last, provenance = edits[-1] if edits else {}, self.automatic.provenance
            analysis = replace(
                analysis, provenance=provenance, corrected=corrected, verdict=verdict, grader=last.get("grader", "")
            )
            self._reviewed = standing, Reviewed(analysis, edits, last.get("result") == self.result)
        return self._reviewed[1]

    @property
    def redoable(self) -> list[Edit]:
        """The edits that this object has undone since anyone last made one."""
        revision, undone = self._undone
        return undone if undone and revision == self.revision else []

    @cached_property
    def result(self) -> str:
        """A digest of the automatic vessels and disc."""
        graph, disc = self.automatic.graph, self.automatic.landmarks.disc
        place = np.array([disc.row, disc.column, disc.diameter_px] if disc else [])
        return hashlib.sha256(graph.points.tobytes() + graph.label.tobytes() + place.tobytes()).hexdigest()[:16]

    @property
    def revision(self) -> str:
        """A digest that changes with every edit and undoing, whoever makes it, and with any value of the result."""
        marks = [(edit["kind"], edit["time"], "undone" in edit) for edit in (*self.log.edits(), *self.log.offered())]
        state = [self.result, self._values, self.log.path.name, marks]
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16]

    @cached_property
    def vessel_editor(self) -> VesselEditor:
        return VesselEditor(self.automatic.findings, self.result, self.out / self.folder / formats.PHOTO)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self.vessel_editor.picture, self.automatic.findings)

    def _answer(self, change: bool) -> Edit:
        analysis = self.reviewed().analysis
        if (doubt := analysis.doubt) is None:
            raise InputError("no vessel of this eye is in doubt")
        forest, graph = forest_of(analysis.findings), analysis.graph
        segments = graph.segment_of_point[forest.vessel_of_point == forest.vessel_of_point[doubt.point]]
        reading, now = doubt.alternative if change else doubt.read_as, Label(graph.label[segments[0]]).name.lower()
        edit = {"class": {"merged": now, "none": "excluded"}.get(reading, reading), "merged": reading == "merged"}
        return {"kind": "vessel", "lines": matching.lines_of(graph, segments.tolist()), **edit}

    def _points(self, *places: Place) -> np.ndarray:
        return self.automatic.findings.frame.points_from_file(np.array(places, float).reshape(-1, 2)[:, ::-1])

    def _plausible(self, width_px: float) -> float:
        least, most = (share * self.automatic.findings.frame.side for share in _WIDTHS)
        if not least <= width_px <= most:
            raise InputError(f"no vessel of this photograph is narrower than {least:.1f} px or wider than {most:.0f}")
        return width_px

    def _zone_lines(self, place: Place) -> matching.Lines:
        """A vessel's stretch in zone B, with any other points that were marked, so that a new mark replaces theirs."""
        findings = self.findings()
        graph, vessel = findings.graph, stretches.vessel_at(findings, self._points(place)[0])
        marked = vessel[np.isfinite(graph.hand_width_px[vessel]) | (graph.counted[vessel] != 0)]
        return matching.lines_through(graph, np.union1d(stretches.across_zone(findings, vessel), marked))

    def _place(self, edit: Edit, sure: bool) -> None:
        require_likely(with_landmarks(self.automatic.landmarks, self.log.standing()[0]), edit, sure)
        self._add(edit)

    def _add(self, edit: Edit) -> None:
        """An edit that only repeats this grader's last one is dropped, so that one undoing takes it back."""
        edits, edit = self.log.standing()[0], {"result": self.result, **edit}
        if edit["kind"] not in ("accept", "reject") and last_verdict(edits)["kind"] == "accept":
            edit["reopens"] = True
        if not any(edit.items() <= last.items() and last.get("grader", "") == self.log.grader for last in edits[-1:]):
            self.log.add(edit | {"masked": True} if self.masked else edit)
