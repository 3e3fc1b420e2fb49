"""The file of one image's edits. An edit that is undone stays, with the time of that too."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from retivas.core.flags import Flag
from retivas.corrections.edits import require_sound
from retivas.errors import InputError
from retivas.images.identities import is_identity
from retivas.io.atomic import write_atomically
from retivas.store.derived import outdate
from retivas.store.formats import CORRECTION, CORRECTION_FORMAT, CORRECTIONS, require_known
from retivas.version import __version__

UNPUBLISHED = "unpublished"
"""An empty file beside a log that may be ahead of results.csv. The editor removes it once the table has caught up."""

Edit = dict[str, Any]


def log_path(out: Path, folder: str) -> Path:
    return out / CORRECTIONS / folder / CORRECTION


def logged_folders(out: Path, name: str = CORRECTION) -> set[str]:
    """The image folders that have a log, or else a file called `name` beside it."""
    root = out / CORRECTIONS
    return {path.parent.relative_to(root).as_posix() for path in root.rglob(name)}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read_edits(out: Path, folder: str) -> list[Edit]:
    path = log_path(out, folder)
    if not path.is_file():
        return []
    try:
        content = json.loads(path.read_bytes())
        require_known(content["format"], CORRECTION_FORMAT, f"{CORRECTIONS}/{folder}")
        edits: list[Edit] = content["edits"]
        for edit in edits:
            require_sound(edit)
            _require_stamp(edit)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"the file in corrections/{folder} is damaged", Flag.DAMAGED_CORRECTION) from error
    return edits


def _require_stamp(edit: Edit) -> None:
    """Raise `KeyError`, `TypeError` or `ValueError` unless an edit says when it was made, and on which photograph."""
    datetime.fromisoformat(edit["time"])
    int(edit["fingerprint"] + edit["result"], 16)
    if missing := {"source_shape", "top", "left", "side", "size", "mirrored"} - set(edit["frame"]):
        raise KeyError(missing)
    if "photograph" in edit and not is_identity(edit["photograph"]):
        raise ValueError("photograph")


def write_edits(out: Path, folder: str, edits: list[Edit]) -> None:
    path = log_path(out, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(UNPUBLISHED).touch()
    content = {"format": CORRECTION_FORMAT, "retivas_version": __version__, "edits": edits}
    write_atomically(path, json.dumps(content, allow_nan=False, separators=(",", ":")).encode())
    outdate(out)


def remove_log(out: Path, folder: str) -> None:
    """Remove a log whose edits have all moved to other logs."""
    log_path(out, folder).unlink()
    log_path(out, folder).with_name(UNPUBLISHED).unlink(missing_ok=True)
