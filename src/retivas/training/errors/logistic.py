"""Fitting the weights of named signs to what was found to be so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from retivas.core.fitted import Signs

_RIDGE = 0.05


class Choices(NamedTuple):
    """Cases that each have several options. The arrays have a row for each option, and each case's rows together."""

    signs: Signs
    case: np.ndarray
    right: np.ndarray
    """A case may have several right options, and has at least one."""
    weight: np.ndarray


def yes_or_no(signs: Signs, yes: np.ndarray, no: np.ndarray) -> Choices:
    """The cases of a logistic model, from how much evidence there is for either answer about each thing."""
    weight = np.concatenate([yes, no])
    kept = np.flatnonzero(weight > 0)
    is_yes = kept < len(yes)
    options = {name: np.column_stack([sign[kept % len(yes)], 0 * kept]).ravel() for name, sign in signs.items()}
    right = np.column_stack([is_yes, ~is_yes]).ravel()
    return Choices(options, np.arange(len(kept)).repeat(2), right, weight[kept].repeat(2))


def most_likely_weights(parts: Sequence[Choices], *, without: str = "") -> dict[str, float]:
    """The weights under which the right options are most likely, if each is chosen by the softmax of its score."""
    names = [name for name in parts[0].signs if name != without]
    design = np.vstack([np.column_stack([part.signs[name] for name in names]) for part in parts]).astype(float)
    opens = np.concatenate([np.diff(part.case, prepend=-1) != 0 for part in parts])
    right, weight = (np.concatenate([getattr(part, name) for part in parts]) for name in ("right", "weight"))
    case, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = design @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, firsts)[case]) + 1e-30
        every, good = np.add.reduceat(odds, firsts), np.add.reduceat(odds * right, firsts)
        slope = (weight * odds * (1 / every[case] - right / good[case])) @ design
        return weight[firsts] @ np.log(every / good) + _RIDGE * weights @ weights, slope + 2 * _RIDGE * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="BFGS", options={"gtol": 1e-2})
    return {name: float(f"{value:.3g}") for name, value in zip(names, best.x, strict=True)}
