"""A network in training as a labeller: its mean over several views is better than any one of them."""

import numpy as np
import torch

from retivas.core.types import Fundus, Segmentation
from retivas.segment.network import network_input
from retivas.segment.views import with_margin
from retivas.training.default.crops import turned
from retivas.training.default.network import UNet

_POSITIONS = (0, 3, 4, 7)
"""Those of a square's eight that undo themselves: as it is, a half turn, and mirrored in either diagonal."""


@torch.no_grad()
def segment_by_teacher(fundus: Fundus, network: UNet, threshold: float) -> Segmentation:
    """The mean over four positions of the working frame, computed where the network's weights are."""
    square = with_margin(network_input(fundus, fundus.frame.size))
    photograph = torch.from_numpy(square).to(network.head.weight.device) / 255
    normalised = network.normalise(photograph[None])[0]
    views = (turned(network.logits(turned(normalised, at)[None])[0], at) for at in _POSITIONS)
    vessel, artery, crossing = np.asarray(torch.stack(list(views)).sigmoid().mean(0).cpu())
    return Segmentation(fundus, fundus.frame, vessel * (square[3] > 0), threshold, artery, crossing)
