"""From photographs to people, and from people to the differences between groups."""

from retivas.study.summary.study import summarize

__all__ = ["summarize"]
