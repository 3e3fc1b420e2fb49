"""What the editor's page is told about one eye."""

from typing import Any

from retivas.corrections.edits import describe
from retivas.corrections.eye import ReviewedEye
from retivas.graph import forest_of
from retivas.review.report.index import index_entry
from retivas.store import values
from retivas.store.shapes import shapes


def eye_state(eye: ReviewedEye) -> dict[str, Any]:
    """Everything that an edit can change, and the `revision` that the next edit must name."""
    revision, reviewed, redoable = eye.revision, eye.reviewed(), eye.redoable
    forest, cells = forest_of(reviewed.analysis.findings), values(reviewed.analysis)
    return {
        "revision": revision,
        "undo": describe(reviewed.edits[-1]) if reviewed.edits else "",
        "redo": describe(redoable[-1]) if redoable else "",
        "cells": cells,
        "index": index_entry(cells),
        "automatic": index_entry(values(eye.automatic)),
        "shapes": shapes(reviewed.analysis),
        "vessel": forest.vessel_of_segment.tolist(),
        "parent": forest.parent_of_segment.tolist(),
    }
