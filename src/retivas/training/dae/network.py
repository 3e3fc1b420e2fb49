"""The five-layer sigmoid network, and the auto-encoders that initialise it."""

import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

_VESSEL_SHARE = 0.12


class Network(nn.Module):
    """Maps (N, P²) patches to (N, P²) vessel probabilities."""

    def __init__(self, pixels: int, hidden: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        sizes = itertools.pairwise((pixels, *hidden))
        self.hidden = nn.ModuleList(_layer(inputs, outputs, generator) for inputs, outputs in sizes)
        self.output = _label_layer(hidden[-1], pixels, generator)

    def features(self, patches: Tensor, depth: int) -> Tensor:
        """The activations after `depth` hidden layers."""
        for layer in itertools.islice(self.hidden, depth):
            patches = layer(patches).sigmoid()
        return patches

    def forward(self, patches: Tensor) -> Tensor:
        return self.output(self.features(patches, len(self.hidden))).sigmoid()


class AutoEncoder(nn.Module):
    """Maps [x, 0] to [x, y] through one of the network's hidden layers, and so trains that layer in place.

    Weights on the zero half of the input would neither act nor learn, so there are none. The last auto-encoder's
    label half is the network's output layer.
    """

    def __init__(self, network: Network, depth: int, generator: torch.Generator) -> None:
        super().__init__()
        self.encoder = network.hidden[depth]
        assert isinstance(self.encoder, nn.Linear)
        width, last = self.encoder.out_features, depth == len(network.hidden) - 1
        self.input_half = _layer(width, self.encoder.in_features, generator)
        self.label_half = network.output if last else _label_layer(width, network.output.out_features, generator)

    def forward(self, inputs: Tensor) -> Tensor:
        code = self.encoder(inputs).sigmoid()
        return torch.cat([self.input_half(code), self.label_half(code)], dim=1).sigmoid()


def squared_error(predicted: Tensor, target: Tensor) -> Tensor:
    """The first term of Equation 2: half the squared error, summed over outputs, averaged over the batch."""
    return nn.functional.mse_loss(predicted, target, reduction="sum") / (2 * len(target))


def _layer(inputs: int, outputs: int, generator: torch.Generator) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight, generator=generator)
    nn.init.zeros_(layer.bias)
    return layer


def _label_layer(inputs: int, outputs: int, generator: torch.Generator) -> nn.Linear:
    layer = _layer(inputs, outputs, generator)
    nn.init.constant_(layer.bias, math.log(_VESSEL_SHARE / (1 - _VESSEL_SHARE)))
    return layer
