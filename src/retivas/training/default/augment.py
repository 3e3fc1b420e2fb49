"""The crops that each network learns from. The photograph is degraded; the other channels move with it."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from retivas.training.default.degrade import Degrader

Augment = Callable[[Tensor, Degrader], Tensor]
"""Changes (N, C, S, S) crops whose first channels are red, green, blue, field and the first target."""


def of_vessels(crops: Tensor, degrade: Degrader) -> Tensor:
    beyond, vessels = _above_and_below(degrade), crops[:, 4:5]
    pixels = degrade.reflex(crops[:, :3], vessels)
    field, found = _fields(crops[:, 3:4], beyond, degrade)
    pixels, blur = degrade.focus(degrade.retina(pixels, field), 3.2)
    # People draw a vessel as wide as it looks, so its label grows with the blur.
    vessels = vessels.lerp(functional.max_pool2d(vessels, 3, 1, 1), (blur / 5).clamp(0, 1))
    return torch.cat([degrade.camera(pixels * field), found, vessels, crops[:, 5:]], 1)


def of_overviews(crops: Tensor, degrade: Degrader) -> Tensor:
    """Each crop stands for a whole photograph, and so gets a round field of its own."""
    circle = degrade.axis**2 + degrade.axis[:, None] ** 2 < 1
    field, found = _fields(crops[:, 3:4] * circle, _above_and_below(degrade), degrade)
    pixels, _ = degrade.focus(degrade.retina(crops[:, :3], field, smaller=3), 1.2)
    return torch.cat([degrade.camera(pixels * field), found, crops[:, 4:]], 1)


def of_close_ups(crops: Tensor, degrade: Degrader) -> Tensor:
    """Some show a pale patch that is no disc, some are overexposed, and the field's edge runs through some."""
    sampler, axis = degrade.sampler, degrade.axis
    pixels = degrade.decoy(crops[:, :3], crops[:, 4:5])
    beyond = axis[:, None] + sampler.uniform(0, 0.2) * axis**2 > sampler.uniform(-0.1, 0.8)
    field, found = _fields(crops[:, 3:4], beyond, degrade)
    pixels, _ = degrade.focus(degrade.burn(degrade.retina(pixels, field), field), 3.2)
    return torch.cat([degrade.camera(pixels * field), found, crops[:, 4:]], 1)


def _above_and_below(degrade: Degrader) -> Tensor:
    return degrade.axis.abs()[:, None] > degrade.sampler.uniform(0.7, 0.95)


def _fields(field: Tensor, beyond: Tensor, degrade: Degrader) -> tuple[Tensor, Tensor]:
    """The field, now and then without what lies `beyond`; and the same as the field finder might give it.

    That may take in a little of the dark rim, or stop short of it.
    """
    sampler = degrade.sampler
    field = field * ~(beyond & sampler.chance(0.15))
    soft = functional.avg_pool2d(field, 7, 1, 3, count_include_pad=False)
    return field, (soft > torch.where(sampler.chance(0.5), 0.5, sampler.uniform(0.02, 0.98))).float()
