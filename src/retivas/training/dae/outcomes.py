"""Testing the folds' models: scores at the trained t, and along the sweep over t."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retivas.core.segmentation import Segmentation
from retivas.datasets import Example
from retivas.errors import InputError
from retivas.evaluation.scores import rates_at, vessel_scores
from retivas.evaluation.scoring import ImageScores, label_and_field
from retivas.fundus import prepare
from retivas.images import read_photograph, require_same_size
from retivas.model import Model
from retivas.segment.patches import segment_patches, thresholds
from retivas.training.dae.train import T_VALUES


@dataclass(frozen=True, eq=False)
class Outcome:
    scores: ImageScores
    model: Model
    sweep: dict[str, np.ndarray]
    """For `field` and `frame`: SE, SP and ACC at each of `T_VALUES`."""


def segment(example: Example, model: Model) -> Segmentation:
    return segment_patches(prepare(read_photograph(example.image).pixels), model)


def outcome_of(example: Example, model: Model) -> Outcome:
    try:
        result = segment(example, model)
        label, field = label_and_field(example, result.fundus)
        probability, mask = map(result.fundus.frame.to_file, (result.probability, result.mask))
        require_same_size("the label", label, mask)
    except InputError as error:
        raise InputError(f"{example.name}: {error}") from error
    levels = thresholds(result.vessel, result.frame.to_working(result.fundus.field) > 0.5, T_VALUES)
    sweep = {
        "field": rates_at(probability[field], label[field], levels),
        "frame": rates_at(probability, label, levels),
    }
    return Outcome(ImageScores(example, vessel_scores(mask, label, field, probability)), model, sweep)


def mean_sweep(outcomes: Sequence[Outcome], region: str) -> np.ndarray:
    return np.nanmean([outcome.sweep[region] for outcome in outcomes], axis=0)


def at_specificity(sweep: np.ndarray, specificity: float) -> list[float | None]:
    """SE, SP and ACC where the sweep passes `specificity`; blanks if it never does."""
    reached = sweep[1, 0] <= specificity <= sweep[1, -1]
    return [float(np.interp(specificity, sweep[1], rate)) if reached else None for rate in sweep]
