"""Applying the edits of vessels, in the order in which they were made, to a photograph's automatic findings."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.core.vessels import Label, VesselGraph
from retivas.corrections import matching
from retivas.corrections.log import Edit
from retivas.corrections.repaint import Painter
from retivas.corrections.traces import traced_widths, with_trace
from retivas.images import read_photograph

CLASSES = {"artery": Label.ARTERY, "vein": Label.VEIN, "excluded": Label.BACKGROUND}
_ARTERY_PROBABILITY = {"artery": 1.0, "vein": 0.0, "excluded": np.nan}
_FOUND, _WHOLE = 0.5, 0.8
"""The share of a corrected vessel that must be found for the edit to apply, and to apply without a note."""


def not_applied(count: int, why: str) -> list[Note]:
    """A note about so many corrections that wait, if there are any."""
    return _counted(Flag.CORRECTION_WAITING, count, "correction", f"kept but not applied, because {why}")


class Redrawn(NamedTuple):
    """A graph after some edits. Its traced segments have no widths yet."""

    graph: VesselGraph
    classed: tuple[int, ...] = ()
    """The segments that a person gave a class."""
    shares: tuple[float, ...] = ()
    """Per edit: the share of its lines that was found."""

    def after(self, edit: Edit, working_px: float) -> "Redrawn":
        graph, classed = self.graph, self.classed
        if edit["kind"] == "stretch":
            points, share = matching.find_points(graph, edit["lines"], working_px)
            if share >= _FOUND:
                graph = replace(graph, set_aside=np.where(points, edit["set_aside"], graph.set_aside))
            return Redrawn(graph, classed, (*self.shares, share))
        # A traced vessel, too, may be in the graph: in part, or whole if another model has found it since.
        segments, share = matching.find(graph, edit["lines"], CLASSES[edit["class"]], working_px)
        if share >= _FOUND or edit["kind"] == "trace":
            graph, classed = _classed(graph, segments, edit["class"]), (*classed, *segments.tolist())
        if edit["kind"] == "trace":
            graph, share = with_trace(graph, edit["lines"][0], CLASSES[edit["class"]], working_px), 1.0
        return Redrawn(graph, classed, (*self.shares, share))


class VesselEditor:
    """Keeps what is slow to work out from one edit of a photograph to the next."""

    def __init__(self, automatic: Findings, photo: Path) -> None:
        self.automatic, self._photo = automatic, photo
        self.painter = Painter(automatic)
        self._last: tuple[list[Edit], Redrawn] = [], Redrawn(automatic.graph)
        self._widths: tuple[bytes, tuple[np.ndarray, np.ndarray]] | None = None

    @cached_property
    def picture(self) -> np.ndarray:
        """The stored copy of the photograph."""
        return read_photograph(self._photo).pixels

    def redrawn(self, edits: list[Edit]) -> Redrawn:
        """The graph after these edits. Those of other things than vessels are passed over."""
        edits = [edit for edit in edits if "lines" in edit]
        done, redrawn = self._last
        if edits[: len(done)] != done:
            done, redrawn = [], Redrawn(self.automatic.graph)
        for edit in edits[len(done) :]:
            redrawn = redrawn.after(edit, self.automatic.frame.scale)
        self._last = edits, redrawn
        return redrawn

    def apply(self, edits: list[Edit]) -> tuple[Findings, list[Note]]:
        """The findings with these edits, which are the automatic ones if none applies, and notes on any that do not."""
        graph, classed, shares = self.redrawn(edits)
        notes = not_applied(sum(share < _FOUND for share in shares), "the vessel is not found in this result")
        partial = sum(_FOUND <= share < _WHOLE for share in shares)
        notes += _counted(Flag.CORRECTION_PARTIAL, partial, "corrected vessel", "found only in part in this result")
        if graph is self.automatic.graph:
            return self.automatic, notes

        av = self.painter.repainted(graph, np.isin(np.arange(len(graph)), classed))
        if len(graph) > (first := len(self.automatic.graph)):
            graph = self._with_traced_widths(graph)
            widthless = curves.totals(np.isfinite(graph.width_px), graph.starts) == 0
            count = int((widthless & (graph.label != Label.BACKGROUND))[first:].sum())
            notes += _counted(Flag.TRACE_UNMEASURED, count, "traced vessel", "without a width that can be trusted")
        width, sd = (np.where(graph.set_aside, np.nan, values) for values in (graph.width_px, graph.width_sd_px))
        return replace(self.automatic, graph=replace(graph, width_px=width, width_sd_px=sd), av=av), notes

    def _with_traced_widths(self, graph: VesselGraph) -> VesselGraph:
        """They depend on where the traced vessels are, and on no class or mark that a person gave."""
        known = self.automatic.graph
        traced = graph.points[len(known.points) :].tobytes()
        if self._widths is None or self._widths[0] != traced:
            label = np.append(known.label, np.full(len(graph) - len(known), Label.VEIN, np.uint8))
            plain = replace(graph, label=label, set_aside=np.zeros_like(graph.set_aside))
            vessels = self.painter.repainted(plain, np.zeros(len(graph), bool)).astype(bool)
            self._widths = traced, traced_widths(plain, len(known), self.picture, vessels, self.automatic.field)
        width, sd = self._widths[1]
        return replace(graph, width_px=np.append(known.width_px, width), width_sd_px=np.append(known.width_sd_px, sd))


def _classed(graph: VesselGraph, segments: np.ndarray, vessel_class: str) -> VesselGraph:
    label, probability = graph.label.copy(), graph.artery_probability.copy()
    label[segments], probability[segments] = CLASSES[vessel_class], _ARTERY_PROBABILITY[vessel_class]
    return replace(graph, label=label, artery_probability=probability)


def _counted(flag: Flag, count: int, what: str, words: str) -> list[Note]:
    return [Note(flag, f"{count} {what}{'s' * (count > 1)} {words}")] if count else []
