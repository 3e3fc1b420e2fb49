"""Running the default model's two networks. Training feeds them the same squares."""

import cv2
import numpy as np

from retivas.model import Model
from retivas.types import Fundus, Segmentation

OVERVIEW_SIZE = 320
_STRIDE = 64
_UNUSED = np.zeros((1, 4, _STRIDE, _STRIDE), np.uint8)
"""Both networks are one graph, so the one that is not wanted is given next to nothing."""


def network_input(fundus: Fundus, size: int) -> np.ndarray:
    """The working frame as (4, size, size) `uint8`: red, green, blue and field."""
    square = cv2.merge([*cv2.split(fundus.working_pixels), fundus.working_field.view(np.uint8) * np.uint8(255)])
    if size != len(square):
        square = cv2.resize(square, (size, size), interpolation=cv2.INTER_AREA)
        square[..., 3] = (square[..., 3] > 127) * 255
    return np.stack(cv2.split(square))


def segment_network(fundus: Fundus, model: Model) -> Segmentation:
    """Vessel, artery and crossing probabilities from a model of the `default` recipe."""
    size = model.card.settings["field_diameter"]
    square = network_input(fundus, size)
    # Rows without field, above and below a cut circle, are not worth computing.
    rows = np.flatnonzero(square[3].any(axis=1))
    first, last = (rows[0], rows[-1]) if len(rows) else (0, 0)
    height = -(-(last + 1 - first) // _STRIDE) * _STRIDE
    top = int(np.clip((first + last + 1 - height) // 2, 0, size - height))
    maps = np.zeros((3, size, size), np.float32)
    inputs = {"photograph": square[None, :, top : top + height], "overview": _UNUSED}
    maps[:, top : top + height] = model.run(inputs)["vessels"][0]
    vessel, artery, crossing = (cv2.resize(plane, (fundus.frame.size,) * 2) for plane in maps)
    return Segmentation(fundus, fundus.frame, vessel, model.card.settings["threshold"], artery, crossing)


def landmark_maps(fundus: Fundus, model: Model) -> np.ndarray:
    """Probabilities, (3, 320, 320), of: the disc; within a disc radius of the fovea; temporal to the disc."""
    overview = network_input(fundus, OVERVIEW_SIZE)[None]
    return model.run({"photograph": _UNUSED, "overview": overview})["landmarks"][0] * (overview[0, 3] > 0)
