"""Scores of the disc and fovea against their labels. A blank is a miss."""

import numpy as np

from retivas.core.landmarks import Landmarks
from retivas.datasets import Example
from retivas.evaluation.scores import Scores
from retivas.images import read_mask

RADII_TO_FOVEA = 5
RADII_ACROSS_FIELD = 13
"""Typical proportions, which stand in for a disc radius that the labels do not give."""


def landmark_scores(found: Landmarks, example: Example, radius_px: float) -> Scores:
    """Those of `disc_dice` (as a circle), `disc_hit` (within half a radius) and `fovea_hit` (one radius) that apply."""
    scores: Scores = {}
    disc, fovea = found.disc, found.fovea
    if example.disc_mask is not None and (label := read_mask(example.disc_mask)).any():
        rows, columns = np.ogrid[: label.shape[0], : label.shape[1]]
        circle = np.hypot(rows - disc.row, columns - disc.column) <= disc.radius_px if disc else np.zeros_like(label)
        scores["disc_dice"] = float(2 * (circle & label).sum() / (circle.sum() + label.sum()))
    if example.disc_x is not None and example.disc_y is not None:
        miss = np.hypot(disc.row - example.disc_y, disc.column - example.disc_x) if disc else np.inf
        scores["disc_hit"] = float(miss <= radius_px / 2)
    if example.fovea_x is not None and example.fovea_y is not None:
        miss = np.hypot(fovea.row - example.fovea_y, fovea.column - example.fovea_x) if fovea else np.inf
        scores["fovea_hit"] = float(miss <= radius_px)
    return scores
