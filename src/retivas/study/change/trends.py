"""Each eye's slope over the years, and the offsets between cameras that are allowed for in it.

A photograph's level is its eye's own line over time, plus its camera's offset, plus errors. The offsets come from all
eyes together, by generalized least squares with a random intercept and slope for each eye (Laird and Ware 1982).
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.study.cameras import Camera
from retivas.study.change.tables import CALIBRES, DAYS_IN_YEAR
from retivas.study.change.uncertainty import fitted

Eye = dict[str, Any]
"""An item of a record's `eyes`."""

# All are of the logarithm of a calibre.
_OFFSET_SD = 0.05
"""How much one camera may be expected to shift widths, before any eye has been seen on two."""
_TOLD_APART_SD = 0.025
"""A difference between two cameras is allowed for once it is known this well."""
_SLOPE_SD, _MOST_SLOPE_SD = 0.01, 0.25
"""Per year: how much eyes' true slopes differ, and the largest uncertainty at which a slope is given."""
_TRUST_IN_ERRORS = 4
"""The fitted uncertainties count as this many degrees of freedom, against the scatter about an eye's own line."""
MOST_CAMERAS = 40


class _Series:
    """One calibre of one eye, at the photographs that have it."""

    def __init__(self, eye: Eye, name: str, cameras: list[Camera], *, dated: bool = True) -> None:
        self.visits = [visit for visit in eye["visits"] if name in visit.get("reading", {}).get("levels", ())]
        self.visits = [visit for visit in self.visits if visit["date"] or not dated]
        readings = [visit["reading"] for visit in self.visits]
        self.levels, self.variances = np.array([own["levels"][name] for own in readings]).reshape(-1, 2).T
        days = np.array([own["day"] or 0 for own in readings], float)
        self.years = (days - days[:1]) / DAYS_IN_YEAR
        self.settings = np.array([own["setting"] for own in readings])
        taken = [Camera(*own["camera"]) for own in readings]
        self.cameras = np.array([[own == camera for camera in cameras] for own in taken], float)
        self.cameras = self.cameras.reshape(len(taken), len(cameras))
        self.used: list[int] = np.flatnonzero(self.cameras.any(axis=0)).tolist()
        # A setting that only its scale tells from the camera's usual one has an offset that no other eye shows.
        usual = dict(zip(taken[::-1], self.settings[::-1], strict=True))
        pairs = zip(taken, self.settings, strict=True)
        self.unknown = np.array([own not in cameras or usual[own] != setting for own, setting in pairs], bool)
        # Eyes differ in how far a camera shifts them. Two settings' shares make up a pair's fitted variance.
        share = fitted()[name].get("other_camera", 0) / 2 + _OFFSET_SD**2 * self.unknown
        self.errors = np.diag(self.variances) + np.equal.outer(self.settings, self.settings) * share


