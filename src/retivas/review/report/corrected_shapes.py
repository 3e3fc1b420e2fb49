"""The shapes of corrected eyes, for the report. Those in an image's own folder always show the automatic result."""

from pathlib import Path
from typing import Any

from retivas.corrections.log import Log
from retivas.review.report import own_files
from retivas.store import formats


def corrected_shapes(out: Path, folder: str, known: dict[str, Any] | None = None) -> Path:
    """The data file with an eye's `store.shapes` after its corrections, which are worked out unless `known`.

    The file is named by what it was made from, so each state of an eye is worked out once.
    """
    path = out / formats.REPORT / "data" / f"eye-{Log(out, folder).sources}.js"
    if own_files.is_ours(path):
        return path
    if known is None:
        from retivas.corrections.eye import ReviewedEye
        from retivas.store.shapes import shapes

        known = shapes(ReviewedEye(out, folder).reviewed().analysis)
    return own_files.write(path, own_files.as_script(known))
