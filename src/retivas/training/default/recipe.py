"""Training the default model on many data sets, from another model's weights or anew.

The vessel network learns from the labels first. It then also learns from its own best reading of the photographs that
have none, which carries it over to their cameras and diseases. It ends on the labels again.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from retivas.core.choices import Progress
from retivas.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.model import Card, Model, load_model
from retivas.training.default import corpus, stages, stored, validation
from retivas.training.default.corpus import Photo
from retivas.training.default.curriculum import Curriculum
from retivas.training.default.fit import Stage
from retivas.training.default.network import LANDMARKS, VESSELS, UNet
from retivas.training.default.pseudo_labels import self_labelled_overview
from retivas.training.default.resnet import Gate, Orientation, Outliner, read_encoder
from retivas.training.default.squares import has_disc, has_disc_size, has_landmarks, landmark_square
from retivas.training.export import write_with_card

_DESCRIPTION = "Networks for vessels, arteries, veins and visibility; the disc and fovea; and pictures to refuse"
_ENCODER_CREDIT = {
    "name": "ImageNet (through ResNet-18's weights)",
    "images": 1_281_167,
    "credit": "Russakovsky et al. 2015; He et al. 2016; Wightman et al. 2021",
    "terms": "Images for non-commercial research; timm's weights Apache 2.0",
}
_VALIDATION_SHARE = 0.08
_THRESHOLD = 0.42
_WEIGHT_PER_BLUR = 0.1
"""The last stage goes without this, since it also swells the mask of a soft photograph."""

# These stages are left out when the training starts from another model's weights.
_LANDMARKS = Stage("landmarks", 7000, 4, (0.00075, 0.00025))
_PSEUDO_LABELLED_LANDMARKS = Stage("pseudo-labelled landmarks", 3500, 4, (0.00025, 0))
_OUTLINES = Stage("outlines", 5200, 8, (0.0005, 0), muon=False)
_FIRST_VESSELS = Stage("first vessels", 80_000, 4, (0.0006, 0.0003))

_VESSELS = Stage("vessels", 4500, 4, (0.00035, 0.00005))
_PSEUDO_LABELLED_VESSELS = Stage("pseudo-labelled vessels", 15_500, 4, (0.00035, 0))
_LAST_VESSELS = Stage("last vessels", 900, 4, (0.00008, 0))
_GATE = Stage("gate", 1600, 16, (0.0005, 0), muon=False, uses=1)
_ORIENTATION = Stage("orientation", 1500, 8, (0.0005, 0), muon=False, uses=1)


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

    With `initial`, the vessel network goes on from that model's, whose landmark network and outliner are kept.
    Without it, all start anew, but for the bundled model's landmark network and outliner where the data has no labels
    for them. `encoder` is a file of ResNet-18 weights for the outliner to start from, in place of the bundled one.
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
    if initial is not None:
        vessels = UNet(replace(networks.vessels.shape, visibility=True))
        vessels.load_state_dict(networks.vessels.state_dict(), strict=False)
    networks.vessels = vessels
    key = start.sha256 + (hashlib.sha256(encoder.read_bytes()).hexdigest() if encoder else "")
    vessel_stages = [_VESSELS, _PSEUDO_LABELLED_VESSELS, _LAST_VESSELS, *([] if initial else [_FIRST_VESSELS])]
    effort = 1 if steps is None else steps / sum(stage.steps for stage in vessel_stages)
    curriculum = Curriculum(output, seed, effort, progress, key)

    training, held = _split(datasets, examples, seed)
    photos = corpus.load(training, progress)
    ordinary = [photo for photo in photos if photo.example.kind is None]
    labelled = [photo for photo in ordinary if photo.example.has_vessels]
    others = [photo for photo in ordinary if not photo.example.has_vessels]
    if initial is None:
        _train_landmarks(networks, ordinary, encoder, curriculum)
        complete = [photo for photo in labelled if photo.example.av and photo.example.fit_for_width]
        stages.train_vessels(curriculum, vessels, _FIRST_VESSELS, complete, (), _WEIGHT_PER_BLUR)
    stages.train_vessels(curriculum, vessels, _VESSELS, labelled, others, _WEIGHT_PER_BLUR)
    mixed = labelled + _thinned(others, labelled)
    stages.train_vessels(curriculum, vessels, _PSEUDO_LABELLED_VESSELS, mixed, others, _WEIGHT_PER_BLUR)
    stages.train_vessels(curriculum, vessels, _LAST_VESSELS, labelled, others)
    networks.gate, orientation = Gate(), Orientation()
    for classifier in (networks.gate, orientation):
        classifier.encoder.load_state_dict(networks.outliner.encoder.state_dict())
    stages.train_gate(curriculum, networks.gate, _GATE, photos, networks.landmarks)
    networks.orientation = stages.train_orientation(curriculum, orientation, _ORIENTATION, ordinary, networks.landmarks)

    inherited = _inherited(start, "the starting model" if initial else "the bundled landmark networks")
    card = Card(
        output.stem,
        "default",
        _DESCRIPTION,
        {"threshold": _THRESHOLD},
        ({"init": start.sha256} if initial else {}) | curriculum.record(),
        corpus.credits(datasets, training) + inherited + ([_ENCODER_CREDIT] if encoder else []),
        list(dict.fromkeys([*curriculum.fingerprints, *(start.card.fingerprints if initial else [])])),
    )
    graph = stored.as_onnx(networks, [photo.picture for photo in ordinary])
    with validation.runnable(graph, card) as draft:
        found = {name: validation.scores(draft, part, "validating", progress) for name, part in held.items()}
    card = replace(card, scores=found)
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


def _thinned(others: Sequence[Photo], labelled: Sequence[Photo]) -> list[Photo]:
    """Return the unlabelled photographs whose eye is known, which may be repeats, and a spread of the rest."""
    rest = [photo for photo in others if photo.example.eye is None]
    return [photo for photo in others if photo.example.eye] + rest[:: max(-(-len(rest) // len(labelled)), 1)]


def _inherited(start: Model, through: str) -> list[dict[str, Any]]:
    return [row | {"name": f"{row['name'].split(' (through')[0]} (through {through})"} for row in start.card.data]


def _train_landmarks(
    networks: stored.Networks, photos: Sequence[Photo], encoder: Path | None, curriculum: Curriculum
) -> None:
    marked = [photo for photo in photos if has_landmarks(photo.example)]
    if not marked:
        return
    networks.landmarks = UNet(LANDMARKS)
    stages.train_landmarks(curriculum, networks.landmarks, _LANDMARKS, marked, landmark_square)
    completed = partial(self_labelled_overview, network=networks.landmarks)
    stages.train_landmarks(curriculum, networks.landmarks, _PSEUDO_LABELLED_LANDMARKS, marked, completed)
    if encoder is not None:
        networks.outliner = Outliner()
        networks.outliner.encoder = read_encoder(encoder)
    if any(has_disc_size(photo.example) for photo in marked):
        stages.train_outliner(curriculum, networks.outliner, _OUTLINES, [p for p in marked if has_disc(p.example)])
