"""Each group's difference from the first, by least squares, with an interval that assumes no equal spreads.

The variance is the sandwich estimate HC2 (MacKinnon and White 1985), summed by person, and the degrees of freedom are
Satterthwaite's. So with nothing allowed for, this is Welch's test of separate people, and the paired test of the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_CONFIDENCE = 0.95
_SPARE_PEOPLE = 2
"""A model needs this many more rows than it has terms."""


@dataclass(frozen=True)
class Contrast:
    """A difference with its 95% confidence interval."""

    estimate: float
    low: float
    high: float
    p: float
    n: int
    """The people of the two groups from whom it comes."""

    @property
    def clear(self) -> bool:
        """Whether the interval excludes zero."""
        return self.low > 0 or self.high < 0


def contrasts(
    values: np.ndarray, groups: np.ndarray, people: np.ndarray, covariates: Sequence[np.ndarray] = ()
) -> dict[int, Contrast | None]:
    """Give each group's difference from group 0. It is None where the covariates cannot be told from the group.

    The arrays have a row for each person in each group. One with a NaN, or whose group is negative, is left out, and
    so is a group that has only one.

    >>> found = contrasts(np.array([1.0, 2, 3, 5, 6, 7]), np.array([0, 0, 0, 1, 1, 1]), np.arange(6))[1]
    >>> print(f"{found.estimate:.2f} ({found.low:.2f} to {found.high:.2f})")
    4.00 (1.73 to 6.27)
    """
    from scipy.special import stdtr, stdtrit

    table = np.column_stack([values, *covariates])
    kept = np.isfinite(table).all(axis=1) & (groups >= 0)
    sizes = np.bincount(groups[kept], minlength=max(groups.max(initial=0), 0) + 1)
    present = np.flatnonzero(sizes > 1)
    if len(present) < 2 or present[0] != 0:
        return {}
    kept &= np.isin(groups, present)
    table, groups, people = table[kept], groups[kept], people[kept]
    table = table[:, (np.ptp(table, axis=0) > 0) | (np.arange(table.shape[1]) == 0)]
    table -= table[0]
    others = table[:, 1:] / table[:, 1:].std(axis=0)
    design = np.column_stack([np.ones(len(groups)), np.equal.outer(groups, present[1:]), others])
    inverse = np.linalg.pinv(design, rtol=1e-9)
    fit, leverage = inverse @ table[:, 0], np.einsum("ij,ji->i", design, inverse)
    misses = (table[:, 0] - design @ fit) / np.sqrt(np.maximum(1 - leverage, 1e-9))
    spare = len(groups) - leverage.sum()

    found: dict[int, Contrast | None] = {}
    for term, group in enumerate(present[1:].tolist(), 1):
        if inverse[term] @ design[:, term] < 1 - 1e-6 or spare < _SPARE_PEOPLE - 1e-6:
            found[group] = None
            continue
        scores, n = inverse[term] * misses, len(np.unique(people[np.isin(groups, (0, group))]))
        sd, parts = np.linalg.norm(np.bincount(people, scores)), np.bincount(groups, scores**2)[present] + 1e-100
        freedom = parts.sum() ** 2 / (parts**2 / (sizes[present] - 1)).sum() * spare / (len(groups) - len(present))
        freedom = min(max(freedom, 1), n - 1)
        estimate, reach = float(fit[term]), float(stdtrit(freedom, (1 + _CONFIDENCE) / 2) * sd)
        if abs(estimate) <= 1e-9 * np.abs(table[:, 0]).max():
            estimate = 0.0
        p = 2 * float(stdtr(freedom, -abs(estimate) / sd)) if sd else float(estimate == 0)
        found[group] = Contrast(estimate, estimate - reach, estimate + reach, p, n)
    return found
