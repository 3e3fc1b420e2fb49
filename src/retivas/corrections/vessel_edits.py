"""Applying the edits of vessels, in the order in which they were made, to a photograph's automatic findings."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.core.vessels import Label, VesselGraph
from retivas.corrections import matching, traces
from retivas.corrections.log import Edit
from retivas.corrections.repaint import Painter
from retivas.images import read_photograph

CLASSES = {"artery": Label.ARTERY, "vein": Label.VEIN, "excluded": Label.BACKGROUND}
_ARTERY_PROBABILITY = {"artery": 1.0, "vein": 0.0, "excluded": np.nan}
_MARKS = {"stretch": ("set_aside", "set_aside"), "width": ("hand_width_px", "width_px"), "six": ("counted", "counted")}
"""By kind of edit: the field of the graph that it marks, and its own key that holds the mark."""
_FOUND, _WHOLE = 0.5, 0.8
"""The share of a corrected vessel that must be found for the edit to apply, and to apply without a note."""
_NOTES = {
    Flag.CORRECTION_WAITING: "{} correction{} kept but not applied, because the vessel is not found in this result",
    Flag.CORRECTION_PARTIAL: "{} corrected vessel{} found only in part in this result",
    Flag.TRACE_UNMEASURED: "{} traced vessel{} without a width that can be trusted",
}


class VesselEditor:
    """Applies edits to one result, whose digest is `result`. It keeps what is slow to work out for the next edit."""

    def __init__(self, automatic: Findings, result: str, photo: Path) -> None:
        self.automatic, self.result, self._photo = automatic, result, photo
        self.painter = Painter(automatic)
        self._edits: list[Edit] = []
        self._graphs: list[tuple[VesselGraph, float]] = [(automatic.graph, 1.0)]
        """The graph before `_edits`, and then after each, with the share of that edit's lines that was found."""

    @cached_property
    def picture(self) -> np.ndarray:
        """The stored copy of the photograph."""
        return read_photograph(self._photo).pixels

    def graph(self, edits: list[Edit]) -> VesselGraph:
        """Give the graph after these edits. Those of other things than vessels are passed over."""
        edits = [edit for edit in edits if "lines" in edit]
        while self._edits != edits[: len(self._edits)]:
            del self._edits[-1], self._graphs[-1]
        for edit in edits[len(self._edits) :]:
            self._graphs.append(self._after(self._graphs[-1][0], edit))
            self._edits.append(edit)
        return self._graphs[-1][0]

    def apply(self, edits: list[Edit]) -> tuple[Findings, list[Note]]:
        """Give the findings with these edits, the automatic ones if they change nothing, and notes on their fate."""
        graph, known = self.graph(edits), self.automatic.graph
        shares = [share for _, share in self._graphs if share < _WHOLE]
        counts = Counter(Flag.CORRECTION_WAITING if share < _FOUND else Flag.CORRECTION_PARTIAL for share in shares)
        widthless = curves.totals(np.isfinite(np.fmax(graph.width_px, graph.hand_width_px)), graph.starts) == 0
        counts[Flag.TRACE_UNMEASURED] = int((widthless & (graph.label != Label.BACKGROUND))[len(known) :].sum())
        notes = [Note(flag, _NOTES[flag].format(count, "s" * (count > 1))) for flag, count in counts.items() if count]

        edited = ("label", "artery_probability", "merged_probability", *(name for name, _ in _MARKS.values()))
        if all(np.array_equal(getattr(graph, name), getattr(known, name), equal_nan=True) for name in edited):
            return self.automatic, notes
        width, sd, by_hand = (
            np.where(graph.set_aside, np.nan, own) for own in (graph.width_px, graph.width_sd_px, graph.hand_width_px)
        )
        graph = replace(graph, width_px=width, width_sd_px=sd, hand_width_px=by_hand)
        return replace(self.automatic, graph=graph, av=self.painter.repainted(graph)), notes

    def _after(self, graph: VesselGraph, edit: Edit) -> tuple[VesselGraph, float]:
        working_px = self.automatic.frame.scale
        if edit["kind"] in _MARKS:
            name, key = _MARKS[edit["kind"]]
            points, share = matching.find_points(graph, edit["lines"], working_px)
            return _marked(graph, name, points & (share >= _FOUND), edit[key]), share
        segments, share = matching.find(graph, edit["lines"], CLASSES[edit["class"]], working_px)
        if edit["kind"] == "vessel":
            segments = segments if share >= _FOUND else segments[:0]
            graph = _read_as_merged(graph, segments, edit["merged"]) if "merged" in edit else graph
            return self._classed(graph, segments, edit["class"]), share
        # A trace records only what its own result lacked. A later result may have that vessel, in another class.
        if edit.get("result") != self.result or "measured" not in edit:
            graph = self._classed(graph, segments, edit["class"])
        for line in edit["lines"]:
            for part, shared in traces.missing_parts(graph, np.array(line), working_px):
                unknown = (np.full(len(part), np.nan),) * 2
                measured = edit.get("measured", True)
                widths = traces.traced_widths(part, self.picture, self.automatic.field) if measured else unknown
                graph = traces.with_segment(graph, part, CLASSES[edit["class"]], shared, widths)
        if "width_px" in edit:
            points = matching.find_points(graph, edit["lines"], working_px)[0]
            own = graph.label[graph.segment_of_point] == CLASSES[edit["class"]]
            graph = _marked(graph, "hand_width_px", points & own, edit["width_px"])
        return graph, 1.0

    def _classed(self, graph: VesselGraph, segments: np.ndarray, vessel_class: str) -> VesselGraph:
        """Make segments certain of a class. Those that only return to their automatic class are as they first were."""
        known, wanted = self.automatic.graph, CLASSES[vessel_class]
        label, probability = graph.label.copy(), graph.artery_probability.copy()
        label[segments], probability[segments] = wanted, _ARTERY_PROBABILITY[vessel_class]
        back = segments[segments < len(known)]
        back = back[(known.label[back] == wanted) & (graph.label[back] != wanted)]
        probability[back] = known.artery_probability[back]
        return replace(graph, label=label, artery_probability=probability)


def _read_as_merged(graph: VesselGraph, segments: np.ndarray, merged: bool) -> VesselGraph:
    """Settle whether these segments run together with another vessel, on the stretch where that is likeliest."""
    chance, own = graph.merged_probability, np.isin(graph.segment_of_point, segments)
    likeliest = (chance > 0) & (2 * chance >= chance[own].max(initial=0))
    return replace(graph, merged_probability=np.where(own, likeliest & merged, chance))


def _marked(graph: VesselGraph, name: str, points: np.ndarray, mark: float) -> VesselGraph:
    marks = getattr(graph, name).copy()
    marks[points] = mark
    return replace(graph, **{name: marks})