class Trends:
    """The trends of a cohort. Show it every eye, and then ask for each one's trend and for the cameras' offsets."""

    def __init__(self, cameras: Iterable[Camera]) -> None:
        """`cameras` are those that get an offset, the commonest first."""
        self.cameras = list(cameras)
        size = len(self.cameras) + 1
        self._normal = {name: np.zeros((size + 1, size + 1)) for name in CALIBRES}
        """The weighted products of the columns: the cameras, the years, and last the levels."""
        self._shared = Counter[tuple[int, int]]()
        """How many eyes each two cameras have both seen."""

    def see(self, eye: Eye) -> None:
        if len(self.cameras) < 2:
            return
        seen = {Camera(*visit["reading"]["camera"]) for visit in eye["visits"] if "reading" in visit}
        numbers = [number for number, camera in enumerate(self.cameras) if camera in seen]
        self._shared.update((one, other) for one in numbers for other in numbers if one != other)
        for name in CALIBRES:
            series = _Series(eye, name, self.cameras)
            if len(series.levels) > 1:
                columns = np.column_stack([series.cameras, series.years, series.levels])
                covariance = series.errors + 100 + _SLOPE_SD**2 * np.outer(series.years, series.years)
                self._normal[name] += columns.T @ np.linalg.solve(covariance, columns)

    @cached_property
    def _offsets(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each calibre: the cameras' offsets and their covariance. The cohort's mean slope is left free."""
        prior, found = np.diag([*[_OFFSET_SD**-2] * len(self.cameras), 1e-6]), {}
        for name, normal in self._normal.items():
            covariance = np.linalg.inv(normal[:-1, :-1] + prior)
            found[name] = (covariance @ normal[:-1, -1])[:-1], covariance[:-1, :-1]
        return found

    def _between(self, name: str, one: int, other: int) -> tuple[float, float]:
        """One camera's offset from another's, and its standard uncertainty."""
        offsets, covariance = self._offsets[name]
        variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
        return float(offsets[one] - offsets[other]), math.sqrt(max(variance, 0))

    def _told_apart(self, cameras: list[int]) -> bool:
        pairs = itertools.combinations(cameras, 2)
        return all(self._between(name, *pair)[1] <= _TOLD_APART_SD for pair in pairs for name in CALIBRES)

    def _allowance(self, series: _Series, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and their covariance. Unless all of an eye's are known, it gets none, and all of the doubt."""
        size = len(self.cameras)
        return self._offsets[name] if self._told_apart(series.used) else (np.zeros(size), _OFFSET_SD**2 * np.eye(size))

    def finished(self, eye: Eye) -> Eye:
        """An eye with its `trend`, and with each photograph's calibres as the trend sees them."""
        for visit in eye["visits"]:
            visit |= {f"{name}_pct{sd}": None for name in CALIBRES for sd in ("", "_sd")}
        for name in CALIBRES:
            series = _Series(eye, name, self.cameras, dated=False)
            levels = series.levels - series.cameras @ self._allowance(series, name)[0]
            for visit, level, variance in zip(series.visits, levels - levels[:1], series.variances, strict=True):
                visit |= {f"{name}_pct": _percent(level), f"{name}_pct_sd": round(100 * math.sqrt(variance), 4)}
        trend = self._trend(eye)
        visits = [{key: part for key, part in visit.items() if key != "reading"} for visit in eye["visits"]]
        return eye | {"trend": trend, "visits": visits}

    def _trend(self, eye: Eye) -> dict[str, Any] | None:
        if len({visit["date"] for visit in eye["visits"]} - {""}) < 2:
            return None
        readings = [visit["reading"] for visit in eye["visits"] if visit["date"] and "reading" in visit]
        days, notes = {own["day"] for own in readings}, list[Note]()
        row = {
            "subject": eye["subject"],
            "eye": eye["eye"],
            "n_visits": len({own["visit"] for own in readings}),
            "years": round((max(days) - min(days)) / DAYS_IN_YEAR, 4) if days else None,
            "baseline": next(visit["id"] for visit in eye["visits"] if visit["status"] == "baseline"),
        }
        for name in CALIBRES:
            series = _Series(eye, name, self.cameras)
            if len(set(series.years)) < 2:
                notes += _causes(eye)
                continue
            slope, sd = self._slope(series, name)
            if sd > _MOST_SLOPE_SD:
                notes.append(Note(Flag.TOO_UNCERTAIN, "the dates are too close together for a rate"))
            else:
                row |= {f"{name}_pct_per_year": _percent(slope), f"{name}_pct_per_year_sd": round(100 * sd, 4)}
            if len(set(series.settings)) > 1:
                unclear = not self._told_apart(series.used) or bool(series.unknown.any())
                notes += [Note(Flag.CAMERA_CHANGED), *[Note(Flag.CAMERA_CONFOUNDED)] * unclear]
        flags, words = (dict.fromkeys(parts) for parts in ([note.flag for note in notes], map(str, notes)))
        return row | {"flags": ";".join(flags), "notes": "; ".join(filter(None, words))}

    def _slope(self, series: _Series, name: str) -> tuple[float, float]:
        offsets, covariance = self._allowance(series, name)
        levels = series.levels - series.cameras @ offsets
        weights = np.linalg.inv(series.errors + series.cameras @ covariance @ series.cameras.T)
        line = np.column_stack([np.ones(len(levels)), series.years])
        spread = np.linalg.inv(line.T @ weights @ line)
        fit = spread @ line.T @ weights @ levels
        misses = levels - line @ fit
        excess = (misses @ weights @ misses + _TRUST_IN_ERRORS) / (len(levels) - 2 + _TRUST_IN_ERRORS)
        return float(fit[1]), math.sqrt(spread[1, 1] * max(excess, 1))

    def camera_rows(self) -> Iterator[dict[str, Any]]:
        """Each camera that shares an eye with a commoner one, and its offset from the commonest such."""
        for number, camera in enumerate(self.cameras):
            if (other := next((n for n in range(number) if self._shared[number, n]), None)) is None:
                continue
            row = {"camera": camera.name, "field_diameter_px": camera.field_diameter_px}
            row |= {"against": str(self.cameras[other]), "n_eyes": self._shared[number, other]}
            if not self._told_apart([number, other]):
                yield row | {"flags": Flag.CAMERA_CONFOUNDED, "notes": "too few dated eyes tell this camera from time"}
                continue
            for name in CALIBRES:
                offset, sd = self._between(name, number, other)
                row |= {f"{name}_offset_pct": _percent(offset), f"{name}_offset_pct_sd": round(100 * sd, 4)}
            yield row


def _causes(eye: Eye) -> list[Note]:
    """Why a calibre is missing at all dates but one."""
    rows = [visit["pair"]["row"] for visit in eye["visits"] if visit["pair"]]
    flags = {flag for row in rows for flag in row.get("flags", "").split(";")}
    own = [Flag.NO_COLOUR, Flag.TOO_FEW_VESSELS, Flag.TOO_UNCERTAIN]
    cause = next((flag for flag in own if flag in flags), Flag.TOO_FEW_DATES)
    return [Note(cause, "a calibre could be followed on fewer than two dates: changes.csv says why")]


def _percent(logarithm: float) -> float:
    return round(100 * math.expm1(logarithm), 4) + 0.0
