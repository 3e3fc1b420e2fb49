"""The crops that each network learns from. The photograph is degraded; the labels stay those of the clean crop."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from retivas.training.default.degrade import Degrader
from retivas.training.default.squares import ARTERY, CROSSING, VESSEL, VISIBLE, Square
from retivas.training.default.textures import coordinates

_CLEAN_SHARE = 0.3


def vessel_crop(
    crop: Square, rng: Generator, harshness: float, choroids: Sequence[np.ndarray], weight_per_blur: float = 0
) -> list[np.ndarray]:
    """Return the picture, and the targets and weights from 0 to 1, each (S, S, 4).

    A vessel's pixels weigh `weight_per_blur` more for each pixel of blur, which teaches the network to find faint ones.
    """
    degrade = Degrader(crop.picture, rng, harshness, _CLEAN_SHARE)
    targets, weights = (list(cv2.split(maps / np.float32(255))) for maps in (crop.targets, crop.weights))
    if degrade.sometimes(0.08):
        kept = 1 - degrade.erase_vessels(targets[VESSEL])
        targets[VESSEL] *= kept
        weights[ARTERY] *= kept
        weights[CROSSING] *= kept
    if degrade.sometimes(0.25):
        degrade.reflex(targets[VESSEL])
    found = _cut_field(degrade, _above_and_below(degrade))
    degrade.lesions()
    if degrade.sometimes(0.3):
        degrade.tessellate(choroids)
    _relight(degrade)
    if rng.random() < 0.2:
        degrade.lashes(targets[VESSEL])
    if degrade.sometimes(0.04):
        degrade.burn()
    if degrade.sometimes(0.2):
        degrade.obscure()
    degrade.focus(3)
    picture = _picture(degrade, found)

    visible = degrade.visible()
    targets[VISIBLE] *= visible
    weights[VISIBLE] = np.maximum(weights[VISIBLE], 1 - visible)
    weights[VESSEL] *= 1 + weight_per_blur * degrade.blur * targets[VESSEL]
    for target in (VESSEL, ARTERY, CROSSING):
        weights[target] *= 0.25 + 0.75 * visible
    return [picture, cv2.merge(targets), cv2.merge([weight * found for weight in weights])]


def overview_crop(crop: Square, rng: Generator, harshness: float) -> list[np.ndarray]:
    """As `vessel_crop`. Each crop stands for a whole photograph, and so gets a round field of its own."""
    degrade = Degrader(crop.picture, rng, harshness, _CLEAN_SHARE)
    degrade.field &= np.hypot(*coordinates(degrade.size)) < 1
    found = _cut_field(degrade, _above_and_below(degrade))
    degrade.lesions(smaller=3)
    if degrade.sometimes(0.25):
        degrade.tessellate((), smaller=3)
    _relight(degrade)
    degrade.focus(1.2)
    return _with_labels(crop, _picture(degrade, found))


def close_up_crop(crop: Square, rng: Generator, harshness: float) -> list[np.ndarray]:
    """As `vessel_crop`. Some show a pale patch that is no disc, some are overexposed, and the field ends in some."""
    degrade = Degrader(crop.picture, rng, harshness, _CLEAN_SHARE)
    if crop.targets[..., 0].max() < 128 and rng.random() < 0.7:
        degrade.decoy()
    x, y = coordinates(degrade.size)
    found = _cut_field(degrade, y + rng.uniform(0, 0.2) * x**2 > rng.uniform(-0.1, 0.8))
    degrade.lesions()
    _relight(degrade)
    if rng.random() < 0.35:
        degrade.burn()
    degrade.focus(2.4)
    return _with_labels(crop, _picture(degrade, found))


def surroundings_crop(picture: np.ndarray, rng: Generator, harshness: float) -> np.ndarray:
    """Return a disc's surroundings as another camera might have taken them. The field ends in some."""
    degrade = Degrader(picture, rng, harshness, _CLEAN_SHARE)
    if rng.random() < 0.3:
        x, y = coordinates(degrade.size)
        degrade.field &= np.hypot(x - rng.uniform(-0.3, 1.5), y - rng.normal(0, 0.15)) < 2
    degrade.recolour()
    if degrade.sometimes(0.3):
        degrade.haze()
    degrade.focus(0.8)
    return _picture(degrade, degrade.field)


def _relight(degrade: Degrader) -> None:
    degrade.recolour()
    if degrade.sometimes(0.5):
        degrade.haze()


def _above_and_below(degrade: Degrader) -> np.ndarray:
    return np.abs(coordinates(degrade.size)[1]) > degrade.rng.uniform(0.7, 0.95)


def _cut_field(degrade: Degrader, beyond: np.ndarray) -> np.ndarray:
    """Now and then take what lies `beyond` out of the field. Return the field as the field finder might give it.

    That may take in a little of the dark rim, or stop short of it.
    """
    rng = degrade.rng
    if rng.random() < 0.1:
        degrade.field &= ~beyond
    soft = cv2.blur(degrade.field.view(np.uint8) * np.uint8(255), (7, 7))
    return soft > (127 if rng.random() < 0.5 else rng.uniform(5, 250))


def _picture(degrade: Degrader, field: np.ndarray) -> np.ndarray:
    return cv2.merge([*cv2.split(degrade.record()), field * np.uint8(255)])


def _with_labels(crop: Square, picture: np.ndarray) -> list[np.ndarray]:
    return [picture, crop.targets / np.float32(255), crop.weights / np.float32(255) * (picture[..., 3:] > 0)]
