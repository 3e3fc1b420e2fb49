"""Letting photographs of one eye label each other, so that a good one teaches what a poor one hardly shows."""

from collections.abc import Sequence
from itertools import permutations

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from retivas.training.default.corpus import Photo
from retivas.training.default.pseudo_labels import Prediction, on_trees

_MIN_MATCHED, _MATCHED_WITHIN_PX = 0.55, 2.0
"""Two photographs are pooled if this share of the sparser one's centreline lies this close to the other's."""


def pooled(photos: Sequence[Photo], predictions: Sequence[Prediction]) -> list[Prediction]:
    """Return each prediction of one eye with the others' classes added in, and the plain vessels that it missed."""
    if len(photos) < 2:
        return list(predictions)
    vessels = [prediction.vessel.astype(np.float32) for prediction in predictions]
    odds = [prediction.artery_odds.astype(np.float32) for prediction in predictions]
    # Working frames may be mirrored, each by its own lighting.
    flips = [np.s_[:, :: -1 if photo.frame.mirrored else 1] for photo in photos]
    upright = [np.ascontiguousarray(vessel[flip]) for vessel, flip in zip(vessels, flips, strict=True)]
    features = list(map(_features, upright))
    lines = [np.argwhere(skeletonize(vessel > 0.5))[:, ::-1].astype(float) for vessel in upright]
    completed, votes = list(vessels), [own * vessel for own, vessel in zip(odds, vessels, strict=True)]
    voters = [vessel + 1e-4 for vessel in vessels]
    for own, other in permutations(range(len(photos)), 2):
        places = _registered(features[own], features[other], lines[own], lines[other], len(upright[own]))
        if places is None:
            continue
        vessel, other_odds = (
            cv2.remap(np.ascontiguousarray(plane[flips[other]]), places, None, cv2.INTER_LINEAR)[flips[own]]  # type: ignore[call-overload]
            for plane in (vessels[other] * on_trees(vessels[other]), odds[other])
        )
        votes[own], voters[own] = votes[own] + other_odds * vessel, voters[own] + vessel
        plain = cv2.dilate((cv2.blur(vessel, (3, 3)) > 0.7).view(np.uint8), np.ones((15, 15), np.uint8))
        missed = cv2.dilate(completed[own], np.ones((7, 7), np.uint8)) < 0.4
        missed = cv2.dilate((missed & (vessel > 0.5)).view(np.uint8), np.ones((7, 7), np.uint8))
        completed[own] = np.maximum(completed[own], vessel * (plain & missed) * (photos[own].picture[..., 3] > 0))
    return [
        Prediction(vessel.astype(np.float16), (vote / voter).astype(np.float16), prediction.crossing)
        for vessel, vote, voter, prediction in zip(completed, votes, voters, predictions, strict=True)
    ]


def _features(vessel: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    half = cv2.convertScaleAbs(cv2.pyrDown(vessel), alpha=255)
    points, descriptors = cv2.SIFT.create(600).detectAndCompute(half, None)
    return 2 * np.array([point.pt for point in points]), descriptors


def _registered(
    own: tuple[np.ndarray, np.ndarray | None],
    other: tuple[np.ndarray, np.ndarray | None],
    own_line: np.ndarray,
    other_line: np.ndarray,
    size: int,
) -> np.ndarray | None:
    """Return the (x, y) in the other photograph of each own pixel, by a quadratic map, or None if they do not match."""
    if own[1] is None or other[1] is None or min(len(own_line), len(other_line)) < 500:
        return None
    pairs = np.array([(m.queryIdx, m.trainIdx) for m in cv2.BFMatcher(crossCheck=True).match(own[1], other[1])])
    if len(pairs) < 10:
        return None
    rough, agreeing = cv2.estimateAffinePartial2D(own[0][pairs[:, 0]], other[0][pairs[:, 1]], ransacReprojThreshold=8)
    if rough is None or agreeing.sum() < 8:
        return None

    def terms(points: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis(points / size - 0.5, -1, 0)
        return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)

    points, tree = own_line[::4], KDTree(other_line)
    moved = points @ rough[:, :2].T + rough[:, 2]
    for reach in (10, 8, 6, 5, 4, 3, 3, 2.5, 2.5, 2, 2, 2):
        distance, nearest = tree.query(moved, distance_upper_bound=reach)
        close = distance < reach
        if close.sum() < 50:
            return None
        weights = np.linalg.lstsq(terms(points[close]), other_line[nearest[close]], rcond=None)[0]
        moved = terms(points) @ weights
    if 4 * np.sum(distance < _MATCHED_WITHIN_PX) < _MIN_MATCHED * min(len(own_line), len(other_line)):
        return None
    coarse = (np.moveaxis(np.indices((size // 4, size // 4))[::-1], 0, -1) + 0.5) * 4 - 0.5
    return cv2.resize((terms(coarse) @ weights).astype(np.float32), (size, size))
