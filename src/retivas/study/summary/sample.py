"""The sample on which groups are compared: a row for each person in each group, at their first usable visit in it."""

import math
import re
from array import array
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag
from retivas.errors import UsageError
from retivas.io.sheets import is_missing
from retivas.study.cameras import SAME_PIXELS
from retivas.study.change.tables import CALIBRES
from retivas.study.subjects import Photo, Row
from retivas.study.summary.people import MAIN, VALUE_COLUMNS, Person, given_scale, mean_of, number

RATES = tuple(f"{name}_pct_per_year" for name in CALIBRES)
CIRCUMSTANCES = ("blur", "visible_share", "quality", "zone_coverage", "disc_offset", "field_diameter_px")
NEEDED = (*VALUE_COLUMNS, *CIRCUMSTANCES, "disc_diameter_px", "microns_per_pixel", "magnification")
"""The columns of a run's rows that are read."""
MOST_GROUPS = 50
_MAIN = [VALUE_COLUMNS.index(name) for name in MAIN]
_ONE_PIXEL_SIZE = 0.9
"""Lengths are compared if this share of the people have theirs in one unit. The others' are left out."""


class Sample:
    """Gathers the rows, and then gives their columns as arrays."""

    def __init__(self, by: str | None, adjust: list[str], reference: str | None, *, by_visit: bool) -> None:
        self.by, self.adjust, self._reference, self._by_visit = by, adjust, reference, by_visit
        self._numbers: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._codes: dict[str, dict[str, int]] = defaultdict(dict)
        self._covariates = [_Covariate(name) for name in adjust]
        self.false_scales: list[str] = []
        """The cameras whose scale cannot be true of them, beside the others'. Set it before any column is read."""
        self._ranks: dict[str, Counter[int]] = defaultdict(Counter)

    def add(self, serial: int, group: str, photos: list[Photo], person: Person, trends: list[Row]) -> None:
        """Add person number `serial`, with all of their `photos` in the group, and their eyes' rows of trends.csv."""
        rows, numbers = [photo.cells for photo in person.used], self._numbers
        found = dict(zip(MAIN, person.values[_MAIN].tolist(), strict=True))
        found |= {name: mean_of(number(row, name) for row in trends) for name in RATES}
        found |= {name: mean_of(number(row, name) for row in rows) for name in CIRCUMSTANCES}
        found |= {
            "person": serial,
            "group": self._code("group", group),
            "camera": self._code("camera", str(person.used[0].camera)) if rows else math.nan,
            "scale": mean_of(map(given_scale, rows)),
            "excluded": mean_of(not photo.usable for photo in photos),
            "no_avr": mean_of(not row["avr"] for row in rows),
            "disc_size": mean_of(number(row, "disc_diameter_px") for row in rows) / found["field_diameter_px"],
            "corrected": mean_of(row["corrected"] == "true" for row in rows),
            "magnified": mean_of(number(row, "magnification") not in (None, 1) for row in rows),
            "camera_changed": mean_of(Flag.CAMERA_CHANGED in row["flags"] for row in trends),
        }
        for name, value in found.items():
            numbers[name].append(value)
        for covariate in self._covariates:
            covariate.add(person.used)
        self._ranks[group][photos[0].visit.rank] += 1
        if len(self._codes["group"]) > MOST_GROUPS:
            raise UsageError(f"{self.by} has over {MOST_GROUPS} different values: group by a column of categories")

    def _code(self, column: str, text: str) -> int:
        return self._codes[column].setdefault(text, len(self._codes[column]))

    def __getitem__(self, name: str) -> np.ndarray:
        return np.frombuffer(self._numbers[name], float)

    @cached_property
    def names(self) -> list[str]:
        """The groups, the reference first and a blank one last."""

        def place(name: str) -> tuple[object, ...]:
            ranks = self._ranks[name]
            when = sum(rank * count for rank, count in ranks.items()) / ranks.total() if self._by_visit else 0
            parts = re.split(r"(\d+)", name.casefold())
            return name != self._reference, not name, when, [int(p) if n % 2 else p for n, p in enumerate(parts)], name

        if self._reference is not None and self._reference not in self._ranks.keys() - {""}:
            known = ", ".join(sorted(self._ranks.keys() - {""}))
            raise UsageError(f"{self.by} has no group {self._reference!r}. Choose from: {known}")
        return sorted(self._ranks, key=place)

    @cached_property
    def groups(self) -> np.ndarray:
        """Each row's place in `names`."""
        return np.array([self.names.index(name) for name in self._codes["group"]], int)[self["group"].astype(int)]

    @cached_property
    def compared(self) -> np.ndarray:
        """As `groups`, but -1 for those whose group is blank."""
        return np.where(self.groups < len(self.names) - ("" in self.names), self.groups, -1)

    @cached_property
    def people(self) -> np.ndarray:
        return self["person"].astype(int)

    @property
    def cameras(self) -> list[str]:
        """What the numbers of the column `camera` stand for."""
        return list(self._codes["camera"])

    @cached_property
    def other_pixels(self) -> np.ndarray:
        """Which rows' values in pixels cannot be set beside the others'."""
        other = np.zeros(len(self.groups), bool)
        for sizes in (self["field_diameter_px"], self["scale"]):
            if len(known := np.sort(sizes[np.isfinite(sizes)])):
                other |= np.abs(np.log(sizes / known[len(known) // 2])) > np.log(SAME_PIXELS)
        return self._few_or_all(other)

    @cached_property
    def other_microns(self) -> np.ndarray:
        """Which rows' values in microns cannot."""
        codes = [code for name, code in self._codes["camera"].items() if name in self.false_scales]
        return self._few_or_all(np.isin(self["camera"], codes))

    def _few_or_all(self, other: np.ndarray) -> np.ndarray:
        measured = np.isfinite(self["field_diameter_px"])
        return other if other.sum() <= (1 - _ONE_PIXEL_SIZE) * measured.sum() else measured

    @cached_property
    def measurements(self) -> dict[str, np.ndarray]:
        """The main measurements and the rates, of which anybody has a value."""
        apart = {"px": self.other_pixels, "um": self.other_microns}
        found = {name: np.where(apart.get(COLUMNS[name].unit, False), np.nan, self[name]) for name in MAIN}
        found |= {name: self[name] for name in RATES}
        return {name: values for name, values in found.items() if np.isfinite(values).any()}

    @cached_property
    def covariates(self) -> list[np.ndarray]:
        """The columns of the design that `adjust` asks for. A row that lacks one has NaN."""
        return [column for covariate in self._covariates for column in covariate.columns()]

    @property
    def lacking_covariates(self) -> int:
        """How many measured people the adjustment leaves out."""
        return int(np.count_nonzero(np.isnan(sum(self.covariates)) & np.isfinite(self["field_diameter_px"])))


def indicators(codes: np.ndarray, most: int = MOST_GROUPS) -> dict[int, np.ndarray]:
    """For each of the commonest codes, which rows have it. A row without a code has NaN."""
    known, counts = np.unique(codes[np.isfinite(codes)], return_counts=True)
    return {int(code): (codes == code) + 0 * codes for code in known[np.argsort(-counts, kind="stable")[:most]]}


class _Covariate:
    """A column that holds numbers, which are averaged over a person's photographs, or else categories."""

    def __init__(self, name: str) -> None:
        self.name, self._values, self._first = name, array("d"), dict[bool, str]()
        self._categories: dict[str, int] = {}

    def add(self, photos: list[Photo]) -> None:
        texts = [(text, photo) for photo in photos if (text := photo[self.name].strip()) and not is_missing(text)]
        numbers = [_number(text) for text, _ in texts]
        for (text, photo), found in zip(texts, numbers, strict=True):
            self._first.setdefault(found is None, f"{text!r} for {photo['id']}")
        if len(self._first) > 1:
            raise UsageError(
                f"{self.name} mixes numbers, such as {self._first[False]}, with text, such as {self._first[True]}: "
                "write a number or leave it blank, or name categories in words"
            )
        if None not in numbers:
            self._values.append(mean_of(numbers))
            return
        category = " and ".join(sorted({text.casefold() for text, _ in texts}))
        self._values.append(self._categories.setdefault(category, len(self._categories)))
        if len(self._categories) > MOST_GROUPS:
            raise UsageError(f"{self.name} has over {MOST_GROUPS} different texts: adjust for numbers or categories")

    def columns(self) -> list[np.ndarray]:
        if not self._first:
            raise UsageError(f"{self.name} is blank for everybody who was measured, so it cannot be adjusted for")
        values = np.frombuffer(self._values, float)
        return list(indicators(values).values()) if self._categories else [values]


def _number(text: str) -> float | None:
    plain = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", text.replace("\u2212", "-"))
    return float(plain[0].replace(",", ".")) if plain else None
