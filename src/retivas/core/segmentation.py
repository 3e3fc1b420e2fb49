"""What a model, or a given mask, says of each pixel."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.photograph import Fundus

_VIEW_SIZE = 256


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Probabilities in a frame of their own, and the threshold whose level set is the vessels' outline."""

    fundus: Fundus
    frame: Frame
    vessel: np.ndarray
    threshold: float
    artery: np.ndarray | None = None
    """Probability of artery rather than vein, meaningful on vessels."""
    crossing: np.ndarray | None = None
    visible: np.ndarray | None = None
    """Probability that a vessel could be seen there, if the model can tell. The square may be a smaller one."""
    given_mask: np.ndarray | None = None
    """A user's own mask at the photograph's size, which the probabilities were made from."""
    equalised: float = 0.0
    """From 0 to 1, how surely the photograph has been through CLAHE or the like."""

    @cached_property
    def in_view(self) -> np.ndarray | None:
        """Where vessels could be seen, as a small boolean square over the frame; None if the model cannot tell."""
        if self.visible is None:
            return None
        return np.asarray(cv2.resize(self.visible, (_VIEW_SIZE, _VIEW_SIZE), interpolation=cv2.INTER_AREA) > 0.5)

    @cached_property
    def levels(self) -> np.ndarray:
        """Vessel probability in 8 bits at the photograph's size, zero outside the field."""
        if self.given_mask is not None:
            return self.given_mask.view(np.uint8) * np.uint8(255)
        levels = self.frame.to_source((self.vessel * np.float32(255) + np.float32(0.5)).astype(np.uint8))
        levels *= self.fundus.field
        return levels

    @property
    def probability(self) -> np.ndarray:
        """Vessel probability from 0 to 1 at the photograph's size, zero outside the field."""
        return self.levels / np.float32(255)

    @cached_property
    def mask(self) -> np.ndarray:
        """Vessels at the photograph's size."""
        return self.levels >= round(self.threshold * 255)
