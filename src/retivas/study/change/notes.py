"""What a person should be told of a comparison: what was left out or looks misfiled, and what the cameras do."""

from collections import Counter, defaultdict
from typing import Any

from retivas.core.flags import Flag
from retivas.study.cameras import Camera
from retivas.study.change.records import Record
from retivas.study.change.tables import CALIBRES, CAMERAS, CHANGES, TRENDS, UNPAIRED
from retivas.study.change.trends import Eye

_NAMED = 8
"""The most photographs that one note names."""


class Tally:
    """Counts the pairs, and keeps the first few photographs of each kind that needs a look."""

    def __init__(self) -> None:
        self.pairs, self.failed, self.trends = Counter[str](), 0, 0
        self._counts = Counter[str]()
        self._named: dict[str, list[str]] = defaultdict(list)

    def unpaired(self, record: Record) -> list[dict[str, str]]:
        """Count a record's unpaired photographs, and give their rows."""
        self.failed += record["failed"]
        for row in record["unpaired"]:
            self._name("unpaired", row["id"])
        return list(record["unpaired"])

    def see(self, eye: Eye) -> None:
        before_baseline = True
        for visit in eye["visits"]:
            if not visit["pair"]:
                before_baseline = False
                continue
            self.pairs[visit["status"]] += 1
            self._counts.update(camera=visit["camera_changed"])
            if visit["pair"]["row"]["flags"] == Flag.ODD_ONE_OUT:
                self._name("odd", visit["id"])
            elif before_baseline:
                self._name("poor", visit["id"])
        if eye["trend"]:
            self.trends += 1
            self._counts.update(confounded=Flag.CAMERA_CONFOUNDED in eye["trend"]["flags"])

    def notes(self, cameras: list[dict[str, Any]], *, ordered: bool) -> list[str]:
        """Sentences for the person who ran `compare`. `cameras` are the rows of cameras.csv."""
        counts = self._counts
        notes = {
            f"{self._listed('unpaired')} are in no pair. {UNPAIRED} says why": counts["unpaired"],
            f"{self._listed('odd')} do not show the eye that they are listed under": counts["odd"],
            f"{self._listed('poor')} came first, but could not be a baseline. {CHANGES} says why": counts["poor"],
            "no eye has a usable photograph and a later one": not self.pairs,
            "there is no visit or date column, so photographs were taken in the order of their ids": not ordered,
            f"no eye has two dates, so {TRENDS} is empty: add a date column for rates": self.pairs and not self.trends,
            f"{counts['camera']} pair(s) change camera: {CHANGES} widens their uncertainty, but corrects nothing": (
                counts["camera"]
            ),
            **{_offsets(row): not row.get("flags") for row in cameras},
            f"in {counts['confounded']} eye(s), a change of camera cannot be told apart from time, so their trends may "
            "hold the cameras' difference. Photographs of some eyes on both cameras on one day would settle it": (
                counts["confounded"]
            ),
        }
        return [note for note, holds in notes.items() if holds]

    def _name(self, kind: str, id: str) -> None:
        self._counts[kind] += 1
        self._named[kind] += [id] * (len(self._named[kind]) < _NAMED)

    def _listed(self, kind: str) -> str:
        names = ", ".join(map(repr, self._named[kind])) + ", ..." * (self._counts[kind] > _NAMED)
        return f"{self._counts[kind]} photograph(s) ({names})"


def _offsets(row: dict[str, Any]) -> str:
    offsets = ", ".join(f"{name.upper()} {row.get(f'{name}_offset_pct', 0):+.1f}%" for name in CALIBRES)
    camera = Camera(row["camera"], row["field_diameter_px"])
    return f"against {row['against']}, {camera} reads {offsets}. The trends allow for that: see {CAMERAS}"
