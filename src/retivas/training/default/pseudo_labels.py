"""Labelling with a network what a photograph's own labels leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from retivas.segment.inputs import OVERVIEW_SIZE, reduced, with_margin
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
    landmark_square,
    vessel_labels,
)
from retivas.training.default.textures import blurred, mean_nearby

_POSITIONS = (0, 3, 4, 7)
"""Those of a square's eight that undo themselves: as it is, a half turn, and mirrored in either diagonal."""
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
    """Return the mean of a vessel network's maps over four positions of a picture, which is better than any one."""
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


def vessel_square(photo: Photo, prediction: Prediction | None) -> Square:
    """Return a photograph with its own labels, completed from a prediction if it `needs_prediction`.

    A predicted class counts by how sure it is. Labels that are unfit for width give their classes to the predicted
    vessels, and nothing else.
    """
    targets, weights = vessel_labels(photo)
    if prediction is not None:
        if not has_widths(photo.example):
            vessel = prediction.vessel.astype(np.float32)
            targets[VESSEL], weights[VESSEL] = vessel * on_trees(vessel), 0.6
        vessels, crossing = targets[VESSEL], prediction.crossing.astype(np.float32)
        odds = prediction.artery_odds.astype(np.float32)
        sure = np.tanh(odds / 2) ** 4 * (1 - crossing) * (not photo.grey)
        labelled = weights[ARTERY] > 0.5
        # Where the network is all but certain of the other class, the label is wrong about as often as it is.
        disputed = np.where(targets[ARTERY] > 0.5, -odds, odds) > 4
        weights[ARTERY] = vessels * np.where(labelled, 1 - 0.6 * disputed, 0.7 * sure)
        targets[ARTERY] = np.where(labelled, targets[ARTERY], odds > 0)
        targets[CROSSING], weights[CROSSING] = crossing, 0.5 * vessels
    targets[VISIBLE], weights[VISIBLE] = _visibility(photo.picture, targets[VESSEL] > 0.4)
    weights[VESSEL] *= 1 - 0.75 * (weights[VISIBLE] > 0) * (1 - targets[VISIBLE])
    return Square.of(photo.picture, targets, weights)


def _visibility(picture: np.ndarray, vessels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the target and weight of visibility. It is known among vessels, and where there are none for a reason.

    The reasons are a deep shadow, a flare, and a blank wider than any in a clear retina.
    """
    size, step = len(picture), 4
    small = cv2.resize(picture, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA).astype(np.float32)
    field = small[..., 3] / 255
    found = cv2.resize(vessels * np.uint8(255), field.shape, interpolation=cv2.INTER_AREA) > 0
    gap = cv2.distanceTransform((~found).view(np.uint8), cv2.DIST_L2, 5) / len(field)
    depth = cv2.distanceTransform(np.pad(field > 0.5, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1] / len(field)

    def within_blank(radius: float) -> np.ndarray:
        centres = (gap > radius) & (depth > radius / 3)
        if not centres.any():
            return centres
        return cv2.distanceTransform((~centres).view(np.uint8), cv2.DIST_L2, 5) < 0.8 * radius * len(field)

    _, green, blue = cv2.split(mean_nearby(small[..., :3], field, 4))
    among_vessels = found if found.any() else field > 0.5
    usual_green, usual_blue = np.median(green[among_vessels]), np.median(blue[among_vessels])
    shadow, flare = green < max(0.4 * usual_green, 14), blue > 1.6 * usual_blue + 25
    hidden = (within_blank(0.06) & (shadow | flare)) | within_blank(0.13)
    seen = ~within_blank(0.075) & ~hidden & ~((shadow | flare) & (gap > 0.02))
    target, weight = (cv2.resize(part.astype(np.float32), (size, size)) for part in (~hidden, seen | hidden))
    return target, weight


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


@torch.no_grad()
def landmark_maps(overview: np.ndarray, network: UNet) -> np.ndarray:
    """Return a landmark network's (S, S, 3) maps of an overview, as `uint8`."""
    maps = network.to(DEVICE)(*(as_tensor(part)[None] for part in network.inputs(overview)))[0][0].sigmoid()
    return (maps.permute(1, 2, 0) * 255).round().byte().cpu().numpy() * (overview[..., 3:] > 0)


def self_labelled_overview(photo: Photo, network: UNet) -> Square:
    """Return `landmark_square`, with the network's answers where the labels are silent, so it keeps what it knew."""
    square = landmark_square(photo)
    silent = square.weights[..., :3] == 0
    targets, weights = square.targets.copy(), square.weights.copy()
    targets[..., :3][silent], weights[..., :3][silent] = landmark_maps(square.picture, network)[silent], 128
    return replace(square, targets=targets, weights=weights)
