"""Mini-batch gradient descent with momentum and the paper's L2 penalty."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from retivas.training.dae.recipe import Recipe

Loss = Callable[[Tensor, Tensor], Tensor]


def optimiser_for(module: nn.Module, recipe: Recipe) -> torch.optim.SGD:
    """Return SGD whose weight decay spares the biases, as Equation 2 does."""
    weights, biases = ([p for p in module.parameters() if p.ndim == rank] for rank in (2, 1))
    groups: list[dict[str, object]] = [{"params": weights, "weight_decay": recipe.weight_decay}, {"params": biases}]
    return torch.optim.SGD(groups, recipe.learning_rate, recipe.momentum)


def take_step(optimiser: torch.optim.SGD, loss: Tensor, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def one_cycle(step: int, steps: int) -> float:
    """Return the share of the peak learning rate at a step. It rises for a tenth of the steps, and falls to nothing."""
    position = (step + 0.5) / steps
    return min(position / 0.1, (1 - position) / 0.9)
