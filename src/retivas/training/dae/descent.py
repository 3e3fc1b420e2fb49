"""Mini-batch gradient descent with momentum and L2, in rounds that a GPU replays as one CUDA graph."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from retivas.training.dae.recipe import Recipe

ROUND = 20
"""Steps in a round."""

Loss = Callable[[Tensor, Tensor], Tensor]


class Descent:
    """Trains `module` in place. Its parameters become views of one vector, so that an update is a few operations."""

    def __init__(self, module: nn.Module, loss: Loss, recipe: Recipe) -> None:
        self.loss, self.momentum = loss, recipe.momentum
        self.parameters = list(module.parameters())
        self.weights = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.velocity = torch.zeros_like(self.weights)
        self.decay = torch.cat(
            [p.new_full((p.numel(),), recipe.weight_decay if p.ndim > 1 else 0.0) for p in self.parameters]
        )
        self._graph: torch.cuda.CUDAGraph | None = None
        self._inputs: Sequence[Tensor] = ()

    def run(self, patches: Tensor, labels: Tensor, rates: Tensor) -> None:
        """Take a step for each rate, on (steps, batch, P²) patches and labels. The shapes must never change."""
        if not self.weights.is_cuda:
            self._steps(patches, labels, rates)
        elif self._graph is None:
            self._run_and_record(patches, labels, rates)
        else:
            for recorded, new in zip(self._inputs, (patches, labels, rates), strict=True):
                recorded.copy_(new)
            self._graph.replay()

    def _run_and_record(self, *inputs: Tensor) -> None:
        # A graph is recorded after a warm-up on a side stream. The warm-up is this round; recording computes nothing.
        self._inputs = [tensor.clone() for tensor in inputs]
        stream = torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            self._steps(*self._inputs)
        torch.cuda.synchronize()
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream):
            self._steps(*self._inputs)

    def _steps(self, patches: Tensor, labels: Tensor, rates: Tensor) -> None:
        for batch, target, rate in zip(patches, labels, rates, strict=True):
            gradients = torch.autograd.grad(self.loss(batch, target), self.parameters)
            gradient = torch.cat([part.reshape(-1) for part in gradients]).addcmul_(self.weights, self.decay)
            torch.add(gradient, self.velocity, alpha=self.momentum, out=self.velocity)
            self.weights.addcmul_(self.velocity, rate, value=-1)


def one_cycle(steps: int, peak: float) -> Tensor:
    """Rates that rise for a tenth of the steps and fall to nothing, padded with zeros to (rounds, ROUND)."""
    position = (torch.arange(-(-steps // ROUND) * ROUND) + 0.5) / steps
    return (peak * torch.minimum(position / 0.1, (1 - position) / 0.9).clamp(min=0)).reshape(-1, ROUND)
