"""Looking at a run: the report that opens from disk, and the editor that serves the same page."""

from retivas.review.report.writer import write_report

__all__ = ["write_report"]
