"""The default model to and from its ONNX file."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from retivas.errors import UsageError
from retivas.model import CARD_FORMAT, Model
from retivas.model.views import CLOSE_UP_DISCS, CLOSE_UP_SIZE, GATE_SIZE, OVERVIEW_SIZE, View, with_margin
from retivas.training.default.corpus import Photo
from retivas.training.default.fit import Network
from retivas.training.default.guesses import Guess, Teacher
from retivas.training.default.network import LANDMARKS, VESSELS, Shape, UNet
from retivas.training.default.resnet import Gate, Outliner, without_batch_norm
from retivas.training.export import exported, quantised, side_by_side

_CALIBRATION_PICTURES = 24


@dataclass
class Networks:
    """A model's networks. One of release 0.5 has no gate."""

    vessels: UNet
    landmarks: UNet
    outliner: Outliner
    gate: Gate | None


class _Deployed(nn.Module):
    """A network as analysis runs it: from (1, H, W, C) arrays to a U-Net's probabilities, or to the others' logits."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = deepcopy(network).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        planes = [(part.float() / 255 if part.dtype == torch.uint8 else part).permute(0, 3, 1, 2) for part in inputs]
        if isinstance(self.network, UNet):
            return [output.sigmoid() for output in self.network.blocks(*planes)]
        outputs: list[Tensor] = self.network(*planes)
        return outputs


def as_onnx(
    networks: Networks, photos: Sequence[Photo], teacher: Teacher, only: Container[Network] | None = None
) -> onnx.ModelProto:
    """Return the networks, or `only` some, as one 8-bit model, with its ranges set on a spread of the `photos`."""
    spread = np.linspace(0, len(photos) - 1, min(_CALIBRATION_PICTURES, len(photos)))
    guesses = [teacher.guess(photos[int(index)]) for index in spread]
    count = 1 if networks.vessels.visibility is None else 2
    parts: list[tuple[Network | None, list[str], list[str], Callable[[Guess], np.ndarray | View]]] = [
        (networks.vessels, ["photograph", "lighting"][:count], ["vessels", "visible"][:count], _photograph),
        (networks.landmarks, ["overview", "overview_vessels"], ["landmarks"], partial(_whole, OVERVIEW_SIZE)),
        (networks.outliner, ["close_up", "close_up_vessels"], ["outline"], _close_up),
        (networks.gate, ["thumbnail", "thumbnail_vessels"], ["kind"], partial(_whole, GATE_SIZE)),
    ]
    return side_by_side(
        [
            _part(network, inputs, outputs, list(map(shown, guesses)), network is networks.vessels)
            for network, inputs, outputs, shown in parts
            if network is not None and (only is None or network in only)
        ]
    )


def revised(
    model: Model, networks: Networks, photos: Sequence[Photo], teacher: Teacher, trained: Container[Network]
) -> onnx.ModelProto:
    """Return a model's graph with its `trained` networks replaced. The others keep their ranges, and their results."""
    if model.card.format < CARD_FORMAT:
        return as_onnx(networks, photos, teacher)
    whole = onnx.load(model.path)
    replacements = {node.output[0]: node for node in as_onnx(networks, photos, teacher, trained).graph.node}
    for node in whole.graph.node:
        if node.output[0] in replacements:
            node.CopyFrom(replacements[node.output[0]])
    return whole


def _part(
    network: Network, inputs: list[str], outputs: list[str], pictures: Sequence[np.ndarray | View], any_size: bool
) -> onnx.ModelProto:
    def feed(picture: np.ndarray | View) -> dict[str, np.ndarray]:
        return {name: part[None] for name, part in zip(inputs, network.inputs(picture), strict=False)}

    model = exported(_Deployed(network), feed(pictures[0]), outputs, (1, 2) if any_size else ())
    return quantised(model, list(_between_convolutions(model.graph)), map(feed, pictures))


