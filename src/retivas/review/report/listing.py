"""A run's rows as the page's data files: an index that it loads at once, and every cell, which it loads as needed."""

import itertools
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from retivas.core.columns import COLUMNS, data_dictionary
from retivas.core.flags import ORDINARY, Flag
from retivas.io.sheets import column_name
from retivas.review.report.own_files import as_script
from retivas.version import __version__

Cells = Mapping[str, Any]
Item = TypeVar("Item")

_NUMBERS = (
    *("avr", "avr_sd", "avr_doubt", "crae_um", "crve_um", "crae_px", "crve_px", "tortuosity_artery", "tortuosity_vein"),
    *("fractal_dimension", "vessel_density", "cup_disc_ratio", "quality", "field_diameter_px"),
)
"""The page sorts, filters and plots every row by these."""
_STATE = ("status", "verdict", "flags", "corrected", "reason", "cause", "notable")
"""These take few values, so the index lists each combination of them once."""
_TEXTS = ("camera", "subject", "visit", "date", "eye")
"""These are in the index however many values they take."""
_NO_GROUPS = ("subject", "date", "eye", "axial_length_mm", "refraction_d")
_MOST_VALUES, _MOST_NUMBERS, _MOST_GROUPS = 30, 12, 6
"""A column of the manifest becomes a filter if it has few values, or fewer numbers. There are only so many filters."""
_WHOLE_FIELD = ("tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density")
_WHOLE_ZONE = 0.9
"""The share of zone B in view from which its values carry no note."""
_ROWS_PER_FILE, _ROWS_PER_INDEX = 200, 20_000
_BLANKS_AVR = re.compile(r"(?:^|; )([^;]*) \(blank: (?:cr[av]e_(?:px|um)|avr)[,)]")
"""A note names the columns that it blanks, in the table's order, in which those of AVR come first."""


def data_files(rows: Iterable[Cells], about: Mapping[str, Any] | None = None) -> Iterator[tuple[str, str]]:
    """The name and text of each data file for these rows, with run.js last. A column that they lack is blank."""
    listing = Listing()
    yield from listing.files(rows)
    yield listing.run_file(about or {})


def index_entry(cells: Cells) -> dict[str, Any]:
    """What the index says of a row's outcome. `cells` are text, or as `store.values` gives them."""
    numbers = {name: _number(cells.get(name)) for name in _NUMBERS}
    return dict(zip(_STATE, _state(cells), strict=True)) | numbers


def live_row(cells: Cells) -> dict[str, Any]:
    """A whole row, for a page that is given its rows as they finish."""
    texts = {f":{name}": cells[header] for name, header in _text_columns(cells).items()}
    return index_entry(cells) | texts | {"id": cells["id"], "folder": cells["folder"], "cells": dict(cells)}


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(itertools.islice(remaining, size)), [])


