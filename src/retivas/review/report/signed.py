"""Now `own_files`. This goes when the editor has moved."""

from retivas.review.report.own_files import is_ours

__all__ = ["is_ours"]
