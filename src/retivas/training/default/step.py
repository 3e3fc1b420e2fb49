"""One step of learning from a batch of normalised crops."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from retivas.training.default.network import UNet, fast_arithmetic
from retivas.training.default.optimiser import Optimiser
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS


def make_step(
    network: UNet, optimiser: Optimiser, emphasis: Tensor, batch: int, size: int
) -> Callable[[list[Tensor], float], None]:
    """A function of the crops and the learning rate. `optimiser` must be new."""
    device = emphasis.device
    crops, rate = torch.zeros(batch, WEIGHTS.stop, size, size, device=device), torch.zeros((), device=device)

    def learn() -> None:
        network.zero_grad()
        with fast_arithmetic(device):
            logits = network.logits(crops[:, INPUT].contiguous(memory_format=torch.channels_last))
        losses = functional.binary_cross_entropy_with_logits(
            logits.contiguous().float(), crops[:, TARGETS], crops[:, WEIGHTS], reduction="none"
        )
        (losses.mean((0, 2, 3)) * emphasis).sum().backward()
        optimiser.step(rate)

    run = _Recording(learn) if device.type == "cuda" else learn
    optimiser.state["count"].zero_()  # recording takes steps on empty crops, which change nothing else

    def step(new_crops: list[Tensor], new_rate: float) -> None:
        torch.stack(new_crops, out=crops)
        rate.fill_(new_rate)
        run()

    return step


class _Recording:
    """Work as a CUDA graph: these networks' kernels finish sooner than Python can launch them."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.work = work  # the graph reads its tensors by address, so they must stay alive
        self.graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            with torch.cuda.stream(stream):
                for _ in range(3):
                    work()
            with torch.cuda.graph(self.graph, stream=stream):
                work()

    def __call__(self) -> None:
        self.graph.replay()
