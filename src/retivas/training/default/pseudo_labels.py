"""Labelling with a network what a photograph's own labels leave out."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from retivas.model.views import OVERVIEW_SIZE, reduced, with_margin
from retivas.training.default.corpus import Photo
from retivas.training.default.crops import turned
from retivas.training.default.fit import DEVICE, as_tensor, reduced_precision
from retivas.training.default.network import UNet
from retivas.training.default.squares import (
    ARTERY,
    CROSSING,
    VESSEL,
    VISIBLE,
    Square,
    has_widths,
    vessel_labels,
)
from retivas.training.default.textures import blurred, mean_nearby
from retivas.training.default.visibility import visibility_labels

_POSITIONS = (0, 7)
"""Two of a square's eight that undo themselves: as it is, and mirrored in a diagonal."""
_MIN_TREE_EXTENT = 0.07
"""A piece of vessel that spans less of the field than this, and joins nothing, is taken for a false one."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """A network's maps of one working frame, as `float16`."""

    vessel: np.ndarray
    artery_odds: np.ndarray
    """The log odds of artery against vein."""
    crossing: np.ndarray


@torch.no_grad()
def predict(picture: np.ndarray, network: UNet) -> Prediction:
    """Return the mean of a vessel network's maps over two positions of a picture, which is better than either."""
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    picture = with_margin(picture)
    inputs = [as_tensor(part)[None] for part in network.inputs(picture)]
    total = torch.zeros(3, *picture.shape[:2], device=DEVICE)
    for at in _POSITIONS:
        with reduced_precision():
            logits = network(*(turned(part, at).contiguous(memory_format=torch.channels_last) for part in inputs))
        total += turned(logits[0][0].contiguous(), at).clamp(-8, 8)
    vessel, artery_odds, crossing = total / len(_POSITIONS)
    maps = vessel.sigmoid() * as_tensor(picture[..., 3]), artery_odds, crossing.sigmoid()
    return Prediction(*(plane.half().cpu().numpy() for plane in maps))


def on_trees(vessel: np.ndarray, level: float = 0.3) -> np.ndarray:
    """Return a mask around those vessels above `level` that join up into something long."""
    near = cv2.dilate((vessel > level).view(np.uint8), np.ones((7, 7), np.uint8))
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(near)
    long = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) > _MIN_TREE_EXTENT * len(vessel)
    long[0] = False
    return long[pieces]


def needs_prediction(photo: Photo) -> bool:
    return photo.example.av is None or not has_widths(photo.example)


def vessel_square(photo: Photo, prediction: Prediction | None, landmarks: np.ndarray) -> Square:
    """Return a photograph with its own labels, completed from a prediction if it `needs_prediction`.

    A predicted class counts by how sure it is. Labels that are unfit for width give their classes to the predicted
    vessels, and nothing else. `landmarks` is a mask of the disc and the fovea.
    """
    targets, weights = vessel_labels(photo)
    if prediction is not None:
        if not has_widths(photo.example):
            vessel = prediction.vessel.astype(np.float32)
            # What the network half sees beside the trees may be a pale artery that it has yet to learn.
            unsure = (vessel < 0.3) & on_trees(vessel, 0.08) & (cv2.dilate(vessel, np.ones((7, 7), np.uint8)) < 0.3)
            targets[VESSEL], weights[VESSEL] = vessel * on_trees(vessel), np.where(unsure, 0.15, 0.6)
        vessels, crossing = targets[VESSEL], prediction.crossing.astype(np.float32)
        odds = prediction.artery_odds.astype(np.float32)
        sure = np.tanh(odds / 2) ** 4 * (1 - crossing) * (not photo.grey)
        labelled = weights[ARTERY] > 0.5
        # Where the network is all but certain of the other class, the label is wrong about as often as it is.
        disputed = np.where(targets[ARTERY] > 0.5, -odds, odds) > 4
        weights[ARTERY] = vessels * np.where(labelled, 1 - 0.6 * disputed, 0.7 * sure)
        targets[ARTERY] = np.where(labelled, targets[ARTERY], odds > 0)
        targets[CROSSING], weights[CROSSING] = crossing, 0.5 * vessels
    targets[VISIBLE], weights[VISIBLE] = visibility_labels(photo.picture, targets[VESSEL] > 0.4, landmarks)
    weights[VESSEL] *= 1 - 0.75 * (weights[VISIBLE] > 0) * (1 - targets[VISIBLE])
    return Square.of(photo.picture, targets, weights)


def choroids(photos: Sequence[Photo], network: UNet, count: int) -> list[np.ndarray]:
    """Return the choroids of the most tessellated photographs, as changes of log colour at half resolution."""

    def tessellation(photo: Photo) -> float:
        overview = reduced(photo.picture, OVERVIEW_SIZE)
        red = np.log(overview[..., 0] + np.float32(25))
        return float(np.median(np.abs(blurred(red, 1) - blurred(red, 4))[overview[..., 3] > 0]))

    found = []
    for photo in sorted((photo for photo in photos if not photo.grey), key=tessellation, reverse=True)[:count]:
        retinal = on_trees(predict(photo.picture, network).vessel, 0.25)
        half = cv2.pyrDown(photo.picture).astype(np.float32)
        field = cv2.erode(half[..., 3], np.ones((15, 15), np.uint8), borderValue=0) > 250
        clear = (field & (cv2.pyrDown(retinal * np.uint8(255)) < 100)).astype(np.float32)
        logs = np.log(half[..., :3] + 15)
        detail = logs - mean_nearby(logs, clear, 12)
        clear *= blurred(detail[..., 1], 4) < 0.2  # not the disc
        filled = blurred(detail * clear[..., None], 2.5) / (blurred(clear, 2.5)[..., None] + 0.05)
        found.append(blurred(np.where(clear[..., None] > 0, detail, filled).clip(-0.3, 0.3), 0.6))
    return found
