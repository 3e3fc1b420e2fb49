"""Building the graph: thin, trace, tidy and smooth. The forest bridges gaps, since it knows the classes."""

from dataclasses import replace

import cv2
import numpy as np

from retivas.core import curves
from retivas.core.frame import Frame
from retivas.core.vessels import Junction, Label, VesselGraph
from retivas.graph.thinning import thin
from retivas.graph.topology import Network
from retivas.graph.trace import Path, trace

# Lengths in pixels of the mask, which the pipeline scales to a field of 1,024.
_SMOOTHING = 22
_SPACING = 2
_HOLE_AREA = 24


def build_graph(mask: np.ndarray, frame: Frame | None = None) -> VesselGraph:
    """Thin a vessel mask to smooth centrelines, and tell its crossings from its forks.

    Args:
        mask: Boolean, (H, W). Spurs, holes and wiggles are judged as in a field about 1,000 pixels across.
        frame: If given, the mask is in that working frame, and the graph will be in its source's pixels.

    Returns:
        Segments between junctions, with no widths or classes yet.

    >>> cross = np.zeros((200, 200), bool)
    >>> cross[97:103] = cross[:, 97:103] = True
    >>> graph = build_graph(cross)
    >>> len(graph), Junction(graph.node_kind[0]).name
    (4, 'CROSSING')
    """
    mask = _without_pinholes(mask)
    radius = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]
    network = Network(*trace(thin(mask)), radius)
    network.prune()
    network.merge_split_crossings()

    paths = list(network.paths)
    number = {path: index for index, path in enumerate(paths)}
    node_number = {node: index for index, node in enumerate(network.arms)} | {-1: -1}
    end_node = np.array([node_number[node] for path in paths for node in path.nodes], int)
    end_link, kinds = np.full(len(end_node), -1), []
    for node, arms in network.arms.items():
        passages = network.passages(node)
        kinds.append(Junction.CROSSING if passages else Junction.BRANCHING if len(arms) == 3 else Junction.TANGLE)
        for passage in passages:
            one, other = (2 * number[path] + end for path, end in passage)
            end_link[one], end_link[other] = other, one

    scale = 1.0 if frame is None else frame.scale
    points, starts = _trimmed(paths, end_node, radius)
    points, starts = curves.resample(curves.smooth(points, starts, _SMOOTHING), starts, max(_SPACING, 1 / scale))
    rows, columns = np.clip(points.round().astype(int), 0, np.subtract(mask.shape, 1)).T
    half_width = curves.window_sums(np.column_stack([radius[rows, columns], np.ones(len(rows))]), starts, 5)

    nodes = np.array([network.nodes[node] for node in network.arms]).reshape(-1, 2)
    if frame is not None:
        points, nodes = frame.points_to_source(points), frame.points_to_source(nodes)
    graph = graph_of_lines(points, starts, np.maximum(half_width[:, 0] / half_width[:, 1], 0.7) * scale)
    return replace(graph, end_node=end_node, end_link=end_link, nodes=nodes, node_kind=np.array(kinds, np.uint8))


def graph_of_lines(points: np.ndarray, starts: np.ndarray, radius_px: np.ndarray) -> VesselGraph:
    """A graph of separate centrelines, with no junctions, widths or classes."""
    count = len(starts) - 1
    return VesselGraph(
        points=points,
        starts=starts,
        radius_px=radius_px,
        width_px=np.full(len(points), np.nan),
        width_sd_px=np.full(len(points), np.nan),
        shared=np.zeros(len(points), bool),
        set_aside=np.zeros(len(points), bool),
        end_node=np.full(2 * count, -1),
        end_link=np.full(2 * count, -1),
        nodes=np.empty((0, 2)),
        node_kind=np.empty(0, np.uint8),
        label=np.full(count, Label.UNCLASSIFIED, np.uint8),
        artery_probability=np.full(count, np.nan),
        colour_votes=np.zeros((count, 2), int),
        network_probability=np.full(count, np.nan),
    )


def _without_pinholes(mask: np.ndarray) -> np.ndarray:
    """Fill the small holes that a central reflex leaves in a mask, which would thin to ladders."""
    filled = mask.astype(np.uint8)
    outlines, family = cv2.findContours(filled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for outline, (*_, parent) in zip(outlines, family[0] if outlines else (), strict=True):
        # A hole's outline runs through the pixels around it, so it is half a perimeter too large.
        if parent >= 0 and cv2.contourArea(outline) - cv2.arcLength(outline, True) / 2 < _HOLE_AREA:
            cv2.drawContours(filled, [outline], 0, 1, cv2.FILLED)
    return filled.view(bool)


def _trimmed(paths: list[Path], end_node: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points and starts of the paths without their ends, where thinning hooks toward a junction or a corner."""
    pixels, starts = curves.flatten([path.pixels for path in paths])
    sizes, radii = np.diff(starts), radius[tuple(pixels.astype(int).T)]
    at_ends = radii[np.column_stack([starts[:-1], starts[1:] - 1])]
    at_tips = np.maximum(1.4 * radii[starts[:-1] + sizes // 2, None] - at_ends, 0)
    cuts = np.round(1.2 * np.where(end_node.reshape(-1, 2) < 0, at_tips, at_ends)).astype(int)
    cuts = np.minimum(cuts, (sizes[:, None] - 2) // 3)
    kept = np.append(0, np.cumsum(sizes - cuts.sum(axis=1)))
    return pixels[np.arange(kept[-1]) + np.repeat(starts[:-1] + cuts[:, 0] - kept[:-1], np.diff(kept))], kept
