"""Finding vessels with a model."""

from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.model import Model
from retivas.segment.network import first_look, segment_network
from retivas.segment.patches import segment_patches

__all__ = ["first_look", "segment", "segment_network", "segment_patches"]


def segment(fundus: Fundus, model: Model) -> Segmentation:
    """Find the vessels of a photograph, with a model of either recipe.

    Args:
        fundus: The photograph, from `retivas.fundus.prepare`.
        model: From `retivas.model.load_model`.

    Returns:
        The vessels' `mask` and `probability`, at the photograph's size. A default model also gives the probabilities of
        `artery`, `crossing` and `visible`, which are squares over the result's `frame`.

    >>> from skimage.data import retina
    >>> from retivas.fundus import prepare
    >>> from retivas.model import load_model
    >>> segment(prepare(retina()), load_model()).mask.shape
    (1411, 1411)
    """
    return segment_patches(fundus, model) if model.card.recipe == "dae" else segment_network(fundus, model)
