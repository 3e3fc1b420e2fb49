"""The fitted weights behind every probability and uncertainty. `python -m retivas.training.errors` writes them all."""

import json
from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

FILE = resources.files("retivas.core") / "fitted.json"

Signs = Mapping[str, np.ndarray]
"""What a model reads of each of many things: arrays of one shape, by name."""


@cache
def fitted() -> dict[str, Any]:
    """Each model's weights, by the names of its signs."""
    return dict(json.loads(FILE.read_bytes()))


def score(model: str, signs: Signs) -> np.ndarray:
    """The weighted sum of a model's signs, which for a logistic model is the log-odds."""
    return np.asarray(sum(weight * signs[name] for name, weight in fitted()[model].items()), float)


def probability_of(log_odds: np.ndarray | float) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def log_odds(probability: np.ndarray, most: float = 6.0) -> np.ndarray:
    """The log-odds of a probability, up to `most` either way."""
    bounded = np.clip(probability, probability_of(-most), probability_of(most))
    return np.asarray(np.log(bounded / (1 - bounded)))
