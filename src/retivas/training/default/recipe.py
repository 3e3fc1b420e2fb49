"""Training the default model from nothing.

A teacher learns from the labels, and labels what they leave out. The networks that are kept learn from both, which
carries them over to the cameras and diseases of the other photographs.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from retivas.benchmark.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.model import Card, load_model
from retivas.training.default import corpus, stored
from retivas.training.default.course import Course
from retivas.training.default.network import LANDMARKS, VESSELS, UNet
from retivas.training.default.schedules import SCHEDULES
from retivas.training.default.self_labels import completed_overview, self_labelled_square
from retivas.training.default.squares import DETAILED_DIAMETER, has_landmarks, landmark_square, vessel_square
from retivas.training.default.teacher import segment_by_teacher
from retivas.types import Progress

_THRESHOLD = 0.43
SETTINGS = {"field_diameters": [1024], "detailed_diameter": DETAILED_DIAMETER, "threshold": _THRESHOLD}
"""Chosen on the training data."""


def train_default(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    schedule: str | None = None,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Card:
    """Train on each data set's training examples and write the model. `steps` is the vessel network's; all scale.

    The `schedule` is "long" or "short": by default, long if there is a GPU.
    Without disc or fovea labels, the bundled landmark network is kept.
    """
    examples = corpus.merged([example for dataset in datasets for example in dataset.training])
    if not any(example.av for example in examples):
        raise UsageError(
            "the default recipe needs artery/vein labels among the training images; "
            "to learn from vessel labels alone, adapt the bundled model with --from default"
        )
    schedule = schedule or ("long" if torch.cuda.is_available() else "short")
    plan = SCHEDULES[schedule]
    own_teacher = plan.teacher_shape == VESSELS
    full_steps = plan.taught_vessels.steps + own_teacher * plan.teacher.steps
    course = Course(output, seed, (steps or full_steps) / full_steps, progress)
    description = "U-Nets for vessels, arteries and veins, and for the disc and fovea"
    card = Card(output.stem, "default", description, SETTINGS, {}, corpus.credits(datasets, examples), [])
    torch.manual_seed(seed)
    vessels, landmarks = UNet(VESSELS), UNet(LANDMARKS)
    teacher = vessels if own_teacher else UNet(plan.teacher_shape)

    if marked := list(filter(has_landmarks, examples)):
        course.train(landmarks, plan.landmarks, marked, landmark_square, _landmark_odds)
        with course.scratch() as draft:
            stored.write(vessels, landmarks, card, draft)
            overview = partial(completed_overview, model=load_model(draft))
        sided = [example for example in examples if has_landmarks(example) or example.eye]
        course.train(landmarks, plan.taught_landmarks, sided, overview, _landmark_odds)
    else:
        bundled = load_model("default")
        landmarks = stored.read(bundled)[1]
        inherited = [
            row | {"name": f"{row['name']} (through the bundled landmark network)"} for row in bundled.card.data
        ]
        card = replace(card, data=card.data + inherited)

    labelled, others = [e for e in examples if e.has_vessels], [e for e in examples if not e.has_vessels]
    course.train(teacher, plan.teacher, labelled, vessel_square, _vessel_odds)
    segment = partial(segment_by_teacher, network=teacher, diameters=plan.teacher_diameters, threshold=_THRESHOLD)
    others = others[:: max(-(-len(others) // (plan.unlabelled * len(labelled))), 1)]
    square = partial(self_labelled_square, segment=segment)
    course.train(vessels, plan.taught_vessels, labelled + others, square, _vessel_odds)

    card = replace(card, training={"schedule": schedule} | course.record(), fingerprints=list(course.fingerprints))
    stored.write(vessels, landmarks, card, output)
    course.finish()
    return card


def _vessel_odds(example: Example) -> float:
    return 1.0 if example.av else 0.7 if example.vessels else 0.1


def _landmark_odds(example: Example) -> float:
    """Fovea positions, outlines and sides are scarcer than disc centres, and teach more."""
    return 5.0 if example.fovea_x is not None else 4.0 if example.disc_mask or example.eye else 1.0
