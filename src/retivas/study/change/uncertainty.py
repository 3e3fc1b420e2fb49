"""The uncertainty of a change, from a model fitted to the changes found between real repeats of one eye."""

import json
import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from retivas.measure.uncertainty import MAX_RELATIVE_SD, photograph_terms
from retivas.study.registration import Registration

WEIGHTS_FILE = Path(__file__).with_name("uncertainty.json")
"""Each family's weight for each term. `benchmarks/changes.py --fit` writes it."""
_OTHER_SCALE, _MOST_SHADOW = 0.05, 0.02


@dataclass(frozen=True)
class Estimate:
    """The logarithm of a follow-up's value over its baseline's, and what bears on its error."""

    log_ratio: float
    family: str
    terms: dict[str, float]
    """The variance of `log_ratio` is the weighted sum of these."""

    @property
    def log_sd(self) -> float:
        weights = _weights()[self.family]
        return math.sqrt(sum(weight * self.terms.get(name, 0) for name, weight in weights.items()))

    @property
    def too_uncertain(self) -> bool:
        """Whether the photographs alone make it useless. Scatter is left out, as vessels may truly change unequally."""
        return replace(self, terms=self.terms | {"scatter": 0}).log_sd > MAX_RELATIVE_SD[self.family]

    @property
    def pct(self) -> float:
        return 100 * math.expm1(self.log_ratio)

    @property
    def pct_sd(self) -> float:
        """Taken midway between the two values, so that a fall is no surer than the rise that undoes it."""
        return 100 * math.exp(self.log_ratio / 2) * self.log_sd


def pair_terms(registration: Registration, radius_px: float) -> dict[str, float]:
    """What the two photographs' quality, and their differences, add to the error of every change between them."""
    signs = [lines.findings.quality.signs for lines in (registration.baseline, registration.follow_up)]
    old, new = photograph_terms(signs[0], radius_px), photograph_terms(signs[1], radius_px * registration.scale)
    terms = {name: term + new[name] for name, term in old.items()}
    # A shadow hints at a poor photograph, but what it hides is not compared, so a larger one adds no more.
    terms["shadow"] = min(terms["shadow"], _MOST_SHADOW)
    # Another camera, or another setting of one, shows in the scale.
    terms["other_camera"] = min((math.log(registration.scale) / _OTHER_SCALE) ** 2, 1)
    if not all("blur_px" in own for own in signs):
        return terms | {"blur_unknown": 1.0}
    known = [name for name in ("contrast", "vessels") if all(own.get(name, 0) > 0 for own in signs)]
    differences = {name: math.log(signs[1][name] / signs[0][name]) for name in known}
    differences["blur"] = math.sqrt(new["blur"]) - math.sqrt(old["blur"])
    return terms | {f"{name}_difference": difference**2 for name, difference in differences.items()}


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
