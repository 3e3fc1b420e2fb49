"""A person's corrections: kept apart from the automatic result, and applied to whatever result a later run gives."""

from retivas.corrections.row import corrected_regions, corrected_values, second_gradings

__all__ = ["corrected_regions", "corrected_values", "second_gradings"]
