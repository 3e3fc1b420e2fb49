"""Scores of an artery/vein map against its label."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from retivas.core.vessels import Label
from retivas.evaluation.scores import Scores, ratio

QUARTERS = ("thinnest", "second", "third", "widest")


def av_scores(predicted: np.ndarray, label: np.ndarray, field: np.ndarray) -> dict[str, Scores]:
    """Compare two maps of `Label` inside the field: by pixel under `av`, and by width under `centreline_<quarter>`.

    Only pixels labelled artery or vein count. `detected` is the share of them called vessel, and `classified` the
    share called artery or vein. By pixel, `accuracy` is over those detected; on the centreline, over those classified.
    """
    scored = _has_class(label) & field
    called, true = predicted[scored], label[scored]
    scores = {"av": _shares(called, true, over=called != Label.BACKGROUND)}
    # A labelled crossing or uncertain pixel has no one right answer, so Dice leaves those out as well.
    judged = field & (scored | (label == Label.BACKGROUND))
    for kind in (Label.ARTERY, Label.VEIN):
        found, real = (predicted == kind) & judged, (label == kind) & judged
        overlap, sizes = np.count_nonzero(found & real), np.count_nonzero(found) + np.count_nonzero(real)
        scores["av"][f"dice_{kind.name.lower()}"] = ratio(2 * overlap, sizes)

    vessels = label != Label.BACKGROUND
    line = skeletonize(vessels)
    distance = cv2.distanceTransform(vessels.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[line]
    # A tie goes to the wider quarter, so where many pixels share one width a thinner quarter can be empty.
    bounds = np.percentile(distance, [25, 50, 75]) if distance.size else np.empty(0)
    quarter = np.searchsorted(bounds, distance, side="right")
    called, true, counted = predicted[line], label[line], scored[line]
    for index, name in enumerate(QUARTERS):
        chosen = counted & (quarter == index)
        scores[f"centreline_{name}"] = _shares(called[chosen], true[chosen], over=_has_class(called[chosen]))
    return scores


def _has_class(labels: np.ndarray) -> np.ndarray:
    return (labels == Label.ARTERY) | (labels == Label.VEIN)


def _shares(called: np.ndarray, true: np.ndarray, over: np.ndarray) -> Scores:
    return {
        "accuracy": ratio(np.count_nonzero(called == true), np.count_nonzero(over)),
        "detected": ratio(np.count_nonzero(called != Label.BACKGROUND), true.size),
        "classified": ratio(np.count_nonzero(_has_class(called)), true.size),
    }
