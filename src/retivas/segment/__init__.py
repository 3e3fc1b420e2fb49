"""Finding vessels with a model."""

from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.model import Model
from retivas.segment.network import segment_network
from retivas.segment.patches import segment_patches

__all__ = ["segment", "segment_network", "segment_patches"]


def segment(fundus: Fundus, model: Model) -> Segmentation:
    """Run a model of either recipe."""
    return segment_patches(fundus, model) if model.card.recipe == "dae" else segment_network(fundus, model)
