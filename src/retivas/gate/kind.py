"""Naming the kind of a picture that is not to be measured."""

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.photograph import Fundus
from retivas.model import Model
from retivas.model.card import REFUSED_KINDS
from retivas.segment.inputs import OVERVIEW_SIZE, reduced, working_picture
from retivas.segment.network import gate_logits

_MIN_ORDINARY, _MIN_ORDINARY_IF_GREY = 0.7, 0.5
"""A picture is refused if the probability that it is an ordinary photograph is below this.

A red-free photograph has less to show for itself than a colour one.
"""
_SURE = 0.7
"""A kind that is this probable is named even if the field is an oval, as wide fields often are."""
_MID_GREY, _GREY_WITHIN = 128, 6


def refusal(fundus: Fundus, model: Model) -> Note | None:
    """Return why a picture is not to be measured, or None for an ordinary photograph, however poor.

    The reason is the fault that `prepare` found, or the kind that the model's gate network names.
    """
    if fundus.fault is not None and fundus.fault.flag is not Flag.SQUEEZED:
        return fundus.fault
    overview = reduced(working_picture(fundus), OVERVIEW_SIZE)
    logits = gate_logits(overview, model)
    odds = np.exp(logits - logits.max())
    ordinary, *others = odds / odds.sum()
    if ordinary >= (_MIN_ORDINARY_IF_GREY if fundus.grey else _MIN_ORDINARY) or (fundus.fault and max(others) < _SURE):
        return fundus.fault
    return Note(Flag.PROCESSED if _is_level_grey(overview) else REFUSED_KINDS[int(np.argmax(others))])


def _is_level_grey(overview: np.ndarray) -> bool:
    """Whether all shading has been taken out, as Graham's enhancement does. It may take the colour with it."""
    coarse = reduced(overview, 20)
    departures = np.abs(coarse[coarse[..., 3] > 0, :3].astype(int) - _MID_GREY).max(axis=1)
    return bool(2 * np.sum(departures <= _GREY_WITHIN) > len(departures))
