"""CRAE, CRVE and AVR in a zone, with their standard uncertainties.

Uncertainty is the spread over simulated gradings, in which the disc moves, widths err and doubtful vessels
change class. `benchmarks/repeatability.py` checks it against the same eyes photographed differently.
"""

from dataclasses import dataclass, replace

import numpy as np

from retivas.core.types import Disc, Label, VesselGraph
from retivas.measure.equivalents import FEWEST_VESSELS, MOST_VESSELS, knudtson, knudtson_rows
from retivas.measure.selection import Candidate, crossing_zone
from retivas.measure.trees import Strand

CLASSES = (Label.ARTERY, Label.VEIN)
_DISC_SD = 0.03
"""Of the disc's radius, for its size and for each coordinate of its centre."""
_WIDTH_SD_PX = 0.1
_WIDTH_SD_SHARE = 0.5
"""Of a width's own spread along the zone."""
_COMMON_SD = 0.012
"""Of all widths together, as focus and sampling change."""
_MISSED = 0.005
"""The chance that a vessel is lost, or wrongly taken for another's daughter."""
_DRAWS_PER_DISC = 200


@dataclass(frozen=True, eq=False)
class Calibre:
    """Per class, artery then vein. An equivalent is None when too few vessels cross the zone."""

    vessels: tuple[list[Candidate], ...]
    equivalent_px: tuple[float | None, ...]
    sd_px: tuple[float, ...]
    avr_sd: float


def calibre(graph: VesselGraph, vessels: list[Strand], disc: Disc, region: str) -> Calibre:
    candidates = crossing_zone(graph, vessels, disc, region)
    used = tuple([found for found in candidates if found.label == label][:MOST_VESSELS] for label in CLASSES)
    values = tuple(
        knudtson([vessel.width_px for vessel in group], label) if len(group) >= FEWEST_VESSELS else None
        for label, group in zip(CLASSES, used, strict=True)
    )
    if not any(values):
        return Calibre(used, values, (np.nan, np.nan), np.nan)

    generator = np.random.default_rng(0)
    simulated = np.concatenate(
        [_simulate(crossing_zone(graph, vessels, moved, region), generator) for moved in _other_discs(disc)]
    )
    artery, vein = (value or np.nan for value in values)
    errors = np.column_stack([simulated - (artery, vein), simulated[:, 0] / simulated[:, 1] - artery / vein])
    spread = np.sqrt(np.nansum(errors**2, axis=0) / np.maximum(np.isfinite(errors).sum(axis=0), 1))
    return Calibre(used, values, tuple(np.hypot(spread[:2], _COMMON_SD * np.array([artery, vein]))), float(spread[2]))


def _other_discs(disc: Disc) -> list[Disc]:
    """Six discs whose sizes and centres have the stated spread."""
    step = 3**0.5 * _DISC_SD * disc.radius_px
    return [
        replace(disc, row=disc.row + row, column=disc.column + column, diameter_px=disc.diameter_px + 2 * radius)
        for row, column, radius in np.concatenate([np.eye(3), -np.eye(3)]) * step
    ]


def _simulate(candidates: list[Candidate], generator: np.random.Generator) -> np.ndarray:
    """CRAE and CRVE of many gradings of these vessels; NaN where one leaves a class empty."""
    width, spread, doubt, artery = (
        np.array([(c.width_px, c.width_sd_px, c.doubt, c.label == Label.ARTERY) for c in candidates]).reshape(-1, 4).T
    )
    shape = _DRAWS_PER_DISC, len(candidates)
    widths = width + generator.normal(size=shape) * np.hypot(_WIDTH_SD_PX, _WIDTH_SD_SHARE * spread)
    is_artery = (artery > 0) ^ (generator.random(shape) < doubt)
    seen = generator.random(shape) >= _MISSED
    equivalents = np.full((_DRAWS_PER_DISC, 2), np.nan)
    for column, among in enumerate((seen & is_artery, seen & ~is_artery)):
        ranked, counts = np.sort(np.where(among, widths, -np.inf)), np.minimum(among.sum(axis=1), MOST_VESSELS)
        for count in set(counts.tolist()) - {0}:
            equivalents[counts == count, column] = knudtson_rows(ranked[counts == count, -count:], CLASSES[column])
    return equivalents
