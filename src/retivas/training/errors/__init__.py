"""Fitting every probability and uncertainty: `python -m retivas.training.errors DATA... -o fitted.json`."""
