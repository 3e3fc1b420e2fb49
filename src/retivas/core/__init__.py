"""The values that pass between stages, and the geometry that they share."""
