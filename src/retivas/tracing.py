"""From maps of the vessels and their classes to a graph with widths and colour votes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas import artery_vein
from retivas.core.types import Fundus, Label, Segmentation, VesselGraph
from retivas.graph import Edges, build_graph, sample_profiles, with_widths


@dataclass(frozen=True, eq=False)
class AvMaps:
    """Probabilities in the working frame."""

    artery: np.ndarray
    crossing: np.ndarray


def working_mask(segmentation: Segmentation) -> np.ndarray:
    fundus = segmentation.fundus
    return (_in_working_frame(segmentation.vessel, fundus) >= segmentation.threshold) & fundus.working_field


def network_maps(segmentation: Segmentation, working_vessels: np.ndarray) -> AvMaps:
    """The network's classes, balanced over the vessels."""
    assert segmentation.artery is not None and segmentation.crossing is not None
    artery, crossing = (_in_working_frame(m, segmentation.fundus) for m in (segmentation.artery, segmentation.crossing))
    return AvMaps(artery_vein.balanced(artery, working_vessels), crossing)


def given_maps(labels: np.ndarray, fundus: Fundus) -> AvMaps:
    """A given artery/vein map in the form that the network gives."""
    artery, vein, crossing = (
        cv2.blur(fundus.frame.to_working(labels == label), (3, 3))
        for label in (Label.ARTERY, Label.VEIN, Label.CROSSING)
    )
    return AvMaps((artery + 1e-4) / (artery + vein + 2e-4), crossing / (artery + vein + crossing + 1e-4))


def trace(
    fundus: Fundus, vessels: np.ndarray, working_vessels: np.ndarray, maps: AvMaps | None
) -> tuple[VesselGraph, Edges]:
    """The unclassified graph of one mask, which is given both at the photograph's size and in the working frame."""
    frame = fundus.frame
    graph = build_graph(artery_vein.parted(working_vessels, maps.artery) if maps else working_vessels, frame)
    if maps:
        graph = artery_vein.split_at_changes(graph, maps.artery, frame)
    profiles = sample_profiles(graph, fundus.pixels, vessels, fundus.field)
    if maps:
        shared = artery_vein.contested(graph, maps.artery, maps.crossing, frame)
        profiles = replace(profiles, clear=profiles.clear & ~shared)
    graph, edges = with_widths(graph, profiles)
    if not fundus.grey:
        features = artery_vein.colour_features(profiles, edges.offsets_px)
        graph = replace(graph, colour_votes=artery_vein.local_votes(graph, features, frame.side))
    return graph, edges


def _in_working_frame(probability: np.ndarray, fundus: Fundus) -> np.ndarray:
    return cv2.resize(probability, (fundus.frame.size,) * 2)
