"""The fitted model that takes the camera out of a width. `retivas.training.widths` makes its weights.

A perceptron encodes each profile's shape. The mean encoding over the photograph tells how the camera blurred,
sharpened and compressed, and a second perceptron corrects each apparent width in the light of that.
"""

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

WEIGHTS = resources.files("retivas.model") / "weights" / "widths.npz"
_MAX_SWAMPING = 0.45


@cache
def bundled_weights() -> dict[str, np.ndarray]:
    with WEIGHTS.open("rb") as file, np.load(file) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


def bias_terms(width_px: np.ndarray, blur_px: float) -> np.ndarray:
    """(N, 2): how far the blur and the pixels swamp each width. The model leaves such widths a little too large."""
    return np.minimum(np.column_stack([blur_px / width_px, 1 / width_px]), _MAX_SWAMPING) ** 2


def run(weights: Mapping[str, Any], features: Any, shares: Any) -> tuple[Any, Any, Any]:
    """The logarithms of each width's correction factor, of its relative error, and of the blur over the unit width.

    `features` is (..., N, FEATURES), and `shares` (..., 1, N) is each profile's weight in the photograph's mean.
    Training calls this with torch's tensors in place of arrays, so the two cannot drift apart.
    """

    def linear(name: str, inputs: Any) -> Any:
        return inputs @ weights[f"{name}_weight"] + weights[f"{name}_bias"]

    def layer(name: str, inputs: Any) -> Any:
        return linear(name, inputs).clip(min=0)

    shape = layer("shape2", layer("shape1", features))
    camera = layer("camera2", layer("camera1", shares @ layer("evidence", shape)))
    joint = layer("joint2", (linear("joint1", shape) + linear("context", camera)).clip(min=0))
    outputs = linear("width", joint)
    return outputs[..., 0] / 4, outputs[..., 1] - 2.5, linear("blur", camera)[..., 0, 0] - 2
