"""A model is one ONNX file, with its card in the metadata."""

from retivas.model.card import CARD_FORMAT, CARD_KEY, Card
from retivas.model.session import BUNDLED, Model, load_model

__all__ = ["BUNDLED", "CARD_FORMAT", "CARD_KEY", "Card", "Model", "load_model"]
