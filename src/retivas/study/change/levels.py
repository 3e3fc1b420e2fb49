"""Each photograph's own level of calibre, and its error, from the changes between the photographs of one eye."""

from collections.abc import Sequence

import numpy as np

from retivas.study.change.measure import Change
from retivas.study.change.tables import CALIBRES
from retivas.study.change.uncertainty import Estimate

_NEIGHBOURS = 4
"""A follow-up is compared with the baseline, and with this many of the follow-ups before it."""
_LEAST_SHARE = 0.25
"""A photograph is taken to cause at least this share of the variance of its best pair."""


def levels(changes: Sequence[Change]) -> list[dict[str, tuple[float, float]]]:
    """For the baseline and then each follow-up: the logarithm of each calibre, from the first's, and its variance.

    The variances leave out any change of camera, which is not one photograph's own error.
    """
    pairs = {(0, later): change.calibres for later, change in enumerate(changes, 1)}
    for later in range(2, len(changes) + 1):
        for earlier in range(max(later - _NEIGHBOURS, 1), later):
            pairs[earlier, later] = changes[later - 1].calibres_since(changes[earlier - 1])
    found: list[dict[str, tuple[float, float]]] = [{} for _ in range(len(changes) + 1)]
    for name in CALIBRES:
        given = {pair: own for pair, estimates in pairs.items() if isinstance(own := estimates[name], Estimate)}
        for photograph, level in _solved(given).items() if given else ():
            found[photograph][name] = level
    return found


def _solved(changes: dict[tuple[int, int], Estimate]) -> dict[int, tuple[float, float]]:
    """A change is the difference of two levels, and its variance the sum of theirs. Least squares fits both."""
    linked = set(min(changes))
    while more := {end for pair in changes if not linked.isdisjoint(pair) for end in pair} - linked:
        linked |= more
    photographs, pairs = np.array(sorted(linked)), [pair for pair in changes if pair[0] in linked]
    earlier, later = (np.equal.outer(ends, photographs) * 1.0 for ends in zip(*pairs, strict=True))
    ratios = np.array([changes[pair].log_ratio for pair in pairs])
    variances = np.array([changes[pair].variance(without=("other_camera",)) for pair in pairs])
    level = np.linalg.lstsq((later - earlier) / np.sqrt(variances)[:, None], ratios / np.sqrt(variances))[0]
    own = np.linalg.lstsq((later + earlier) / variances[:, None], np.ones(len(pairs)))[0]
    own = np.maximum(own, _LEAST_SHARE * np.where(later + earlier, variances[:, None], np.inf).min(axis=0))
    return dict(zip(photographs.tolist(), zip((level - level[0]).tolist(), own.tolist(), strict=True), strict=True))
