"""Each group's difference from the reference: as it is, adjusted, and allowing for whatever else differs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retivas.study.summary.bias import CAMERA_CHANGE, EXCLUSIONS, Factor, as_covariates, trimmed_bounds
from retivas.study.summary.regression import Contrast, contrasts
from retivas.study.summary.sample import RATES, Sample


@dataclass(frozen=True)
class Difference:
    """A group's mean less the reference's. A contrast is None if what it allows for cannot be told from the group."""

    measurement: str
    group: str
    plain: Contrast
    adjusted: Contrast | None
    """For the columns of `adjust`. Without any, it is `plain`."""
    allowed: dict[tuple[str, ...], Contrast | None]
    """`adjusted`, allowing also for each cause in which the groups differ, and last for all of them together."""
    bounds: tuple[float, float] | None
    """If the groups differ in exclusions: how far those could move `plain`."""

    @property
    def causes(self) -> tuple[str, ...]:
        return next(reversed(self.allowed), ())


def differences(sample: Sample, found: list[Factor]) -> Iterator[Difference]:
    differing = [factor for factor in found if factor.differs]
    for name, values in sample.measurements.items():
        plain = _fitted(sample, values, [])
        adjusted = _fitted(sample, values, sample.covariates) if sample.adjust else plain
        passed_over = (EXCLUSIONS,) if name in RATES else (EXCLUSIONS, CAMERA_CHANGE)
        causes = tuple(dict.fromkeys(factor.cause for factor in differing if factor.cause not in passed_over))
        allowed = {
            chosen: _fitted(
                sample, values, sample.covariates + as_covariates([f for f in differing if f.cause in chosen])
            )
            for chosen in dict.fromkeys([*zip(causes), causes] if causes else ())
        }
        lost = any(factor.cause == EXCLUSIONS for factor in differing)
        for group, contrast in plain.items():
            if contrast:
                own = {chosen: fits.get(group) for chosen, fits in allowed.items()}
                bounds = trimmed_bounds(sample, values, group) if lost else None
                yield Difference(name, sample.names[group], contrast, adjusted.get(group), own, bounds)


def _fitted(sample: Sample, values: np.ndarray, covariates: list[np.ndarray]) -> dict[int, Contrast | None]:
    return contrasts(values, sample.compared, sample.people, covariates)
