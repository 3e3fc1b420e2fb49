"""What the starting model makes of each photograph: its vessels, and the landmarks that its labels leave out."""

from copy import deepcopy
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from retivas.landmarks.fovea import DISCS_TO_FOVEA
from retivas.landmarks.regions import strongest
from retivas.model import Model
from retivas.model.adapter import own_networks
from retivas.model.views import OVERVIEW_SIZE, View
from retivas.training.default.corpus import Photo
from retivas.training.default.fit import DEVICE, as_tensor
from retivas.training.default.network import UNet
from retivas.training.default.resnet import Outliner

_SURE = 0.85
_MIN_VESSELS_ON_DISC = 0.07
"""A pale patch with less of its area under vessels than this is a scar."""


@dataclass(frozen=True, eq=False)
class Guess:
    """A photograph with its vessels, and those landmarks that the model is sure of, in working pixels."""

    view: View
    maps: np.ndarray
    """The landmark network's (3, S, S) probabilities over the overview, as `float16`."""
    disc: np.ndarray | None = None
    radius: float | None = None
    fovea: np.ndarray | None = None


class Teacher:
    """The starting model, which training leaves as it is. It looks at each photograph once, when that is needed."""

    def __init__(self, model: Model, landmarks: UNet, outliner: Outliner) -> None:
        self._model, self._landmarks, self._outliner = model, deepcopy(landmarks), deepcopy(outliner)
        self._guesses: dict[Photo, Guess] = {}

    def guess(self, photo: Photo) -> Guess:
        if photo not in self._guesses:
            self._guesses[photo] = self._guess(View(photo.picture, self._vessels(photo)))
        return self._guesses[photo]

    def outlines(self, close_up: View) -> np.ndarray:
        """Return the outliner's probabilities, as the mean over a close-up and its copy turned upside down."""
        return (_maps(self._outliner, close_up) + _maps(self._outliner, close_up.upside_down())[:, ::-1]) / 2

    def _vessels(self, photo: Photo) -> np.ndarray:
        return cv2.convertScaleAbs(own_networks(self._model).vessels(photo.picture).vessel, alpha=255)

    def _guess(self, view: View) -> Guess:
        overview, zoom = view.reduced(OVERVIEW_SIZE), len(view) / OVERVIEW_SIZE
        maps = _maps(self._landmarks, overview)
        guess = Guess(view, maps.astype(np.float16))
        region, share = strongest(maps[0], 0.5)
        if share * maps[0].max() < _SURE or overview.vessels[region].mean() < 255 * _MIN_VESSELS_ON_DISC:
            return guess
        disc, radius = (np.argwhere(region).mean(axis=0) + 0.5) * zoom - 0.5, np.sqrt(region.sum() / np.pi) * zoom
        guess = replace(guess, disc=disc, radius=float(radius))
        region, share = strongest(maps[1], 0.5)
        if share * maps[1].max() < _SURE:
            return guess
        fovea = (np.argwhere(region).mean(axis=0) + 0.5) * zoom - 0.5
        possible = DISCS_TO_FOVEA[0] < np.linalg.norm(fovea - disc) / (2 * radius) < DISCS_TO_FOVEA[1]
        return replace(guess, fovea=fovea) if possible else guess


@torch.no_grad()
def _maps(network: UNet | Outliner, view: View) -> np.ndarray:
    logits = network.to(DEVICE)(*(as_tensor(part)[None] for part in network.inputs(view)))[0][0]
    return logits.sigmoid().cpu().numpy() * view.field
