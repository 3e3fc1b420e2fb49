"""The changes between visits, which are a view of the report's page."""

from pathlib import Path

from retivas.cohort.results import Run
from retivas.review.report.writer import write_report
from retivas.store.formats import CHANGES


def write_changes_page(out: str | Path) -> Path:
    """Write the report as `write_report` does, but raise `UsageError` unless it will show current changes."""
    Run(out).require_current(CHANGES, "compare")
    return write_report(out)
