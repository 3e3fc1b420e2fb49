"""How each eye changes between its visits."""

from retivas.study.change.comparison import compare

__all__ = ["compare"]
