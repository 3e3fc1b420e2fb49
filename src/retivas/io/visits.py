"""The true order of a subject's visits, from their dates or their names. Where neither settles it, it is refused."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from retivas.errors import UsageError
from retivas.io.dates import Date, Dates
from retivas.io.sheets import Row, column_name, is_missing

_DATE_COLUMNS = ("date", "visit_date", "date_of_visit", "exam_date", "examination_date")
_LONGEST_VISIT = timedelta(days=90)
"""A name such as `follow-up` that comes again later than this is another visit's."""
_HOW = "Add a column named date, as in 2024-03-05, or number the visits 1, 2, 3"
_DAYS = {
    unit: days
    for units, days in (
        ("min mins minute minutes", 1 / 1440),
        ("h hr hrs hour hours", 1 / 24),
        ("d day days", 1),
        ("w wk wks week weeks", 7),
        ("m mo mos mth mths month months", 365.25 / 12),
        ("y yr yrs year years", 365.25),
    )
    for unit in units.split()
}
_LANDMARKS = {
    name: place
    for names, place in (
        ("screening", -math.inf),
        ("baseline baselinevisit base bl pre before preop pretreatment initial", 0.0),
        ("post after postop posttreatment followup fu", 1.0),
        ("final finalvisit last lastvisit end endofstudy", math.inf),
    )
    for name in names.split()
}
"""The visits that have a place without a number. A plain `follow-up` has none among numbered visits."""
_ORDINALS = {word: str(n) for n, word in enumerate(("first", "second", "third", "fourth", "fifth", "sixth"), 1)}
_BACKWARD = {"before", "pre", "preop", "prior", "ago", "minus", "earlier"}
_NUMBER = re.compile(r"((?:(?<!\S)-)?\d+(?:[.,]\d+)?)(?:st|nd|rd|th)?")
_UNREAD_DATE = re.compile(r"\d\d[.,]\d\d|\d\d?,\d{4}|\d{4},\d\d?|\d{6,8}")
"""Numbers that may be dates, whose order as numbers would be false."""


class Visit(NamedTuple):
    """When one photograph was taken."""

    rank: int
    """The place of its visit among the subject's, from 0."""
    name: str
    """The visit's name, or its date if it has none."""
    date: Date | None


def date_column(headers: Iterable[str]) -> str | None:
    """The header of the column that dates the photographs: `date`, or else one such as `Visit date`."""
    named = {column_name(header): header for header in headers}
    return next((named[name] for name in _DATE_COLUMNS if name in named), None)


class Timeline:
    """The visits of a study. Show it every photograph's visit and date, and then ask for any subject's order.

    >>> [visit.rank for visit in Timeline().order("01", [("12 months", ""), ("baseline", ""), ("6 months", "")])]
    [2, 0, 1]
    """

    def __init__(self) -> None:
        self._names, self._dates = Dates(), Dates()

    def see(self, visit: str, date: str) -> None:
        """Learn how the study spells its dates. Raises ValueError if `date` is neither blank nor a date."""
        self._names.see(visit)
        if date and not is_missing(date) and not self._dates.see(date):
            raise ValueError(f"{date!r} is not a date: write it with the year first, as in 2024-03-05")

    def order(self, subject: str, photographs: Sequence[tuple[str, str]]) -> list[Visit]:
        """Give the `Visit` of each of a subject's photographs, from its visit's name and its date, as text."""
        try:
            dates = [self._dates.read(date) for _, date in photographs]
            names = ["" if is_missing(name) else name for name, _ in photographs]
            names = [name or (date.iso if date else "") for name, date in zip(names, dates, strict=True)]
            moments: dict[str, datetime] = {}
            for date, place in sorted((date, place) for place, date in enumerate(dates) if date):
                if date.day - moments.get(names[place], date.day) > _LONGEST_VISIT:
                    names[place] += f" {date.iso}"
                moments.setdefault(names[place], date.day + date.clock)
            visits = list(dict.fromkeys(names))
            if len(moments) == len(visits):
                places = self._by_date(moments)
            else:
                places = self._by_name(visits) if len(visits) > 1 else {visits[0]: 0.0}
                if any(places[a] < places[b] and moments[a] > moments[b] for a in moments for b in moments):
                    raise ValueError("the dates contradict the visits' names, and some are blank. Date every visit")
                if len(visits) > 1:
                    dates = [date or self._names.read(name) for name, date in zip(names, dates, strict=True)]
        except ValueError as error:
            raise UsageError(f"the visits of subject {subject!r} cannot be put in order: {error}") from None
        ranks = {place: rank for rank, place in enumerate(sorted(set(places.values())))}
        return [Visit(ranks[places[name]], name, date) for name, date in zip(names, dates, strict=True)]

    def _by_date(self, moments: dict[str, datetime]) -> dict[str, float]:
        """Visits of one moment, such as before and after a test, go by their names."""
        together = defaultdict(list)
        for name, moment in moments.items():
            together[moment].append(name)
        keys: dict[str, tuple[datetime, float]] = {}
        for moment, names in together.items():
            try:
                places = self._by_name(names) if len(names) > 1 else {names[0]: 0.0}
            except ValueError:
                raise ValueError(f"{_listed(names)} have one date. Add the time, as in 2024-03-05 14:30") from None
            keys |= {name: (moment, place) for name, place in places.items()}
        ranks = {key: float(rank) for rank, key in enumerate(sorted(keys.values()))}
        return {name: ranks[key] for name, key in keys.items()}

    def _by_name(self, names: list[str]) -> dict[str, float]:
        if "" in names:
            raise ValueError(f"one is blank, beside {_listed([name for name in names if name])}. Fill it in")
        dates = {name: date for name in names if (date := self._names.read(name))}
        if len(dates) == len(names):
            return {name: (date.day + date.clock - datetime.min).total_seconds() for name, date in dates.items()}
        if dates or (places := _places(names)) is None:
            raise ValueError(f"their names, {_listed(names)}, do not say which came first. {_HOW}")
        return places


