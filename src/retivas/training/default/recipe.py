"""Training the default model from nothing.

For vessels and for landmarks alike, a large teacher learns from the labels, then labels whatever is left
unlabelled, and the small network that ships learns from both.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from retivas.benchmark.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.fundus import WORKING_SIZE
from retivas.model import Card, load_model
from retivas.segment.network import OVERVIEW_SIZE
from retivas.training.checkpoints import Checkpoint, settings_key
from retivas.training.default import corpus, network, stored
from retivas.training.default.augment import Views
from retivas.training.default.fit import Progress, Stage, fit
from retivas.training.default.network import Shape, UNet
from retivas.training.default.squares import landmark_square, vessel_square
from retivas.training.default.teach import fill_in
from retivas.types import Fundus

THRESHOLD = 0.44
"""The best mean Dice on a validation split of the training data."""

CROPS = Views(512, zoom=(0.7, 1.6), shift=0.72)
OVERVIEWS = Views(OVERVIEW_SIZE, zoom=(0.72, 1.8), shift=0.35, whole_field=True)


@dataclass(frozen=True)
class Course:
    """How one of the two networks is trained."""

    teacher: Shape
    student: Shape
    teacher_stage: Stage
    student_stage: Stage
    square: Callable[[Example, Fundus], np.ndarray]
    labelled: Callable[[Example], bool]


def has_landmarks(example: Example) -> bool:
    return any(label is not None for label in (example.disc_mask, example.disc_x, example.fovea_x))


VESSEL_COURSE = Course(
    network.VESSELS_TEACHER,
    network.VESSELS,
    Stage("vessel teacher", 5000, 12, CROPS, (1, 2, 1)),
    Stage("vessels", 12000, 16, CROPS, (1, 2, 1)),
    vessel_square,
    lambda example: example.has_vessels,
)
LANDMARK_COURSE = Course(
    network.LANDMARKS_TEACHER,
    network.LANDMARKS,
    Stage("landmark teacher", 2500, 16, OVERVIEWS, (2, 1, 0.2)),
    Stage("landmarks", 4000, 16, OVERVIEWS, (2, 1, 0.2)),
    landmark_square,
    has_landmarks,
)


def train_default(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Card:
    """Train on each data set's training examples and write the model. `steps` is the vessel network's; the rest scale.

    Without disc or fovea labels, the bundled landmark network is kept.
    """
    examples = corpus.merged([example for dataset in datasets for example in dataset.training])
    if not any(example.av for example in examples):
        raise UsageError(
            "the default recipe needs artery/vein labels among the training images; "
            "to learn from vessel labels alone, adapt the bundled model with --from default"
        )
    effort = 1 if steps is None else steps / VESSEL_COURSE.student_stage.steps
    courses = [scaled(course, effort) for course in (VESSEL_COURSE, LANDMARK_COURSE)]
    vessels, fingerprints = run_course(courses[0], examples, output, seed, progress)
    data = corpus.credits(datasets, examples)
    if any(map(has_landmarks, examples)):
        landmarks, _ = run_course(courses[1], examples, output, seed, progress)
    else:
        bundled = load_model("default")
        landmarks, courses = stored.read(bundled)[1], courses[:1]
        data += [row | {"name": f"{row['name']} (landmarks only)"} for row in bundled.card.data]
    card = describe(output.stem, courses, seed, data, fingerprints)
    stored.write(vessels, landmarks, card, output)
    for course in courses:
        for stage in (course.teacher_stage, course.student_stage):
            stage_checkpoint(output, stage, "").remove()
    return card


def describe(name: str, courses: Sequence[Course], seed: int, data: list[dict], fingerprints: list[str]) -> Card:
    stages = [stage for course in courses for stage in (course.teacher_stage, course.student_stage)]
    return Card(
        name,
        "default",
        "U-Nets for vessels, arteries and veins, and for the disc and fovea",
        {"field_diameters": [WORKING_SIZE], "threshold": THRESHOLD},
        {"seed": seed} | {s.name: f"{s.steps} steps of {s.batch} crops of {s.views.size} px" for s in stages},
        data,
        fingerprints,
    )


def scaled(course: Course, effort: float) -> Course:
    """The course with its steps scaled and, without a GPU, with batches that a processor can get through."""

    def scale(stage: Stage) -> Stage:
        stage = replace(stage, steps=max(round(stage.steps * effort), 1))
        if torch.cuda.is_available():
            return stage
        return replace(stage, batch=4, views=stage.views if stage.views.whole_field else replace(stage.views, size=256))

    return replace(course, teacher_stage=scale(course.teacher_stage), student_stage=scale(course.student_stage))


def run_course(
    course: Course, examples: Sequence[Example], output: Path, seed: int, progress: Progress
) -> tuple[UNet, list[str]]:
    """The trained student, and the fingerprints of the photographs that it saw."""
    loaded = corpus.load(examples, course.square, progress)
    labelled = np.array([course.labelled(example) for example in examples])
    key = data_key(loaded)

    def trained(shape: Shape, stage: Stage, odds: np.ndarray) -> UNet:
        torch.manual_seed(seed)
        learner = UNet(shape)
        checkpoint = stage_checkpoint(output, stage, settings_key(key, asdict(shape), asdict(stage), seed))
        fit(learner, loaded.squares, odds, stage, checkpoint, seed, progress)
        return learner

    # Outlines and fovea positions are scarcer than disc centres, and teach more.
    rich = np.array([example.disc_mask is not None or example.fovea_x is not None for example in examples])
    odds = labelled * (1 + 3.0 * rich if course.square is landmark_square else 1.0)
    teacher = trained(course.teacher, course.teacher_stage, odds)
    fill_in(loaded.squares, teacher, vessels=course.square is vessel_square, progress=progress)
    return trained(course.student, course.student_stage, odds / odds.sum() + 0.8 / len(odds)), loaded.fingerprints


def data_key(loaded: corpus.Corpus) -> str:
    return settings_key(loaded.fingerprints, [square.sum((1, 2)).tolist() for square in loaded.squares])


def stage_checkpoint(output: Path, stage: Stage, key: str) -> Checkpoint:
    return Checkpoint.beside(output.with_name(f"{output.name}.{stage.name.replace(' ', '-')}"), key)
