"""Measurements of a classified vessel graph."""

from retivas.measure.equivalents import knudtson, parr_hubbard
from retivas.measure.fractal import fractal_dimension
from retivas.measure.microns import in_microns
from retivas.measure.suite import measure
from retivas.measure.tortuosity import tortuosity

__all__ = ["fractal_dimension", "in_microns", "knudtson", "measure", "parr_hubbard", "tortuosity"]
