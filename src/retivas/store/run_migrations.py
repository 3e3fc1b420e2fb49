"""Reading the run.json, .record.json and corrected rows of earlier releases as today's. No file is changed."""

import hashlib
import json
from pathlib import Path
from typing import Any

from retivas.store.formats import CORRECTION, CORRECTIONS, GRAPH, RESULT


def current_run(run: dict[str, Any]) -> dict[str, Any]:
    """Give the content of a run.json with what earlier formats lack: regions, libraries and the protocol."""
    return {"libraries": {}, **run, "settings": {"regions": False, "protocol": "default"} | run.get("settings", {})}


def current_record(record: dict[str, Any]) -> dict[str, Any]:
    """Give the content of a .record.json as the newest format. Format 1 has another name for `stat_key`."""
    if record["format"] > 2:
        return record
    stat_key = record["glance" if record["format"] == 1 else "stat_key"]
    return {"key": record["key"], "stat_key": stat_key, "terms": "", "pixels": "", "files": record["files"]}


def earlier_correction(out: Path, folder: str, name: str = "row") -> dict[str, Any] | None:
    """Give the `row` or `regions` that release 0.5.0 or 0.6.0 stored for an image's edits, unless those changed."""
    place = out / CORRECTIONS / folder
    try:
        stored = json.loads((place / f"{name}.json").read_bytes())
        content = (place / CORRECTION).read_bytes() + (out / folder / RESULT).read_bytes()
        made_from = hashlib.sha256(f"{folder} {(out / folder / GRAPH).is_file()}".encode() + content).hexdigest()[:24]
        return dict(stored[made_from])
    except (OSError, ValueError, KeyError, TypeError):
        return None
