"""Filling in what the labels leave out with a teacher network's answers."""

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from retivas.training.default.fit import Progress
from retivas.training.default.network import UNet
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS


@torch.no_grad()
def fill_in(squares: Tensor, teacher: UNet, *, vessels: bool, progress: Progress) -> None:
    """Give every unlabelled target, in place, the teacher's mean answer over eight turns and flips.

    With `vessels`, the second and third targets exist only on vessels.
    """
    for done, square in enumerate(squares, 1):
        targets, given = square[TARGETS] / 255, square[WEIGHTS] / 255
        logits = _symmetric_logits(teacher, square[None, INPUT] / 255)
        # A mean of eight answers is less sure than any of them. Vessel edges and crossings stay soft.
        answers = (logits * logits.new_tensor((1, 1.3, 1) if vessels else (1.5, 1.3, 1.5))[:, None, None]).sigmoid()
        if vessels:
            targets[0] = torch.lerp(answers[0], targets[0], given[0])
            square[WEIGHTS][0] = 255
            if not given[1].any():
                targets[1:] = answers[1:]
                square[WEIGHTS][1:] = (torch.minimum(targets[0], answers[0]) * 255).round().byte()
        else:
            targets = torch.lerp(answers, targets, given)
            near_disc = max_pool2d(max_pool2d(targets[:1], (121, 1), 1, (60, 0)), (1, 121), 1, (0, 60))[0]
            square[WEIGHTS][:2], square[WEIGHTS][2] = 255, (near_disc > 0.5) * _trusted(answers[2], given[2]) * 255
        square[TARGETS] = (targets * 255).round().byte()
        progress("labelling by the teacher", done, len(squares))


def _trusted(answer: Tensor, given: Tensor) -> Tensor:
    return given > 0 if given.any() else (answer - 0.5).abs() > 0.3


def _symmetric_logits(network: UNet, image: Tensor) -> Tensor:
    views = torch.cat([image.rot90(turns, (2, 3)) for turns in range(4)])
    with torch.autocast(image.device.type, torch.bfloat16, enabled=image.is_cuda):
        answers = network(views).float() + network(views.flip(3)).flip(3).float()
    return torch.stack([answer.rot90(-turns, (1, 2)) for turns, answer in enumerate(answers)]).mean(0) / 2
