"""Until their callers have moved to `Log`."""

from pathlib import Path
from typing import Any

from retivas.corrections.log import Log


def sources(out: Path, folder: str) -> str:
    return Log(out, folder).sources


def remember(out: Path, folder: str, made_from: str, row: dict[str, Any]) -> None:
    Log(out, folder).remember(row)


def recall(out: Path, folder: str, made_from: str) -> dict[str, Any] | None:
    return Log(out, folder).earlier_row()
