"""The map between a photograph's own pixels and the square working frame that the networks see."""

from dataclasses import dataclass, replace

import cv2
import numpy as np


@dataclass(frozen=True)
class Frame:
    """A square of the source photograph, scaled to `size` pixels and perhaps mirrored.

    The square may reach past the photograph. `left` counts columns after mirroring.
    """

    source_shape: tuple[int, int]
    top: int
    left: int
    side: int
    size: int
    mirrored: bool = False

    @property
    def scale(self) -> float:
        """Source pixels per working pixel."""
        return self.side / self.size

    def resized(self, size: int) -> "Frame":
        return replace(self, size=size)

    def to_working(self, image: np.ndarray) -> np.ndarray:
        """Resample a source image. A boolean mask becomes each pixel's covered share, 0 to 1."""
        if image.dtype == bool:
            return self._resampled(image.view(np.uint8) * np.uint8(255), cv2.INTER_LINEAR) / np.float32(255)
        return self._resampled(image, cv2.INTER_CUBIC)

    def to_source(self, image: np.ndarray, *, labels: bool = False) -> np.ndarray:
        """Resample a working image to the photograph's size; zero outside the square. `labels` never blends."""
        in_source, in_square = self._overlap()
        square = cv2.resize(
            image, (self.side, self.side), interpolation=cv2.INTER_NEAREST_EXACT if labels else cv2.INTER_LINEAR
        )
        source = np.zeros(self.source_shape + image.shape[2:], image.dtype)
        source[in_source] = square[in_square]
        return cv2.flip(source, 1) if self.mirrored else source

    def points_to_source(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) working (row, column) positions to the source."""
        moved = (np.asarray(points, float) + 0.5) * self.scale - 0.5 + (self.top, self.left)
        return self._mirror(moved)

    def points_to_working(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) source (row, column) positions to the working frame."""
        return (self._mirror(np.asarray(points, float)) - (self.top, self.left) + 0.5) / self.scale - 0.5

    def _mirror(self, points: np.ndarray) -> np.ndarray:
        return points * (1, -1) + (0, self.source_shape[1] - 1) if self.mirrored else points

    def _overlap(self) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        height, width = self.source_shape
        top, bottom = max(self.top, 0), min(self.top + self.side, height)
        left, right = max(self.left, 0), min(self.left + self.side, width)
        in_square = slice(top - self.top, bottom - self.top), slice(left - self.left, right - self.left)
        return (slice(top, bottom), slice(left, right)), in_square

    def _resampled(self, image: np.ndarray, growing: int) -> np.ndarray:
        (rows, columns), (square_rows, square_columns) = self._overlap()
        if self.mirrored:
            width = self.source_shape[1]
            part = cv2.flip(image[rows, width - columns.stop : width - columns.start], 1)
        else:
            part = image[rows, columns]
        above, below = square_rows.start, self.side - square_rows.stop
        before, after = square_columns.start, self.side - square_columns.stop
        square = cv2.copyMakeBorder(part, above, below, before, after, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)
        del part
        if self.scale > 1:
            return shrink(square, self.size, self.size)
        return cv2.resize(square, (self.size, self.size), interpolation=growing)


def shrink(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Return an image reduced to the given size, each new pixel the mean of the area that it covers.

    OpenCV averages quickly only when it halves, so the image is first interpolated to a power of two times the size.

    >>> shrink(np.tile(np.float32([0, 1]), (600, 300)), 20, 20).round(1).max()
    np.float32(0.5)
    """
    ratio = max(image.shape[1] / width, image.shape[0] / height)
    halvings = max(int(np.log2(ratio)), 1) if ratio > 1.1 else 0
    if image.shape[:2] != (height << halvings, width << halvings):
        image = cv2.resize(image, (width << halvings, height << halvings), interpolation=cv2.INTER_LINEAR)
    for level in reversed(range(halvings)):
        image = cv2.resize(image, (width << level, height << level), interpolation=cv2.INTER_AREA)
    return image
