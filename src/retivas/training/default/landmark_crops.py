"""The crops that the landmark network and the outliner learn from, with the signs of myopia painted on some."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.model.views import CLOSE_UP_SIZE, OVERVIEW_SIZE, View
from retivas.training.default import disease
from retivas.training.default.augment import CLEAN_SHARE, above_and_below, cut_field, recorded, relight
from retivas.training.default.crops import Cropping, cut
from retivas.training.default.cups import with_cup_painted, with_cup_resized
from retivas.training.default.degrade import Degrader
from retivas.training.default.fit import Sample
from retivas.training.default.landmark_squares import CUP, DISC, UPPER
from retivas.training.default.squares import Square
from retivas.training.default.textures import (
    as_bytes,
    blurred,
    colour,
    coordinates,
    log_uniform,
    smooth_noise,
    soft_step,
    winding_lines,
)

_HARSHNESS = 0.7
_OVERVIEWS = Cropping(OVERVIEW_SIZE, zoom=(0.62, 1.7), shift=0.35, leeway=0.5)
_UPRIGHT = Cropping(CLOSE_UP_SIZE, zoom=(0.75, 1.3), shift=0.06, on_grid=0, tilt_sd_deg=4, bend=0.015)
_TURNED = Cropping(CLOSE_UP_SIZE, zoom=(0.68, 1.4), shift=0.16, on_grid=0, anywhere=0.3, stretch=(0.85, 1.18))
"""A crop on the grid would give the disc's size away. Crops from anywhere teach what is not a disc."""
_UPRIGHT_SHARE = 0.65


def overview_crop(square: Square, rng: Generator) -> Sample:
    """Return a view, and its targets and weights. It stands for a whole photograph, so it gets a round field."""
    crop = cut(square, _OVERVIEWS, rng)
    degrade = Degrader(crop.picture, rng, _HARSHNESS, CLEAN_SHARE)
    degrade.field &= np.hypot(*coordinates(degrade.size)) < 1
    found = cut_field(degrade, above_and_below(degrade))
    if degrade.sometimes(0.25):
        _make_myopic(degrade, crop, smaller=3)
    if degrade.sometimes(0.15):
        scar = soft_step(disease.patch(rng, degrade.size, (10, 50)), rng.uniform(2, 6))
        degrade.pixels = disease.atrophy(degrade.pixels, scar * (crop.targets[..., DISC] == 0), rng, smaller=3)
    degrade.lesions(smaller=3)
    if degrade.sometimes(0.25):
        degrade.tessellate((), smaller=3)
    if rng.random() < 0.3:
        degrade.pupil_shadow()
    relight(degrade)
    degrade.focus(1.2)
    return _finished(crop, degrade, found)


def close_up_crop(square: Square, rng: Generator) -> Sample:
    """As `overview_crop`. Some show a pale patch that is no disc, some are overexposed, and the field ends in some."""
    upright = rng.random() < _UPRIGHT_SHARE
    crop = cut(square, _UPRIGHT if upright else _TURNED, rng)
    crop.weights[..., UPPER] *= upright
    outlined = crop.weights[crop.targets[..., DISC] > 127, DISC].all()
    if crop.targets[..., CUP].max() > 127:
        crop = with_cup_resized(crop, rng) if rng.random() < 0.7 else crop
    elif outlined and rng.random() < 0.55:
        crop = with_cup_painted(crop, rng)
    degrade = Degrader(crop.picture, rng, _HARSHNESS, CLEAN_SHARE)
    if crop.targets[..., DISC].max() < 128 and rng.random() < 0.7:
        degrade.decoy()
    elif outlined and rng.random() < 0.25:
        _make_myopic(degrade, crop, smaller=2.7)
    x, y = coordinates(degrade.size)
    x, y = (y, x) if rng.random() < 0.7 else (x, y)
    found = cut_field(degrade, y + rng.uniform(0, 0.2) * x**2 > rng.uniform(0, 0.7))
    degrade.lesions(smaller=2)
    if degrade.sometimes(0.15):
        degrade.tessellate((), smaller=2)
    relight(degrade)
    if rng.random() < 0.25:
        degrade.burn()
    degrade.focus(2)
    crop.weights[..., UPPER] *= found[::-1]
    return _finished(crop, degrade, found)


def found_otherwise(vessels: np.ndarray, rng: Generator) -> np.ndarray:
    """Return a map of vessels as a poorer photograph or another vessel network might have given it."""
    size, found = len(vessels), vessels / np.float32(255)
    if rng.random() < 0.4:
        thinnest = rng.uniform(0, 0.35)
        found = (found - thinnest).clip(0) / (1 - thinnest)
    if rng.random() < 0.2:
        found *= soft_step(smooth_noise(rng, size, size / 3) + rng.uniform(-0.5, 1.5), 1)
    if rng.random() < 0.1:
        found = np.maximum(
            found, winding_lines(rng, size, int(rng.integers(1, 8)), (1, 1), 0.3) * rng.uniform(0.2, 0.7)
        )
    return as_bytes(found * log_uniform(rng, 0.75, 1.25))


def _finished(crop: Square, degrade: Degrader, field: np.ndarray) -> Sample:
    assert crop.vessels is not None
    view = View(recorded(degrade, field), found_otherwise(crop.vessels, degrade.rng) * field)
    return view, [crop.targets / np.float32(255), crop.weights / np.float32(255) * field[..., None]]


def _make_myopic(degrade: Degrader, crop: Square, smaller: float) -> None:
    """Paint a crescent or a ring of atrophy beside the disc, and darken the disc against it."""
    rng, disc = degrade.rng, crop.targets[..., DISC] / np.float32(255)
    moments = cv2.moments(disc)
    if moments["m00"] < 20:
        return
    centre, radius = np.array([moments["m10"], moments["m01"]]) / moments["m00"], np.sqrt(moments["m00"] / np.pi)
    growth, bearing = log_uniform(rng, 1.05, 2.2), rng.uniform(0, 2 * np.pi)
    centre += radius * (growth - 0.8) * rng.uniform(0.2, 1.1) * np.array([np.cos(bearing), np.sin(bearing)])
    x, y = (
        (axis + 1) * degrade.size / 2 - at for axis, at in zip(coordinates(degrade.size), centre.tolist(), strict=True)
    )
    stretch, ragged = log_uniform(rng, 0.85, 1.18), smooth_noise(rng, degrade.size, radius) * rng.uniform(0, 0.12)
    depth = float(radius * growth) * (1 + ragged) - np.hypot(x * stretch, y / stretch)
    disc = blurred(disc, rng.uniform(0.5, 1.5))
    bare = soft_step(depth, rng.uniform(1.5, 5)) * (1 - disc)
    green = rng.uniform(0.4, 1)
    degrade.pixels *= 1 - disc[..., None] * (1 - colour(green ** rng.uniform(0.4, 1), green, green))
    degrade.pixels *= 1 - ((1 - disc) * (1 - bare))[..., None] * colour(0.8, 1, 1.1) * rng.uniform(0, 0.55)
    degrade.pixels = disease.atrophy(degrade.pixels, bare, rng, smaller)
