"""The optic disc, the fovea and which eye it is."""

from retivas.landmarks.find import find_landmarks
from retivas.landmarks.given import placed_disc

__all__ = ["find_landmarks", "placed_disc"]
