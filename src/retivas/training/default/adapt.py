"""Adapting a trained model to another camera from a few labelled photographs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from retivas.core.types import Progress
from retivas.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.evaluation import scoring
from retivas.evaluation.landmark_scores import RADII_ACROSS_FIELD, landmark_scores
from retivas.evaluation.predictions import Prediction
from retivas.fundus import prepare
from retivas.images import read_photograph
from retivas.model import Card, Model, load_model
from retivas.pipeline import analyze
from retivas.segment import segment_network
from retivas.training.default import corpus, stored
from retivas.training.default.augment import of_close_ups, of_overviews, of_vessels
from retivas.training.default.curriculum import Curriculum
from retivas.training.default.fit import Stage
from retivas.training.default.pseudo_labels import self_labelled_overview, self_labelled_square
from retivas.training.default.recipe import CLOSE_UPS, CROPS, OVERVIEWS, SETTINGS
from retivas.training.default.squares import close_up_square, has_disc_size, has_landmarks
from retivas.training.export import write_with_card

_CROPS = replace(CROPS, zoom=(0.85, 1.2))
_VESSELS = Stage("vessels", 600, 4, _CROPS, of_vessels, (1, 2, 1), (0.0006, 0), 0, harshness=0.5)
_LANDMARKS = Stage("landmarks", 150, 4, OVERVIEWS, of_overviews, (2, 1, 0.4), (0.0003, 0), 0, harshness=0.5)
_OUTLINES = Stage("outlines", 150, 8, CLOSE_UPS, of_close_ups, (1,), (0.001, 0), 0, harshness=0.5, muon=False)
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
    networks = stored.read(start)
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

    curriculum = Curriculum(output, seed, (steps or _VESSELS.steps) / _VESSELS.steps, progress, key=start.sha256)
    if with_vessels := [example for example in training if example.has_vessels]:
        square = partial(self_labelled_square, segment=partial(segment_network, model=start))
        curriculum.train(networks.vessels, _VESSELS, with_vessels, square)
    if marked := list(filter(has_landmarks, training)):
        curriculum.train(networks.landmarks, _LANDMARKS, marked, partial(self_labelled_overview, model=start))
    if networks.outliner is not None and (sized := list(filter(has_disc_size, training))):
        curriculum.train(networks.outliner, _OUTLINES, sized, close_up_square)

    card = replace(
        start.card,
        name=output.stem,
        settings=SETTINGS if with_vessels else start.card.settings,
        description=f"{start.card.name}, adapted to {', '.join(dataset.name for dataset in datasets)}",
        training={"from": start.sha256} | curriculum.record(),
        data=[*start.card.data, *corpus.credits(datasets, training)],
        fingerprints=list(dict.fromkeys([*start.card.fingerprints, *curriculum.fingerprints])),
    )
    with curriculum.scratch() as draft:
        stored.write(networks, card, draft)
        if with_vessels:
            threshold = _best_threshold(load_model(draft), with_vessels)
            card = replace(card, settings=card.settings | {"threshold": threshold})
            write_with_card(draft.read_bytes(), card, draft)
        after = _scores(load_model(draft), held, "scoring after", progress)
        card = replace(card, scores={f"{len(held)} held-out photographs, before": before, "after": after})
        write_with_card(draft.read_bytes(), card, output)
    curriculum.finish()
    return card


def _best_threshold(model: Model, examples: Sequence[Example]) -> float:
    dice = np.zeros(len(_THRESHOLDS))
    for example in examples[:: -(-len(examples) // _FOR_THRESHOLD)]:
        fundus = prepare(read_photograph(example.image).pixels)
        label, field = scoring.label_and_field(example, fundus)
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
            groups = scoring.score(example, Prediction(analysis.vessels, None, analysis.av, analysis.fundus)).groups
            scores |= {name: groups["field"][name] for name in ("dice", "cldice")}
            scores["artery_vein_accuracy"] = groups.get("av", {}).get("accuracy")
        for name, value in scores.items():
            if value is not None:
                found[name].append(value)
        progress(stage, done, len(examples))
    return {name: round(float(np.mean(values)), 4) for name, values in found.items()}