class Listing:
    """One pass over the rows, in memory that does not grow with them."""

    def __init__(self, shapes_of: Callable[[Cells], str] = lambda _: "") -> None:
        """`shapes_of` names the data file with a row's shapes, if they are not those in its own folder."""
        self._shapes_of = shapes_of
        self._columns: list[str] = []
        self._headers: dict[str, str] = {}
        self._values: dict[str, set[str]] = {}
        """By column that may still become a filter: its values so far."""
        self._indexes: list[str] = []
        self._count = self._checksum = 0

    def file(self, name: str, content: object) -> tuple[str, str]:
        """A data file, which counts towards the stamp by which the page knows a newer report."""
        script = as_script(content)
        self._checksum = zlib.crc32(script.encode(), self._checksum)
        return name, script

    def files(self, rows: Iterable[Cells]) -> Iterator[tuple[str, str]]:
        index = _Index()
        for number, part in enumerate(batches(rows, _ROWS_PER_FILE)):
            if not number:
                self._columns, self._headers = list(part[0]), _text_columns(part[0])
                self._values = {name: set() for name in self._headers if name not in _NO_GROUPS}
            self._count += len(part)
            for name, values in self._values.items():
                values.update(filter(None, (cells[self._headers[name]] for cells in part)))
            self._values = {name: values for name, values in self._values.items() if len(values) <= _MOST_VALUES}
            texts = {name: header for name, header in self._headers.items() if name in (*self._values, *_TEXTS)}
            index.add(part, texts, self._shapes_of)
            yield self.file(f"rows-{number}.js", [_packed(cells) for cells in part])
            if len(index.ids) >= _ROWS_PER_INDEX:
                yield self._index_file(index)
                index = _Index()
        if index.ids:
            yield self._index_file(index)

    def run_file(self, about: Mapping[str, Any]) -> tuple[str, str]:
        """run.js, once `files` has ended. `about` is what else the page may know of the run."""
        few = [name for name, values in self._values.items() if 1 < len(values) <= max(self._count // 2, 2)]
        few = [
            name for name in few if len(values := self._values[name]) <= _MOST_NUMBERS or not "".join(values).isdigit()
        ]
        groups = sorted(few, key=lambda name: (name != "camera", len(self._values[name])))[:_MOST_GROUPS]
        run = {
            "release": __version__,
            "columns": self._columns,
            "dictionary": {column["name"]: column for column in data_dictionary()},
            "flags": {flag.value: flag.sentence for flag in Flag},
            "rowsPerFile": _ROWS_PER_FILE,
            "indexes": self._indexes,
            "numbers": _NUMBERS,
            "texts": list(dict.fromkeys([*_TEXTS, *self._values])),
            "groups": groups,
            **about,
        }
        self.file("run.js", run)
        # The stamp also ends the address of every other file, so that a browser's cache never mixes two reports.
        return "run.js", as_script(run | {"stamp": f"{self._checksum:08x}"})

    def _index_file(self, index: "_Index") -> tuple[str, str]:
        self._indexes.append(f"index-{len(self._indexes)}.js")
        return self.file(self._indexes[-1], index.content())


class _Index:
    """Part of the index, by column. Text is stored as the number of each distinct value."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._folders: list[str] = []
        self._shapes: dict[int, str] = {}
        self._numbers: dict[str, list[float | None]] = {name: [] for name in _NUMBERS}
        self._states = _Coded()
        self._texts: dict[str, _Coded] = {}

    def add(self, rows: list[Cells], texts: dict[str, str], shapes_of: Callable[[Cells], str]) -> None:
        self._shapes |= {at: name for at, cells in enumerate(rows, len(self.ids)) if (name := shapes_of(cells))}
        self.ids += [cells["id"] for cells in rows]
        self._folders += [cells["folder"] for cells in rows]
        self._states.add(map(_state, rows))
        for name, numbers in self._numbers.items():
            numbers += [_number(cells.get(name)) for cells in rows]
        self._texts = {name: self._texts.get(name) or _Coded() for name in texts}
        for name, coded in self._texts.items():
            coded.add(cells[texts[name]] for cells in rows)

    def content(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            "folder": self._folders,
            "shapes": self._shapes,
            "states": [dict(zip(_STATE, state, strict=True)) for state in self._states.values],
            "state": self._states.codes,
            "numbers": {name: numbers for name, numbers in self._numbers.items() if numbers.count(None) < len(numbers)},
            "texts": [[name, {"values": list(own.values), "codes": own.codes}] for name, own in self._texts.items()],
        }


class _Coded:
    def __init__(self) -> None:
        self.values: dict[Any, int] = {}
        self.codes: list[int] = []

    def add(self, values: Iterable[Any]) -> None:
        self.codes += [self.values.setdefault(value, len(self.values)) for value in values]


def _text_columns(cells: Cells) -> dict[str, str]:
    """The eye and the manifest's own columns, by their plain names: `Subject` is `subject`."""
    return {column_name(header): header for header in cells if header == "eye" or header not in COLUMNS}


def _state(cells: Cells) -> tuple[Any, ...]:
    """A row's `_STATE`. The cause says why it has no AVR."""
    status, verdict, flags, reason = (cells.get(name) or "" for name in ("status", "verdict", "flags", "reason"))
    cause = reason
    if status == "ok" and cells.get("avr", 0) in ("", None):
        cause = ", and ".join(_BLANKS_AVR.findall(cells.get("notes") or ""))
    return status, verdict, flags, cells.get("corrected") in (True, "true"), reason, cause, _notable(flags, cells)


def _notable(flags: str, cells: Cells) -> str:
    """The flags that bear on a row's main values. Others are ordinary, or concern zone C or another lesser column."""
    lesser = set(ORDINARY)
    if (_number(cells.get("zone_coverage")) or 0) >= _WHOLE_ZONE:
        lesser |= {Flag.ZONE_PARTIAL, Flag.ZONE_OUTSIDE}
    if cells.get("avr"):
        lesser |= {Flag.TOO_FEW_VESSELS, Flag.VESSEL_LOST, Flag.ARCADE_MISSING}
    if all(map(cells.get, _WHOLE_FIELD)):
        lesser |= {Flag.TOO_LITTLE_VESSEL, *[Flag.TOO_UNCERTAIN] * bool(cells.get("avr"))}
    return ";".join(flag for flag in flags.split(";") if flag not in lesser)


def _number(cell: Any) -> float | None:
    return None if cell in ("", None) else float(cell)


def _packed(cells: Cells) -> str | list[str]:
    """The cells joined by bars, which is a third smaller than a list, unless one of them holds a bar."""
    joined = "|".join(cells.values())
    return joined if joined.count("|") == len(cells) - 1 else list(cells.values())
