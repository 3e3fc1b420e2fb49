"""Fitting the models of error and framing: `python -m retivas.training.errors MANIFEST... -o errors.json`."""
