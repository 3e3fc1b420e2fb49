"""Standard uncertainties, from a model fitted to the differences between photographs of one eye.

A reading's relative variance is a weighted sum of terms, some of the photograph and some of the reading's own.
`python -m retivas.training.errors` fits the weights of each family of measurements.
"""

import math
from collections.abc import Mapping

from retivas.core.fitted import fitted
from retivas.core.flags import Flag, Note

MAX_RELATIVE_SD = {"crae": 0.1, "crve": 0.1, "avr": 0.12, "tortuosity": 0.02, "density": 0.2, "fractal": 0.05}
"""A value is withheld if the photograph and its framing alone would make it less certain than this."""
_USUAL_SIGNS = {"blur_px": math.nan, "grain": 0.03, "contrast": 0.15, "vessels": 10.0, "visible_share": 1.0}
"""These stand in for the signs that a result lacks."""
_FROM_EARLIER_RELEASES = {"grain": 0.52, "blur_px": 0.72}
"""Releases 0.5.0 and 0.6.0, which stored no redness, judged these on other scales. The factors are median ratios."""
_USUAL_BLUR = 0.01
_CAUSES = {
    **dict.fromkeys(("floor", "blur", "heavy_blur", "grain", "haze", "coarse", "few_vessels"), Flag.TOO_UNCERTAIN),
    **dict.fromkeys(("shadow", "framing", "hidden_arcades"), Flag.TOO_LITTLE_VISIBLE),
    "shift": Flag.VESSEL_LOST,
}
"""The terms that may withhold a value, and what is said if each is the largest."""


def photograph_terms(signs: Mapping[str, float], disc_radius_px: float) -> dict[str, float]:
    """The terms that all of a photograph's readings share. Each is about one, or less, for a usable photograph."""
    if "redness" not in signs:
        signs = {name: sign * _FROM_EARLIER_RELEASES.get(name, 1) for name, sign in signs.items()}
    signs = _USUAL_SIGNS | dict(signs)
    blur = 1.0 if math.isnan(signs["blur_px"]) else signs["blur_px"] / (2 * disc_radius_px) / _USUAL_BLUR
    return {
        "floor": 1.0,
        "blur": blur**2,
        "heavy_blur": (blur / 2) ** 6,
        "grain": (signs["grain"] / 0.1) ** 4,
        "haze": (0.08 / signs["contrast"]) ** 4,
        "coarse": (25 / disc_radius_px) ** 4,
        "few_vessels": (3 / max(signs["vessels"], 1e-3)) ** 4,
        "shadow": (1 / max(signs["visible_share"], 1e-3) - 1) ** 2,
        "equalised": signs.get("equalised", 0.0),
    }


def variances(family: str, terms: Mapping[str, float]) -> dict[str, float]:
    """Each term's part in the relative variance of a family's readings."""
    return {name: weight * terms.get(name, 0) for name, weight in fitted()["variance"][family].items()}


def relative_sd(family: str, terms: Mapping[str, float]) -> float:
    """A standard uncertainty over its value.

    It is never less than the spread of the plausible readings, with a third of any allowance for unseen vessels.
    Repeats alone would make it less, since two photographs of an eye often leave the same vessel in doubt.
    """
    return math.sqrt(
        max(sum(variances(family, terms).values()), terms.get("readings", 0) + terms.get("framing", 0) / 9)
    )


def withheld(family: str, terms: Mapping[str, float]) -> Note | None:
    """Why a value is not given, if the photograph and what it hides would alone make it too uncertain."""
    parts = {name: part for name, part in variances(family, terms).items() if name in _CAUSES}
    if sum(parts.values()) <= MAX_RELATIVE_SD[family] ** 2:
        return None
    return Note(_CAUSES[max(parts, key=parts.__getitem__)])
