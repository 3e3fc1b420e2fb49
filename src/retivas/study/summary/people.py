"""One subject's photographs of one visit as a row of people.csv."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag
from retivas.core.quantities import QUANTITIES
from retivas.study.cameras import Camera, same_size
from retivas.study.subjects import Photo, Row

PEOPLE, PEOPLE_FORMAT = "people.csv", 2
LEADING = ("subject", "visit", "n_eyes", "n_photographs", "n_excluded", "flags")
MAIN = (
    *("crae_px", "crve_px", "crae_um", "crve_um", "avr"),
    *("crae_px_temporal", "crve_px_temporal", "crae_um_temporal", "crve_um_temporal", "avr_temporal"),
    *("tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density", "cup_disc_ratio"),
)
"""The measurements by which groups are compared."""
MEASUREMENTS = tuple(dict.fromkeys([*MAIN, *(name for own in QUANTITIES for name, _, _ in own.columns())]))
VALUE_COLUMNS = tuple(column for name in MEASUREMENTS for column in (name, f"{name}_sd") if column in COLUMNS)
MIXED_PIXELS = "mixed_pixels"
"""The flag of a row whose lengths in pixels, or on false scales, are blank as its photographs' pixels differ."""

_VALUES = [VALUE_COLUMNS.index(name) for name in MEASUREMENTS]
_SDS = [VALUE_COLUMNS.index(f"{name}_sd") if f"{name}_sd" in COLUMNS else -1 for name in MEASUREMENTS]
_IN_PIXELS, _IN_MICRONS = (np.array([COLUMNS[name].unit == unit for name in VALUE_COLUMNS]) for unit in ("px", "um"))


@dataclass(frozen=True)
class Person:
    """One subject at one visit."""

    eyes: dict[str, list[Photo]]
    """The photographs that were used, by side."""
    excluded: list[str]
    """The flag of each photograph that was left out."""
    values: np.ndarray
    """For each of `VALUE_COLUMNS`, or NaN."""
    mixed_pixels: bool

    @property
    def used(self) -> list[Photo]:
        return [photo for own in self.eyes.values() for photo in own]


def combine(photos: list[Photo], false_scales: Collection[Camera] = ()) -> Person:
    """Average each eye's usable photographs, weighting each by its precision, and then the two eyes equally.

    A photograph of unknown side joins the one eye that is known. It is left out if both are. Microns from a camera
    among `false_scales` are not averaged with another's.
    """
    excluded = [photo.cause for photo in photos if not photo.usable]
    eyes: dict[str, list[Photo]] = defaultdict(list)
    sides = sorted({photo["eye"] for photo in photos if photo.usable} - {""}) or [""]
    for photo in (photo for photo in photos if photo.usable):
        if photo["eye"] or len(sides) == 1:
            eyes[photo["eye"] or sides[0]].append(photo)
        else:
            excluded.append(Flag.NO_EYE)
    per_eye = [_mean([_numbers(photo.cells) for photo in own], by_precision=True) for own in eyes.values()]
    values = _mean(per_eye, by_precision=False) if eyes else np.full(len(VALUE_COLUMNS), np.nan)
    if mixed := pixels_differ([photo.cells for own in eyes.values() for photo in own]):
        values[_IN_PIXELS] = np.nan
    cameras = {photo.camera for own in eyes.values() for photo in own}
    if len(cameras) > 1 and not cameras.isdisjoint(false_scales):
        values[_IN_MICRONS], mixed = np.nan, True
    return Person(dict(eyes), excluded, values, mixed)


def pixels_differ(rows: list[Row]) -> bool:
    """Whether photographs have pixels of different sizes, going by their fields and by any scales that were given."""
    fields = (number(row, "field_diameter_px") for row in rows)
    return not (same_size(*filter(None, fields)) and same_size(*filter(None, map(given_scale, rows))))


def given_scale(row: Row) -> float | None:
    """The camera's microns per pixel, unless that is unknown or was estimated from this eye's own disc."""
    return None if Flag.SCALE_ESTIMATED in row["flags"] else number(row, "microns_per_pixel")


def number(row: Row, name: str) -> float | None:
    """A cell as a number, or None if it is blank."""
    return float(row[name]) if row[name] else None


def mean_of(values: Iterable[float | None]) -> float:
    """The mean of those that are known, or NaN."""
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else math.nan


def _numbers(row: Row) -> np.ndarray:
    return np.array([float(row[name] or "nan") for name in VALUE_COLUMNS])


def _mean(rows: list[np.ndarray], *, by_precision: bool) -> np.ndarray:
    """Uncertainties weigh relative to their values, or the mean would lean toward the smaller ones."""
    if len(rows) == 1:
        return rows[0]
    # The last column, of NaN, is the uncertainty of the measurements that have none.
    table = np.column_stack([rows, np.full(len(rows), np.nan)])
    values, sds = table[:, _VALUES], table[:, _SDS]
    known, mean = np.isfinite(values), np.full(table.shape[1], np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        weights = np.where(known, (values / sds) ** 2 if by_precision else 1, 0)
        weights = np.where((np.isfinite(weights) & ((weights > 0) == known)).all(axis=0), weights, known)
        shares = weights / weights.sum(axis=0)
    mean[_SDS] = np.sqrt(((shares * np.where(known, sds, 0)) ** 2).sum(axis=0))
    mean[_VALUES] = (shares * np.where(known, values, 0)).sum(axis=0)
    return mean[:-1]
