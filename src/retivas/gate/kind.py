"""Naming the kind of a picture that is not to be measured."""

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc
from retivas.core.photograph import Fundus
from retivas.model import Model
from retivas.model.adapter import networks_of
from retivas.model.card import REFUSED_KINDS
from retivas.model.views import GATE_SIZE, reduced
from retivas.segment import first_look

_MIN_ORDINARY = 0.6
"""A picture is refused if the probability that it is an ordinary photograph is below this."""
_WIDE_KINDS = [1 + REFUSED_KINDS.index(kind) for kind in (Flag.WIDE_FIELD, Flag.INFANT)]
_DISCS_ACROSS_FIELD, _LOG_ODDS_OF_WIDE = (8.5, 14), (-1.5, 7)
"""How a field's width, in lengths of the disc, speaks for a wide angle. No myopic eye in training has over 9.1."""
_MID_GREY, _GREY_WITHIN = 128, 6
_SHARP_STEP = 40
_MAX_ROUGHNESS = 1.4
"""The mean squared step between neighbours, over the variance. Pure noise has 2."""


def refusal(fundus: Fundus, model: Model, disc: Disc | None = None) -> Note | None:
    """Return why a picture is not to be measured, or None for an ordinary photograph, however poor.

    The reason is the fault that `prepare` found, or the kind that the gate network names from the picture and its
    vessels. A `disc` that was outlined in it shows how wide its angle is.
    """
    if fundus.fault is not None:
        return fundus.fault
    thumbnail = first_look(fundus, model).overview.reduced(GATE_SIZE)
    logits = networks_of(model).kind(thumbnail)
    if disc is not None:
        across = fundus.frame.side / max(disc.diameter_px, disc.height_px)
        logits[_WIDE_KINDS] += np.interp(across, _DISCS_ACROSS_FIELD, _LOG_ODDS_OF_WIDE)
    odds = np.exp(logits - logits.max())
    if odds[0] >= _MIN_ORDINARY * odds.sum():
        return None
    if _is_drawn_or_noise(fundus):
        return Note(Flag.NOT_FUNDUS)
    return Note(Flag.PROCESSED if _is_level_grey(thumbnail.picture) else REFUSED_KINDS[int(odds[1:].argmax())])


def _is_drawn_or_noise(fundus: Fundus) -> bool:
    """Whether a picture is mostly one level with sharp marks on it, as a page is, or is noise.

    Black and middle grey are what a camera and Graham's enhancement leave of an empty region, and do not count.
    """
    green = fundus.pixels[:: max(len(fundus.pixels) // 256, 1), :, 1]
    steps = np.abs(np.diff(green.astype(np.float32), append=green[:, -1:]))
    counts = np.bincount(green.ravel(), minlength=256)
    counts[:_GREY_WITHIN] = counts[_MID_GREY - 1 : _MID_GREY + 1] = 0
    page = 2 * counts.max() > green.size and np.percentile(steps, 99) > _SHARP_STEP
    return bool(page or np.mean(steps**2) > _MAX_ROUGHNESS * green.var())


def _is_level_grey(picture: np.ndarray) -> bool:
    """Whether all shading has been taken out, as Graham's enhancement does. It may take the colour with it."""
    coarse = reduced(picture, 20)
    departures = np.abs(coarse[coarse[..., 3] > 0, :3].astype(int) - _MID_GREY).max(axis=1)
    return bool(2 * np.sum(departures <= _GREY_WITHIN) > len(departures))
