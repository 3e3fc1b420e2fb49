"""Which eye a photograph shows, and whether it is the right way up."""

import numpy as np

from retivas.core.choices import Eye
from retivas.core.flags import Flag
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea
from retivas.landmarks.regions import from_disc

_MIN_CONFIDENCE, _MIN_CONFIDENCE_TO_CONTRADICT = 0.85, 0.95
_LOG_ODDS_PER_DEGREE = 0.6
"""The evidence in each degree that the fovea lies above the disc.

It lies about 6.5 degrees below, with an SD of 4, which gives 0.8. The outliner sees some of that in the vessels.
"""
_UPRIGHT_BELOW, _UPSIDE_DOWN_ABOVE = -1, 1
"""Between these log odds, it is not known which way up a photograph is."""


def left_probability(
    temporal: np.ndarray, inside: np.ndarray, frame: Frame, disc: Disc, fovea: Fovea | None
) -> float | None:
    """Return the probability of a left eye, whose temporal side lies to the right of the disc if it is upright.

    `temporal` is the landmark network's map in `frame`. The result is None for a photograph that is on its side.
    """
    offsets, radii = from_disc(frame, disc)
    rightward = -offsets[1] if frame.mirrored else offsets[1]
    beside = inside & (radii > 1) & (radii < 3) & (np.abs(rightward) > np.abs(offsets[0]))
    if not beside.any():
        return None
    left = float(np.where(rightward > 0, temporal, 1 - temporal)[beside].mean())
    if fovea is None:
        return left
    if abs(fovea.column - disc.column) < abs(fovea.row - disc.row):
        return None
    # The fovea's side is a second witness, so the odds multiply.
    by_fovea = 0.5 + 0.48 * (fovea.confidence or 1) * np.sign(fovea.column - disc.column)
    return float(left * by_fovea / (left * by_fovea + (1 - left) * (1 - by_fovea)))


def upside_down_odds(by_outliner: float, disc: Disc, fovea: Fovea | None) -> float:
    """Return the log odds that a photograph is upside down, from the outliner's and from the fovea's height."""
    above = np.degrees(np.arctan2(disc.row - fovea.row, abs(fovea.column - disc.column))) if fovea else 0
    return float(by_outliner + _LOG_ODDS_PER_DEGREE * above)


def decide(given: Eye | None, left: float, upside_down: float) -> tuple[Eye | None, float | None, Flag | None]:
    """Return the eye to report, the confidence in one that was not given, and any doubt about it.

    A left eye that is turned upside down looks like a right one, and one that is only flipped does not. So an eye is
    told, or a given one contradicted, only if the log odds `upside_down` show that the photograph is upright.
    """
    if upside_down > _UPRIGHT_BELOW:
        return given, None, Flag.UPSIDE_DOWN if upside_down > _UPSIDE_DOWN_ABOVE else None
    seen: Eye = "left" if left > 0.5 else "right"
    confidence = max(left, 1 - left)
    if given is not None:
        return (
            given,
            None,
            Flag.EYE_CONTRADICTED if seen != given and confidence >= _MIN_CONFIDENCE_TO_CONTRADICT else None,
        )
    return (seen, confidence, None) if confidence >= _MIN_CONFIDENCE else (None, None, None)
