"""CRAE, CRVE and AVR in zones B and C, and from the temporal vessels alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.quantities import Vessels
from retivas.core.types import Label, MeasuredVessel
from retivas.measure.equivalents import FEWEST_VESSELS, MOST_VESSELS, knudtson, parr_hubbard
from retivas.measure.readings import Reading
from retivas.measure.selection import Candidate

_CLASSES: tuple[tuple[Label, str, Vessels, str], ...] = (
    (Label.ARTERY, "crae", "artery", "arteries"),
    (Label.VEIN, "crve", "vein", "veins"),
)


@dataclass(frozen=True, eq=False)
class Choice:
    """The vessels that one region offers for its equivalents, widest first."""

    region: str
    title: str
    candidates: list[Candidate]
    most: int = MOST_VESSELS
    fewest: int = FEWEST_VESSELS

    def of(self, label: Label) -> list[Candidate]:
        return [found for found in self.candidates if found.label == label][: self.most]


def calibres(choice: Choice, microns: float | None) -> tuple[list[Reading], list[MeasuredVessel]]:
    """The readings of a region's equivalents, and the vessels that entered them."""
    readings, entered, knudtsons, hubbards = [], [], [], []
    for label, key, vessels, plural in _CLASSES:
        used = choice.of(label)
        widths = [vessel.width_px for vessel in used]
        few = f"only {len(used)} {plural if len(used) != 1 else vessels} measured in {choice.title}"
        reading = Reading(f"{key}_px", vessels, Note(Flag.TOO_FEW_VESSELS, f"{few}, and {choice.fewest} are needed"))
        if len(used) >= choice.fewest:
            doubts = (Note(Flag.FEW_VESSELS, few),) * (len(used) < choice.most)
            reading = Reading(reading.key, vessels, knudtson(widths, label), doubts, key, _terms(choice, label))
            entered += [
                MeasuredVessel(choice.region, label, v.width_px, v.width_sd_px, v.points, v.share_outside) for v in used
            ]
        hubbard = replace(reading.in_microns(microns), key=f"{key}_hubbard_um", family="")
        if microns and not isinstance(hubbard.value, Note):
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
    return Reading(key, "all", above.value / below.value, above.doubts + below.doubts, above.family and "avr", terms)


def _terms(choice: Choice, label: Label) -> dict[str, float]:
    """Relative variances of an equivalent, from its widths' scatter and from vessels that may be of the other class."""
    used = choice.of(label)
    squares = np.array([vessel.width_px for vessel in used]) ** 2
    scatter = np.array([vessel.width_sd_px / vessel.width_px for vessel in used]) * squares / squares.sum()
    return {"scatter": float(scatter @ scatter), "class": sum(_swaps(choice, label, squares))}


def _swaps(choice: Choice, label: Label, squares: np.ndarray) -> Iterator[float]:
    """An equivalent is nearly the root of its widths' summed squares, where a vessel stands in for the narrowest."""
    narrowest = squares[-1] if len(squares) == choice.most else 0
    for vessel in choice.candidates:
        yield vessel.doubt * (max(vessel.width_px**2 - narrowest, 0) / squares.sum() / 2) ** 2
