"""How well graders agree with each other, and with the automatic values."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from retivas.core.columns import COLUMNS
from retivas.corrections.gradings import Grading
from retivas.evaluation.repeatability import repeatability

AUTOMATIC = "automatic"
_COMPARED = ("crae_px", "crve_px", "avr", "tortuosity_artery", "tortuosity_vein", "cup_disc_ratio")
_LIMITS_IN_SDS = 1.96
FEWEST_PHOTOGRAPHS = 10
"""With fewer, the limits, the ICC and kappa are mostly chance, and are not given."""


@dataclass(frozen=True)
class Agreement:
    """One grader against another, or against the automatic values, on the photographs that both gave a value."""

    grader: str
    against: str
    measurement: str
    """A column of results.csv, or `verdict`."""
    photographs: int
    difference_pct: float | None = None
    """The mean of the grader's value less the other's, as a percent of the two's mean."""
    limits_pct: tuple[float, float] | None = None
    """Between which 95% of those differences lie (Bland and Altman 1986)."""
    icc: float | None = None
    """One-way, so a constant difference lowers it too."""
    same_pct: float | None = None
    """Of the verdicts."""
    kappa: float | None = None
    """Cohen's, of the verdicts."""


def agreements(gradings: Iterable[Grading]) -> list[Agreement]:
    """Compare all gradings of each photograph, which must come together."""
    pairs: dict[tuple[str, str, str], list[tuple[Any, Any]]] = defaultdict(list)
    for _, together in itertools.groupby(gradings, key=lambda grading: grading.folder):
        own = sorted(together, key=lambda grading: (grading.second, grading.grader))
        automatic = own[0].automatic | {"verdict": "accepted" if own[0].automatic["status"] == "ok" else "rejected"}
        rows = [(AUTOMATIC, automatic), *((_name(found), found.values | {"verdict": found.verdict}) for found in own)]
        for (against, first), (grader, second) in itertools.combinations(rows, 2):
            pairs[grader, against, "verdict"].append((first["verdict"], second["verdict"]))
            for name in _COMPARED:
                if first.get(name) and second.get(name):
                    pairs[grader, against, name].append((_comparable(first, name), _comparable(second, name)))
    order = sorted(pairs, key=lambda key: (key[1] == AUTOMATIC, *key[:2], ("verdict", *_COMPARED).index(key[2])))
    return [(_of_verdicts if key[2] == "verdict" else _of_values)(key, pairs[key]) for key in order]


def _name(grading: Grading) -> str:
    return f"{grading.grader or 'unnamed'} ({'second' if grading.second else 'first'} grading)"


def _comparable(row: Mapping[str, Any], name: str) -> float:
    """Pixels become shares of the field, or a mixture of cameras would pass for differences between eyes."""
    return float(row[name] / row["field_diameter_px"] if COLUMNS[name].unit == "px" else row[name])


def _of_values(key: tuple[str, str, str], pairs: list[tuple[float, float]]) -> Agreement:
    percents = [200 * (second - first) / (first + second) for first, second in pairs]
    if len(pairs) < FEWEST_PHOTOGRAPHS:
        return Agreement(*key, len(pairs), fmean(percents))
    mean, reach = fmean(percents), _LIMITS_IN_SDS * stdev(percents)
    icc = repeatability((eye, value, None) for eye, pair in enumerate(pairs) for value in pair).icc
    return Agreement(*key, len(pairs), mean, (mean - reach, mean + reach), icc)


def _of_verdicts(key: tuple[str, str, str], pairs: list[tuple[str, str]]) -> Agreement:
    same = fmean(first == second for first, second in pairs)
    first, second = (fmean(verdict == "accepted" for verdict in own) for own in zip(*pairs, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    return Agreement(
        *key,
        len(pairs),
        same_pct=100 * same,
        kappa=(same - chance) / (1 - chance) if chance < 1 and len(pairs) >= FEWEST_PHOTOGRAPHS else None,
    )
