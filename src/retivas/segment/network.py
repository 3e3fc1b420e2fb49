"""Running the default model's networks. Training feeds them the same squares."""

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.types import Fundus, Segmentation
from retivas.model import Model
from retivas.segment.views import STRIDE, view_diameters, whole_strides, window, with_margin

OVERVIEW_SIZE = 320
CLOSE_UP_SIZE, CLOSE_UP_DISCS = 128, 2.2
"""A close-up's width in pixels, and in diameters of the disc that it shows."""
_UNUSED = {
    name: np.zeros((1, 4, side, side), np.uint8)
    for name, side in {"photograph": STRIDE, "overview": STRIDE, "close_up": 16}.items()
}
"""The networks are one graph, so those that are not wanted are given next to nothing."""


def network_input(fundus: Fundus, size: int) -> np.ndarray:
    """The working frame as (4, size, size) `uint8`: red, green, blue and field."""
    pixels, field = fundus.working_pixels, fundus.working_field.view(np.uint8) * np.uint8(255)
    if size < len(field):
        pixels, field = (cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA) for image in (pixels, field))
    elif size > len(field):
        pixels, field = fundus.frame.resized(size).to_working(fundus.pixels), cv2.resize(field, (size, size))
    return np.stack([*cv2.split(pixels), (field > 127) * np.uint8(255)])


def close_up_view(fundus: Fundus, centre: np.ndarray, side: float, size: int) -> Frame:
    """A square of the working frame, `side` of its pixels across, scaled to `size`."""
    top, left = (centre + 0.5 - round(side) / 2).round().astype(int).tolist()
    return Frame((fundus.frame.size,) * 2, top, left, round(side), size)


def close_up_input(fundus: Fundus, view: Frame) -> np.ndarray:
    """As `network_input`, of a `close_up_view`."""
    field = view.to_working(fundus.working_field) > 0.5
    return np.stack([*cv2.split(view.to_working(fundus.working_pixels)), field * np.uint8(255)])


def segment_network(fundus: Fundus, model: Model) -> Segmentation:
    """Vessel, artery and crossing probabilities from a model of the `default` recipe.

    They are the mean over the field's `view_diameters`, every second view upside down.
    """
    settings = model.card.settings
    diameters = view_diameters(fundus, settings)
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
    size, (rows, columns) = square.shape[1], window(square[3])
    beyond = (0, whole_strides(size) - size)
    padded = np.pad(square, ((0, 0), beyond, beyond))
    maps = np.zeros((3, *padded.shape[1:]), np.float32)
    maps[:, rows, columns] = _run(model, photograph=padded[:, rows, columns])["vessels"][0]
    maps = maps[:, :size, :size]
    maps[:1] = with_margin(maps[:1])
    return maps


def landmark_maps(overview: np.ndarray, model: Model) -> np.ndarray:
    """Of a (4, 320, 320) input, probabilities of: the disc; within its radius of the fovea; temporal to the disc."""
    return _run(model, overview=overview)["landmarks"][0] * (overview[3] > 0)


def outline_map(close_up: np.ndarray, model: Model) -> np.ndarray:
    """The probability of the disc."""
    return _run(model, close_up=close_up)["outline"][0, 0] * (close_up[3] > 0)


def _run(model: Model, **given: np.ndarray) -> dict[str, np.ndarray]:
    return model.run(
        {name: np.ascontiguousarray(given[name][None]) if name in given else _UNUSED[name] for name in model.inputs}
    )
