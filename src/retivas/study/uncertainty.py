"""The uncertainty of a change, from a model fitted to the changes found between real repeats of one eye."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from retivas.study.registration import Registration

WEIGHTS_FILE = Path(__file__).with_name("uncertainty.json")
"""Each family's weight for each term. `benchmarks/changes.py --fit` writes it."""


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
        return float(np.sqrt(sum(weight * self.terms.get(name, 0) for name, weight in weights.items())))

    @property
    def pct(self) -> float:
        return float(100 * np.expm1(self.log_ratio))

    @property
    def pct_sd(self) -> float:
        """Taken midway between the two values, so that a fall is no surer than the rise that undoes it."""
        return float(100 * np.exp(self.log_ratio / 2) * self.log_sd)


def pair_terms(registration: Registration, disc_diameter_px: float) -> dict[str, float]:
    """What the two photographs' differences add to the error of every change between them."""
    old, new = registration.baseline.findings, registration.follow_up.findings
    diameters = np.array([1, registration.scale]) * disc_diameter_px

    def sign(name: str) -> np.ndarray:
        return np.array([findings.quality.signs.get(name, np.nan) for findings in (old, new)])

    blur, contrast = 100 * sign("blur_px") / diameters, np.log(np.maximum(sign("contrast"), 1e-3))
    terms = {
        "floor": 1,
        "blur": (blur**2).sum(),
        "blur_difference": np.ptp(blur) ** 2,
        "contrast_difference": np.ptp(contrast) ** 2,
        "grain": (sign("grain") ** 2).sum(),
        "coarse_pixels": ((100 / diameters) ** 2).sum(),
        "other_optics": min((np.log(registration.scale) / 0.1) ** 2, 1),
        "blur_unknown": np.isnan(blur).any(),
    }
    return {name: float(term) for name, term in terms.items() if np.isfinite(term)}


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