def _between_convolutions(graph: onnx.GraphProto) -> Iterator[str]:
    """Yield the nodes from the first convolutions up to the heads. Normalisation and the heads stay in floats."""
    learnt: set[str] = set()
    for node in graph.node:
        weight = node.input[1] if node.op_type == "Conv" else ""
        if ".head." in weight or ".visibility.2." in weight:
            continue
        if weight.endswith(".weight") or (
            node.op_type in ("Add", "Relu", "Resize", "MaxPool") and node.input[0] in learnt
        ):
            learnt.update(node.output)
            yield node.name


def _photograph(guess: Guess) -> np.ndarray:
    return with_margin(guess.view.picture)


def _whole(size: int, guess: Guess) -> View:
    return guess.view.reduced(size)


def _close_up(guess: Guess) -> View:
    """Return a close-up of the disc or, without one, of the middle."""
    size = len(guess.view)
    centre = np.full(2, size / 2) if guess.disc is None else guess.disc
    return guess.view.around(centre, CLOSE_UP_DISCS * 2 * (guess.radius or size / 13), CLOSE_UP_SIZE)[0]


def read(model: Model) -> Networks:
    """Return the networks of a model file, ready to be trained further.

    Those of earlier releases get what they lack, in a state in which it changes nothing.
    """
    if model.card.recipe != "default":
        raise UsageError(f"only a model of the default recipe can be adapted, and {model.card.name} is not one")
    weights = without_batch_norm(dict(_weights(onnx.load(model.path).graph)))
    prefixes = [f"{name}/network." for name in ("photograph", "overview", "close_up", "thumbnail")]
    if model.card.format == 2:
        prefixes[:3] = "vessels.", "landmarks.", "outliner."
    vessels, landmarks, outliner, gate = parts = [
        {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}
        for prefix in prefixes
    ]
    if model.card.format == 2:
        for unet in (vessels, landmarks):
            unet["head"], unet["head_bias"] = unet["head.weight"].flatten(1).T, unet["head.bias"]
    if model.card.format < CARD_FORMAT:
        # The cup starts as the disc, and the upper half as unknown.
        for name in ("head.weight", "head.bias"):
            outliner[name] = torch.cat([outliner[name], outliner[name], 0 * outliner[name]])
    networks = Networks(
        UNet(_shape(vessels, VESSELS)), UNet(_shape(landmarks, LANDMARKS)), Outliner(), Gate() if gate else None
    )
    for network, found in zip(vars(networks).values(), parts, strict=True):
        if network is not None:
            # The exporter leaves out a bias that is all zeros.
            state = network.state_dict()
            zeros = {name: torch.zeros_like(state[name]) for name in state if "bias" in name or "inlet" in name}
            network.load_state_dict({name: (zeros | found)[name] for name in state})
    return networks


def _weights(graph: onnx.GraphProto) -> Iterator[tuple[str, Tensor]]:
    """Yield every stored tensor under the name that it had in training, with integers scaled back to floats."""
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    yield from stored.items()
    for node in graph.node:
        if node.op_type == "If":
            yield from _weights(onnx.helper.get_node_attr_value(node, "then_branch"))
        elif node.op_type == "DequantizeLinear" and node.input[0] in stored:
            integers, scale = stored[node.input[0]], stored[node.input[1]]
            yield node.input[0].removesuffix("_quantized"), integers * scale.view(-1, *[1] * (integers.ndim - 1))
        elif node.op_type == "Identity" and node.input[0] in stored:
            yield node.output[0], stored[node.input[0]]  # card format 2 stores equal weights once


def _shape(weights: Mapping[str, Tensor], like: Shape) -> Shape:
    """Read a U-Net's shape off its weights, since each release has its own widths and depths."""

    def layers(part: str) -> int:
        return sum(name.startswith(f"{part}.") and name.endswith(".weight") for name in weights)

    levels = range(layers("narrow") + 1)
    return Shape(
        tuple(len(weights[f"down.{level}.0.conv.weight"]) for level in levels),
        tuple(layers(f"down.{level}") - 1 for level in levels),
        tuple(layers(f"up.{level}") for level in levels[:-1]),
        like.background,
        visibility=layers("visibility") > 0,
        sees_vessels=like.sees_vessels,
    )
