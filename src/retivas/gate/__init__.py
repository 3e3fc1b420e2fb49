"""Refusing what is not one colour or red-free photograph of 30 to 60 degrees of the fundus."""

from retivas.gate.kind import refusal

__all__ = ["refusal"]
