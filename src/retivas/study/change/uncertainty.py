"""The uncertainty of a change, from a model fitted to the changes found between real repeats of one eye."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from retivas.measure.uncertainty import MAX_RELATIVE_SD, photograph_terms

if TYPE_CHECKING:
    from retivas.study.change.stretches import Sighting

WEIGHTS_FILE = Path(__file__).with_name("uncertainty.json")
"""Each family's weight for each term. `python -m retivas.training.changes` fits them."""
_MOST_SHADOW = 0.02
_MOST_SD = {"crae": 0.07, "crve": 0.07, "width": 0.07, "avr": 0.08}
"""A change of calibre that is less certain is hardly surer than comparing two people."""


@dataclass(frozen=True)
class Estimate:
    """The logarithm of a follow-up's value over its baseline's, and what bears on its error."""

    log_ratio: float
    family: str
    terms: dict[str, float]
    """The variance of `log_ratio` is the weighted sum of these."""

    def variance(self, *, without: tuple[str, ...] = ()) -> float:
        """Of `log_ratio`, from all of the terms but those named."""
        weights = fitted()[self.family]
        return sum(weight * self.terms.get(name, 0) for name, weight in weights.items() if name not in without)

    @property
    def too_uncertain(self) -> bool:
        """Whether the photographs make it useless, on whatever cameras they were taken."""
        if self.family in _MOST_SD:
            return self.variance(without=("other_camera",)) > _MOST_SD[self.family] ** 2
        # A true change of shape may be in one vessel alone, so its scatter is no fault.
        return self.variance(without=("other_camera", "scatter")) > MAX_RELATIVE_SD[self.family] ** 2

    @property
    def pct(self) -> float:
        return 100 * math.expm1(self.log_ratio)

    @property
    def pct_sd(self) -> float:
        """Taken midway between the two values, so that a fall is no surer than the rise that undoes it."""
        return 100 * math.exp(self.log_ratio / 2) * math.sqrt(self.variance())


def pair_terms(before: "Sighting", after: "Sighting", radius_px: float) -> dict[str, float]:
    """What two photographs' quality, and their differences, add to the error of every change between them."""
    signs = before.lines.findings.quality.signs, after.lines.findings.quality.signs
    old, new = photograph_terms(signs[0], radius_px * before.scale), photograph_terms(signs[1], radius_px * after.scale)
    terms = {name: term + new[name] for name, term in old.items()}
    # A shadow hints at a poor photograph, but what it hides is not compared, so a larger one adds no more.
    terms["shadow"] = min(terms["shadow"], _MOST_SHADOW)
    if not all("blur_px" in own for own in signs):
        return terms | {"blur_unknown": 1.0}
    known = [name for name in ("contrast", "vessels") if all(own.get(name, 0) > 0 for own in signs)]
    differences = {name: math.log(signs[1][name] / signs[0][name]) for name in known}
    differences["blur"] = math.sqrt(new["blur"]) - math.sqrt(old["blur"])
    return terms | {f"{name}_difference": difference**2 for name, difference in differences.items()}


@cache
def fitted() -> dict[str, dict[str, float]]:
    """The content of uncertainty.json."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
