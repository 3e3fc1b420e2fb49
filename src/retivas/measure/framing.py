"""What an equivalent loses when the field's edge or a shadow hides vessels before they can be measured."""

import numpy as np

from retivas.core.landmarks import Disc
from retivas.core.vessels import Label
from retivas.measure.uncertainty import fitted
from retivas.measure.view import View

_RADII = (1.2, 1.45)
"""A vessel that is in view out to these rings, in disc radii, is measured there."""
_BEARINGS = np.radians(np.arange(2.5, 360, 5))
SECTORS = 3
"""Temporal, upper and lower, nasal."""


def hidden_shares(view: View, disc: Disc, temporal: np.ndarray) -> np.ndarray:
    """For each ring and sector around the disc, the share that is out of view. `temporal` is a unit vector."""
    directions = np.column_stack([np.sin(_BEARINGS), np.cos(_BEARINGS)])
    sector = (np.arccos((directions @ temporal).clip(-1, 1)) / np.pi * SECTORS).astype(int).clip(max=SECTORS - 1)
    hidden = (~view.shows(disc.centre + radii * disc.radius_px * directions) for radii in _RADII)
    return np.concatenate([np.bincount(sector, ring, SECTORS) / np.bincount(sector) for ring in hidden])


def log_loss(hidden: np.ndarray, label: Label) -> float:
    """The logarithm of the factor by which an equivalent is expected to come out too small.

    It is fitted by cutting whole photographs short, in `retivas.training.errors`.
    """
    return float(hidden @ fitted()["framing"][label.name.lower()])
