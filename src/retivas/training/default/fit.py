"""The training loop that every network of the default recipe goes through."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retivas.training.checkpoints import Checkpoint
from retivas.training.default.augment import Augmenter, Views
from retivas.training.default.network import UNet
from retivas.training.default.optimiser import Optimiser
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS

Progress = Callable[[str, int, int], None]
_ROUND = 50
"""Steps between seedings, and the least between checkpoints: a resumed run draws what an unbroken one would."""


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    batch: int
    views: Views
    emphasis: tuple[float, float, float]
    """Each target's weight in the loss."""
    rate: float = 0.02
    decay: float = 0.02
    harshness: float = 1.0
    horizon: float = 1.0
    """The rate falls toward zero at this many times `steps`. Over 1 leaves the rest to a later stage."""


def fit(
    network: UNet,
    squares: Tensor,
    odds: np.ndarray,
    stage: Stage,
    checkpoint: Checkpoint,
    seed: int,
    progress: Progress,
) -> None:
    """Train `network` in place on the device of `squares`, drawing each square in proportion to its `odds`."""
    device = squares.device
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = Optimiser(network, stage.rate, stage.decay)
    state = network.state_dict() | {f"optimiser.{name}": tensor for name, tensor in optimiser.state.items()}
    start, saved = checkpoint.load()
    for name, tensor in saved.items():
        state[name].copy_(tensor)

    augment = Augmenter(stage.views, stage.batch, device, stage.harshness)
    cumulative = torch.tensor(np.cumsum(odds)[:-1] / np.sum(odds), dtype=torch.float32, device=device)
    emphasis = torch.tensor(stage.emphasis, device=device)
    schedule = torch.zeros((), device=device)

    def learn() -> None:
        network.zero_grad()
        crops = augment(squares, torch.searchsorted(cumulative, torch.rand(stage.batch, device=device), right=True))
        with torch.autocast(device.type, torch.bfloat16, enabled=squares.is_cuda, cache_enabled=False):
            logits = network(crops[:, INPUT])
        weights = crops[:, WEIGHTS] * crops[:, 3:4]
        losses = functional.binary_cross_entropy_with_logits(
            logits.float(), crops[:, TARGETS], weights, reduction="none"
        )
        (losses.mean((0, 2, 3)) * emphasis).sum().backward()
        optimiser.step(schedule)

    step = _Replayed(learn) if squares.is_cuda else learn
    save_every = _ROUND * (40 if squares.is_cuda else 1)
    last = stage.steps * stage.horizon
    for done in range(start, stage.steps):
        if done % _ROUND == 0:
            torch.manual_seed(seed * 1_000_003 + done)
        schedule.fill_(min((done + 1) / min(100, 0.1 * stage.steps), 1, (1 - done / last) / 0.8))
        if not squares.is_cuda and done >= 0.8 * last:
            network.eval()  # a small batch's statistics are noisy, so the last steps use those of inference
        step()
        if (done + 1) % save_every == 0 or done + 1 == stage.steps:
            checkpoint.save(done + 1, state)
        progress(stage.name, done + 1, stage.steps)
    network.eval()


class _Replayed:
    """Runs a step as it is three times, then records it as a CUDA graph and replays that."""

    def __init__(self, step: Callable[[], None]) -> None:
        self.step, self.calls, self.graph, self.stream = step, 0, torch.cuda.CUDAGraph(), torch.cuda.Stream()
        torch.backends.cudnn.benchmark = True

    def __call__(self) -> None:
        self.calls += 1
        if self.calls <= 3:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                self.step()
            torch.cuda.synchronize()
            return
        if self.calls == 4:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.step()
        self.graph.replay()
