"""Labelled photographs: the public data sets as published, and a user's own."""

from retivas.datasets.examples import Dataset, Example, vessel_mask
from retivas.datasets.opening import open_dataset

__all__ = ["Dataset", "Example", "open_dataset", "vessel_mask"]
