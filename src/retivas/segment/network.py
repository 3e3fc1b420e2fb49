"""Running the default model's two networks. Training feeds them the same squares."""

import cv2
import numpy as np

from retivas.model import Model
from retivas.types import Fundus, Segmentation

OVERVIEW_SIZE = 320
_STRIDE = 64
_MARGIN = 6
_UNUSED = np.zeros((1, 4, _STRIDE, _STRIDE), np.uint8)
"""Both networks are one graph, so the one that is not wanted is given next to nothing."""


def network_input(fundus: Fundus, size: int) -> np.ndarray:
    """The working frame as (4, size, size) `uint8`: red, green, blue and field."""
    pixels, field = fundus.working_pixels, fundus.working_field.view(np.uint8) * np.uint8(255)
    if size < len(field):
        pixels, field = (cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA) for image in (pixels, field))
    elif size > len(field):
        pixels, field = fundus.frame.resized(size).to_working(fundus.pixels), cv2.resize(field, (size, size))
    return np.stack([*cv2.split(pixels), (field > 127) * np.uint8(255)])


def with_margin(square: np.ndarray) -> np.ndarray:
    """Where the field touches the square's edge, its dark rim would pass for a vessel, so the field stops short."""
    inner = slice(_MARGIN, -_MARGIN)
    return np.pad(square[:, inner, inner], ((0, 0), (_MARGIN, _MARGIN), (_MARGIN, _MARGIN)))


def segment_network(fundus: Fundus, model: Model) -> Segmentation:
    """Vessel, artery and crossing probabilities from a model of the `default` recipe.

    They are the mean over a view at each of the card's field diameters, every second one upside down. A field
    that has the pixels for the card's detailed diameter is seen once at that size instead, which costs about the same.
    """
    settings = model.card.settings
    diameters, detailed = settings["field_diameters"], settings.get("detailed_diameter")
    if detailed and fundus.frame.side >= detailed:
        diameters = [detailed]
    size = max(fundus.frame.size, *diameters)
    maps = np.zeros((3, size, size), np.float32)
    for index, diameter in enumerate(diameters):
        rows = slice(None, None, -1 if index % 2 else 1)
        view = _vessel_maps(with_margin(network_input(fundus, diameter)[:, rows]), model)
        for total, plane in zip(maps, view, strict=True):
            total += cv2.resize(plane, (size, size))[rows]
    maps /= len(diameters)
    return Segmentation(fundus, fundus.frame.resized(size), maps[0], settings["threshold"], maps[1], maps[2])


def _vessel_maps(square: np.ndarray, model: Model) -> np.ndarray:
    # Rows without field, above and below a cut circle, are not worth computing.
    rows, size = np.flatnonzero(square[3].any(axis=1)), square.shape[1]
    first, last = (rows[0], rows[-1]) if len(rows) else (0, 0)
    height = -(-(last + 1 - first) // _STRIDE) * _STRIDE
    top = int(np.clip((first + last + 1 - height) // 2, 0, size - height))
    inputs = {"photograph": np.ascontiguousarray(square[None, :, top : top + height]), "overview": _UNUSED}
    maps = np.zeros((3, size, size), np.float32)
    maps[:, top : top + height] = model.run(inputs)["vessels"][0]
    maps[:1] = with_margin(maps[:1])
    return maps


def landmark_maps(overview: np.ndarray, model: Model) -> np.ndarray:
    """Of a (4, 320, 320) input, probabilities of: the disc; within its radius of the fovea; temporal to the disc."""
    inputs = {"photograph": _UNUSED, "overview": np.ascontiguousarray(overview[None])}
    return model.run(inputs)["landmarks"][0] * (overview[3] > 0)
