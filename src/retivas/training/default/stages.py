"""The stages that both training and adapting put the networks through, and how often each photograph is drawn."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from functools import partial

import cv2
import numpy as np

from retivas.core.flags import Flag
from retivas.model.views import OVERVIEW_SIZE
from retivas.training.default import pseudo_labels
from retivas.training.default.augment import vessel_crop
from retivas.training.default.corpus import Photo, by_folder
from retivas.training.default.curriculum import Curriculum, crops_of
from retivas.training.default.fit import Draw, Stage
from retivas.training.default.guesses import Teacher
from retivas.training.default.landmark_crops import close_up_crop, overview_crop
from retivas.training.default.landmark_squares import DISC, TEMPORAL, close_up_square, landmark_square
from retivas.training.default.losses import gate_loss, map_loss, outline_loss
from retivas.training.default.network import UNet
from retivas.training.default.other_kinds import gate_sample
from retivas.training.default.resnet import Gate, Outliner
from retivas.training.default.squares import has_disc, has_disc_size, has_landmarks, has_widths

_CHOROIDS = 40
_FAINT_LANDMARK = 0.237
"""Where the disc or the fovea is this probable, a pale or dark patch is not labelled as a lesion."""
_USUAL_DISC = (0.88, 1.08)
"""The teacher's outline is trusted if its size is within these shares of its camera's median. Atrophy enlarges it."""
_LEAST_PER_FOLDER = 150
"""The gate is shown a small folder of ordinary photographs about as often as one of this many."""


def train_vessels(
    curriculum: Curriculum,
    network: UNet,
    stage: Stage,
    photos: Sequence[Photo],
    teacher: Teacher,
    others: Sequence[Photo] = (),
) -> None:
    """Train the vessel network on `photos`, which it first labels itself wherever their labels are silent.

    The most tessellated of `others` lend their choroids to the crops.
    """
    before = deepcopy(network)

    def samples() -> Draw:
        squares = []
        for photo in photos:
            prediction = pseudo_labels.predict(photo.picture, before) if pseudo_labels.needs_prediction(photo) else None
            disc_and_fovea = teacher.guess(photo).maps[:TEMPORAL].max(axis=0) > _FAINT_LANDMARK
            squares.append(pseudo_labels.vessel_square(photo, prediction, disc_and_fovea))
            curriculum.progress("labelling", len(squares), len(photos))
        choroids = pseudo_labels.choroids(others, before, min(_CHOROIDS, len(others) // 10))
        return crops_of(squares, partial(vessel_crop, choroids=choroids), list(map(_vessel_odds, photos)))

    curriculum.train(network, stage, photos, samples, partial(map_loss, emphasis=(1, 2.5, 1)))


def train_landmarks(
    curriculum: Curriculum, network: UNet, stage: Stage, photos: Sequence[Photo], teacher: Teacher
) -> None:
    """Train the landmark network on the photographs whose landmarks are labelled, or plain to the teacher."""

    def samples() -> Draw:
        marked = [photo for photo in photos if has_landmarks(photo.example) or teacher.guess(photo).disc is not None]
        squares = [landmark_square(photo, teacher.guess(photo)) for photo in marked]
        return crops_of(squares, overview_crop, [_landmark_odds(photo, teacher) for photo in marked])

    curriculum.train(network, stage, photos, samples, partial(map_loss, emphasis=(2, 1, 0.4)))


def train_outliner(
    curriculum: Curriculum,
    network: Outliner,
    stage: Stage,
    photos: Sequence[Photo],
    teacher: Teacher,
    *,
    keep_cup: bool = False,
) -> None:
    """Train the outliner. A disc of unknown size teaches what is a disc, and which way up, but nothing of its edge.

    With `keep_cup`, the teacher's cups stand in for labels, so that the outliner does not forget the cup.
    """

    def samples() -> Draw:
        squares, odds = [], []
        for folder in by_folder(photos):
            radii = [teacher.guess(photo).radius for photo in folder]
            usual = np.median([radius for radius in radii if radius] or [0]) * np.array(_USUAL_DISC)
            for photo, radius in zip(folder, radii, strict=True):
                if has_disc(photo.example) or radius:
                    trusted = not has_disc_size(photo.example) and usual[0] <= (radius or -1) <= usual[1]
                    squares.append(close_up_square(photo, teacher, trust_edge=trusted, keep_cup=keep_cup))
                    odds.append(_outline_odds(photo, teacher))
        return crops_of(squares, close_up_crop, odds)

    curriculum.train(network, stage, photos, samples, outline_loss)


def train_gate(curriculum: Curriculum, gate: Gate, stage: Stage, photos: Sequence[Photo], teacher: Teacher) -> None:
    """Train the gate on ordinary photographs, on pictures that have a `kind`, and on what is made out of both."""

    def samples() -> Draw:
        overviews: dict[Flag | None, list[np.ndarray]] = defaultdict(list)
        for folder in by_folder(photos):
            for photo in folder:
                guess = teacher.guess(photo)
                view = guess.view.reduced(OVERVIEW_SIZE)
                disc = cv2.convertScaleAbs(guess.maps[DISC].astype(np.float32), alpha=255)
                repeats = max(round(np.sqrt(_LEAST_PER_FOLDER / len(folder))), 1)
                overviews[photo.example.kind] += [np.dstack([view.picture, disc, view.vessels])] * repeats
        return partial(gate_sample, dict(overviews))

    curriculum.train(gate, stage, photos, samples, gate_loss)


def _vessel_odds(photo: Photo) -> float:
    """People's labels teach most, and the more so where the photograph has the pixels to show the finest vessels."""
    example = photo.example
    if has_widths(example):
        return (1.2 if example.av else 0.9) * (1.7 if photo.frame.scale > 1.2 else 1)
    return 0.5 if example.av else 0.17


def _landmark_odds(photo: Photo, teacher: Teacher) -> float:
    """Foveas and outlines are scarcer than disc centres, and a disc that the teacher cannot find teaches most."""
    example = photo.example
    if example.disc_mask is not None:
        return 8.0 if teacher.guess(photo).disc is None else 3.0
    return 4.0 if example.fovea_x is not None else 1.0


def _outline_odds(photo: Photo, teacher: Teacher) -> float:
    """Cups are scarcest, and then the outlines of discs that the teacher cannot find."""
    if photo.example.cup_mask is not None:
        return 11.0
    if has_disc_size(photo.example):
        return 6.0 if teacher.guess(photo).disc is None else 3.5
    return 1.0
