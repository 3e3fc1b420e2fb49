"""From classed segments to a class for every vessel pixel."""

import cv2
import numpy as np

from retivas.core.fitted import log_odds, probability_of
from retivas.core.frame import Frame
from retivas.core.segmentation import Segmentation
from retivas.core.vessels import Junction, Label, VesselGraph

_MAX_SEGMENT_LOG_ODDS = 2.0
"""The most log-odds by which a segment may overrule the network's opinion of one of its pixels."""
_CROSSING, _CROSSING_ON_GRAPH = 0.8, 0.4
"""The probability that makes a pixel a crossing: alone, and where the graph has one too."""


def nearest_segment(graph: VesselGraph, frame: Frame) -> np.ndarray:
    """Per working pixel: the segment that it belongs to, or -1 if it is far from all."""
    return np.asarray(cv2.resize(_owners(graph, frame), (frame.size,) * 2, interpolation=cv2.INTER_NEAREST))


def _owners(graph: VesselGraph, frame: Frame, step: int = 2) -> np.ndarray:
    """`nearest_segment` on a coarser grid. One half as fine is all that the spacing of the graph's points bears."""
    grid = frame.resized(frame.size // step)
    if not len(graph):
        return np.full((grid.size, grid.size), -1, np.int32)
    rows, columns = grid.points_to_working(graph.points).round().astype(int).clip(0, grid.size - 1).T
    background = np.ones((grid.size, grid.size), np.uint8)
    background[rows, columns] = 0
    distance, seed = cv2.distanceTransformWithLabels(background, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    segment, reach = np.zeros(len(rows) + 1, np.int32), np.zeros(len(rows) + 1, np.float32)
    segment[seed[rows, columns]] = graph.segment_of_point
    reach[seed[rows, columns]] = 3 * graph.radius_px / grid.scale + 2
    return np.where(distance <= reach.take(seed), segment.take(seed), -1)


def segment_log_odds(graph: VesselGraph) -> np.ndarray:
    """The log-odds of artery that each segment's verdict adds to the network's. Index it by `nearest_segment`."""
    say = np.nan_to_num(log_odds(graph.artery_probability)).clip(-_MAX_SEGMENT_LOG_ODDS, _MAX_SEGMENT_LOG_ODDS)
    return np.append(say, 0.0).astype(np.float32)


def paint_from_graph(graph: VesselGraph, vessels: np.ndarray, frame: Frame) -> np.ndarray:
    """A `Label` per pixel of the mask `vessels`: its segment's, and crossing where an artery passes a vein."""
    coarse = np.append(graph.label, np.uint8(Label.UNCLASSIFIED)).take(_owners(graph, frame))
    working = cv2.resize(coarse, (frame.size,) * 2, interpolation=cv2.INTER_NEAREST)
    working[_overlaps(graph, frame)] = Label.CROSSING
    return _on_vessels(working, vessels, frame)


def paint_from_network(graph: VesselGraph, found: Segmentation) -> np.ndarray:
    """Give each vessel pixel its segment's class, unless the network is sure otherwise, as where two touch.

    Args:
        graph: The classed graph.
        found: The segmentation that it was traced from, which must have the network's classes.

    Returns:
        A `Label` for each pixel of the photograph.

    >>> import retivas, skimage.data
    >>> analysis = retivas.analyze(skimage.data.retina()[::2, ::2])
    >>> paint_from_network(analysis.graph, analysis.segmentation).shape
    (706, 706)
    """
    assert found.artery is not None and found.crossing is not None
    frame, crossing = found.frame, found.crossing
    bars = probability_of(-segment_log_odds(graph)).astype(np.float32).take(_owners(graph, frame, 4))
    is_artery = found.artery > cv2.resize(bars, found.artery.shape, interpolation=cv2.INTER_NEAREST)
    working = np.uint8(Label.VEIN) - is_artery.view(np.uint8)
    cells = np.flatnonzero(crossing > _CROSSING_ON_GRAPH)
    sure = crossing.ravel()[cells] > _CROSSING
    working.ravel()[cells[sure | _overlaps(graph, frame).ravel()[cells]]] = Label.CROSSING
    return _on_vessels(working, found.mask, frame, given=found.given_mask is not None)


def _overlaps(graph: VesselGraph, frame: Frame) -> np.ndarray:
    """The working pixels where an artery passes a vein."""
    overlaps = np.zeros((frame.size, frame.size), bool)
    passing = np.where(graph.end_link >= 0, graph.label.repeat(2), 0).tolist()
    for node in np.flatnonzero(graph.node_kind == Junction.CROSSING).tolist():
        arms = [[end for end in graph.arms[node] if passing[end] == label] for label in (Label.ARTERY, Label.VEIN)]
        if len(arms[0]) == len(arms[1]) == 2:
            _mark_overlap(overlaps, graph, frame, graph.end_point[arms])
    return overlaps


def _mark_overlap(working: np.ndarray, graph: VesselGraph, frame: Frame, passages: np.ndarray) -> None:
    """Mark the pixels that lie within both of two straight passages, each between a pair of the graph's points."""
    ends = frame.points_to_working(graph.points[passages])
    low = np.maximum(ends.min(axis=(0, 1)).astype(int) - 8, 0)
    patch = working[low[0] : int(ends[..., 0].max()) + 9, low[1] : int(ends[..., 1].max()) + 9]
    rows, columns = np.arange(len(patch))[:, None] + low[0], np.arange(patch.shape[1]) + low[1]
    overlap = np.ones(patch.shape, bool)
    for (start, stop), points in zip(ends, passages, strict=True):
        aside = (rows - start[0]) * (stop[1] - start[1]) - (columns - start[1]) * (stop[0] - start[0])
        overlap &= np.abs(aside) <= np.hypot(*(stop - start)) * graph.radius_px[points].mean() / frame.scale
    patch |= overlap


def _on_vessels(working: np.ndarray, vessels: np.ndarray, frame: Frame, *, given: bool = True) -> np.ndarray:
    labels = frame.to_source(working, labels=True)
    labels *= vessels.view(np.uint8)
    if given and np.count_nonzero(labels) < np.count_nonzero(vessels):  # a given mask may reach past the working frame
        labels[vessels & (labels == 0)] = Label.UNCLASSIFIED
    return labels
