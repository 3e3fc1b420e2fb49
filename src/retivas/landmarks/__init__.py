"""The optic disc, the fovea and which eye it is."""

from retivas.landmarks.disc import placed_disc
from retivas.landmarks.find import find_landmarks

__all__ = ["find_landmarks", "placed_disc"]
