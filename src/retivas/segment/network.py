"""Running the default model's networks."""

import cv2
import numpy as np

from retivas.core.photograph import Fundus
from retivas.core.segmentation import Segmentation
from retivas.model import Model, load_model
from retivas.segment import card_format_2
from retivas.segment.inputs import GATE_SIZE, reduced, window, with_margin, working_picture
from retivas.segment.normalise import COARSE_STEP, LANDMARK_BACKGROUND, VESSEL_BACKGROUND, calm_if_equalised, normalised


def segment_network(fundus: Fundus, model: Model) -> Segmentation:
    """Return the probabilities of vessel, artery, crossing and visibility, by a model of the `default` recipe."""
    if model.card.format == 2:
        return card_format_2.segment(fundus, model)
    picture, size = with_margin(working_picture(fundus)), fundus.frame.size
    rows, columns = window(picture[..., 3])
    features, lighting = normalised(picture[rows, columns], VESSEL_BACKGROUND)
    calm_if_equalised(features, lighting)
    outputs = _run(model, photograph=features, lighting=lighting)
    maps = np.zeros((3, size, size), np.float32)
    _unfold(outputs["vessels"], maps[:, rows, columns])
    visible = _in_whole_frame(outputs["visible"][0, 0], rows, columns, size) if "visible" in outputs else None
    vessel, artery, crossing = maps
    return Segmentation(
        fundus, fundus.frame, with_margin(vessel), model.card.settings["threshold"], artery, crossing, visible
    )


def landmark_maps(overview: np.ndarray, model: Model) -> np.ndarray:
    """Return an overview's (3, S, S) probabilities of: the disc; within its radius of the fovea; temporal to it."""
    if model.card.format == 2:
        maps = card_format_2.run(model, "overview", overview)["landmarks"][0]
    else:
        maps = np.empty((3, *overview.shape[:2]), np.float32)
        _unfold(_run(model, overview=normalised(overview, LANDMARK_BACKGROUND)[0])["landmarks"], maps)
    return maps * (overview[..., 3] > 0)


def outline_map(close_up: np.ndarray, model: Model) -> np.ndarray:
    """Return the probability of the disc at each pixel of a close-up."""
    old = model.card.format == 2
    outputs = card_format_2.run(model, "close_up", close_up) if old else _run(model, close_up=close_up)
    return outputs["outline"][0, 0] * (close_up[..., 3] > 0)


def gate_logits(picture: np.ndarray, model: Model) -> np.ndarray:
    """Return the logits of a picture's kind, ordinary first."""
    return _run(_with_input("thumbnail", model), thumbnail=reduced(picture, GATE_SIZE))["kind"][0]


def upside_down_logit(surroundings: np.ndarray, model: Model) -> float:
    """Return the log odds that a picture from `around_disc` is upside down."""
    return float(_run(_with_input("surroundings", model), surroundings=surroundings)["upside_down"][0, 0])


def _with_input(name: str, model: Model) -> Model:
    """Return the model, or the bundled one in its place if it has no network that takes this input."""
    return model if name in model.inputs else load_model("default")


def _run(model: Model, **given: np.ndarray) -> dict[str, np.ndarray]:
    """Run the network whose inputs are given. The others get empty ones, and so are skipped."""
    return model.run(
        {
            name: np.ascontiguousarray(given[name][None]) if name in given else np.empty((0, 0, 0, 0), kind)
            for name, kind in model.inputs.items()
        }
    )


def _in_whole_frame(coarse: np.ndarray, rows: slice, columns: slice, size: int) -> np.ndarray:
    """Return a window's coarse map as a square over the whole frame, at a quarter of its size."""
    finer = cv2.resize(coarse, None, fx=COARSE_STEP / 4, fy=COARSE_STEP / 4)
    before = rows.start // 4, columns.start // 4
    return np.pad(
        finer, [(start, size // 4 - start - length) for start, length in zip(before, finer.shape, strict=True)], "edge"
    )


def _unfold(blocks: np.ndarray, maps: np.ndarray) -> None:
    """Write a U-Net's (1, H / 2, W / 2, 12) output into (3, H, W) maps. Each has its 2 x 2 block of pixels in turn."""
    pairs = blocks[0].view(np.complex64)  # two neighbours in a row are moved as one number
    for index in range(pairs.shape[-1]):
        maps[index // 2, index % 2 :: 2].view(np.complex64)[:] = pairs[..., index]
