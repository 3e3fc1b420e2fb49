"""Fitting the width model: `python -m retivas.training.widths DATA... -o widths.npz`."""
