"""The retina that a photograph shows, and the vessels on it, as even samples from which areas are counted."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.types import Findings
from retivas.core.vessels import Label

_AREA_GRID = 256
"""Samples across the field, for the areas of regions."""


class View:
    """What is in view lies inside the field, and in no shadow, flare or blur that would hide a vessel."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self._grid = findings.frame.resized(_AREA_GRID)
        self._field = self._seen = self._sampled(findings.field.view(np.uint8), _AREA_GRID) > 0
        if findings.visible is not None:
            self._seen = self._field & (cv2.resize(findings.visible * np.float32(1), (_AREA_GRID,) * 2) > 0.5)
        self.sample_area_px = self._grid.scale**2
        """The area that each of `retina`'s samples stands for."""

    @cached_property
    def retina(self) -> np.ndarray:
        """(N, 2) evenly spread places that are in view."""
        return _places(self._grid, np.flatnonzero(self._seen))

    @cached_property
    def vessels(self) -> tuple[np.ndarray, np.ndarray, float]:
        """(N, 2) evenly spread places on the vessels in view, their `Label`s, and the area that each stands for."""
        frame = self.findings.frame
        grid = frame.resized(min(frame.side, frame.size))
        labels = self._sampled(self.findings.av, grid.size)
        seen = cv2.resize(self._seen.view(np.uint8), labels.shape, interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
        cells = np.flatnonzero((labels != Label.BACKGROUND.value) & seen)
        return _places(grid, cells), labels.ravel()[cells], grid.scale**2

    def box_grids(self, contains: Callable[[np.ndarray], np.ndarray], across: int) -> np.ndarray:
        """(2, across, across): the boxes of a region that lie in the field, and those of them that are in view."""
        grid, step = self._grid.resized(across), _AREA_GRID // across
        inside = contains(_places(grid, np.arange(across**2))).reshape(across, across)
        return np.asarray(np.array([self._field, self._seen])[:, step // 2 :: step, step // 2 :: step] & inside)

    def shows(self, points: np.ndarray) -> np.ndarray:
        """Which of (N, 2) points are in view."""
        cells = self._grid.points_to_working(points).round().astype(int)
        rows, columns = cells.clip(0, _AREA_GRID - 1).T
        return self._seen[rows, columns] & (rows == cells[:, 0]) & (columns == cells[:, 1])

    def _sampled(self, image: np.ndarray, size: int) -> np.ndarray:
        """The nearest pixel to each cell's centre in the field's square, and zero beyond the photograph."""
        frame = self.findings.frame
        cells = np.floor((np.arange(size) + 0.5) * frame.side / size).astype(int)
        rows, columns = cells + frame.top, cells + frame.left
        if frame.mirrored:
            columns = image.shape[1] - 1 - columns
        samples = image.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
        samples[(rows < 0) | (rows >= image.shape[0])] = 0
        samples[:, (columns < 0) | (columns >= image.shape[1])] = 0
        return samples


def _places(grid: Frame, cells: np.ndarray) -> np.ndarray:
    """(N, 2): where some flat indices of a grid lie in the photograph. Each of the two columns is contiguous."""
    axes = grid.points_to_source(np.arange(grid.size)[:, None].repeat(2, axis=1)).T
    rows = cells // grid.size
    return np.array([axes[0][rows], axes[1][cells - rows * grid.size]]).T
