"""One subject, from its photographs' folders to its record. This is what a worker runs."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.corrections.eye import ReviewedEye
from retivas.errors import InputError
from retivas.store import read_analysis
from retivas.study.change.cells import pair_cells, pair_details
from retivas.study.change.levels import levels
from retivas.study.change.measure import Change
from retivas.study.change.records import Record, Subject, write_record
from retivas.study.change.tables import pair_row, unpaired_row, years_between
from retivas.study.change.uncertainty import Estimate
from retivas.study.registration import Centrelines, Matches
from retivas.study.subjects import Photo

_OTHER_ZOOM = 0.06
"""A larger difference of scale between two photographs is another setting, whatever their fields' size."""
_UNMATCHED = "the vessels are not the same in the two photographs: check the subject and the eye"


def compare_subject(subject: Subject) -> None:
    """Compare a subject's photographs, and store the record."""
    key = subject.key()
    record = _Comparison(subject).record()
    # A correction that came meanwhile may be in the record, or not.
    write_record(subject, key if not record["failed"] and subject.key() == key else "", record)


def stored_findings(out: Path, photo: Photo) -> Findings:
    """A photograph's findings with its corrections. Those of an uncorrected one lack the map of vessels."""
    if photo["corrected"] == "true":
        return ReviewedEye(out, photo["folder"]).findings()
    return read_analysis(out / photo["folder"], vessel_map=False).findings


@dataclass(frozen=True)
class _Eye:
    """Photographs go by their place among the subject's."""

    side: str
    members: list[int]
    """The photographs whose vessels are this eye's."""
    baseline: int
    changes: dict[int, Change]


