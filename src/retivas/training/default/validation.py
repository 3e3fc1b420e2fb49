"""Scoring a model file's networks on held-out photographs, for its card."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx

from retivas.core.choices import Progress
from retivas.core.vessels import Label
from retivas.datasets import Example
from retivas.evaluation import scoring
from retivas.evaluation.landmark_scores import RADII_ACROSS_FIELD, landmark_scores
from retivas.evaluation.predictions import Prediction
from retivas.fundus import prepare
from retivas.gate import refusal
from retivas.images import read_photograph
from retivas.landmarks import find_landmarks
from retivas.model import Card, Model, load_model
from retivas.segment import segment_network
from retivas.training.default.squares import has_landmarks, has_widths
from retivas.training.export import write_with_card

_THRESHOLDS = np.arange(0.2, 0.71, 0.02)
_PHOTOGRAPHS_FOR_THRESHOLD = 24


@contextmanager
def runnable(graph: onnx.ModelProto, card: Card) -> Iterator[Model]:
    """Yield a model that is not final, opened from a temporary file."""
    with TemporaryDirectory() as folder:
        write_with_card(graph, card, Path(folder, "draft.onnx"))
        yield load_model(Path(folder, "draft.onnx"))


def best_threshold(model: Model, examples: Sequence[Example]) -> float:
    """Return the vessel threshold with the best mean Dice on a spread of the examples."""
    dice = np.zeros(len(_THRESHOLDS))
    for example in examples[:: -(-len(examples) // _PHOTOGRAPHS_FOR_THRESHOLD)]:
        fundus = prepare(read_photograph(example.image).pixels)
        label, field = scoring.label_and_field(example, fundus)
        probability, label = segment_network(fundus, model).probability[field], label[field]
        masks = (probability >= threshold for threshold in _THRESHOLDS)
        dice += [2 * (mask & label).sum() / max(mask.sum() + label.sum(), 1) for mask in masks]
    return round(float(_THRESHOLDS[dice.argmax()]), 2)


def scores(model: Model, examples: Sequence[Example], stage: str, progress: Progress) -> dict[str, float]:
    """Return the mean of each score that the examples' labels allow. Classes are the network's own, pixel by pixel."""
    found = defaultdict(list)
    for done, example in enumerate(examples, 1):
        for name, value in _scores(model, example).items():
            if value is not None:
                found[name].append(value)
        progress(stage, done, len(examples))
    return {name: round(float(np.mean(values)), 4) for name, values in found.items()}


def _scores(model: Model, example: Example) -> dict[str, float | None]:
    fundus = prepare(read_photograph(example.image).pixels)
    found: dict[str, float | None] = {"refused": float(refusal(fundus, model) is not None)}
    if has_landmarks(example):
        found |= landmark_scores(find_landmarks(fundus, model), example, fundus.frame.side / RADII_ACROSS_FIELD)
    if example.has_vessels:
        maps = segment_network(fundus, model)
        assert maps.artery is not None
        classes = np.where(maps.frame.to_source(maps.artery) > 0.5, Label.ARTERY, Label.VEIN).astype(np.uint8)
        groups = scoring.score(example, Prediction(maps.mask, None, classes, fundus)).groups
        if has_widths(example):
            found |= {name: groups["field"][name] for name in ("dice", "cldice")}
        found["artery_vein_accuracy"] = groups.get("av", {}).get("accuracy")
    return found
