"""What else differs between the groups, and could explain a difference in the vessels."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from retivas.study.summary.regression import contrasts
from retivas.study.summary.sample import Sample, indicators

_CHANCE = 0.01
"""Something differs if its p is under this. It is strict, as about ten things are checked."""
_NEGLIGIBLE = 0.1
"""Nor does it differ by under this many standard deviations, however large the study."""
_MOST_CAMERAS, _CAMERA_GAP = 8, 25
"""A camera whose share of two groups differs by this many points can move their difference, even if chance did it."""
EXCLUSIONS, CAMERA, CAMERA_CHANGE = "exclusions", "camera", "changes of camera"

_CHECKED = {
    "excluded": (EXCLUSIONS, "photographs excluded, %"),
    "no_avr": (EXCLUSIONS, "usable photographs without an AVR, %"),
    "blur": ("blur", "blur, % of the disc's diameter"),
    "visible_share": ("visible share", "visible share of the field, %"),
    "quality": ("quality", "quality score, %"),
    "zone_coverage": ("framing", "zone B in view, %"),
    "disc_offset": ("framing", "disc's distance from the centre, % of the field's radius"),
    "disc_size": ("the disc's size", "disc's diameter, % of the field's"),
    "corrected": ("corrections", "photographs corrected by a person, %"),
    "magnified": ("magnification", "photographs corrected for the eye's length, %"),
    "camera_changed": (CAMERA_CHANGE, "eyes that changed camera, %"),
}
"""For each column of the sample: the cause that it is a sign of, and what its mean is."""
_ONLY_IF_ANY = ("corrected", "magnified", "camera_changed")


@dataclass(frozen=True)
class Factor:
    """Something about the photographs that moves measurements, and whether the groups differ in it."""

    cause: str
    name: str
    means: dict[str, float | None]
    """By group, over people."""
    p: float | None
    """The smallest for any group against the reference, by ranks, times the number of those groups."""
    differs: bool
    values: np.ndarray = field(repr=False, compare=False)


def factors(sample: Sample) -> list[Factor]:
    """Check everything that is known of anybody."""
    return [_checked(sample, *found) for found in _columns(sample) if np.isfinite(found[2]).any()]


def as_covariates(found: list[Factor]) -> list[np.ndarray]:
    """Columns that allow for factors and lose nobody: an unknown value is zero, beside a column that says so."""
    return [part for factor in found for part in (np.nan_to_num(factor.values), np.isnan(factor.values) * 1.0)]


def trimmed_bounds(sample: Sample, values: np.ndarray, group: int) -> tuple[float, float]:
    """The range of a group's difference from the first, if the surplus of people without a value were the extremes.

    The group with more values loses its highest, or its lowest, until both have the same share (Lee 2009).
    """
    own = [values[sample.compared == number] for number in (0, group)]
    share = min(np.isfinite(part).mean() for part in own)
    ends = [(np.sort(part[np.isfinite(part)]), max(round(share * len(part)), 1)) for part in own]
    (first_low, first_high), (low, high) = ((known[:kept].mean(), known[-kept:].mean()) for known, kept in ends)
    return float(low - first_high), float(high - first_low)


def _columns(sample: Sample) -> Iterator[tuple[str, str, np.ndarray]]:
    for column, (cause, name) in _CHECKED.items():
        if column not in _ONLY_IF_ANY or (sample[column] > 0).any():
            yield cause, name, 100 * sample[column]
    for code, taken in indicators(sample["camera"], _MOST_CAMERAS).items():
        yield CAMERA, f"camera: {sample.cameras[code]}, % of people", 100 * taken


def _checked(sample: Sample, cause: str, name: str, values: np.ndarray) -> Factor:
    known = np.isfinite(values)
    parts = {group: values[known & (sample.groups == number)] for number, group in enumerate(sample.names)}
    _, tied, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(values), np.nan)
    ranks[known] = (counts.cumsum() - counts / 2)[tied]
    found = [own for own in contrasts(ranks, sample.compared, sample.people).values() if own]
    differs = any(
        own.p * len(found) < _CHANCE and abs(own.estimate) > _NEGLIGIBLE * ranks[known].std() for own in found
    )
    p = min(min(own.p for own in found) * len(found), 1) if found else None
    means = {group: float(part.mean()) if len(part) else None for group, part in parts.items()}
    if cause == CAMERA and found:
        shares = [mean for group, mean in means.items() if group and mean is not None]
        differs |= max(shares) - min(shares) >= _CAMERA_GAP
    return Factor(cause, name, means, p, differs, values)
