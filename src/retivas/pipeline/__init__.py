"""One photograph through every stage."""

from retivas.pipeline.stages import analyze

__all__ = ["analyze"]
