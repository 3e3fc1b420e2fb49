"""Training: the only code that imports torch. It needs the `train` extra."""
