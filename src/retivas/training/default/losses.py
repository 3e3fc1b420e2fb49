"""What each network is taught to make small."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from retivas.segment.normalise import COARSE_STEP
from retivas.training.default.squares import VISIBLE

_VISIBILITY_EMPHASIS = 0.1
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


def upright_loss(outputs: Sequence[Tensor], _answers: Sequence[Tensor]) -> Tensor:
    """Return the cross-entropy of being upside down, for pictures that are upright."""
    return functional.binary_cross_entropy_with_logits(outputs[0], outputs[0].new_full(outputs[0].shape, _MISLABELLED))
