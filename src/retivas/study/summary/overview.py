"""What `summarize` finds: the flow from photographs to people, the measurements by group, and the cameras."""

import math
from collections import Counter
from dataclasses import dataclass, field

from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag
from retivas.evaluation.table import Cell, Table
from retivas.study.cameras import Camera
from retivas.study.summary.people import MEASUREMENTS

NO_SUBJECT = "no_subject"
_MEANINGS: dict[str, str] = {NO_SUBJECT: "the manifest names no subject", **{flag: flag.sentence for flag in Flag}}


@dataclass
class Spread:
    """The count, mean and standard deviation of values that come one at a time (Welford 1962)."""

    n: int = 0
    mean: float = 0.0
    _squares: float = field(default=0.0, repr=False)

    def add(self, value: float) -> None:
        self.n, step = self.n + 1, value - self.mean
        self.mean += step / self.n
        self._squares += step * (value - self.mean)

    @property
    def sd(self) -> float | None:
        return math.sqrt(self._squares / (self.n - 1)) if self.n > 1 else None


@dataclass
class Overview:
    """A run as a study. Printing it gives the tables of `retivas summarize`."""

    by: str | None = None
    flow: Counter[str] = field(default_factory=Counter)
    """How many `photographs`, `used` photographs, `subjects` and `visits` there are; how many of the last two were
    measured (`measured_subjects`, `measured_visits`); and how many `eyes` were, counted at each visit."""
    excluded: Counter[str] = field(default_factory=Counter)
    """The photographs that were left out, each under the flag of its cause."""
    flagged: Counter[str] = field(default_factory=Counter)
    """The photographs that were used, under each of their flags."""
    people: Counter[str] = field(default_factory=Counter)
    """The measured people in each group."""
    groups: dict[str, dict[str, Spread]] = field(default_factory=dict)
    """Per group and measurement: the spread over people, each at their first usable visit in that group."""
    cameras: list[Camera] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        tables = self._flow(), self._flags(), self._measurements(), self._cameras()
        return "\n".join(table.markdown() for table in tables if table.rows)

    def _repr_markdown_(self) -> str:
        return str(self).replace("<", "&lt;").replace("[", "\\[")

    def _flow(self) -> Table:
        flow = self.flow
        rows: list[tuple[Cell, ...]] = [
            ("Photographs", flow["photographs"], ""),
            *((f"Excluded: {flag}", count, _MEANINGS.get(flag)) for flag, count in self.excluded.most_common()),
            ("Photographs used", flow["used"], ""),
            ("Eyes", flow["eyes"], "counted at each visit"),
            ("Visits measured", flow["measured_visits"], f"of {flow['visits']}"),
            ("People measured", flow["measured_subjects"], f"of {flow['subjects']}"),
        ]
        return Table("From photographs to people", ["Step", "Count", "Note"], rows)

    def _flags(self) -> Table:
        rows = [[flag, count, _MEANINGS.get(flag)] for flag, count in self.flagged.most_common()]
        return Table("Blank or doubtful values in the photographs used", ["Flag", "Photographs", "Meaning"], rows)

    def _measurements(self) -> Table:
        names = sorted(self.groups)
        rows: list[list[Cell]] = [["People", *(self.people[name] for name in names)]]
        for key in MEASUREMENTS:
            spreads = [self.groups[name].get(key) for name in names]
            if any(spreads):
                unit = COLUMNS[key].unit
                rows.append([key, *(_cell(spread, 3 if unit == "1" else 1 + (unit == "px")) for spread in spreads)])
        title = f"Mean (SD) over people at their first usable visit{f', by {self.by}' if self.by else ''}"
        return Table(title, ["Measurement", *(name or "(blank)" for name in names)], rows if names else [])

    def _cameras(self) -> Table:
        rows: list[list[Cell]] = [
            [
                camera.name or "(not named)",
                camera.field_diameter_px,
                camera.photographs,
                camera.disc_diameter_px and f"{camera.disc_diameter_px:.1f}",
                camera.microns_per_pixel and f"{camera.microns_per_pixel:.2f}",
            ]
            for camera in self.cameras
        ]
        header = ["Camera", "Field, px", "Photographs", "Median disc, px", "Microns per pixel"]
        return Table("Each camera's scale, estimated from its median disc", header, rows)


def _cell(spread: Spread | None, decimals: int) -> str:
    if spread is None:
        return "n = 0"
    return f"{spread.mean:.{decimals}f}{'' if spread.sd is None else f' ({spread.sd:.{decimals}f})'}, n = {spread.n}"
