"""What equivalents lose to vessels that are never seen, learnt from sights of one eye that are framed differently."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from retivas.core.fitted import Signs
from retivas.core.vessels import Label
from retivas.measure.calibre import CLASSES
from retivas.measure.regions import MIN_COVERAGE, Region, standard_regions
from retivas.measure.suite import Survey

_MAX_LOSS, _RIDGE = 0.5, 0.02

Framed = dict[Label, tuple[float, Signs]]
"""For each class: the logarithm of zone B's equivalent with no allowance for framing, and what is unaccounted for."""


def framed(survey: Survey) -> Framed:
    zone, found = standard_regions(survey.findings)["zone_b"], {}
    if isinstance(zone, Region) and survey.coverage(zone) >= MIN_COVERAGE:
        for label in CLASSES:
            equivalent = survey.calibres.equivalent("zone_b", label)
            if isinstance(value := equivalent.reading.value, float):
                signs = survey.calibres.framing.unaccounted(equivalent.chances)
                found[label] = float(np.log(value) - equivalent.reading.terms["framing"] ** 0.5), signs
    return found


def fit_framing(pairs: Sequence[tuple[Framed, Framed, float, float]]) -> dict[str, dict[str, float]]:
    """Each class's loss per share, by non-negative least squares. A pair has its logarithm of scale and its weight."""
    fitted = {}
    for label, (key, _, _) in CLASSES.items():
        rows = []
        for first, second, log_scale, weight in (pair for pair in pairs if label in pair[0] and label in pair[1]):
            (before, signs), (after, other_signs) = first[label], second[label]
            if abs(loss := after - before - log_scale) < _MAX_LOSS:
                rows.append(weight**0.5 * np.array([loss, *(signs[name] - other_signs[name] for name in signs)]))
        # The added rows keep a share that is hardly ever hidden from getting a wild weight.
        table = np.vstack([rows, _RIDGE * np.eye(len(signs) + 1)[1:]])
        fitted[f"{key}_framing"] = dict(zip(signs, nnls(table[:, 1:], table[:, 0])[0].round(3).tolist(), strict=True))
    return fitted
