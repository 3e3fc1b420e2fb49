"""Bringing the artery/vein map into line with segments that a person classed."""

import cv2
import numpy as np

from retivas.artery_vein import nearest_segment, paint_from_graph
from retivas.core.types import Findings, Label, VesselGraph


class Painter:
    """Repaints the automatic map of one photograph. The pixels of other segments keep their class."""

    def __init__(self, findings: Findings) -> None:
        self._av, self._frame, self._vessels = findings.av, findings.frame, findings.av > 0
        self._pixels = np.flatnonzero(self._vessels)
        owners = (nearest_segment(findings.graph, self._frame) + 1).astype(np.float32)
        self._owner = self._frame.to_source(owners, labels=True).ravel()[self._pixels].astype(int) - 1

    def repainted(self, graph: VesselGraph, changed: np.ndarray) -> np.ndarray:
        """The map with the classes of `graph` on its `changed` segments, and at the crossings that they reach."""
        nodes = np.setdiff1d(graph.end_node[np.repeat(changed, 2)], [-1])
        adjoining = np.isin(graph.end_node, nodes).reshape(-1, 2).any(axis=1)
        crossing = self._av.ravel()[self._pixels] == Label.CROSSING
        own, near = (np.append(segments, False)[self._owner] for segments in (changed, adjoining))
        touched = own | (near & crossing)
        pixels, excluded = self._pixels[touched], graph.label[self._owner[touched]] == Label.BACKGROUND
        labels = paint_from_graph(graph, self._vessels, self._frame).ravel()[pixels]
        if excluded.any():
            labels[excluded] = self._kept_at(graph, nodes).ravel()[pixels[excluded]]
        av = self._av.copy()
        av.ravel()[pixels] = labels
        return av

    def _kept_at(self, graph: VesselGraph, nodes: np.ndarray) -> np.ndarray:
        """The vessels that run on through these junctions, so that excluding one arm cuts no notch in them."""
        kept = np.zeros(self._av.shape, np.uint8)
        for node in nodes:
            arms = [end for end in graph.arms[node] if graph.label[end // 2] != Label.BACKGROUND]
            for end in arms:
                point, onward = graph.end_point[end], graph.end_link[end]
                far = graph.points[graph.end_point[onward]] if onward in arms else graph.nodes[node]
                ends = (np.array([graph.points[point], far])[:, ::-1]).round().astype(np.int32)
                width = max(round(2 * np.median(graph.radius_px[graph.span(end // 2)])), 1)
                cv2.polylines(kept, [ends], False, int(graph.label[end // 2]), width)
        return kept
