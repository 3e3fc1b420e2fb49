"""A network in training as a labeller: its mean over many views is better than any one of them."""

import numpy as np
import torch

from retivas.segment.network import network_input, with_margin
from retivas.training.default.augment import turned
from retivas.training.default.network import UNet, fast_arithmetic
from retivas.types import Fundus, Segmentation

_POSITIONS = (0, 3, 4, 7)
"""Those of a square's eight that undo themselves: as it is, a half turn, and mirrored in either diagonal."""


@torch.no_grad()
def segment_by_teacher(fundus: Fundus, network: UNet, diameters: tuple[int, ...], threshold: float) -> Segmentation:
    """The mean over four positions at each field diameter, computed where the network's weights are."""
    device, size = network.head.weight.device, fundus.frame.size
    total = torch.zeros(3, size, size, device=device)
    for diameter in diameters:
        square = torch.from_numpy(with_margin(network_input(fundus, diameter))).to(device) / 255
        normalised = network.normalise(square[None])[0]
        views = torch.stack([turned(normalised, position) for position in _POSITIONS])
        with fast_arithmetic(device):
            logits = network.logits(views.contiguous(memory_format=torch.channels_last))
        maps = torch.stack(list(map(turned, logits.float().sigmoid(), _POSITIONS))).mean(0)
        maps[0] *= square[3]
        total += torch.nn.functional.interpolate(maps[None], (size, size), mode="bilinear")[0]
    vessel, artery, crossing = np.asarray((total / len(diameters)).cpu())
    return Segmentation(fundus, fundus.frame, vessel, threshold, artery, crossing)
