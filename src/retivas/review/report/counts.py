"""Counting what a run did to its photographs, for the methods paragraph."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from retivas.core.flags import Flag

_VALUES = ("avr", "tortuosity", "fractal_dimension", "vessel_density")


class Counts:
    """Takes a run's rows one at a time."""

    def __init__(self) -> None:
        self.rows = Counter[str]()
        """By outcome: `ok`, `ungradable`, `failed` or `rejected`."""
        self.given = Counter[str]()
        """Of the rows that did not fail: by each stage whose result was supplied."""
        self.flags = Counter[str]()
        """Of the same rows: by flag."""
        self.valued = Counter[str]()
        """Of the `ok` rows: by each main measurement that is not blank."""
        self.reviewed = Counter[str]()
        """Of the rows that were not rejected: `corrected` and `accepted`."""
        self.scales = Counter[str]()
        """Of the `ok` rows: by the source of the scale."""
        self.scale_range: dict[str, tuple[float, float]] = {}
        """By that source: the least and the most microns per pixel."""

    @property
    def analysed(self) -> int:
        return self.rows.total() - self.rows["failed"]

    def add(self, cells: Mapping[str, str], result: Mapping[str, Any]) -> None:
        """Count a row, given the content of its result.json."""
        outcome = "rejected" if cells["verdict"] == "rejected" else cells["status"]
        self.rows[outcome] += 1
        if outcome == "failed":
            return
        given = set(result["provenance"]["given"])
        given |= {"vessel_mask"} if "av_mask" in given else set()
        self.given.update(given)
        self.flags.update(set(cells["flags"].split(";")) - ({Flag.NO_COLOUR} if "av_mask" in given else set()))
        if outcome != "rejected":
            self.reviewed["accepted"] += cells["verdict"] == "accepted"
            self.reviewed["corrected"] += cells["corrected"] == "true"
        if outcome == "ok":
            self.valued.update(name for name in _VALUES if cells[name])
            if source := cells["scale_source"]:
                microns = float(cells["microns_per_pixel"])
                low, high = self.scale_range.get(source, (microns, microns))
                self.scale_range[source] = min(low, microns), max(high, microns)
                self.scales[source] += 1
