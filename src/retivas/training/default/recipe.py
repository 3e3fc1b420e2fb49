"""Training the default model from nothing.

Both networks learn from the labels first. The vessel network then also learns from that model's own analysis of
the photographs that have no artery/vein labels, which carries its classes over to their cameras.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from retivas.benchmark.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.model import Card, load_model
from retivas.segment.network import OVERVIEW_SIZE
from retivas.training.default import corpus, stored
from retivas.training.default.augment import Views
from retivas.training.default.course import Course
from retivas.training.default.fit import Progress, Stage
from retivas.training.default.network import LANDMARKS, VESSELS, UNet
from retivas.training.default.self_labels import self_labelled_square
from retivas.training.default.squares import has_landmarks, landmark_square, vessel_square

SETTINGS = {"field_diameters": [832, 704], "threshold": 0.39}
"""Chosen on a validation split of the training data."""

SQUARE_SIZE = 768
CROPS = Views(256, zoom=(0.8, 1.45), shift=0.78)
OVERVIEWS = Views(OVERVIEW_SIZE, zoom=(0.72, 1.8), shift=0.35, whole_field=True)

FINE = Stage("fine vessels", 3500, 4, Views(256, (0.7, 1.6), 0.72), (1, 2, 1), 0.02, harshness=0.7, horizon=2.3)
COARSE = Stage("vessels", 4300, 4, CROPS, (1, 2.5, 1), 0.012, harshness=0.5, horizon=1.4)
SELF_TAUGHT = Stage("self-taught vessels", 2100, 4, CROPS, (1, 2.5, 1), 0.005, harshness=0.5)
ROUGH_LANDMARKS = Stage("rough landmarks", 900, 4, OVERVIEWS, (2, 1, 0.2), 0.02, harshness=0.7)
LANDMARK_STAGE = Stage("landmarks", 1600, 4, OVERVIEWS, (2, 1, 0.2), 0.012, harshness=0.8)
VESSEL_STEPS = FINE.steps + COARSE.steps + SELF_TAUGHT.steps


def train_default(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Card:
    """Train on each data set's training examples and write the model. `steps` is the vessel network's; all scale.

    Without disc or fovea labels, the bundled landmark network is kept.
    """
    examples = corpus.merged([example for dataset in datasets for example in dataset.training])
    if not any(example.av for example in examples):
        raise UsageError(
            "the default recipe needs artery/vein labels among the training images; "
            "to learn from vessel labels alone, adapt the bundled model with --from default"
        )
    course = Course(output, seed, (steps or VESSEL_STEPS) / VESSEL_STEPS, progress, enlarge_on_gpu=True)
    data = corpus.credits(datasets, examples)
    torch.manual_seed(seed)
    vessels, landmarks = UNet(VESSELS), UNet(LANDMARKS)

    if marked := list(filter(has_landmarks, examples)):
        course.train(landmarks, [ROUGH_LANDMARKS, LANDMARK_STAGE], marked, landmark_square, _landmark_odds)
    else:
        bundled = load_model("default")
        landmarks = stored.read(bundled)[1]
        data += [row | {"name": f"{row['name']} (through the bundled landmark network)"} for row in bundled.card.data]

    labelled = [example for example in examples if example.has_vessels]
    course.train(vessels, [FINE], labelled, vessel_square)
    course.train(vessels, [COARSE], labelled, partial(vessel_square, size=SQUARE_SIZE), _vessel_odds)
    card = describe(output.stem, course, data)
    with course.scratch() as draft:
        stored.write(vessels, landmarks, card, draft)
        square = partial(self_labelled_square, size=SQUARE_SIZE, model=load_model(draft))
        unlabelled = [example for example in examples if not example.has_vessels and not has_landmarks(example)]
        course.train(vessels, [SELF_TAUGHT], labelled + unlabelled, square, _vessel_odds)
    card = replace(card, training=course.record(), fingerprints=list(course.fingerprints))
    stored.write(vessels, landmarks, card, output)
    course.finish()
    return card


def describe(name: str, course: Course, data: list[dict]) -> Card:
    description = "U-Nets for vessels, arteries and veins, and for the disc and fovea"
    return Card(name, "default", description, SETTINGS, course.record(), data, list(course.fingerprints))


def _vessel_odds(example: Example) -> float:
    return 1.0 if example.av else 0.7 if example.vessels else 0.4


def _landmark_odds(example: Example) -> float:
    """Fovea positions and outlines are scarcer than disc centres, and teach more."""
    return 6.0 if example.fovea_x is not None else 4.0 if example.disc_mask else 1.0
