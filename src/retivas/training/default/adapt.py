"""Adapting a trained model to another camera from a few labelled photographs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from retivas.core.choices import Progress
from retivas.datasets import Dataset
from retivas.errors import UsageError
from retivas.model import CARD_FORMAT, Card, Model, load_model
from retivas.model.adapter import borrowed, networks_of
from retivas.training.default import corpus, stages, stored, validation
from retivas.training.default.curriculum import Curriculum
from retivas.training.default.fit import Stage
from retivas.training.default.guesses import Teacher
from retivas.training.default.squares import has_disc_size, has_landmarks, has_widths
from retivas.training.export import write_with_card

_VESSELS = Stage("vessels", 600, 4, (0.00015, 0), decay=0)
_LANDMARKS = Stage("landmarks", 150, 4, (0.000075, 0), decay=0)
_OUTLINES = Stage("outlines", 150, 8, (0.0003, 0), muon=False, uses=2)
_HELD_OUT = 0.25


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
    torch.manual_seed(seed)
    networks, lent = _networks_in_use(start)
    teacher = Teacher(start, networks.landmarks, networks.outliner)
    labelled = [e for dataset in datasets for e in dataset.examples if e.av or has_widths(e) or has_landmarks(e)]
    examples = corpus.merged(labelled)
    training, held = [e for e in examples if e.split != "test"], [e for e in examples if e.split == "test"]
    if not held:
        training, held = corpus.hold_out(training, _HELD_OUT, seed)
    if not training or not held:
        raise UsageError(
            "adapting needs labelled photographs of two subjects or more: one to learn from, one to check on"
        )
    before = validation.scores(start, held, "scoring before", progress)

    photos = corpus.load(training, progress)
    curriculum = Curriculum(output, seed, (steps or _VESSELS.steps) / _VESSELS.steps, progress, start.sha256)
    if with_vessels := [photo for photo in photos if photo.example.has_vessels]:
        stages.train_vessels(curriculum, networks.vessels, _VESSELS, with_vessels, teacher)
    if marked := [photo for photo in photos if has_landmarks(photo.example)]:
        stages.train_landmarks(curriculum, networks.landmarks, _LANDMARKS, marked, teacher)
    if sized := [photo for photo in photos if has_disc_size(photo.example)]:
        stages.train_outliner(curriculum, networks.outliner, _OUTLINES, sized, teacher, keep_cup="cup" not in lent)

    settings = {"threshold": start.card.settings["threshold"], "cup_ratio_sd": networks_of(start).cup_ratio_sd}
    card = replace(
        start.card,
        name=output.stem,
        settings=settings | ({"borrowed": lent} if lent else {}),
        description=f"{start.card.name}, adapted to {', '.join(dataset.name for dataset in datasets)}",
        training={"from": start.sha256} | curriculum.record(),
        data=[*start.card.data, *corpus.credits(datasets, training)],
        fingerprints=list(dict.fromkeys([*start.card.fingerprints, *curriculum.fingerprints])),
        format=CARD_FORMAT,
    )
    graph = stored.revised(start, networks, photos, teacher, curriculum.networks)
    if with_widths := list(filter(has_widths, training)):
        with validation.runnable(graph, card) as draft:
            card = replace(card, settings=card.settings | {"threshold": validation.best_threshold(draft, with_widths)})
    with validation.runnable(graph, card) as draft:
        after = validation.scores(draft, held, "scoring after", progress)
    card = replace(card, scores={f"{len(held)} held-out photographs, before": before, "after": after})
    write_with_card(graph, card, output)
    curriculum.finish()
    return card


def _networks_in_use(model: Model) -> tuple[stored.Networks, list[str]]:
    """Return the networks that analysis runs for a model, and what a file of them must still borrow."""
    networks, lent = stored.read(model), set(borrowed(model.card))
    if lent and model.card.format < CARD_FORMAT:
        bundled = stored.read(load_model("default"))
        networks.gate, lent = bundled.gate, lent - {"gate"}
        if "landmarks" in lent:
            networks.landmarks, lent = bundled.landmarks, lent - {"landmarks"}
        if "outlines" in lent:
            networks.outliner, lent = bundled.outliner, lent - {"outlines", "cup"}
    return networks, sorted(lent)
