"""Counting what a run did to its photographs, for the methods paragraph."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from retivas.cohort.results import Row, Run
from retivas.core.flags import Flag
from retivas.corrections import second_gradings
from retivas.corrections.log import Edit, Log
from retivas.errors import InputError
from retivas.io.sheets import column_name, is_missing

_VALUES = ("avr", "tortuosity", "fractal_dimension", "vessel_density", "cup_disc_ratio")
_VERDICTS = {"accept", "reject"}


class Counts:
    """Takes a run's rows one at a time."""

    def __init__(self, carried: Sequence[str] = ()) -> None:
        """`carried` are the names of the manifest's own columns."""
        self._carried = {column_name(header): header for header in carried}
        self.rows = Counter[str]()
        """By outcome: `ok`, `ungradable`, `failed` or `rejected`."""
        self.given = Counter[str]()
        """Of the rows that did not fail: by each stage whose result was supplied."""
        self.flags = Counter[str]()
        """Of the same rows: by flag."""
        self.valued = Counter[str]()
        """Of the `ok` rows: by each main measurement that is not blank."""
        self.reviewed = Counter[str]()
        """Of the rows with a change or a verdict: `all`, `masked`, and by what was done."""
        self.graders: set[str] = set()
        self.second_gradings = 0
        """How many photographs a second grader has graded apart."""
        self.scales = Counter[str]()
        """Of the `ok` rows: by the source of the scale."""
        self.scale_range: dict[str, tuple[float, float]] = {}
        """By that source: the least and the most microns per pixel."""
        self.magnified = Counter[str]()
        """Of the `ok` rows with a camera's scale: by the column that gave the eye's magnification, or by `none`."""

    @property
    def analysed(self) -> int:
        return self.rows.total() - self.rows["failed"]

    def counting(self, run: Run) -> Iterator[Row]:
        """Give each of a run's rows, once it is counted."""
        regraded = {folder for folder, _ in second_gradings(run.out)}
        for cells, result in run.results():
            edits: list[Edit] = []
            if cells["folder"] in run.edited:
                with suppress(InputError):  # a log that is damaged has failed its row
                    edits = Log(run.out, cells["folder"]).standing()[0]
            self.second_gradings += cells["folder"] in regraded
            self.add(cells, result, edits)
            yield cells

    def add(self, cells: Mapping[str, str], result: Mapping[str, Any], edits: Sequence[Edit] = ()) -> None:
        """Count a row, given the content of its result.json and the edits that stand."""
        outcome = "rejected" if cells["verdict"] == "rejected" else cells["status"]
        self.rows[outcome] += 1
        if outcome == "failed":
            return
        given = set(result["provenance"]["given"])
        given |= {"vessel_mask"} if "av_mask" in given else set()
        self.given.update(given)
        self.flags.update(set(cells["flags"].split(";")) - ({Flag.NO_COLOUR} if "av_mask" in given else set()))
        if edits:
            self._add_review(cells, edits)
        if outcome == "ok":
            self.valued.update(name for name in _VALUES if cells[name])
            if cells["scale_source"]:
                self._add_scale(cells)

    def _add_review(self, cells: Mapping[str, str], edits: Sequence[Edit]) -> None:
        # The column `corrected` is true too of an ungradable photograph that was only accepted.
        changed = cells["corrected"] == "true" and any(edit["kind"] not in _VERDICTS for edit in edits)
        if not (changed or cells["verdict"]):
            return
        self.reviewed["all"] += 1
        self.reviewed["masked"] += all(edit.get("masked", False) for edit in edits)
        outcome = "corrected" if changed else "accepted as found"
        self.reviewed["rejected" if cells["verdict"] == "rejected" else outcome] += 1
        self.graders.update(edit.get("grader", "") for edit in edits)

    def _add_scale(self, cells: Mapping[str, str]) -> None:
        source, microns = cells["scale_source"], float(cells["microns_per_pixel"])
        low, high = self.scale_range.get(source, (microns, microns))
        self.scale_range[source] = min(low, microns), max(high, microns)
        self.scales[source] += 1
        if source != "disc estimate" and cells["magnification"]:
            texts = ((name, cells.get(self._carried.get(name, ""), "")) for name in ("axial_length_mm", "refraction_d"))
            self.magnified[next((name for name, text in texts if text and not is_missing(text)), "none")] += 1
