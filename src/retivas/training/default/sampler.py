"""Random numbers for a batch of crops, shaped so that each crop gets its own."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Sampler:
    batch: int
    device: torch.device

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(self.batch, *shape, device=self.device)

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self.batch, 1, 1, 1, device=self.device)

    def chance(self, probability: Tensor | float) -> Tensor:
        return self.uniform(0, 1) < probability

    def noise(self, cell: int, size: int) -> Tensor:
        """Smooth noise of about unit variance that changes over `cell` pixels."""
        count = size // cell + 2
        return functional.interpolate(self.normal(1, count, count), (size, size), mode="bicubic")
