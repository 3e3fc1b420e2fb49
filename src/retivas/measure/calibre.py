"""CRAE, CRVE and AVR from the vessels that a region offers."""

from dataclasses import dataclass, field, replace

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.quantities import Vessels
from retivas.core.vessels import Label, MeasuredVessel
from retivas.measure.equivalents import FEWEST_VESSELS, MOST_VESSELS, knudtson, parr_hubbard
from retivas.measure.readings import Reading
from retivas.measure.selection import Candidate

FORK_LIMITS = np.array([-0.24, -0.12, 0, 0.12, 0.24])
"""A fork on the zone's inner edge gives one vessel or two. Equivalents are averaged over edges moved by these radii."""
_CLASSES: tuple[tuple[Label, str, Vessels, str], ...] = (
    (Label.ARTERY, "crae", "artery", "arteries"),
    (Label.VEIN, "crve", "vein", "veins"),
)
_NOTED_LOSS = 0.01


@dataclass(frozen=True, eq=False)
class Choice:
    """The vessels that one region offers for its equivalents."""

    region: str
    title: str
    candidates: list[list[Candidate]]
    """For each of `FORK_LIMITS`, the vessels from widest to narrowest."""
    log_loss: dict[Label, float] = field(default_factory=dict)
    """What each equivalent is expected to lose to vessels that are out of view."""
    most: int = MOST_VESSELS
    fewest: int = FEWEST_VESSELS


def calibres(choice: Choice, microns: float | None) -> tuple[list[Reading], list[MeasuredVessel]]:
    """The readings of a region's equivalents, and the vessels that entered them."""
    readings, entered, knudtsons, hubbards = [], [], [], []
    for label, key, vessels, plural in _CLASSES:
        options = [[found for found in option if found.label == label][: choice.most] for option in choice.candidates]
        used = options[len(options) // 2]
        few = f"only {len(used)} {plural if len(used) != 1 else vessels} measured in {choice.title}"
        reading = Reading(f"{key}_px", vessels, Note(Flag.TOO_FEW_VESSELS, f"{few}, and {choice.fewest} are needed"))
        widths = []
        if len(used) >= choice.fewest:
            correction, terms = _correction(choice, label, options)
            widths = [correction * vessel.width_px for vessel in used]
            doubts = [Note(Flag.FEW_VESSELS, few)] * (len(used) < choice.most)
            doubts += [Note(Flag.FRAMING_CORRECTED)] * (choice.log_loss.get(label, 0) > _NOTED_LOSS)
            reading = Reading(reading.key, vessels, knudtson(widths, label), tuple(doubts), key, terms)
            entered += [
                MeasuredVessel(choice.region, label, width, v.width_sd_px, v.points, v.share_outside, correction)
                for v, width in zip(used, widths, strict=True)
            ]
        hubbard = replace(reading.in_microns(microns), key=f"{key}_hubbard_um")
        if microns and widths:
            hubbard = replace(hubbard, value=parr_hubbard([width * microns for width in widths], label))
        readings += [reading, reading.in_microns(microns), hubbard, Reading(f"n_{plural}", vessels, len(used))]
        knudtsons.append(reading)
        hubbards.append(hubbard)
    return [*readings, _ratio("avr", *knudtsons), _ratio("avr_hubbard", *hubbards)], entered


def _ratio(key: str, above: Reading, below: Reading) -> Reading:
    if isinstance(above.value, Note):
        return Reading(key, "all", above.value)
    if isinstance(below.value, Note):
        return Reading(key, "all", below.value)
    terms = {name: term + below.terms[name] for name, term in above.terms.items()}
    return Reading(
        key, "all", above.value / below.value, tuple(dict.fromkeys(above.doubts + below.doubts)), "avr", terms
    )


def _correction(choice: Choice, label: Label, options: list[list[Candidate]]) -> tuple[float, dict[str, float]]:
    """The factor for near ties and framing that every width takes, and the terms of the equivalent's variance."""
    used, loss = options[len(options) // 2], choice.log_loss.get(label, 0.0)
    nominal, *others = (
        knudtson([vessel.width_px for vessel in option], label)
        for option in (used, *options)
        if len(option) >= choice.fewest
    )
    ties = np.log(np.divide(others, nominal))
    # An equivalent is nearly the root of its widths' summed squares, and the narrowest stands in for one that is lost.
    squares = np.array([vessel.width_px for vessel in used]) ** 2
    shares, spare = squares / squares.sum(), squares[-1] * (len(used) == choice.most)
    scatter = shares * [vessel.width_sd_px / vessel.width_px for vessel in used]
    swaps = (v.doubt * max(v.width_px**2 - spare, 0) ** 2 for v in choice.candidates[len(options) // 2])
    terms = {
        "scatter": float(scatter @ scatter),
        "class": float(sum(swaps) / (2 * squares.sum()) ** 2),
        "forks": float(ties.var()),
        "outside": float(shares @ [vessel.share_outside for vessel in used]) ** 2,
        "missing": float(choice.most - len(used)),
        "framing": loss**2,
        "temporal": float(choice.most < MOST_VESSELS),
    }
    return float(np.exp(ties.mean() + loss)), terms
