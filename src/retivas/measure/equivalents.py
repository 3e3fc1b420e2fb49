"""Central retinal artery and vein equivalents from the widths of the largest vessels."""

from collections.abc import Callable, Sequence

import numpy as np

from retivas.core.vessels import Label

MOST_VESSELS, FEWEST_VESSELS = 6, 4


def knudtson(widths: Sequence[float], label: Label) -> float:
    """Combine the six widest of some vessels by the formula of Knudtson et al. (2003).

    Args:
        widths: The widths of arteries or of veins, in any unit and any order.
        label: `Label.ARTERY` or `Label.VEIN`.

    Returns:
        CRAE or CRVE, in the same unit.

    >>> round(knudtson([100, 90, 80, 70, 60, 50], Label.ARTERY), 2)
    134.42
    """
    return float(knudtson_rows(np.array([widths], float), label)[0])


def knudtson_rows(widths: np.ndarray, label: Label) -> np.ndarray:
    """`knudtson` of each row of an (M, N) array."""
    factor = 0.88 if label == Label.ARTERY else 0.95
    return _combine(widths, lambda narrow, wide: factor * np.hypot(narrow, wide))


def parr_hubbard(widths_um: Sequence[float], label: Label) -> float:
    """Combine the six widest of some vessels by the Parr-Hubbard formulas, paired as Knudtson pairs them.

    Args:
        widths_um: The widths of arteries or of veins. The formulas hold in microns only.
        label: `Label.ARTERY` or `Label.VEIN`.

    Returns:
        CRAE or CRVE in microns. It is not ARIC's value, which came from every vessel in the zone.

    >>> round(parr_hubbard([130, 115, 100, 90, 80, 70], Label.VEIN), 2)
    198.18
    """

    def trunk(narrow: np.ndarray, wide: np.ndarray) -> np.ndarray:
        if label == Label.ARTERY:
            return np.sqrt(np.maximum(0.87 * narrow**2 + 1.01 * wide**2 - 0.22 * narrow * wide - 10.76, 0))
        return np.sqrt(0.72 * narrow**2 + 0.91 * wide**2 + 450.05)

    return float(_combine(np.array([widths_um], float), trunk)[0])


def _combine(widths: np.ndarray, trunk: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """In each row, pair the widest of the six widest with the narrowest, carry an odd one, and repeat."""
    left = np.sort(widths)[:, -MOST_VESSELS:]
    while pairs := left.shape[1] // 2:
        left = np.sort(np.hstack([trunk(left[:, :pairs], left[:, ::-1][:, :pairs]), left[:, pairs:-pairs]]))
    return left[:, 0]
