"""The orientation network's examples: the surroundings of discs, in photographs that are taken to be upright."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from retivas.core.frame import Frame
from retivas.core.landmarks import Disc
from retivas.landmarks.eye import left_probability
from retivas.landmarks.regions import interior, strongest
from retivas.segment.inputs import CLOSE_UP_SIZE, OVERVIEW_SIZE, around_disc, reduced
from retivas.training.default.augment import surroundings_crop
from retivas.training.default.corpus import Photo
from retivas.training.default.network import UNet
from retivas.training.default.pseudo_labels import landmark_maps

_SURE = 0.85
_ROOM = 1.5
"""How much wider a stored picture is than the network's view, which is turned and moved within it."""
_TILT_SD_DEG = 5


def disc_surroundings(photo: Photo, network: UNet) -> np.ndarray | None:
    """Return a picture around the disc, or None if the landmark network is unsure of the disc or of its side."""
    overview = reduced(photo.picture, OVERVIEW_SIZE)
    disc_map, _, temporal = cv2.split(landmark_maps(overview, network) / np.float32(255))
    region, share = strongest(disc_map, 0.5)
    if share * disc_map.max() < _SURE:
        return None
    frame = Frame(photo.picture.shape[:2], 0, 0, len(photo.picture), OVERVIEW_SIZE)
    centre = frame.points_to_source(np.argwhere(region).mean(axis=0))
    disc = Disc(centre[0], centre[1], 2 * np.sqrt(region.sum() / np.pi) * frame.scale)
    left = left_probability(temporal, interior(overview), frame, disc, None)
    if left is None or max(left, 1 - left) < _SURE:
        return None
    return around_disc(photo.picture, centre, disc.diameter_px, temporal_on_right=left > 0.5, room=_ROOM)


def upright_example(surroundings: Sequence[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """Return a view of one disc, as another camera might have taken it of a slightly tilted head."""
    picture = surroundings[int(rng.integers(len(surroundings)))]
    middle = (len(picture) - 1) / 2
    move = cv2.getRotationMatrix2D((middle, middle), rng.normal(0, _TILT_SD_DEG), np.exp(rng.normal(0, 0.08)))
    move[:, 2] += (CLOSE_UP_SIZE - 1) / 2 - middle + rng.normal(0, 2.5, 2)
    return [surroundings_crop(cv2.warpAffine(picture, move, (CLOSE_UP_SIZE,) * 2, flags=cv2.INTER_CUBIC), rng, 0.7)]
