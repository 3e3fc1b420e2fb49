"""What each network is taught to make small."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from retivas.model.normalise import COARSE_STEP
from retivas.training.default.landmark_squares import UPPER
from retivas.training.default.squares import VISIBLE

_VISIBILITY_EMPHASIS = 0.15
_UPRIGHT_EMPHASIS = 0.08
_MISLABELLED = 0.02


def map_loss(outputs: Sequence[Tensor], answers: Sequence[Tensor], emphasis: tuple[float, ...]) -> Tensor:
    """Return the weighted cross-entropy of a network's maps, each counted by its `emphasis`, and of its visibility."""
    maps, (targets, weights), count = outputs[0].contiguous(), answers, len(emphasis)
    weighted = weights[:, :count] * maps.new_tensor(emphasis).view(-1, 1, 1)
    loss = count * functional.binary_cross_entropy_with_logits(maps, targets[:, :count], weighted)
    for visibility in outputs[1:]:
        target, weight = (functional.avg_pool2d(part[:, VISIBLE, None], COARSE_STEP) for part in answers)
        loss = loss + _VISIBILITY_EMPHASIS * functional.binary_cross_entropy_with_logits(visibility, target, weight)
    return loss


def gate_loss(outputs: Sequence[Tensor], answers: Sequence[Tensor]) -> Tensor:
    """Return the cross-entropy of the picture's kind."""
    return functional.cross_entropy(outputs[0], answers[0], label_smoothing=_MISLABELLED)


def outline_loss(outputs: Sequence[Tensor], answers: Sequence[Tensor]) -> Tensor:
    """Return the loss of the disc's and the cup's maps, and of which way up the whole close-up is judged to be."""
    (logits,), (targets, weights) = outputs, answers
    weight = weights[:, UPPER]
    halves = (weight * targets[:, UPPER], weight * (1 - targets[:, UPPER]))
    upper, lower = ((logits[:, UPPER] * half).sum((1, 2)) / (half.sum((1, 2)) + 1) for half in halves)
    upright = (upper - lower) / 2
    sure, known = torch.full_like(upright, 1 - _MISLABELLED), weight.amax((1, 2))
    misjudged = functional.binary_cross_entropy_with_logits(upright, sure, known)
    return map_loss([logits[:, :UPPER]], answers, (1, 1.5)) + _UPRIGHT_EMPHASIS * misjudged