class VisitCheck:
    """Refuses a manifest whose visits cannot be put in order. Call `add` with each row, and then `finish`."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._date, self._timeline = date_column(columns) or "date", Timeline()
        self._subjects: dict[str, tuple[tuple[str, str], ...]] = {}

    def add(self, row: Row) -> None:
        cells = row.text("visit"), row.text(self._date)
        if (subject := row.text("subject")) and cells not in (seen := self._subjects.get(subject, ())):
            try:
                self._timeline.see(*cells)
            except ValueError as error:
                raise row.error(self._date, str(error)) from None
            self._subjects[subject] = (*seen, cells)

    def finish(self) -> None:
        for subject, photographs in self._subjects.items():
            self._timeline.order(subject, photographs)


def _places(names: list[str]) -> dict[str, float] | None:
    """Give numbers whose order is that of the visits, or None if their names do not settle it."""
    plain = {name: re.sub(r"[a-z]+", lambda w: _ORDINALS.get(w[0], w[0]), name.casefold()) for name in names}
    words = {name: re.sub(r"[\W_]", "", text) for name, text in plain.items()}
    named = {name: _LANDMARKS[word] for name, word in words.items() if word in _LANDMARKS}
    numbered = {name: text for name, text in plain.items() if name not in named}
    # Two names for one landmark, such as `pre` and `baseline`, may be two visits.
    if len(set(named.values())) < len({words[name] for name in named}):
        return None
    if not numbered:
        return named
    if 1.0 in named.values() or any(_BACKWARD & set(re.findall("[a-z]+", text)) for text in numbered.values()):
        return None
    if durations := _durations(numbered):
        return named | durations
    counts = _counts(numbered)
    return None if counts is None or (0.0 in named.values() and 0.0 in counts.values()) else named | counts


def _durations(texts: dict[str, str]) -> dict[str, float] | None:
    """The days in names such as `6 months`, `week 2` and `1 year 6 months`, whose other words must be the same."""
    days, others = {}, set()
    for name, text in texts.items():
        numbers, words = _numbers(text), re.findall(r"[^\W\d_]+", _NUMBER.sub(" ", text))
        units = [_DAYS[word] for word in words if word in _DAYS]
        if not numbers or len(units) != len(numbers):
            return None
        days[name] = round(sum(number * unit for number, unit in zip(numbers, units, strict=True)), 4)
        # The hyphen of `day-7` is a minus sign beside `day7`, and only a separator beside `day-14`.
        others.add((*(word for word in words if word not in _DAYS), bool(re.search(r"\S[-\u2212\u2013]\d", text))))
    return (
        days if len(others) == 1 and not any(re.search(r"(?<!\S)[\u2212\u2013]\d", t) for t in texts.values()) else None
    )


def _counts(texts: dict[str, str]) -> dict[str, float] | None:
    """The one number in which names such as `V2` and `V10` differ."""
    shapes = {re.sub(r"[\s_]", "", _NUMBER.sub("#", text)) for text in texts.values()}
    if len(shapes) > 1 or any(_UNREAD_DATE.fullmatch(n) for text in texts.values() for n in _NUMBER.findall(text)):
        return None
    columns = list(zip(*map(_numbers, texts.values()), strict=True))
    differing = [column for column in columns if len(set(column)) > 1] or columns[:1]
    # In `V1.2` and `V1.10`, or `V 11.2023`, the point may not be a decimal one.
    decimals = {len(digits) for text in texts.values() for digits in re.findall(r"\d[.,](\d+)", text)}
    unclear = shapes != {"#"} and (len(decimals) > 1 or 4 in decimals)
    return dict(zip(texts, differing[0], strict=True)) if len(differing) == 1 and not unclear else None


def _numbers(text: str) -> list[float]:
    return [float(number.replace(",", ".")) for number in _NUMBER.findall(text)]


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:4])) + ", ..." * (len(names) > 4)
