"""From a segmentation to centrelines, none of which is shared by an artery and a vein."""

from dataclasses import replace

import cv2
import numpy as np

from retivas.artery_vein.consensus import contested, split_at_changes
from retivas.artery_vein.merging import parted
from retivas.core.landmarks import Disc
from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.core.vessels import Label, VesselGraph
from retivas.graph import Ruler, build_graph, cut_at_hairpins

_GIVEN_COVER = 0.4
"""The share of a working pixel that a given mask must cover, low enough to keep thin diagonal lines whole."""


def trace(found: Segmentation, disc: Disc | None) -> VesselGraph:
    """Thin a segmentation's vessels to centrelines.

    Args:
        found: What `segment` gave.
        disc: The optic disc, if it is known. Vessels that meet on it are then never joined.

    Returns:
        The graph, in the photograph's pixels, with no widths or classes yet.

    >>> import retivas, skimage.data
    >>> analysis = retivas.analyze(skimage.data.retina()[::2, ::2])
    >>> len(trace(analysis.segmentation, analysis.landmarks.disc)) == len(analysis.graph)
    True
    """
    fundus = found.fundus
    vessels = (resized(found.vessel, fundus.frame.size) >= found.threshold) & fundus.working_field
    if found.artery is None or found.crossing is None:
        graph = build_graph(vessels, fundus.frame)
    else:
        graph = build_graph(parted(vessels, resized(found.artery, fundus.frame.size)), fundus.frame)
        graph = split_at_changes(graph, found.artery, found.frame)
        graph = replace(graph, shared=contested(graph, found.artery, found.crossing, found.frame))
    return cut_at_hairpins(graph, Ruler(disc, fundus.frame.side))


def given_segmentation(fundus: Fundus, vessels: np.ndarray) -> Segmentation:
    """A user's boolean mask in the form that a model gives."""
    return Segmentation(fundus, fundus.frame, fundus.frame.to_working(vessels), _GIVEN_COVER, given_mask=vessels)


def with_given_classes(found: Segmentation, labels: np.ndarray) -> Segmentation:
    """The segmentation with the classes of a user's map of `Label`."""
    artery, vein, crossing = (
        cv2.blur(found.frame.to_working(labels == label), (3, 3))
        for label in (Label.ARTERY, Label.VEIN, Label.CROSSING)
    )
    crossing /= artery + vein + crossing + 1e-4
    return replace(found, artery=(artery + 1e-4) / (artery + vein + 2e-4), crossing=crossing)


def with_classes_of(found: Segmentation, other: Segmentation) -> Segmentation:
    """The segmentation with the classes that another model gave the same photograph."""
    assert other.artery is not None and other.crossing is not None
    artery, crossing = (resized(plane, found.frame.size) for plane in (other.artery, other.crossing))
    return replace(found, artery=artery, crossing=crossing)


def resized(square: np.ndarray, size: int) -> np.ndarray:
    """A map of the field's square at another size."""
    return square if len(square) == size else cv2.resize(square, (size, size))
