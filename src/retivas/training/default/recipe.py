"""Training the default model on many data sets, from another model's weights or anew.

The vessel network learns from the labels, and from its own reading of the photographs that have none, which carries it
over to their cameras and diseases. The other three networks see the vessels that the starting model finds.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from retivas.core.choices import Progress
from retivas.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.model import Card, Model, load_model
from retivas.model.adapter import borrowed
from retivas.training.default import corpus, stages, stored, validation
from retivas.training.default.corpus import Photo
from retivas.training.default.curriculum import Curriculum
from retivas.training.default.fit import Stage
from retivas.training.default.guesses import Teacher
from retivas.training.default.network import VESSELS, UNet
from retivas.training.default.resnet import Outliner, read_encoder
from retivas.training.default.squares import has_disc_size, has_landmarks
from retivas.training.export import write_with_card

_DESCRIPTION = "Networks for vessels, arteries, veins and visibility; the disc, cup and fovea; and pictures to refuse"
_ENCODER_CREDIT = {
    "name": "ImageNet (through ResNet-18's weights)",
    "images": 1_281_167,
    "credit": "Russakovsky et al. 2015; He et al. 2016; Wightman et al. 2021",
    "terms": "Images for non-commercial research; timm's weights Apache 2.0",
}
_VALIDATION_SHARE = 0.08
_THRESHOLD = 0.42
_PER_FOLDER = 36
_CUP_RATIO_SD = 0.05
"""This stands on the card if no eye was photographed twice."""

_FIRST_VESSELS = Stage("first vessels", 80_000, 4, (0.0006, 0.0002))
"""This stage is left out when the training starts from another model's weights."""
_VESSELS = Stage("vessels", 8000, 4, (0.00018, 0))
_LANDMARKS = Stage("landmarks", 7000, 4, (0.0004, 0))
_OUTLINES = Stage("outlines", 8000, 8, (0.0005, 0), muon=False, uses=2)
_GATE = Stage("gate", 1600, 16, (0.0004, 0), muon=False, uses=1)


def train_default(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    initial: Model | None = None,
    encoder: Path | None = None,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Card:
    """Train on each data set's training examples, write the model to `output`, and return its card.

    Every network goes on from `initial`'s. Without it, the vessel network starts anew and the others from the bundled
    model's. A network for which the data has no labels stays as it is. `encoder` is a file of ResNet-18 weights for the
    outliner to start from instead.
    `steps` is the vessel network's total, and every stage is scaled with it.
    """
    examples = corpus.merged([example for dataset in datasets for example in dataset.training])
    if not any(example.av and example.fit_for_width for example in examples):
        raise UsageError(
            "the default recipe needs artery/vein labels among the training images; "
            "to learn from vessel labels alone, adapt the bundled model with --from default"
        )
    if encoder is not None and not any(map(has_disc_size, examples)):
        raise UsageError("--encoder starts the disc's outliner anew, which needs disc masks or diameters to learn from")
    torch.manual_seed(seed)
    start = initial or load_model("default")
    networks, vessels = stored.read(start), UNet(VESSELS)
    teacher = Teacher(start, networks.landmarks, networks.outliner)
    if initial is not None:
        vessels = UNet(replace(networks.vessels.shape, visibility=True))
        vessels.load_state_dict(networks.vessels.state_dict(), strict=False)
    networks.vessels = vessels
    if encoder is not None:
        networks.outliner = Outliner()
        networks.outliner.encoder = read_encoder(encoder)
    key = start.sha256 + (hashlib.sha256(encoder.read_bytes()).hexdigest() if encoder else "")
    effort = 1 if steps is None else steps / (_VESSELS.steps + (0 if initial else _FIRST_VESSELS.steps))
    curriculum = Curriculum(output, seed, effort, progress, key)

    training, held = _split(datasets, examples, seed)
    photos = corpus.load(training, progress)
    _train(networks, photos, teacher, curriculum, anew=initial is None)

    inherited = _inherited(start, "the starting model" if initial else "the bundled model")
    taught_cups = any(example.cup_mask for example in training)
    lent = ["cup"] if not taught_cups and (encoder or "cup" in borrowed(start.card)) else []
    card = Card(
        output.stem,
        "default",
        _DESCRIPTION,
        {"threshold": _THRESHOLD, "cup_ratio_sd": _CUP_RATIO_SD} | ({"borrowed": lent} if lent else {}),
        ({"init": start.sha256} if initial else {}) | curriculum.record(),
        corpus.credits(datasets, training) + inherited + ([_ENCODER_CREDIT] if encoder else []),
        list(dict.fromkeys([*curriculum.fingerprints, *(start.card.fingerprints if initial else [])])),
    )
    graph = stored.as_onnx(networks, photos, teacher)
    with validation.runnable(graph, card) as draft:
        found = {name: validation.scores(draft, part, "validating", progress) for name, part in held.items()}
        spread = validation.cup_ratio_sd(draft, training, progress) or _CUP_RATIO_SD
    card = replace(card, scores=found, settings=card.settings | {"cup_ratio_sd": spread})
    write_with_card(graph, card, output)
    curriculum.finish()
    return card


def _split(
    datasets: Sequence[Dataset], examples: Sequence[Example], seed: int
) -> tuple[list[Example], dict[str, list[Example]]]:
    """Return the examples to learn from, and those of each data set that are held out for the card's scores.

    A photograph that is in several data sets goes with the first.
    """
    left, training, held = {example.image.resolve(): example for example in examples}, [], {}
    for dataset in datasets:
        own = [left.pop(e.image.resolve()) for e in dataset.training if e.image.resolve() in left]
        kept, part = corpus.hold_out(own, _VALIDATION_SHARE, seed)
        training += kept
        if part:
            held[f"validation on {len(part)} of {dataset.name}"] = part
    return training, held


def _train(
    networks: stored.Networks, photos: Sequence[Photo], teacher: Teacher, curriculum: Curriculum, *, anew: bool
) -> None:
    ordinary = [photo for photo in photos if photo.example.kind is None]
    labelled = [photo for photo in ordinary if photo.example.has_vessels]
    others = [photo for photo in ordinary if not photo.example.has_vessels]
    if anew:
        complete = [photo for photo in labelled if photo.example.av and photo.example.fit_for_width]
        stages.train_vessels(curriculum, networks.vessels, _FIRST_VESSELS, complete, teacher)
    # A like number from each folder, so that no camera outweighs the others.
    spread = [photo for own in corpus.by_folder(others) for photo in own[:: -(-len(own) // _PER_FOLDER)]]
    stages.train_vessels(curriculum, networks.vessels, _VESSELS, labelled + spread, teacher, others)
    if any(has_landmarks(photo.example) for photo in ordinary):
        stages.train_landmarks(curriculum, networks.landmarks, _LANDMARKS, ordinary, teacher)
    if any(has_disc_size(photo.example) for photo in ordinary):
        keep_cup = not any(photo.example.cup_mask for photo in ordinary)
        stages.train_outliner(curriculum, networks.outliner, _OUTLINES, ordinary, teacher, keep_cup=keep_cup)
    networks.gate = networks.gate or stored.read(load_model("default")).gate
    assert networks.gate is not None
    stages.train_gate(curriculum, networks.gate, _GATE, photos, teacher)


def _inherited(start: Model, through: str) -> list[dict[str, Any]]:
    return [row | {"name": f"{row['name'].split(' (through')[0]} (through {through})"} for row in start.card.data]
