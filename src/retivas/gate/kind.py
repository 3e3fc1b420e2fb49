"""Naming the kind of a picture that is not to be measured."""

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.types import Fundus
from retivas.model import Model
from retivas.model.card import REFUSED_KINDS
from retivas.segment.inputs import working_picture
from retivas.segment.network import gate_logits

_MIN_ORDINARY, _MIN_ORDINARY_IF_GREY = 0.7, 0.5
"""A picture is refused if the probability that it is an ordinary photograph is below this.

A red-free photograph has less to show for itself than a colour one.
"""


def refusal(fundus: Fundus, model: Model) -> Note | None:
    """Return why a picture is not to be measured, or None for an ordinary photograph, however poor.

    The reason is the kind that the model's gate network names, or else the fault that `prepare` found.
    """
    if fundus.fault is not None and fundus.fault.flag is not Flag.SQUEEZED:
        return fundus.fault
    logits, _ = gate_logits(working_picture(fundus), model)
    odds = np.exp(logits - logits.max())
    least = _MIN_ORDINARY_IF_GREY if fundus.grey else _MIN_ORDINARY
    return Note(REFUSED_KINDS[odds[1:].argmax()]) if odds[0] < least * odds.sum() else fundus.fault
