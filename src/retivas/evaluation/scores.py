"""Scores of one vessel map against its label. A score that is not defined is None, never 0 or 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
from skimage.morphology import skeletonize

Scores = dict[str, float | None]

_AUC_LEVELS = 2**16
_RESAMPLES = 2000


@dataclass(frozen=True)
class Summary:
    """A mean over the `n` images that have the score, with its 95% bootstrap interval."""

    mean: float | None
    low: float | None
    high: float | None
    n: int


def ratio(part: SupportsFloat, whole: SupportsFloat) -> float | None:
    return float(part) / float(whole) if whole else None


def vessel_scores(
    mask: np.ndarray, label: np.ndarray, field: np.ndarray, probability: np.ndarray | None = None
) -> dict[str, Scores]:
    """SE, SP, ACC, Dice, MCC, AUC and clDice, under `field` for inside it and `frame` for the whole picture."""
    mask_lines, label_lines = skeletonize(mask), skeletonize(label)
    scores = {}
    for name, region in (("field", field), ("frame", ...)):
        found, true = mask[region], label[region]
        scores[name] = {
            **confusion_scores(found, true),
            "auc": None if probability is None else auc(probability[region], true),
            "cldice": _cldice(true[mask_lines[region]], found[label_lines[region]]),
        }
    return scores


def confusion_scores(mask: np.ndarray, label: np.ndarray) -> Scores:
    tp, found, true = (int(np.count_nonzero(pixels)) for pixels in (mask & label, mask, label))
    fp, fn = found - tp, true - tp
    tn = mask.size - tp - fp - fn
    return {
        "se": ratio(tp, true),
        "sp": ratio(tn, tn + fp),
        "acc": ratio(tp + tn, mask.size),
        "dice": ratio(2 * tp, found + true),
        # Finding nothing where there are vessels is no better than chance, and must count against a mean.
        "mcc": (ratio(tp * tn - fp * fn, math.sqrt(found * true * (tn + fp) * (tn + fn))) or 0.0)
        if true and tn + fp
        else None,
    }


def auc(probability: np.ndarray, label: np.ndarray) -> float | None:
    """The area under the ROC curve, ties counting half, from probabilities rounded to 16 bits."""
    levels = (probability * np.float32(_AUC_LEVELS - 1) + np.float32(0.5)).astype(np.uint16)
    vessel = np.bincount(levels[label], minlength=_AUC_LEVELS).astype(float)
    background = np.bincount(levels.ravel(), minlength=_AUC_LEVELS) - vessel
    return ratio(vessel @ (np.cumsum(background) - background / 2), vessel.sum() * background.sum())


def _cldice(mask_line_hits: np.ndarray, label_line_hits: np.ndarray) -> float | None:
    """Shit et al. (2021): the harmonic mean of each skeleton's share inside the other mask."""
    if not mask_line_hits.size and not label_line_hits.size:
        return None
    precision, recall = (ratio(hits.sum(), hits.size) or 0.0 for hits in (mask_line_hits, label_line_hits))
    return ratio(2 * precision * recall, precision + recall) or 0.0


def rates_at(probability: np.ndarray, label: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """SE, SP and ACC of `probability >= threshold` for N thresholds, with shape (3, N)."""
    vessel, background = np.sort(probability[label]), np.sort(probability[~label])
    thresholds = thresholds.astype(probability.dtype)
    tp, tn = len(vessel) - np.searchsorted(vessel, thresholds), np.searchsorted(background, thresholds)
    with np.errstate(invalid="ignore"):
        return np.stack([tp / len(vessel), tn / len(background), (tp + tn) / label.size])


def summarise(values: Sequence[float | None], subjects: Sequence[str]) -> Summary:
    """Resamples whole subjects, as two eyes of one person are not independent. One subject gives no interval."""
    kept = [(value, subject) for value, subject in zip(values, subjects, strict=True) if value is not None]
    if not kept:
        return Summary(None, None, None, 0)
    scores = np.array([value for value, _ in kept])
    groups = np.unique([subject for _, subject in kept], return_inverse=True)[1]
    totals, sizes = np.bincount(groups, scores), np.bincount(groups)
    if len(sizes) < 2:
        return Summary(float(scores.mean()), None, None, len(kept))
    random = np.random.default_rng(0)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(_RESAMPLES))
    low, high = np.percentile([totals[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5])
    return Summary(float(scores.mean()), float(low), float(high), len(kept))
