"""Muon (Jordan et al. 2024) on the 3 x 3 kernels, and Adam on every other weight."""

from collections import defaultdict

import torch
from torch import Tensor, nn


class Optimiser:
    """Its state is plain tensors, so that a checkpoint can hold it."""

    def __init__(self, network: nn.Module, decay: float, muon: bool) -> None:
        self.decay = decay
        self.kernels: dict[torch.Size, list[Tensor]] = defaultdict(list)
        self.others: list[Tensor] = []
        for weight in network.parameters():
            (self.kernels[weight.shape] if muon and weight.shape[2:] == (3, 3) else self.others).append(weight)
        device = self.others[0].device
        self.sizes = [weight.numel() for weight in self.others]
        self.state = {
            "count": torch.zeros((), device=device),
            "mean": torch.zeros(sum(self.sizes), device=device),
            "square": torch.zeros(sum(self.sizes), device=device),
        }
        for index, (shape, group) in enumerate(self.kernels.items()):
            self.state[f"momentum{index}"] = torch.zeros(len(group), shape[0], shape[1:].numel(), device=device)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients. `rate` is Muon's; Adam's is a quarter of it."""
        for index, (shape, group) in enumerate(self.kernels.items()):
            gradient = torch.stack([_gradient(weight).flatten(1) for weight in group])
            momentum = self.state[f"momentum{index}"].lerp_(gradient, 0.05)
            updates = _orthogonalised(gradient.lerp(momentum, 0.95)).view(-1, *shape) * rate
            for weight, update in zip(group, updates, strict=True):
                weight.mul_(1 - rate * self.decay).sub_(update)

        gradient = torch.cat([_gradient(weight).flatten() for weight in self.others])
        count = self.state["count"].add_(1)
        mean = self.state["mean"].lerp_(gradient, 0.1) / (1 - 0.9**count)
        square = self.state["square"].lerp_(gradient**2, 0.01) / (1 - 0.99**count)
        updates = mean / (square.sqrt() + 1e-8) * (rate / 4)
        for weight, update in zip(self.others, updates.split(self.sizes), strict=True):
            weight.sub_(update.view(weight.shape))


def _gradient(weight: Tensor) -> Tensor:
    assert weight.grad is not None
    return weight.grad


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which push every singular value of each wide matrix toward one.

    They are taken on the small Gram matrix, and applied to the wide one once.
    """
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    gram = matrices @ matrices.mT
    whole = identity = torch.eye(gram.shape[1], device=gram.device)
    for _ in range(5):
        step = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315) + 3.4445 * identity
        whole, gram = step @ whole, step @ gram @ step
    return whole @ matrices
