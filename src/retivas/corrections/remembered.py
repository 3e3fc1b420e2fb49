"""The row that a log last made, so that gathering a table does not measure every reviewed eye again."""

import hashlib
import json
from pathlib import Path
from typing import Any

from retivas.corrections.log import log_path
from retivas.io.atomic import write_atomically
from retivas.store.formats import GRAPH, RESULT


def sources(out: Path, folder: str) -> str:
    """A digest of all that a corrected analysis depends on."""
    whole = (out / folder / GRAPH).is_file()
    content = log_path(out, folder).read_bytes() + (out / folder / RESULT).read_bytes()
    return hashlib.sha256(f"{folder} {whole}".encode() + content).hexdigest()[:24]


def remember(out: Path, folder: str, made_from: str, row: dict[str, Any], name: str = "row") -> None:
    write_atomically(log_path(out, folder).with_name(f"{name}.json"), json.dumps({made_from: row}).encode())


def recall(out: Path, folder: str, made_from: str, name: str = "row") -> dict[str, Any] | None:
    try:
        return dict(json.loads(log_path(out, folder).with_name(f"{name}.json").read_bytes())[made_from])
    except (OSError, ValueError, KeyError):
        return None
