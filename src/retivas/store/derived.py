"""The tables that are made from results.csv and the corrections. One that is in its place is current."""

import time
import uuid
from functools import partial
from pathlib import Path

from retivas.io.atomic import once_closed
from retivas.store.formats import CHANGES, EARLIER, PEOPLE, REPORT, STATE

VESSEL_CHANGES = "vessel_changes.csv"
TABLES = (CHANGES, VESSEL_CHANGES, PEOPLE)
CHANGES_FORMAT, PEOPLE_FORMAT = 1, 1
"""Each table gives its version in its last column, `format`."""
CHANGES_PAGE, CHANGES_INDEX = f"{REPORT}/changes/index.html", f"{REPORT}/changes/pairs.js"
"""The page says that it is out of date when its index of pairs is missing."""


def is_current(out: Path, name: str) -> bool:
    """Whether retivas wrote this table, and no result or correction has changed since."""
    return (out / name).is_file() and (out / STATE / f"{name}.crc32").is_file()


def outdate(out: Path, names: tuple[str, ...] = TABLES) -> Path | None:
    """Move derived tables to a new folder under earlier/, and give that. Call it when a result or correction changes.

    It takes no lock, and costs three file look-ups when there is nothing to move.
    """
    current = [name for name in names if is_current(out, name)]
    if not current:
        return None
    if CHANGES in current:
        (out / CHANGES_INDEX).unlink(missing_ok=True)
    folder = out / EARLIER / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    folder.mkdir(parents=True)
    for name in current:
        try:
            once_closed(out / name, partial((out / name).replace, folder / name))
        except FileNotFoundError:  # another process moved it first
            continue
        (out / STATE / f"{name}.crc32").unlink(missing_ok=True)
    return folder
