"""Running a model of releases 0.4 and 0.5, whose networks normalise for themselves and see several views."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.model import Model
from retivas.segment.inputs import MARGIN, STRIDE, held, whole_strides, window, with_margin, working_picture


def run(model: Model, name: str, picture: np.ndarray) -> dict[str, np.ndarray]:
    """Give a picture to one network. All are one graph, so the others are given next to nothing."""
    inputs = {other: np.zeros((1, 4, STRIDE, STRIDE), np.uint8) for other in model.inputs}
    return model.run(inputs | {name: np.stack(cv2.split(picture))[None]})


def segment(fundus: Fundus, model: Model) -> Segmentation:
    """Return the mean of the maps at the card's field diameters, with every second view upside down."""
    diameters = _view_diameters(fundus, model.card.settings)
    size = max(fundus.frame.size, *diameters)
    maps = np.zeros((3, size, size), np.float32)
    for index, diameter in enumerate(diameters):
        rows = slice(None, None, -1 if index % 2 else 1)
        picture = working_picture(Fundus(fundus.pixels, fundus.field, fundus.frame.resized(diameter), fundus.grey))
        for total, plane in zip(maps, _vessel_maps(with_margin(picture[rows]), model), strict=True):
            total += cv2.resize(plane, (size, size))[rows]
    maps /= len(diameters)
    return Segmentation(fundus, fundus.frame.resized(size), maps[0], model.card.settings["threshold"], maps[1], maps[2])


def _view_diameters(fundus: Fundus, settings: Mapping[str, Any]) -> list[int]:
    """Return the card's field diameters, or one larger one for a field that has the pixels.

    Where the camera cuts the field's circle, what is left is enlarged to fill one of the card's detailed windows.
    """
    least, side = settings.get("detailed_diameter"), fundus.frame.side
    if not least or side < least:
        return list(settings["field_diameters"])
    narrowest = min(len(held(fundus.field, axis)) for axis in (0, 1)) / side
    filling = (min(long, (short - 2 * MARGIN) / narrowest) for short, long in settings.get("detailed_windows", ()))
    return [int(min(side, max([least, *filling]))) // 2 * 2]


def _vessel_maps(picture: np.ndarray, model: Model) -> list[np.ndarray]:
    size, (rows, columns) = len(picture), window(picture[..., 3])
    beyond = (0, whole_strides(size) - size)
    padded = np.pad(picture, (beyond, beyond, (0, 0)))
    maps = np.zeros((3, *padded.shape[:2]), np.float32)
    maps[:, rows, columns] = run(model, "photograph", padded[rows, columns])["vessels"][0]
    return [with_margin(maps[0, :size, :size]), *maps[1:, :size, :size]]
