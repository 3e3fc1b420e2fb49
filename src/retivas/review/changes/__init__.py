"""The report's page of changes between visits."""

from retivas.review.changes.writer import write_changes_page

__all__ = ["write_changes_page"]
