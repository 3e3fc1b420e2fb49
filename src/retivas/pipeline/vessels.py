"""The vessels and their classes, from the network, from colour or from a user's masks."""

from dataclasses import replace

import numpy as np

from retivas import artery_vein
from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.core.vessels import Label, VesselGraph
from retivas.model import Model
from retivas.pipeline.given import Given
from retivas.segment import segment


def segmentation(fundus: Fundus, model: Model, classifier: Model | None, given: Given) -> Segmentation:
    """Return the given vessels or the model's, with the given classes, the classifier's or none."""
    found = segment(fundus, model) if given.vessels is None else artery_vein.given_segmentation(fundus, given.vessels)
    if given.av is not None:
        return artery_vein.with_given_classes(found, given.av)
    if classifier is None or fundus.grey:
        return replace(found, artery=None, crossing=None)
    return found if found.artery is not None else artery_vein.with_classes_of(found, segment(fundus, classifier))


def classes(graph: VesselGraph, found: Segmentation, given: Given) -> tuple[VesselGraph, np.ndarray]:
    """Return the graph with a class for each segment, and a `Label` for each pixel of the photograph."""
    if found.artery is None:
        graph = artery_vein.classify_by_votes(graph)
        return graph, artery_vein.paint_from_graph(graph, found.mask, found.fundus.frame)
    if given.av is not None:
        graph = artery_vein.classify_by_vote_of_map(graph, found.artery, found.frame)
        return graph, np.where(given.av > 0, given.av, np.uint8(Label.UNCLASSIFIED)) * found.mask
    graph = artery_vein.classify_by_network(graph, found.artery, found.frame, found.crossing)
    return graph, artery_vein.paint_from_network(graph, found)
