"""How each eye changes between its visits."""

from retivas.study.change.comparison import compare, read_eyes

__all__ = ["compare", "read_eyes"]
