"""The card that travels inside a model file."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from retivas.core.flags import Flag

CARD_KEY = "retivas_card"
CARD_FORMAT, OLDEST_CARD_FORMAT = 4, 2
REFUSED_KINDS = (
    Flag.WIDE_FIELD,
    Flag.INFANT,
    Flag.SCANNING_LASER,
    Flag.ANGIOGRAM,
    Flag.OUTER_EYE,
    Flag.PROCESSED,
    Flag.NOT_FUNDUS,
)
"""The gate network's classes, in the order of its outputs. An ordinary photograph comes before them."""


@dataclass(frozen=True)
class Card:
    """What a model needs to be run, and what a user needs to trust and credit it."""

    name: str
    recipe: Literal["dae", "default"]
    description: str
    settings: dict[str, Any]
    """What inference reads: preprocessing and threshold."""
    training: dict[str, Any]
    """Hyperparameters and seed."""
    data: list[dict[str, Any]]
    """A row per data set: `name`, `images` (a count), `credit` and `terms`."""
    fingerprints: list[str]
    """`retivas.fundus.fingerprints` of each photograph trained on."""
    scores: dict[str, Any] = field(default_factory=dict)
    format: int = CARD_FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self))
