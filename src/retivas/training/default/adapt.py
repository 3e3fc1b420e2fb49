"""Adapting a trained model to another camera from a few labelled photographs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from retivas.benchmark import evaluation
from retivas.benchmark.datasets import Dataset, Example
from retivas.benchmark.landmark_scores import RADII_ACROSS_FIELD, landmark_scores
from retivas.benchmark.predictions import Prediction
from retivas.errors import UsageError
from retivas.files import replacing
from retivas.fundus import prepare
from retivas.images import read_photograph
from retivas.model import Card, Model, load_model
from retivas.pipeline import analyze
from retivas.segment import segment_network
from retivas.training.checkpoints import settings_key
from retivas.training.default import corpus, stored
from retivas.training.default.fit import Progress, Stage, fit
from retivas.training.default.recipe import CROPS, OVERVIEWS, data_key, has_landmarks, stage_checkpoint
from retivas.training.default.squares import TARGETS, WEIGHTS, landmark_square, vessel_square
from retivas.training.default.teach import fill_in
from retivas.training.export import write_with_card
from retivas.types import Fundus

_VESSELS = Stage("vessels", 700, 4, replace(CROPS, size=256, zoom=(0.85, 1.2)), (1, 2, 1), 0.0006, 0, harshness=0.5)
_LANDMARKS = Stage("landmarks", 150, 4, OVERVIEWS, (2, 1, 0.2), 0.0003, 0, harshness=0.5)
_HELD_OUT = 0.25
_THRESHOLDS = np.arange(0.2, 0.71, 0.02)
_FOR_THRESHOLD = 12


def adapt(
    datasets: Sequence[Dataset],
    start: Model,
    output: Path,
    *,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Card:
    """Train `start` further and write it to `output`. The card's scores are on held-out photographs, before and after.

    Those are the data's test split or, without one, a quarter of the subjects.
    """
    vessels, landmarks = stored.read(start)
    labelled = [e for dataset in datasets for e in dataset.examples if e.has_vessels or has_landmarks(e)]
    examples = corpus.merged(labelled)
    training, held = [e for e in examples if e.split != "test"], [e for e in examples if e.split == "test"]
    if not held:
        training, held = corpus.hold_out(training, _HELD_OUT, seed)
    if not training or not held:
        raise UsageError(
            "adapting needs labelled photographs of two subjects or more: one to learn from, one to check on"
        )
    before = _scores(start, held, "scoring before", progress)

    def with_known_classes(example: Example, fundus: Fundus) -> np.ndarray:
        """Where only vessels are labelled, the old model's arteries and veins keep the new one from forgetting them."""
        square = vessel_square(example, fundus)
        if example.av is None:
            old = segment_network(fundus, start)
            square[TARGETS][1:], square[WEIGHTS][1:] = np.array([old.artery, old.crossing]) * 255, old.vessel * 255
        return square

    with_vessels = [example for example in training if example.has_vessels]
    effort = 1 if steps is None else steps / _VESSELS.steps
    marks, stages = [], []
    for network, stage, chosen, square in (
        (vessels, _VESSELS, with_vessels, with_known_classes),
        (landmarks, _LANDMARKS, list(filter(has_landmarks, training)), landmark_square),
    ):
        if chosen:
            stages.append(replace(stage, steps=max(round(stage.steps * effort), 1)))
            loaded = corpus.load(chosen, square, progress)
            if network is landmarks:
                fill_in(loaded.squares, network.to(loaded.squares.device), vessels=False, progress=progress)
            key = settings_key(data_key(loaded), start.sha256, asdict(stages[-1]), seed)
            checkpoint = stage_checkpoint(output, stage, key)
            fit(network, loaded.squares, np.ones(len(chosen)), stages[-1], checkpoint, seed, progress)
            marks += loaded.fingerprints

    card = replace(
        start.card,
        name=output.stem,
        description=f"{start.card.name}, adapted to {', '.join(dataset.name for dataset in datasets)}",
        training={"seed": seed, "from": start.sha256} | {stage.name: f"{stage.steps} steps" for stage in stages},
        data=[*start.card.data, *corpus.credits(datasets, training)],
        fingerprints=list(dict.fromkeys([*start.card.fingerprints, *marks])),
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as draft:
        stored.write(vessels, landmarks, card, draft)
        if with_vessels:
            card = replace(
                card, settings=card.settings | {"threshold": _best_threshold(load_model(draft), with_vessels)}
            )
            write_with_card(draft.read_bytes(), card, draft)
        after = _scores(load_model(draft), held, "scoring after", progress)
        card = replace(card, scores={f"{len(held)} held-out photographs, before": before, "after": after})
        write_with_card(draft.read_bytes(), card, draft)
    for stage in stages:
        stage_checkpoint(output, stage, "").remove()
    return card


def _best_threshold(model: Model, examples: Sequence[Example]) -> float:
    dice = np.zeros(len(_THRESHOLDS))
    for example in examples[:: -(-len(examples) // _FOR_THRESHOLD)]:
        fundus = prepare(read_photograph(example.image).pixels)
        label, field = evaluation.label_and_field(example, fundus)
        probability, label = segment_network(fundus, model).probability[field], label[field]
        masks = (probability >= threshold for threshold in _THRESHOLDS)
        dice += [2 * (mask & label).sum() / max(mask.sum() + label.sum(), 1) for mask in masks]
    return round(float(_THRESHOLDS[dice.argmax()]), 2)


def _scores(model: Model, examples: Sequence[Example], stage: str, progress: Progress) -> dict[str, float]:
    found = defaultdict(list)
    for done, example in enumerate(examples, 1):
        analysis = analyze(example.image, model=model)
        scores = landmark_scores(analysis.landmarks, example, analysis.findings.frame.side / RADII_ACROSS_FIELD)
        if example.has_vessels:
            groups = evaluation.score(example, Prediction(analysis.vessels, None, analysis.av, analysis.fundus)).groups
            scores |= {name: groups["field"][name] for name in ("dice", "cldice")}
            scores["artery_vein_accuracy"] = groups.get("av", {}).get("accuracy")
        for name, value in scores.items():
            if value is not None:
                found[name].append(value)
        progress(stage, done, len(examples))
    return {name: round(float(np.mean(values)), 4) for name, values in found.items()}
