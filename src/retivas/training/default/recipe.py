"""Training the default model anew.

The two U-Nets learn from the labels first. They then also learn from that model's own analysis of what the labels
leave out, which carries them over to the cameras and diseases of the other photographs.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from retivas.core.types import Progress
from retivas.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.model import Card, load_model
from retivas.segment.network import CLOSE_UP_SIZE, OVERVIEW_SIZE
from retivas.training.default import corpus, stored
from retivas.training.default.augment import of_close_ups, of_overviews, of_vessels
from retivas.training.default.crops import Views
from retivas.training.default.curriculum import Curriculum
from retivas.training.default.fit import Stage
from retivas.training.default.network import LANDMARKS, VESSELS, UNet
from retivas.training.default.outliner import from_resnet
from retivas.training.default.pseudo_labels import completed_overview, self_labelled_square
from retivas.training.default.squares import (
    VIEWS,
    close_up_square,
    has_disc,
    has_disc_size,
    has_landmarks,
    landmark_square,
    vessel_square,
)
from retivas.training.default.teacher import segment_by_teacher

_THRESHOLD = 0.4
SETTINGS = VIEWS | {"threshold": _THRESHOLD}
"""Chosen on the training data."""
_DESCRIPTION = "Networks for vessels, arteries and veins, for the disc and fovea, and for the disc's outline"
_ENCODER_CREDIT = {
    "name": "ImageNet (through ResNet-18's weights)",
    "images": 1_281_167,
    "credit": "Russakovsky et al. 2015; He et al. 2016; Wightman et al. 2021",
    "terms": "Images for non-commercial research; timm's weights Apache 2.0",
}

CROPS = Views(320, zoom=(0.72, 1.65), shift=0.86)
OVERVIEWS = Views(OVERVIEW_SIZE, zoom=(0.72, 1.8), shift=0.35, leeway=0.5)
CLOSE_UPS = Views(CLOSE_UP_SIZE, zoom=(0.68, 1.4), shift=0.14, exact=0, strays=0.25)
"""An exact crop would give the disc's size away. Strays teach what is not a disc."""

VESSEL_STAGE = Stage("vessels", 20000, 4, CROPS, of_vessels, (1, 2.5, 1), (0.0025, 0.0025), harshness=0.6)
SELF_TAUGHT_VESSELS = replace(VESSEL_STAGE, name="self-taught vessels", steps=134000, rates=(0.0022, 0))
LANDMARK_STAGE = Stage("landmarks", 7000, 4, OVERVIEWS, of_overviews, (2, 1, 0.4), (0.003, 0.001), harshness=0.8)
SELF_TAUGHT_LANDMARKS = replace(LANDMARK_STAGE, name="self-taught landmarks", steps=3500, rates=(0.001, 0))
OUTLINE_STAGE = Stage(
    "outlines", 5200, 8, CLOSE_UPS, of_close_ups, (1,), (0.005, 0), harshness=0.8, muon=False, repeats=3
)
VESSEL_STEPS = VESSEL_STAGE.steps + SELF_TAUGHT_VESSELS.steps


def train_default(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    encoder: Path | None = None,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Card:
    """Train on each data set's training examples and write the model. `steps` is the vessel network's; all scale.

    `encoder` is a file of ResNet-18 weights for the outliner to start from; without it, the bundled outliner learns on.
    Without disc or fovea labels, the bundled landmark network is kept.
    """
    examples = corpus.merged([example for dataset in datasets for example in dataset.training])
    if not any(example.av for example in examples):
        raise UsageError(
            "the default recipe needs artery/vein labels among the training images; "
            "to learn from vessel labels alone, adapt the bundled model with --from default"
        )
    if encoder is not None and not any(map(has_disc_size, examples)):
        raise UsageError("--encoder starts the disc's outliner anew, which needs disc masks or diameters to learn from")
    torch.manual_seed(seed)
    bundled = load_model("default")
    networks = stored.read(bundled)
    networks.vessels = vessels = UNet(VESSELS)
    marked = any(map(has_landmarks, examples))
    if encoder is not None:
        networks.outliner = from_resnet(encoder)
        start, inherited = hashlib.sha256(encoder.read_bytes()).hexdigest(), [_ENCODER_CREDIT]
    else:
        start, part = bundled.sha256, "disc outliner" if marked else "landmark network and disc outliner"
        inherited = [row | {"name": f"{row['name']} (through the bundled {part})"} for row in bundled.card.data]
    card = Card(output.stem, "default", _DESCRIPTION, SETTINGS, {}, corpus.credits(datasets, examples) + inherited, [])
    curriculum = Curriculum(output, seed, (steps or VESSEL_STEPS) / VESSEL_STEPS, progress, key=start)
    if marked:
        _train_landmarks(networks, examples, curriculum, card)

    labelled, others = [e for e in examples if e.has_vessels], [e for e in examples if not e.has_vessels]
    curriculum.train(vessels, VESSEL_STAGE, labelled, vessel_square, _vessel_odds)
    segment = partial(segment_by_teacher, network=vessels, threshold=_THRESHOLD)
    # Up to three times as many without vessel labels, spread over the data sets.
    others = others[:: max(-(-len(others) // (3 * len(labelled))), 1)]
    square = partial(self_labelled_square, segment=segment)
    curriculum.train(vessels, SELF_TAUGHT_VESSELS, labelled + others, square, _vessel_odds)

    card = replace(card, training=curriculum.record(), fingerprints=list(curriculum.fingerprints))
    stored.write(networks, card, output)
    curriculum.finish()
    return card


def _train_landmarks(
    networks: stored.Networks, examples: Sequence[Example], curriculum: Curriculum, card: Card
) -> None:
    networks.landmarks = UNet(LANDMARKS)
    marked = list(filter(has_landmarks, examples))
    curriculum.train(networks.landmarks, LANDMARK_STAGE, marked, landmark_square, _landmark_odds)
    if networks.outliner is not None and any(map(has_disc_size, marked)):
        curriculum.train(
            networks.outliner, OUTLINE_STAGE, list(filter(has_disc, marked)), close_up_square, _outline_odds
        )
    with curriculum.scratch() as draft:
        stored.write(networks, card, draft)
        overview = partial(completed_overview, model=load_model(draft))
    sided = [example for example in examples if has_landmarks(example) or example.eye]
    curriculum.train(networks.landmarks, SELF_TAUGHT_LANDMARKS, sided, overview, _landmark_odds)


def _vessel_odds(example: Example) -> float:
    return 1.5 if example.av else 0.7 if example.vessels else 0.15


def _outline_odds(example: Example) -> float:
    """A disc of unknown size teaches nothing of its edge, only what is a disc and what is not."""
    return 1.0 if has_disc_size(example) else 0.1


def _landmark_odds(example: Example) -> float:
    """Fovea positions, outlines and sides are scarcer than disc centres, and teach more."""
    return 5.0 if example.fovea_x is not None else 4.0 if example.disc_mask or example.eye else 1.0
