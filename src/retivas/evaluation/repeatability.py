"""How well a measurement repeats between photographs of one eye."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class Repeatability:
    """Refusing hard photographs improves every other figure, so none should be given without `share_with_value`."""

    photographs: int
    """Those of eyes that were photographed more than once."""
    share_with_value: float | None
    eyes: int
    """Those with two values or more, from which the figures below come."""
    within_eye_sd_pct: float | None
    """The pooled standard deviation of values about their eye's mean, as a percent of that mean."""
    icc: float | None
    """The one-way intraclass correlation of single measurements, ICC(1,1), for groups of any size."""
    within_one: float | None
    """The share of pairs that differ by no more than the two uncertainties combined. About 0.68 if those are true."""
    within_two: float | None
    """The same for twice that. About 0.95."""


def repeatability(readings: Iterable[tuple[Hashable, float | None, float | None]]) -> Repeatability:
    """The figures for one measurement, from each photograph's eye, value and standard uncertainty.

    A blank value or uncertainty is None or NaN. A figure that the readings cannot give is None.

    >>> found = repeatability([("a", 99, 1), ("a", 101, 1), ("b", 202, 4), ("b", 198, 4), ("b", None, None)])
    >>> print(f"{found.within_eye_sd_pct:.2f} {found.icc:.3f}", found.share_with_value, found.within_one)
    1.41 0.999 0.8 0.5
    """
    by_eye: dict[Hashable, list[tuple[float, float]]] = defaultdict(list)
    for eye, value, sd in readings:
        by_eye[eye].append((math.nan if value is None else value, math.nan if sd is None else sd))
    repeated = [group for group in by_eye.values() if len(group) > 1]
    measured = [[reading for reading in group if math.isfinite(reading[0])] for group in repeated]
    photographs = sum(map(len, repeated))
    share = sum(map(len, measured)) / photographs if photographs else None
    measured = [group for group in measured if len(group) > 1]
    misses = [
        abs(first - second) / combined
        for group in measured
        for (first, first_sd), (second, second_sd) in itertools.combinations(group, 2)
        if (combined := math.hypot(first_sd, second_sd)) > 0
    ]
    one, two = (fmean(miss <= limit for miss in misses) if misses else None for limit in (1, 2))
    groups = [[value for value, _ in group] for group in measured]
    relative = [[100 * value / mean for value in group] for group in groups if (mean := fmean(group))]
    sd_pct = math.sqrt(_variance_within(relative)) if relative else None
    return Repeatability(photographs, share, len(groups), sd_pct, _icc(groups), one, two)


def _variance_within(groups: list[list[float]]) -> float:
    squares = sum(
        (value - mean) ** 2 for group, mean in zip(groups, map(fmean, groups), strict=True) for value in group
    )
    return squares / sum(len(group) - 1 for group in groups)


def _icc(groups: list[list[float]]) -> float | None:
    if len(groups) < 2:
        return None
    count, mean, within = sum(map(len, groups)), fmean(itertools.chain(*groups)), _variance_within(groups)
    between = sum(len(group) * (fmean(group) - mean) ** 2 for group in groups) / (len(groups) - 1)
    size = (count - sum(len(group) ** 2 for group in groups) / count) / (len(groups) - 1)
    total = between + (size - 1) * within
    return (between - within) / total if total else None
