"""The default model to and from its ONNX file."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from retivas.errors import UsageError
from retivas.model import Card, Model
from retivas.training.default.network import LANDMARKS, VESSELS, Shape, UNet
from retivas.training.default.outliner import Outliner
from retivas.training.export import export

_OUTPUTS = {"photograph": "vessels", "overview": "landmarks", "close_up": "outline"}


class Networks(nn.Module):
    """A model's networks as one graph, from 8-bit pixels and field to probabilities. Card format 1 has no outliner."""

    def __init__(self, vessels: UNet, landmarks: UNet, outliner: Outliner | None) -> None:
        super().__init__()
        self.vessels, self.landmarks, self.outliner = vessels, landmarks, outliner

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        return [network(given.float() / 255).sigmoid() for network, given in zip(self.children(), inputs, strict=True)]


def write(networks: Networks, card: Card, path: Path) -> None:
    graph = deepcopy(networks).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    inputs = {
        name: torch.zeros(1, 4, 64, 64, dtype=torch.uint8) for name, _ in zip(_OUTPUTS, graph.children(), strict=False)
    }
    outputs = [_OUTPUTS[name] for name in inputs]
    export(graph, inputs, outputs, card, path, {name: [2, 3] for name in (*inputs, *outputs)})


def read(model: Model) -> Networks:
    """The networks of a model file, ready to be trained further."""
    if model.card.recipe != "default":
        raise UsageError(f"only a model of the default recipe can be adapted, and {model.card.name} is not one")
    graph = onnx.load(model.path).graph
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The exporter stores equal weights once, and names the others as copies.
    weights |= {
        n.output[0]: weights[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in weights
    }
    networks = Networks(
        UNet(_shape(weights, "vessels", VESSELS.background)),
        UNet(_shape(weights, "landmarks", LANDMARKS.background)),
        Outliner() if model.has_outliner else None,
    )
    state = networks.state_dict()
    networks.load_state_dict(state | {name: weights[name] for name in state if "num_batches" not in name})
    return networks


def _shape(weights: Mapping[str, Tensor], network: str, background: float) -> Shape:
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
