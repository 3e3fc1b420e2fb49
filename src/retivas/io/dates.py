"""A column of dates as people spell them. A spelling with two meanings is read only if the column settles which."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

_YEARS = range(1950, 2100)
_SPELLINGS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y%m%d", "%d%m%Y", "%m%d%Y"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d", "%m %Y", "%Y %m", "%b %Y", "%Y %b"),
)
"""Formats of `strptime`, for a date whose parts are separated by single spaces."""
_MID_MONTH = 15
_CLOCK = re.compile(r"[t ]\s*(\d{1,2}):(\d\d)(?::(\d\d)[.\d]*)?\s*([ap]m)?\s*(?:z|utc|([+-])(\d\d):?(\d\d)?)?$")
_MONTHS = "january february march april may june july august september october november december"
_SHORT_MONTHS = {month[:letters]: month[:3] for month in _MONTHS.split() for letters in (3, 4, 9)}


class Date(NamedTuple):
    """When a photograph was taken. A month stands for its middle day."""

    day: datetime
    clock: timedelta
    """The time since midnight, in UTC if the text names a zone."""
    iso: str
    """The day as `2024-03-05`, or the month as `2024-03`."""


class Dates:
    """The dates of one column. Show it every cell, and then read any of them.

    >>> dates = Dates()
    >>> dates.see("05/03/2024"), dates.see("13/02/2024"), dates.see("baseline")
    (True, True, False)
    >>> dates.read("05/03/2024").iso, dates.read("5-Mar-24").iso
    ('2024-03-05', '2024-03-05')
    """

    def __init__(self) -> None:
        self._spellings: dict[str, set[str]] = {}
        """For the cells of each shape, the spellings that fit them all."""

    def see(self, text: str) -> bool:
        """Learn from a cell how the column is spelled, and say whether the cell can be a date at all."""
        shape, readings = _readings(_CLOCK.sub("", text.casefold()))
        if readings:
            self._spellings[shape] = self._spellings.get(shape, set(readings)) & set(readings)
        return bool(readings)

    def read(self, text: str) -> Date | None:
        """Give a cell's date, or None if it is none. Raises ValueError if it can be more than one."""
        shape, readings = _readings(_CLOCK.sub("", text.casefold()))
        fitting = {readings[spelling] for spelling in self._spellings.get(shape, ()) if spelling in readings}
        if len(days := sorted(fitting or set(readings.values()))) > 1:
            either = " or ".join(iso for _, iso in days)
            raise ValueError(f"{text!r} is ambiguous: it can be {either}. Write dates in that way, with the year first")
        return Date(days[0][0], _clock(text.casefold()), days[0][1]) if days else None


@lru_cache(maxsize=1 << 15)
def _readings(text: str) -> tuple[str, dict[str, tuple[datetime, str]]]:
    """A cell's shape, such as `0/0/0000`, and the day that it is under each spelling that fits it."""
    parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    plain, readings = " ".join(_SHORT_MONTHS.get(part, part) for part in parts), {}
    # Without separators, strptime would take a month or a day of one digit.
    for spelling in _SPELLINGS if len(parts) > 1 or len(plain) == 8 else ():
        if spelling.count(" ") == len(parts) - 1:
            try:
                day = datetime.strptime(plain, spelling)
            except ValueError:
                continue
            if day.year in _YEARS:
                whole = "%d" in spelling
                readings[spelling] = (
                    (day, f"{day:%Y-%m-%d}") if whole else (day.replace(day=_MID_MONTH), f"{day:%Y-%m}")
                )
    return re.sub(r"\d+", lambda digits: "0" if len(digits[0]) < 3 else "0000", text), readings


def _clock(text: str) -> timedelta:
    if not (found := _CLOCK.search(text)):
        return timedelta()
    hours, minutes, seconds, zone_hours, zone_minutes = (int(found[group] or 0) for group in (1, 2, 3, 6, 7))
    hours = hours % 12 + 12 * (found[4] == "pm") if found[4] else hours
    zone = timedelta(hours=zone_hours, minutes=zone_minutes) * (-1 if found[5] == "-" else 1)
    return timedelta(hours=hours, minutes=minutes, seconds=seconds) - zone
