"""Standard uncertainties, from models fitted to the differences between real photographs of one eye."""

import numpy as np

from retivas.measure.readings import Reading

_WEIGHTS = {
    "crae": {"floor": 0.02**2, "scatter": 1, "class": 1},
    "crve": {"floor": 0.02**2, "scatter": 1, "class": 1},
    "avr": {"floor": 0.02**2, "scatter": 1, "class": 1},
    "tortuosity": {"floor": 0.004**2},
    "density": {"floor": 0.04**2},
    "fractal": {"floor": 0.01**2},
}


def relative_sd(reading: Reading, photograph: dict[str, float]) -> float | None:
    """A reading's standard uncertainty over its value, or None if no model covers it."""
    if not reading.family:
        return None
    terms = {"floor": 1.0} | photograph | reading.terms
    return float(np.sqrt(sum(weight * terms.get(name, 0) for name, weight in _WEIGHTS[reading.family].items())))