class _Comparison:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.photos = subject, subject.photos
        self.unread: dict[int, InputError] = {}
        lines = {}
        for number, photo in enumerate(self.photos):
            try:
                if photo.usable:
                    lines[number] = Centrelines(stored_findings(subject.out, photo))
            except InputError as error:
                self.unread[number] = error
        self.matches, self.eyes = Matches(lines), list[_Eye]()
        self.details: dict[str, Any] = {}

        # A photograph of unknown side joins the eye that it matches.
        unsided = [number for number in lines if not self.photos[number]["eye"]]
        for side in sorted({self.photos[number]["eye"] for number in lines} - {""}) or [""] * bool(lines):
            members = self.matches.largest_eye([n for n in lines if self.photos[n]["eye"] == side], unsided)
            unsided = [number for number in unsided if number not in members]
            self.eyes.append(_Eye(side, members, *self._from_baseline(members)))

    def record(self) -> Record:
        listed: dict[str, list[int]] = {eye.side: [] for eye in self.eyes}
        for number, photo in enumerate(self.photos):
            own = [eye for eye in self.eyes if number in eye.members]
            own = own or [eye for eye in self.eyes if photo["eye"] in (eye.side, "") or not eye.side]
            if own and (number in self.matches.photographs or number in self.unread or number > own[0].baseline):
                listed[own[0].side].append(number)
        eyes = [self._described(eye, listed[eye.side]) for eye in self.eyes if len(listed[eye.side]) > 1]
        paired = {number for numbers in listed.values() if len(numbers) > 1 for number in numbers}
        unpaired = [
            unpaired_row(self.subject.name, photo, self._alone(number))
            for number, photo in enumerate(self.photos)
            if number not in paired
        ]
        return {"eyes": eyes, "unpaired": unpaired, "failed": len(self.unread), "details": self.details}

    def _from_baseline(self, members: list[int]) -> tuple[int, dict[int, Change]]:
        """The earliest photograph is the baseline, unless the next would give over twice as many changes of calibre."""
        baseline, later = members[0], members[1:]
        changes = self._changes(baseline, later)
        while len(later) > 1 and (given := _given(changes, later[1:])) < len(later[1:]):
            instead = self._changes(later[0], later[1:])
            if _given(instead, later[1:]) <= 2 * given:
                break
            baseline, later, changes = later[0], later[1:], instead
        return baseline, changes

    def _changes(self, baseline: int, later: list[int]) -> dict[int, Change]:
        found = {number: registration for number in later if (registration := self.matches.between(baseline, number))}
        setting = self._settings({baseline: 1.0} | {number: own.scale for number, own in found.items()})
        return {number: Change(own, setting[number] != baseline) for number, own in found.items()}

    def _settings(self, scales: dict[int, float]) -> dict[int, int]:
        """For each photograph, the earliest that has its camera and its scale."""
        settings: dict[int, int] = {}
        for number, scale in scales.items():
            same = (first for first in settings.values() if self.photos[first].camera == self.photos[number].camera)
            settings[number] = next((n for n in same if abs(math.log(scale / scales[n])) < _OTHER_ZOOM), number)
        return settings

    def _described(self, eye: _Eye, numbers: list[int]) -> dict[str, Any]:
        scales = {eye.baseline: 1.0} | {number: change.registration.scale for number, change in eye.changes.items()}
        settings, found = self._settings(scales), dict(zip(scales, levels([*eye.changes.values()]), strict=True))
        baseline, visits = self.photos[eye.baseline], []
        for number in numbers:
            photo, row = self.photos[number], None if number == eye.baseline else self._row(eye, number)
            visit: dict[str, Any] = {
                "id": photo["id"],
                "folder": photo["folder"],
                "visit": photo.visit.name,
                "date": photo.visit.date.iso if photo.visit.date else "",
                "years": years_between(baseline, photo),
                "camera": photo.camera.name if photo.camera else "",
                "camera_changed": settings.get(number, eye.baseline) != eye.baseline,
                "status": row["status"] if row else "baseline",
                "reason": row["reason"] if row else "",
                "pair": row and {"row": row, "folders": [baseline["folder"], photo["folder"]]},
            }
            if number in found:
                visit["reading"] = {"camera": photo.camera, "setting": settings[number], "scale": scales[number]}
                visit["reading"] |= {"visit": photo.visit.rank, "levels": found[number]}
                visit["reading"]["day"] = photo.visit.date and photo.visit.date.day.toordinal()
            visits.append(visit)
        return {"subject": self.subject.name, "eye": eye.side, "visits": visits}

    def _row(self, eye: _Eye, number: int) -> dict[str, Any]:
        pair = self.subject.name, self.photos[eye.baseline], self.photos[number]
        if change := eye.changes.get(number):
            self.details[self.photos[number]["id"]] = pair_details(change)
            return pair_row(*pair, "ok") | pair_cells(change)
        status, reason, flag = self._unmeasured(eye, number)
        return pair_row(*pair, status, reason) | {"flags": flag}

    def _unmeasured(self, eye: _Eye, number: int) -> tuple[str, str, str]:
        """The status, the reason and the flag of a photograph that has no change from its eye's baseline."""
        photo = self.photos[number]
        if error := self.unread.get(number):
            return "ungradable", str(error), error.flag
        if not photo.usable:
            return "ungradable", f"the follow-up {_unusable(photo)}", photo.cause
        if number in eye.members and number < eye.baseline:
            reason = f"{photo['id']} came first, but too little can be measured on it for it to be the baseline"
            return "ungradable", reason, Flag.TOO_UNCERTAIN
        if number in eye.members:
            return "unmatched", "it is of this eye, but shares too few vessels with the baseline", ""
        for other in self.eyes:
            if other is not eye and self.matches.same_eye(other.baseline, number):
                return "unmatched", f"{photo['id']} shows the {other.side} eye: check its side", Flag.ODD_ONE_OUT
        if len(eye.members) == 1:
            return "unmatched", _UNMATCHED, ""
        reason = f"{photo['id']} is the odd one out: {Note(Flag.ODD_ONE_OUT)}. Check its subject and its eye"
        return "unmatched", reason, Flag.ODD_ONE_OUT

    def _alone(self, number: int) -> str:
        if number in self.matches.photographs:
            return "no later photograph is listed for this eye: if there was one, check its subject and its eye"
        return str(self.unread.get(number) or f"it {_unusable(self.photos[number])}, and no usable one came before it")


def _given(changes: dict[int, Change], numbers: list[int]) -> int:
    """How many of some follow-ups have a change of both calibres."""
    return sum(number in changes and isinstance(changes[number].calibres["avr"], Estimate) for number in numbers)


def _unusable(photo: Photo) -> str:
    return f"{'failed' if photo['status'] == 'failed' else 'is ungradable'} ({photo['reason']})"
