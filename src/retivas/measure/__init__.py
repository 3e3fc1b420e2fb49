"""Measurements of a classified vessel graph."""

from retivas.measure.equivalents import knudtson, parr_hubbard
from retivas.measure.fractal import fractal_dimension
from retivas.measure.suite import measure
from retivas.measure.tortuosity import tortuosity

__all__ = ["fractal_dimension", "knudtson", "measure", "parr_hubbard", "tortuosity"]
