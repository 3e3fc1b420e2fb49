"""Central retinal artery and vein equivalents from the widths of the largest vessels."""

import math
from collections.abc import Callable, Iterable

from retivas.types import Label

MOST_VESSELS, FEWEST_VESSELS = 6, 4


def knudtson(widths: Iterable[float], label: Label) -> float:
    """Knudtson et al. (2003), in any unit.

    >>> round(knudtson([100, 90, 80, 70, 60, 50], Label.ARTERY), 2)
    134.42
    """
    factor = 0.88 if label == Label.ARTERY else 0.95
    return _combine(widths, lambda narrow, wide: factor * math.hypot(narrow, wide))


def parr_hubbard(widths_um: Iterable[float], label: Label) -> float:
    """The Parr-Hubbard formulas, which hold in microns only, with Knudtson's pairing.

    >>> round(parr_hubbard([130, 115, 100, 90, 80, 70], Label.VEIN), 2)
    198.18
    """
    if label == Label.ARTERY:
        return _combine(widths_um, lambda a, b: math.sqrt(max(0.87 * a**2 + 1.01 * b**2 - 0.22 * a * b - 10.76, 0)))
    return _combine(widths_um, lambda a, b: math.sqrt(0.72 * a**2 + 0.91 * b**2 + 450.05))


def _combine(widths: Iterable[float], trunk: Callable[[float, float], float]) -> float:
    """Pair the widest of the six widest with the narrowest, carry an odd one, and repeat until one is left."""
    left = sorted(widths)[-MOST_VESSELS:]
    while len(left) > 1:
        pairs = len(left) // 2
        left = sorted([trunk(left[i], left[-1 - i]) for i in range(pairs)] + left[pairs : len(left) - pairs])
    return left[0]
