"""One subject's photographs of one visit as a row of people.csv."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag
from retivas.errors import UsageError
from retivas.store.formats import TABLE
from retivas.study.subjects import Row

MEASUREMENTS = (
    *("crae_px", "crve_px", "crae_um", "crve_um", "avr"),
    *("crae_px_temporal", "crve_px_temporal", "crae_um_temporal", "crve_um_temporal", "avr_temporal"),
    *("tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density"),
)
VALUE_COLUMNS = tuple(f"{name}{suffix}" for name in MEASUREMENTS for suffix in ("", "_sd"))
NEEDED = (*VALUE_COLUMNS, "field_diameter_px", "microns_per_pixel")
"""The columns of results.csv that `combine` reads."""
MIXED_PIXELS = "mixed_pixels"
"""The flag of a row whose values in pixels are blank, because its photographs' pixels differ in size."""
SAME_PIXELS = 1.04
"""The largest ratio between two fields' diameters, or two given scales, that still counts as one camera setting."""

Value = tuple[float, float | None]
"""A value and its standard uncertainty, if it has one."""


@dataclass(frozen=True)
class Person:
    """One subject at one visit."""

    eyes: int
    used: list[Row]
    excluded: list[str]
    """The flag of each photograph that was left out."""
    values: dict[str, Value]
    mixed_pixels: bool


def combine(rows: list[Row]) -> Person:
    """Average each eye's usable photographs, weighting each by its precision, and then the two eyes equally.

    A photograph of unknown side joins the one eye that is known. It is left out if both are.
    """
    excluded = [row["flags"].partition(";")[0] or row["status"] for row in rows if row["status"] != "ok"]
    eyes: dict[str, list[Row]] = defaultdict(list)
    sides = sorted({row["eye"] for row in rows if row["status"] == "ok"} - {""}) or [""]
    for row in (row for row in rows if row["status"] == "ok"):
        if row["eye"] or len(sides) == 1:
            eyes[row["eye"] or sides[0]].append(row)
        else:
            excluded.append(Flag.NO_EYE)
    used = [row for own in eyes.values() for row in own]
    mixed = pixels_differ(used)
    values = {}
    for name in MEASUREMENTS:
        per_eye = [_precision_weighted(found) for own in eyes.values() if (found := _values(own, name))]
        if per_eye and not (mixed and COLUMNS[name].unit == "px"):
            values[name] = _weighted(per_eye, [1.0] * len(per_eye))
    return Person(len(eyes), used, excluded, values, mixed)


def pixels_differ(rows: list[Row]) -> bool:
    """Whether photographs have pixels of different sizes, going by their fields and by any scales that were given."""
    scaled = [row for row in rows if Flag.SCALE_ESTIMATED not in row["flags"].split(";")]
    return _differ(rows, "field_diameter_px") or _differ(scaled, "microns_per_pixel")


def number(row: Row, name: str) -> float | None:
    """A cell of results.csv as a number, or None if it is blank."""
    try:
        return float(row[name]) if row[name] else None
    except ValueError:
        raise UsageError(
            f"{name} of {row['id']} is {row[name]!r} in {TABLE}, not a number: run 'retivas analyze' again"
        ) from None


def _values(rows: list[Row], name: str) -> list[Value]:
    return [(value, number(row, f"{name}_sd")) for row in rows if (value := number(row, name)) is not None]


def _precision_weighted(values: list[Value]) -> Value:
    """Uncertainties are taken relative to their values, or the mean would lean toward the smaller ones."""
    weights = [(value / sd) ** 2 for value, sd in values if sd and value]
    return _weighted(values, weights if len(weights) == len(values) else [1.0] * len(values))


def _weighted(values: list[Value], weights: list[float]) -> Value:
    parts = [sd * weight for (_, sd), weight in zip(values, weights, strict=True) if sd is not None]
    sd = math.hypot(*parts) / sum(weights) if len(parts) == len(values) else None
    return fmean([value for value, _ in values], weights), sd


def _differ(rows: list[Row], name: str) -> bool:
    found = [value for row in rows if (value := number(row, name))]
    return len(found) > 1 and max(found) > SAME_PIXELS * min(found)
