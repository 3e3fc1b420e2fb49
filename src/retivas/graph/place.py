"""The field's circle. A camera draws the same vessel narrower toward its rim."""

from dataclasses import dataclass

import cv2
import numpy as np

_ROWS = 128
"""The field's outline is read on this many rows."""
_ON_RIM, _LEAST_RIM = 0.02, 0.3
"""The field is round if the second share of its outline lies within the first share of a radius of its circle."""


@dataclass(frozen=True)
class FieldCircle:
    """The smallest circle around the field, in the photograph's pixels."""

    row: float
    column: float
    diameter_px: float
    has_rim: bool = True
    """False for a crop, whose middle need not be the camera's."""

    def off_centre(self, points: np.ndarray) -> np.ndarray:
        """The squared distance of (N, 2) points from the centre, in radii, less that of a place half way to the rim."""
        squared = ((points - (self.row, self.column)) ** 2).sum(axis=1) / (self.diameter_px / 2) ** 2
        return (squared - 0.25) * self.has_rim


def field_circle(field: np.ndarray) -> FieldCircle:
    """The circle of a boolean mask, to half a pixel, so that padding or mirroring the mask only moves it."""
    filled = np.flatnonzero(field.any(axis=1))
    if not len(filled):
        return FieldCircle(0, 0, max(field.shape), has_rim=False)
    rows = filled[np.linspace(0, len(filled) - 1, _ROWS).round().astype(int)]
    lines = field[rows]
    columns = np.concatenate([lines.argmax(axis=1), field.shape[1] - 1 - lines[:, ::-1].argmax(axis=1)])
    outline = np.column_stack([np.tile(rows, 2), columns]).astype(np.float32)
    (row, column), radius = cv2.minEnclosingCircle(outline)
    on_rim = np.hypot(*(outline - (row, column)).T) > (1 - _ON_RIM) * radius
    return FieldCircle(round(2 * row) / 2, round(2 * column) / 2, round(2 * radius) + 1, on_rim.mean() > _LEAST_RIM)
