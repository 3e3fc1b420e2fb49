"""Training the network of Fan and Mo (2016), and repeating their experiments."""

from retivas.training.dae.recipe import Recipe
from retivas.training.dae.train import train_dae

__all__ = ["Recipe", "train_dae"]
