"""The default model to and from its ONNX file."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import onnx
import torch

from retivas.errors import UsageError
from retivas.model import Card, Model
from retivas.training.default.network import LANDMARKS, VESSELS, DefaultModel, Shape, UNet
from retivas.training.export import export


def write(vessels: UNet, landmarks: UNet, card: Card, path: Path) -> None:
    network = DefaultModel(deepcopy(vessels), deepcopy(landmarks)).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    inputs = {name: torch.zeros(1, 4, 64, 64, dtype=torch.uint8) for name in ("photograph", "overview")}
    outputs = ("vessels", "landmarks")
    export(network, inputs, outputs, card, path, {name: [2, 3] for name in (*inputs, *outputs)})


def read(model: Model) -> tuple[UNet, UNet]:
    """The vessel and landmark networks of a model file, ready to be trained further."""
    if model.card.recipe != "default":
        raise UsageError(f"only a model of the default recipe can be adapted, and {model.card.name} is not one")
    graph = onnx.load(model.path).graph
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The exporter stores equal weights once, and names the others as copies.
    weights |= {
        n.output[0]: weights[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in weights
    }
    network = DefaultModel(
        UNet(_shape(weights, "vessels", VESSELS.background)), UNet(_shape(weights, "landmarks", LANDMARKS.background))
    )
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    network.requires_grad_()
    return network.vessels, network.landmarks


def _shape(weights: Mapping[str, torch.Tensor], network: str, background: float) -> Shape:
    """Read off the weights, since each release has its own widths and depths."""

    def layers(part: str) -> int:
        return sum(name.startswith(f"{network}.{part}.") and name.endswith(".weight") for name in weights)

    levels = range(layers("narrow") + 1)
    return Shape(
        tuple(len(weights[f"{network}.down.{level}.0.conv.weight"]) for level in levels),
        tuple(layers(f"down.{level}") - 1 for level in levels),
        tuple(layers(f"up.{level}") for level in levels[:-1]),
        background,
    )
