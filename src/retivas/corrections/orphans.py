"""Corrections whose image has another id now, because it was renamed or the inputs were given another way."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.corrections.log import Edit, log_path, logged_folders, read_edits, write_edits
from retivas.errors import InputError


class Orphans:
    """The edits in `out` that belong to none of `folders`."""

    def __init__(self, out: Path, folders: set[str]) -> None:
        self.out = out
        self.edits: dict[str, list[Edit]] = {}
        # An id may have changed more than once; the log that was written last holds the others' edits.
        for folder in sorted(logged_folders(out) - folders, key=lambda name: log_path(out, name).stat().st_mtime_ns):
            with suppress(InputError):
                edits = read_edits(out, folder)
                self.edits |= {_photograph(edit["fingerprint"], edit["frame"]): edits for edit in edits}

    def offer_to(self, folder: str, result: dict[str, Any]) -> None:
        """Copy to `folder` the edits made on the very same photograph, unless it has later ones of its own."""
        if self.edits and (edits := self.edits.get(_photograph(result["provenance"]["fingerprint"], result["frame"]))):
            with suppress(InputError):  # a damaged log of its own fails the row later, and must not be replaced
                own = read_edits(self.out, folder)
                if not own or (_last_change(own) < _last_change(edits) and _made(edits)[: len(own)] == _made(own)):
                    write_edits(self.out, folder, edits)


def _photograph(fingerprint: str, frame: dict[str, Any]) -> str:
    return json.dumps([fingerprint, frame], sort_keys=True)


def _made(edits: list[Edit]) -> list[Edit]:
    return [{key: value for key, value in edit.items() if key != "undone"} for edit in edits]


def _last_change(edits: list[Edit]) -> tuple[int, int]:
    """A log only grows, by edits and by undoings."""
    return len(edits), sum("undone" in edit for edit in edits)
