"""The shapes of corrected eyes, for the report. Those in an image's own folder always show the automatic result."""

import hashlib
from pathlib import Path
from typing import Any

from retivas.corrections.log import log_path
from retivas.corrections.remembered import sources
from retivas.review.report import own_files
from retivas.store import formats


def corrected_shapes(out: Path, folder: str, known: dict[str, Any] | None = None) -> Path:
    """The data file with an eye's `store.shapes` after its corrections, which are worked out unless `known`.

    The file is named by what it was made from, so each state of an eye is worked out once.
    """
    made_from = sources(out, folder) if log_path(out, folder).is_file() else _digest(out / folder / formats.RESULT)
    path = out / formats.REPORT / "data" / f"eye-{made_from}.js"
    if own_files.is_ours(path):
        return path
    if known is None:
        from retivas.corrections.eye import ReviewedEye
        from retivas.store.shapes import shapes

        known = shapes(ReviewedEye(out, folder).reviewed().analysis)
    return own_files.write(path, own_files.as_script(known))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:24]
