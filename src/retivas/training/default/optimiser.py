"""Muon (Jordan et al. 2024) for convolutions. PyTorch's own takes only matrices."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose update is made orthogonal, with each kernel read as one row per output channel."""

    def __init__(self, kernels: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for kernel in kernels:
            by_shape[kernel.shape].append(kernel)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            kernels = group["params"]
            gradient = torch.stack([kernel.grad.permute(0, 2, 3, 1).flatten(1) for kernel in kernels])
            momentum = self.state[kernels[0]].setdefault("momentum", torch.zeros_like(gradient))
            updates = _orthogonalised(gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95))
            for kernel, update in zip(kernels, updates, strict=True):
                update = update.view(len(kernel), *kernel.shape[2:], -1).permute(0, 3, 1, 2)
                kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Take five Newton-Schulz steps, which push every singular value of each wide matrix toward one.

    They are taken on the small Gram matrix, and applied to the wide one once.
    """
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    gram = matrices @ matrices.mT
    whole = identity = torch.eye(gram.shape[1], device=gram.device)
    for _ in range(5):
        step = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315) + 3.4445 * identity
        whole, gram = step @ whole, step @ gram @ step
    return whole @ matrices
