"""The training loop that every network of the default recipe goes through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retivas.core.types import Progress
from retivas.fundus import WORKING_SIZE
from retivas.training.checkpoints import Checkpoint
from retivas.training.default.augment import Augment
from retivas.training.default.crops import Views, cut, turned
from retivas.training.default.degrade import Degrader
from retivas.training.default.network import UNet
from retivas.training.default.optimiser import Optimiser
from retivas.training.default.outliner import Outliner
from retivas.training.default.sampler import Sampler
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS

_WARM_UP = 100
_CLEAN, _CLEAN_IF_DETAILED = 0.3, 0.7
"""The share of crops that are hardly degraded. Degrading erases the finest vessels, which only detailed fields show."""


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    batch: int
    views: Views
    augment: Augment
    emphasis: tuple[float, ...]
    """Each target's weight in the loss, for as many targets as the network has."""
    rates: tuple[float, float]
    """The learning rate at the start and at the end."""
    decay: float = 0.03
    harshness: float = 0.7
    muon: bool = True
    """Whether the 3 x 3 kernels learn by Muon, which would wipe out what a pretrained network knows."""
    repeats: int = 8
    """How often a crop is learnt from, turned or flipped each time. Making one costs as much as learning from it."""
    fresh: int = 48
    """Batches of crops made at a time. Each such round is seeded and saved, so a resumed run draws the same."""


def fit(
    network: UNet | Outliner,
    squares: Sequence[Tensor],
    odds: np.ndarray,
    stage: Stage,
    checkpoint: Checkpoint,
    seed: int,
    progress: Progress,
) -> None:
    """Train `network` in place on the device of `squares`, drawing each square in proportion to its `odds`."""
    device = squares[0].device
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network, stage.decay, stage.muon)
    emphasis = torch.tensor(stage.emphasis, device=device)
    state = network.state_dict() | {f"optimiser.{name}": tensor for name, tensor in optimiser.state.items()}
    done, saved = checkpoint.load()
    for name, tensor in saved.items():
        state[name].copy_(tensor)

    while done < stage.steps:
        torch.manual_seed(seed * 1_000_003 + done)
        for crops in _round(network, squares, odds, stage, stage.steps - done):
            logits = network.logits(crops[:, INPUT].contiguous(memory_format=torch.channels_last))
            targets, weights = (crops[:, part][:, : len(emphasis)] for part in (TARGETS, WEIGHTS))
            losses = functional.binary_cross_entropy_with_logits(
                logits.contiguous(), targets, weights, reduction="none"
            )
            network.zero_grad()
            (losses.mean((0, 2, 3)) * emphasis).sum().backward()
            rate = float(np.interp(done, (0, stage.steps), stage.rates))
            done += 1
            optimiser.step(rate * min(done / min(_WARM_UP, 0.1 * stage.steps), 1))
            progress(stage.name, done, stage.steps)
        checkpoint.save(done, state)


def _round(
    network: UNet | Outliner, squares: Sequence[Tensor], odds: np.ndarray, stage: Stage, most: int
) -> Iterator[Tensor]:
    """Up to `most` batches of normalised crops, made once and shown in several of a square's eight positions."""
    sampler = Sampler(stage.batch, squares[0].device)
    made: list[Tensor] = []
    for _ in range(min(stage.fresh, most)):
        chosen = [squares[index] for index in torch.multinomial(torch.tensor(odds), stage.batch, True).tolist()]
        clean = [_CLEAN_IF_DETAILED if square.shape[-1] > WORKING_SIZE else _CLEAN for square in chosen]
        chances = torch.tensor(clean, device=sampler.device).view(-1, 1, 1, 1)
        degrade = Degrader(sampler, stage.views.size, stage.harshness, chances)
        crops = stage.augment(cut(chosen, stage.views, sampler), degrade)
        crops[:, WEIGHTS] *= crops[:, 3:4]
        crops[:, INPUT] = network.normalise(crops[:, INPUT])
        made += crops
    batches = [(echo, batch) for echo in range(stage.repeats) for batch in torch.randperm(len(made)).split(stage.batch)]
    for echo, batch in batches[:most]:
        yield torch.stack([turned(made[index], echo + index) for index in batch.tolist()])
