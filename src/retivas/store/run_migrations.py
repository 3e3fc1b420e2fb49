"""Reading the run.json and .record.json of earlier releases as today's formats. No file is changed."""

from typing import Any


def current_run(run: dict[str, Any]) -> dict[str, Any]:
    """Give the content of a run.json as the newest format. Format 1 names no libraries, and had no regions."""
    if run["format"] != 1:
        return run
    return run | {"format": 2, "settings": run.get("settings", {}) | {"regions": False}, "libraries": {}}


def current_record(record: dict[str, Any]) -> dict[str, Any]:
    """Give the content of a .record.json as the newest format. Format 1 has another name for `stat_key`."""
    if record["format"] != 1:
        return record
    return {"key": record["key"], "stat_key": record["glance"], "files": record["files"], "format": 2}
