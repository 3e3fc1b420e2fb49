"""Which eye a photograph shows, and whether it is the right way up."""

import numpy as np

from retivas.core.flags import Flag
from retivas.core.frame import Frame
from retivas.core.types import Disc, Eye, Fovea
from retivas.landmarks.regions import from_disc

_MIN_CONFIDENCE, _MIN_CONFIDENCE_TO_CONTRADICT = 0.85, 0.95
_LOG_ODDS_PER_DEGREE = 0.8
"""The fovea lies about 6.5 degrees below the disc, with an SD of 4. So each degree above it adds this much evidence."""
_MAX_LOG_ODDS, _MAX_LOG_ODDS_WITHOUT_FOVEA = 0.5, 1.5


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


def is_upside_down(disc: Disc, fovea: Fovea | None, log_odds: float) -> bool:
    """Weigh the fovea's height against the disc's together with the gate network's `log_odds`."""
    if fovea is None:
        return log_odds > _MAX_LOG_ODDS_WITHOUT_FOVEA
    above = np.degrees(np.arctan2(disc.row - fovea.row, abs(fovea.column - disc.column)))
    return bool(log_odds + _LOG_ODDS_PER_DEGREE * above > _MAX_LOG_ODDS)


def decide(given: Eye | None, left: float | None, upside_down: bool) -> tuple[Eye | None, float | None, Flag | None]:
    """Return the eye to report, the confidence in one that was not given, and any doubt about it.

    A left eye that is turned upside down looks like a right one, and one that is only flipped does not. So the eye of
    such a photograph is not told, and a given one is not contradicted.
    """
    if left is None:
        return given, None, None
    if upside_down:
        return given, None, Flag.UPSIDE_DOWN
    seen: Eye = "left" if left > 0.5 else "right"
    confidence = max(left, 1 - left)
    if given is not None:
        return (
            given,
            None,
            Flag.EYE_CONTRADICTED if seen != given and confidence >= _MIN_CONFIDENCE_TO_CONTRADICT else None,
        )
    return (seen, confidence, None) if confidence >= _MIN_CONFIDENCE else (None, None, None)
