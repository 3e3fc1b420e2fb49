"""The fitted model that takes the camera out of a width. `retivas.training.widths` makes its weights.

A perceptron encodes each profile's shape. The mean encoding of the photograph's probes tells how the camera blurred,
sharpened and compressed, and a second perceptron corrects each apparent width in the light of that.
"""

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

WEIGHTS = resources.files("retivas.model") / "weights" / "widths.npz"


@cache
def bundled_weights() -> dict[str, np.ndarray]:
    """The layers' weights, and as `place` how much narrower a camera draws a vessel at its rim than at its centre."""
    with WEIGHTS.open("rb") as file, np.load(file) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


def run(weights: Mapping[str, Any], features: Any, probes: Any, shares: Any) -> tuple[Any, Any, Any]:
    """The logarithms of each width's correction factor, of its relative error, and of the blur over the unit width.

    `features` is (..., N, FEATURES), `probes` (..., M, FEATURES), and `shares` (..., 1, M) is each probe's weight.
    Training calls this with torch's tensors in place of arrays, so the two cannot drift apart.
    """

    def linear(name: str, inputs: Any) -> Any:
        return inputs @ weights[f"{name}_weight"] + weights[f"{name}_bias"]

    def layer(name: str, inputs: Any) -> Any:
        return linear(name, inputs).clip(min=0)

    evidence = shares @ layer("evidence", layer("shape2", layer("shape1", probes)))
    camera = layer("camera2", layer("camera1", evidence))
    shape = layer("shape2", layer("shape1", features))
    joint = layer("joint2", (linear("joint1", shape) + linear("context", camera)).clip(min=0))
    outputs = linear("width", joint)
    return outputs[..., 0] / 4, outputs[..., 1] - 2.5, linear("blur", camera)[..., 0, 0] - 2
