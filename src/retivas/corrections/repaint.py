"""Bringing the artery/vein map into line with segments that a person classed or traced."""

from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from retivas.artery_vein import nearest_segment
from retivas.core.types import Findings
from retivas.core.vessels import Junction, Label, VesselGraph

_SIXTEENTHS = 4
"""OpenCV's `shift` for places in sixteenths of a pixel."""


class Painter:
    """Repaints the automatic map of one photograph. Only the pixels of the segments that changed are visited."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def repainted(self, graph: VesselGraph) -> np.ndarray:
        """The map with the classes of `graph` on the segments that changed, and at the crossings that they reach.

        Segments past those of the automatic graph were traced, and are drawn.
        """
        av, known = self._findings.av.copy(), len(self._findings.graph)
        changed = np.append(graph.label[:known] != self._findings.graph.label, np.zeros(len(graph) - known, bool))
        if changed.any():
            self._reclass(av, graph, changed)
        for segment in range(known, len(graph)):
            if graph.label[segment] != Label.BACKGROUND:
                self._draw(av, graph, segment)
        return av

    @cached_property
    def vessel_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat index of each vessel pixel, and the segment that it belongs to, or -1."""
        av, frame = self._findings.av, self._findings.frame
        pixels = np.flatnonzero(av.astype(bool))
        places = frame.points_to_working(np.arange(max(av.shape))[:, None].repeat(2, axis=1))
        cells = np.floor(places + 0.5).astype(int).clip(0, frame.size - 1)
        rows, columns = np.divmod(pixels, av.shape[1])
        return pixels, nearest_segment(self._findings.graph, frame)[cells[rows, 0], cells[columns, 1]]

    def _reclass(self, av: np.ndarray, graph: VesselGraph, changed: np.ndarray) -> None:
        pixels, owner = self.vessel_pixels
        nodes = np.setdiff1d(graph.end_node[np.repeat(changed, 2)], [-1])
        adjoining = np.isin(graph.end_node, nodes).reshape(-1, 2).any(axis=1)
        own, near = (np.append(segments, False)[owner] for segments in (changed, adjoining))
        touched = own | (near & (av.ravel()[pixels] == Label.CROSSING.value))
        pixels, labels = pixels[touched], graph.label[owner[touched]]
        excluded, places = labels == Label.BACKGROUND, np.column_stack(np.divmod(pixels, av.shape[1]))
        for node in nodes.tolist():
            ends = graph.end_point[graph.arms[node]]
            reach = np.abs(graph.points[ends] - graph.nodes[node]).max() + 2 * graph.radius_px[ends].max()
            band = np.arange(*np.searchsorted(places[:, 0], graph.nodes[node, 0] + np.array([-reach, reach])))
            here = band[np.abs(places[band, 1] - graph.nodes[node, 1]) <= reach]
            covered = _passing(graph, node, places[here])
            # The vessels that run on through a junction stay whole where one of its arms is excluded.
            for label, on in covered.items():
                labels[here[on & excluded[here]]] = label
            if graph.node_kind[node] == Junction.CROSSING and {Label.ARTERY, Label.VEIN} <= covered.keys():
                labels[here[covered[Label.ARTERY] & covered[Label.VEIN]]] = Label.CROSSING
        av.ravel()[pixels] = labels

    def _draw(self, av: np.ndarray, graph: VesselGraph, segment: int) -> None:
        points, radius = graph.points[graph.span(segment)], graph.radius_px[graph.span(segment)]
        low = np.maximum(points.min(axis=0) - radius.max() - 2, 0).astype(int)
        high = (points.max(axis=0) + radius.max() + 3).astype(int)
        window = slice(low[0], high[0]), slice(low[1], high[1])
        stroke = np.zeros(av[window].shape, np.uint8)
        centres = np.rint(16 * (points - low)[:, ::-1]).astype(int).tolist()
        for (start, stop), width in zip(pairwise(centres), radius[:-1] + radius[1:], strict=True):
            cv2.line(stroke, start, stop, 1, max(round(width - 0.5), 1), cv2.LINE_8, _SIXTEENTHS)
        on, label = stroke.view(bool) & self._findings.field[window], graph.label[segment]
        crossed = np.isin(av[window][on], (Label.ARTERY + Label.VEIN - label, Label.CROSSING))
        av[window][on] = np.where(crossed, Label.CROSSING, label)


def _passing(graph: VesselGraph, node: int, places: np.ndarray) -> dict[int, np.ndarray]:
    """By class: which of (N, 2) places lie on a vessel's straight way through a junction, or into it."""
    arms = [end for end in graph.arms[node] if graph.label[end // 2] != Label.BACKGROUND]
    covered: dict[int, np.ndarray] = {}
    for end in arms:
        point, onward, label = graph.end_point[end], graph.end_link[end], int(graph.label[end // 2])
        through = onward in arms and graph.label[onward // 2] == label
        way = (graph.points[graph.end_point[onward]] if through else graph.nodes[node]) - graph.points[point]
        offsets = places - graph.points[point]
        aside = offsets - (offsets @ way / max(way @ way, 1e-9)).clip(0, 1)[:, None] * way
        covered[label] = covered.get(label, False) | (np.hypot(*aside.T) <= graph.radius_px[point])
    return covered
