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
_MIN_REPEATS = 10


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


def cup_ratio_sd(model: Model, examples: Sequence[Example], progress: Progress) -> float | None:
    """Return the SD of the cup-to-disc ratio between photographs of one eye, or None if there are too few repeats."""
    eyes = defaultdict(list)
    for example in examples:
        if example.eye is not None:
            eyes[example.subject, example.eye].append(example)
    repeats = [eye for eye in eyes.values() if len(eye) > 1]
    squares, freedom = 0.0, 0
    for done, eye in enumerate(repeats, 1):
        cups = [find_landmarks(prepare(read_photograph(example.image).pixels), model).cup for example in eye]
        if ratios := [cup.ratio for cup in cups if cup is not None]:
            squares, freedom = squares + len(ratios) * float(np.var(ratios)), freedom + len(ratios) - 1
        progress("comparing repeats", done, len(repeats))
    return round(float(np.sqrt(squares / freedom)), 3) if freedom >= _MIN_REPEATS else None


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
    landmarks = find_landmarks(fundus, model)
    found: dict[str, float | None] = {"refused": float(refusal(fundus, model, landmarks.disc) is not None)}
    if has_landmarks(example):
        found |= landmark_scores(landmarks, example, fundus.frame.side / RADII_ACROSS_FIELD)
    if example.has_vessels:
        maps = segment_network(fundus, model)
        assert maps.artery is not None
        classes = np.where(maps.frame.to_source(maps.artery) > 0.5, Label.ARTERY, Label.VEIN).astype(np.uint8)
        groups = scoring.score(example, Prediction(maps.mask, None, classes, fundus)).groups
        if has_widths(example):
            found |= {name: groups["field"][name] for name in ("dice", "cldice")}
        found["artery_vein_accuracy"] = groups.get("av", {}).get("accuracy")
    return found
