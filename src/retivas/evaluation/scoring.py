"""Scoring predictions on a data set, per image and as means."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from retivas.core.photograph import Fundus
from retivas.core.vessels import Label
from retivas.core.words import listing
from retivas.datasets import Dataset, Example, vessel_mask
from retivas.errors import InputError, UsageError
from retivas.evaluation.av_scores import av_scores
from retivas.evaluation.predictions import Prediction, Predictor
from retivas.evaluation.scores import Scores, Summary, summarise, vessel_scores
from retivas.fundus import prepare
from retivas.images import read_av, read_mask, read_photograph

SplitChoice = Literal["test", "training", "all"]


@dataclass(frozen=True)
class ImageScores:
    example: Example
    groups: dict[str, Scores]
    """`field` and `frame`; with artery/vein labels and predictions, also `av` and `centreline_<quarter>`."""
    in_training: bool | None = None


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    split: SplitChoice
    images: tuple[ImageScores, ...]
    means: dict[str, dict[str, Summary]]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "dataset": self.dataset,
            "split": self.split,
            "notes": list(self.notes),
            "summary": {
                group: {name: asdict(summary) for name, summary in scores.items()}
                for group, scores in self.means.items()
            },
            "images": [
                {"name": image.example.name, "in_training": image.in_training, **image.groups} for image in self.images
            ],
        }


def choose(dataset: Dataset, split: SplitChoice | None = None) -> tuple[SplitChoice, list[Example]]:
    """A split, by default the test split where there is one, and its examples that have vessel labels."""
    split = split or ("test" if dataset.test else "all")
    examples = [example for example in members(dataset, split) if example.has_vessels]
    if not examples:
        raise UsageError(
            f"{dataset.name} has no vessel labels to score against: put them in labels/ beside images/. "
            "To score repeatability, give a manifest with the columns image, subject and eye"
            if members(dataset, split)
            else f"{dataset.name} has no {split} split"
        )
    return split, examples


def evaluate(
    dataset: Dataset,
    predict: Predictor,
    split: SplitChoice | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Evaluation:
    """Score `predict` on a split. One image that cannot be scored stops it all, as a mean without it would mislead."""
    split, examples = choose(dataset, split)
    images = []
    for example in examples:
        try:
            images.append(score(example, predict(example)))
        except InputError as error:
            raise InputError(f"{example.name}: {error}") from error
        if progress:
            progress("scoring", len(images), len(examples))
    return Evaluation(
        dataset.name, split, tuple(images), means_of(images), (*dataset.notes, *_notes(dataset, split, images))
    )


def score(example: Example, prediction: Prediction) -> ImageScores:
    label, field = label_and_field(example, prediction.fundus)
    for what, array in (("prediction", prediction.vessels), ("probability map", prediction.probability)):
        _require_size(what, array, label)
    groups = vessel_scores(prediction.vessels, label, field, prediction.probability)
    if example.av is not None and prediction.av is not None:
        av = read_av(example.av)
        _require_size("artery/vein label", av, label)
        _require_size("artery/vein prediction", prediction.av, label)
        groups |= av_scores(np.where(prediction.vessels, prediction.av, Label.BACKGROUND), av, field)
    return ImageScores(example, groups, prediction.in_training)


def label_and_field(example: Example, fundus: Fundus | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The vessel label, and the field to score in: the data set's mask, or else the one that we find."""
    label = vessel_mask(example)
    if example.field is None:
        fundus = fundus or prepare(read_photograph(example.image).pixels)
        field = fundus.frame.to_file(fundus.field)
    else:
        field = read_mask(example.field)
    _require_size("photograph" if example.field is None else "field mask", field, label)
    if not field.any():
        raise InputError("the field mask is empty")
    return label, field


def means_of(images: Sequence[ImageScores]) -> dict[str, dict[str, Summary]]:
    subjects = [image.example.subject for image in images]
    names = {group: list(scores) for image in images for group, scores in image.groups.items()}
    return {
        group: {name: summarise([i.groups.get(group, {}).get(name) for i in images], subjects) for name in names[group]}
        for group in names
    }


def field_note(examples: Iterable[Example]) -> str:
    found = [example.field is None for example in examples]
    if not any(found):
        return "the field is that of the field masks"
    return f"the field was found by retivas in {sum(found)} of {len(found)} photographs, which have no field mask"


def members(dataset: Dataset, split: SplitChoice) -> tuple[Example, ...]:
    return {"test": dataset.test, "training": dataset.training, "all": dataset.examples}[split]


def _require_size(what: str, array: np.ndarray | None, label: np.ndarray) -> None:
    if array is not None and array.shape != label.shape:
        raise InputError(
            f"the {what} is {array.shape[1]} x {array.shape[0]}, but the label is {label.shape[1]} x {label.shape[0]}"
        )


def _notes(dataset: Dataset, split: SplitChoice, images: Sequence[ImageScores]) -> list[str]:
    notes = [field_note(image.example for image in images)]
    if unlabelled := [example.name for example in members(dataset, split) if not example.has_vessels]:
        notes.append(f"left out for want of a label: {listing(unlabelled)}")
    if seen := [image.example.name for image in images if image.in_training]:
        notes.append(
            f"warning: {len(seen)} of {len(images)} photographs were in the model's training data, "
            f"so the scores flatter it: {listing(seen)}"
        )
    if unscored := [image.example.name for image in images if image.example.av and "av" not in image.groups]:
        notes.append(f"no artery/vein scores for {listing(unscored)}: the prediction does not show both classes")
    if inverted := [image.example.name for image in images if (image.groups["field"]["mcc"] or 0) < -0.3]:
        notes.append(f"warning: prediction and label look like negatives of each other in {listing(inverted)}")
    return notes
