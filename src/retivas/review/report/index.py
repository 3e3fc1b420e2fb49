"""Now in `listing`. This goes when the editor has moved."""

from retivas.review.report.listing import index_entry

__all__ = ["index_entry"]
