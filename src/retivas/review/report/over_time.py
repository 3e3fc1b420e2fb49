"""The page's data on eyes over time and on the study, from what `compare` and `summarize` found."""

import base64
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from retivas.review.report.listing import Listing, batches

_EYES_PER_FILE, _FILES_PER_INDEX = 8, 500
_LISTED = ("crae_change_pct", "crae_change_pct_sd", "crve_change_pct", "crve_change_pct_sd")
_OF_A_VESSEL = ("vessel", "class", "baseline_width_px", "width_change_pct", "width_change_pct_sd")


class Changes:
    """One pass over the eyes: each goes whole to `eyes-N.js`, and each of its visits to `visits-N.js`."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self.about: dict[str, Any] = {"eyesPerFile": _EYES_PER_FILE, "indexes": []}

    def files(self, eyes: Iterable[dict[str, Any]]) -> Iterator[tuple[str, str]]:
        index: list[list[Any]] = []
        for number, part in enumerate(batches(eyes, _EYES_PER_FILE)):
            for eye_number, eye in enumerate(part, number * _EYES_PER_FILE):
                for place, visit in enumerate(eye["visits"]):
                    row = visit["pair"]["row"] if visit["pair"] else {}
                    index.append([visit["id"], eye_number, place, visit["status"], *map(row.get, _LISTED)])
            yield self._listing.file(f"eyes-{number}.js", [_drawn(eye) for eye in part])
            if (number + 1) % _FILES_PER_INDEX == 0:
                yield self._index_file(index)
                index = []
        yield self._index_file(index)

    def _index_file(self, index: list[list[Any]]) -> tuple[str, str]:
        self.about["indexes"].append(name := f"visits-{len(self.about['indexes'])}.js")
        return self._listing.file(name, index)


def _drawn(eye: dict[str, Any]) -> dict[str, Any]:
    return eye | {"visits": [visit | {"pair": visit["pair"] and _pair(visit["pair"])} for visit in eye["visits"]]}


def _pair(record: dict[str, Any]) -> dict[str, Any]:
    """A pair's row, its map, and each vessel that has a change of width, with its lines as shapes.js has them."""
    if not (shapes := record["shapes"]):
        return {"row": record["row"]}
    vessels = [
        [*map(vessel.get, _OF_A_VESSEL), [_in_tenths(line, vessel["baseline_width_px"]) for line in lines]]
        for vessel, lines in zip(record["vessels"], shapes["lines"], strict=True)
        if vessel.get("width_change_pct") is not None
    ]
    return {"row": record["row"], "shapes": {"fields": shapes["fields"], "map": shapes["map"]}, "vessels": vessels}


def _in_tenths(line: list[int], width_px: float) -> list[int]:
    """The radius is the vessel's whole width, so that the line's sides are drawn clear of it."""
    places = zip(line[::2], line[1::2], strict=True)
    return [number for x, y in places for number in (10 * x, 10 * y, round(10 * width_px))]


def study_of(out: Path, summary: str) -> dict[str, Any]:
    """The summary in the file of that name, with its figures in it, since a server gives out only the report."""
    study: dict[str, Any] = json.loads((out / summary).read_bytes())
    for figure in study["figures"]:
        figure["picture"] = (
            f"data:image/svg+xml;base64,{base64.b64encode((out / figure['file']).read_bytes()).decode()}"
        )
    return study
