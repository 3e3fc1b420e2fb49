"""The training loop that every network of the default recipe goes through."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from retivas.core.choices import Progress
from retivas.model.views import View
from retivas.training.checkpoints import Checkpoint
from retivas.training.default.crops import turned
from retivas.training.default.network import UNet
from retivas.training.default.optimiser import Muon
from retivas.training.default.resnet import Gate, Outliner

Network = UNet | Outliner | Gate
Sample = tuple[np.ndarray | View, list[np.ndarray]]
"""What a network is shown, and whatever the loss needs."""
Draw = Callable[[Generator], Sample]
"""Makes one random sample."""
Loss = Callable[[Sequence[Tensor], Sequence[Tensor]], Tensor]
"""Takes a network's outputs, and the rest of a batch of examples."""

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_WARM_UP_STEPS = (10, 100)
"""The learning rate rises over a tenth of a stage, within these limits. A first step at full rate spoils a network."""
_STEPS_PER_ROUND = 96
"""Each round of steps is seeded and saved, so that a resumed run draws the same examples."""


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    batch: int
    rates: tuple[float, float]
    """Adam's learning rate at the start and at the end. Muon's is four times as high."""
    decay: float = 0.03
    muon: bool = True
    """Whether the 3 x 3 kernels learn by Muon, which would wipe out what an ImageNet encoder knows."""
    uses: int = 4
    """How often a crop is learnt from, turned or flipped each time, since making one costs as much as a use."""


def reduced_precision() -> AbstractContextManager[object]:
    """Return a context that computes in bfloat16 where the hardware has it, which is nearly twice as fast."""
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if DEVICE.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


def as_tensor(array: np.ndarray) -> Tensor:
    """Return an array on the training device. An (H, W, C) one becomes (C, H, W), and 8-bit values run from 0 to 1."""
    tensor = torch.from_numpy(np.stack(cv2.split(array)) if array.ndim == 3 else array.copy()).to(DEVICE)
    return tensor / 255 if array.dtype == np.uint8 else tensor


def fit(
    network: Network,
    samples: Callable[[], Draw],
    loss: Loss,
    stage: Stage,
    checkpoint: Checkpoint,
    seed: int,
    progress: Progress,
) -> None:
    """Train `network` in place, going on from the checkpoint if there is one.

    `samples` makes the samples ready, which takes minutes. It is not called for a stage that was finished before.
    """
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    kernels = [weight for weight in weights if stage.muon and weight.shape[2:] == (3, 3)]
    others = [weight for weight in weights if not (stage.muon and weight.shape[2:] == (3, 3))]
    pace: dict[torch.optim.Optimizer, int] = {torch.optim.Adam(others, 0, (0.9, 0.99), fused=True): 1}
    if kernels:
        pace[Muon(kernels, 0, stage.decay)] = 4
    done = checkpoint.restore(network, list(pace))
    if done >= stage.steps:
        return

    draw, warm_up = samples(), float(np.clip(0.1 * stage.steps, *_WARM_UP_STEPS))
    while done < stage.steps:
        rng = np.random.default_rng([seed, done])
        for inputs, answers in _round(network, draw, stage, min(_STEPS_PER_ROUND, stage.steps - done), rng):
            with reduced_precision():
                outputs = network(*inputs)
            network.zero_grad()
            loss([output.float() for output in outputs], answers).backward()
            rate = float(np.interp(done, (0, stage.steps), stage.rates))
            done += 1
            for optimiser, factor in pace.items():
                for group in optimiser.param_groups:
                    group["lr"] = factor * rate * min(done / warm_up, 1)
                optimiser.step()
            progress(stage.name, done, stage.steps)
        checkpoint.store(done, network, list(pace))


def _round(
    network: Network, draw: Draw, stage: Stage, steps: int, rng: Generator
) -> Iterator[tuple[list[Tensor], list[Tensor]]]:
    """Yield `steps` batches, each as the normalised inputs and what the loss needs."""
    made = []
    for _ in range(-(-steps // stage.uses) * stage.batch):
        shown, answers = draw(rng)
        inputs = network.inputs(shown)
        made.append(list(map(as_tensor, inputs + answers)))
    starts = rng.integers(8, size=len(made))
    order = [(index, use) for use in range(stage.uses) for index in rng.permutation(len(made))]
    for step in range(steps):
        chosen = [
            [turned(part, int(starts[index] + 3 * use) % network.positions) for part in made[index]]
            for index, use in order[step * stage.batch : (step + 1) * stage.batch]
        ]
        batch = [torch.stack(parts) for parts in zip(*chosen, strict=True)]
        yield (
            [part.contiguous(memory_format=torch.channels_last) for part in batch[: len(inputs)]],
            batch[len(inputs) :],
        )
