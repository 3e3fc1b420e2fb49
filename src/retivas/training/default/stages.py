"""The stages that both training and adapting put the networks through, and how long and how hard they are."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from retivas.core.choices import Progress
from retivas.datasets import Example
from retivas.segment.inputs import CLOSE_UP_SIZE, OVERVIEW_SIZE, reduced
from retivas.training.default import pseudo_labels
from retivas.training.default.augment import close_up_crop, overview_crop, vessel_crop
from retivas.training.default.corpus import Photo
from retivas.training.default.crops import Cropping
from retivas.training.default.curriculum import Curriculum, crops_of
from retivas.training.default.fit import Stage
from retivas.training.default.losses import gate_loss, map_loss, upright_loss
from retivas.training.default.network import UNet
from retivas.training.default.other_kinds import gate_example
from retivas.training.default.repeats import pooled
from retivas.training.default.resnet import Gate, Orientation, Outliner
from retivas.training.default.squares import Square, close_up_square, has_disc_size, has_widths
from retivas.training.default.surroundings import disc_surroundings, upright_example

_CROPS = Cropping(384, zoom=(0.75, 1.5), shift=0.75)
_OVERVIEWS = Cropping(OVERVIEW_SIZE, zoom=(0.72, 1.8), shift=0.35, leeway=0.5)
_CLOSE_UPS = Cropping(CLOSE_UP_SIZE, zoom=(0.68, 1.4), shift=0.14, on_grid=0, anywhere=0.25)
"""A crop on the grid would give the disc's size away. Crops from anywhere teach what is not a disc."""
_CHOROIDS = 16


def train_vessels(
    curriculum: Curriculum,
    network: UNet,
    stage: Stage,
    photos: Sequence[Photo],
    others: Sequence[Photo] = (),
    weight_per_blur: float = 0,
) -> None:
    """Train the vessel network on `photos`, which it first labels itself wherever their labels are silent.

    The most tessellated of `others` lend their choroids to the crops.
    """
    squares = _vessel_squares(photos, network, curriculum.progress)
    choroids = pseudo_labels.choroids(others, network, min(_CHOROIDS, len(others) // 10))
    odds = [_vessel_odds(photo) for photo in photos]
    draw = crops_of(
        squares, _CROPS, vessel_crop, odds, harshness=0.65, choroids=choroids, weight_per_blur=weight_per_blur
    )
    curriculum.train(network, stage, photos, draw, partial(map_loss, emphasis=(1, 2.5, 1)))


def train_landmarks(
    curriculum: Curriculum, network: UNet, stage: Stage, photos: Sequence[Photo], square: Callable[[Photo], Square]
) -> None:
    """Train the landmark network on the `square` of each photograph."""
    odds = [_landmark_odds(photo.example) for photo in photos]
    draw = crops_of(list(map(square, photos)), _OVERVIEWS, overview_crop, odds, harshness=0.7)
    curriculum.train(network, stage, photos, draw, partial(map_loss, emphasis=(2, 1, 0.4)))


def train_outliner(curriculum: Curriculum, network: Outliner, stage: Stage, photos: Sequence[Photo]) -> None:
    """Train the outliner. A disc of unknown size teaches nothing of its edge, only what is a disc and what is not."""
    odds = [1.0 if has_disc_size(photo.example) else 0.1 for photo in photos]
    draw = crops_of(list(map(close_up_square, photos)), _CLOSE_UPS, close_up_crop, odds, harshness=0.7)
    curriculum.train(network, stage, photos, draw, partial(map_loss, emphasis=(1,)))


def train_gate(curriculum: Curriculum, gate: Gate, stage: Stage, photos: Sequence[Photo], landmarks: UNet) -> None:
    """Train the gate on ordinary photographs, on pictures that have a `kind`, and on what is made out of both."""
    overviews = defaultdict(list)
    for photo in photos:
        overview = reduced(photo.picture, OVERVIEW_SIZE)
        disc = pseudo_labels.landmark_maps(overview, landmarks)[..., 0]
        overviews[photo.example.kind].append(np.dstack([overview, disc]))
    curriculum.train(gate, stage, photos, partial(gate_example, dict(overviews)), gate_loss)


def train_orientation(
    curriculum: Curriculum, network: Orientation, stage: Stage, photos: Sequence[Photo], landmarks: UNet
) -> Orientation | None:
    """Return the network trained on the discs of upright photographs, or None if none of them shows its disc."""
    found = [picture for photo in photos if (picture := disc_surroundings(photo, landmarks)) is not None]
    if not found:
        return None
    curriculum.train(network, stage, photos, partial(upright_example, found), upright_loss)
    return network


def _vessel_squares(photos: Sequence[Photo], network: UNet, progress: Progress) -> list[Square]:
    eyes = defaultdict(list)
    for index, photo in enumerate(photos):
        example = photo.example
        eyes[(example.subject, example.eye) if example.eye and not example.has_vessels else index].append(photo)
    squares: dict[Photo, Square] = {}
    for eye in eyes.values():
        if pseudo_labels.needs_prediction(eye[0]):
            predictions = pooled(eye, [pseudo_labels.predict(photo.picture, network) for photo in eye])
            squares |= dict(zip(eye, map(pseudo_labels.vessel_square, eye, predictions), strict=True))
        else:
            squares[eye[0]] = pseudo_labels.vessel_square(eye[0], None)
        progress("labelling", len(squares), len(photos))
    return [squares[photo] for photo in photos]


def _vessel_odds(photo: Photo) -> float:
    """People's labels teach most, and the more so where the photograph has the pixels to show the finest vessels."""
    example = photo.example
    if has_widths(example):
        return (1.2 if example.av else 0.9) * (1.7 if photo.frame.scale > 1.2 else 1)
    return 0.5 if example.av else 0.17


def _landmark_odds(example: Example) -> float:
    """Fovea positions, outlines and sides are scarcer than disc centres, and teach more."""
    return 5.0 if example.fovea_x is not None else 4.0 if example.disc_mask or example.eye else 1.0
