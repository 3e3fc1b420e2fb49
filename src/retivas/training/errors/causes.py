"""Fitting how a poor photograph's one cause is told, from good photographs that were spoilt in known ways."""

from collections.abc import Iterator, Sequence

import numpy as np

from retivas.analysis.result import Analysis
from retivas.fundus import prepare
from retivas.quality import CAUSES, picture_signs
from retivas.training.errors import spoiling
from retivas.training.errors.logistic import Choices, most_likely_weights

_GOOD = 0.85
_SPOILERS = {"blur": spoiling.blurred, "haze": spoiling.hazy, "grain": spoiling.noisy}

Case = tuple[str, dict[str, float]]
"""A cause, and the signs of a picture that has it."""


def cases_of(analysis: Analysis, random: np.random.Generator) -> Iterator[Case]:
    """A good photograph, in which any fault must be the vessels' own, and a copy of it for each other cause."""
    if analysis.fundus and analysis.findings.quality.score > _GOOD:
        yield "few_vessels", picture_signs(analysis.fundus)
        for cause, spoil in _SPOILERS.items():
            yield cause, picture_signs(prepare(spoil(analysis, random)))


def fit_causes(cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """For each cause, the weights of its score."""
    names, options = list(cases[0][1]), np.tile(list(CAUSES), len(cases))
    values = {name: np.repeat([signs[name] for _, signs in cases], len(CAUSES)) for name in names}
    signs = {f"{cause} {name}": values[name] * (options == cause) for cause in CAUSES for name in names}
    right = options == np.repeat([cause for cause, _ in cases], len(CAUSES))
    weights = most_likely_weights([Choices(signs, np.arange(len(options)) // len(CAUSES), right, np.ones(len(right)))])
    return {f"cause_{cause}": {name: weights[f"{cause} {name}"] for name in names} for cause in CAUSES}
