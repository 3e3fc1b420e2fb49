"""The vessel network's crops. The photograph is degraded, and the labels stay those of the clean crop."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from retivas.training.default import disease
from retivas.training.default.crops import Cropping, cut
from retivas.training.default.degrade import Degrader
from retivas.training.default.fit import Sample
from retivas.training.default.squares import ARTERY, CROSSING, VESSEL, VISIBLE, Square
from retivas.training.default.textures import blurred, coordinates, soft_step

CLEAN_SHARE = 0.3
_HARSHNESS = 0.65
_CROPS = Cropping(384, zoom=(0.75, 1.5), shift=0.75)


def vessel_crop(square: Square, rng: Generator, choroids: Sequence[np.ndarray] = ()) -> Sample:
    """Return a picture, and its targets and weights from 0 to 1, each (S, S, 4)."""
    crop = cut(square, _CROPS, rng)
    degrade = Degrader(crop.picture, rng, _HARSHNESS, CLEAN_SHARE)
    targets, weights = (list(cv2.split(maps / np.float32(255))) for maps in (crop.targets, crop.weights))
    if degrade.sometimes(0.08):
        kept = 1 - degrade.erase_vessels(targets[VESSEL])
        targets[VESSEL] *= kept
        weights[ARTERY] *= kept
        weights[CROSSING] *= kept
    if degrade.sometimes(0.25):
        degrade.reflex(targets[VESSEL])
    if degrade.sometimes(0.3):
        arteries = targets[VESSEL] * targets[ARTERY] * (weights[ARTERY] > 0.1 * targets[VESSEL])
        degrade.pixels, faded = disease.pale_arteries(degrade.pixels, degrade.field, targets[VESSEL], arteries, rng)
        weights[VESSEL] *= 1 + 0.5 * faded
    found = cut_field(degrade, above_and_below(degrade))
    degrade.lesions()
    if degrade.sometimes(0.35):
        degrade.tessellate(choroids)
    if degrade.sometimes(0.08):
        bare = soft_step(disease.patch(rng, degrade.size, (40, 170)), rng.uniform(4, 16))
        degrade.pixels = disease.atrophy(degrade.pixels, bare, rng)
        weights[VISIBLE] *= 1 - bare * (blurred(targets[VESSEL], 12) < 0.02)
    if degrade.sometimes(0.08):
        degrade.pixels = disease.thin_haemorrhage(degrade.pixels, rng)
    if rng.random() < 0.2:
        degrade.pixels, hidden = disease.opaque_lesion(degrade.pixels, degrade.field, rng)
        for kept_by in (targets[VESSEL], targets[VISIBLE], weights[ARTERY], weights[CROSSING]):
            kept_by *= 1 - hidden
        weights[VISIBLE] = np.maximum(weights[VISIBLE], 2 * hidden)
        weights[VESSEL] = np.maximum(weights[VESSEL], hidden)
    relight(degrade)
    if rng.random() < 0.2:
        degrade.lashes(targets[VESSEL])
    if degrade.sometimes(0.04):
        degrade.burn()
    if degrade.sometimes(0.2):
        degrade.obscure()
    degrade.focus(3)
    picture = recorded(degrade, found)

    visible = degrade.visible()
    targets[VISIBLE] *= visible
    weights[VISIBLE] = np.maximum(weights[VISIBLE], 1 - visible)
    for target in (VESSEL, ARTERY, CROSSING):
        weights[target] *= 0.25 + 0.75 * visible
    return picture, [cv2.merge(targets), cv2.merge([weight * found for weight in weights])]


def relight(degrade: Degrader) -> None:
    degrade.recolour()
    if degrade.sometimes(0.5):
        degrade.haze()


def above_and_below(degrade: Degrader) -> np.ndarray:
    return np.abs(coordinates(degrade.size)[1]) > degrade.rng.uniform(0.7, 0.95)


def cut_field(degrade: Degrader, beyond: np.ndarray) -> np.ndarray:
    """Now and then take what lies `beyond` out of the field. Return the field as the field finder might give it.

    That may take in a little of the dark rim, or stop short of it.
    """
    rng = degrade.rng
    if rng.random() < 0.1:
        degrade.field &= ~beyond
    soft = cv2.blur(degrade.field.view(np.uint8) * np.uint8(255), (7, 7))
    return soft > (127 if rng.random() < 0.5 else rng.uniform(5, 250))


def recorded(degrade: Degrader, field: np.ndarray) -> np.ndarray:
    """Return the finished picture."""
    return cv2.merge([*cv2.split(degrade.record()), field * np.uint8(255)])
