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
    file_shape: tuple[int, int] | None = None
    """The size of a squeezed file. The source is then its pixels, stretched to make the field round again."""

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

    def region_to_working(self, region: np.ndarray) -> np.ndarray:
        """Resample a boolean mask that has no fine detail, for which a large source's nearest pixels will do."""
        if self.scale < 1.5:
            return self.to_working(region) > 0.5
        diagonal = np.floor((np.arange(self.size) + 0.5) * self.scale).astype(int)
        (height, width), rows, columns = self.source_shape, diagonal + self.top, diagonal + self.left
        sampled = region.take(rows, 0, mode="clip").take(
            width - 1 - columns if self.mirrored else columns, 1, mode="clip"
        )
        sampled[(rows < 0) | (rows >= height)] = sampled[:, (columns < 0) | (columns >= width)] = False
        return sampled

    def to_source(self, image: np.ndarray, *, labels: bool = False) -> np.ndarray:
        """Resample a working image to the photograph's size; zero outside the square. `labels` never blends."""
        in_source, in_square = self._overlap()
        square = cv2.resize(
            image, (self.side, self.side), interpolation=cv2.INTER_NEAREST_EXACT if labels else cv2.INTER_LINEAR
        )
        source = np.zeros(self.source_shape + image.shape[2:], image.dtype)
        rows, columns = in_source
        if self.mirrored:
            width = self.source_shape[1]
            cv2.flip(square[in_square], 1, source[rows, width - columns.stop : width - columns.start])
        else:
            source[in_source] = square[in_square]
        return source

    def points_to_source(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) working (row, column) positions to the source."""
        moved = (np.asarray(points, float) + 0.5) * self.scale - 0.5 + (self.top, self.left)
        return self._mirror(moved)

    def points_to_working(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) source (row, column) positions to the working frame."""
        return (self._mirror(np.asarray(points, float)) - (self.top, self.left) + 0.5) / self.scale - 0.5

    def from_file(self, image: np.ndarray) -> np.ndarray:
        """Stretch (H, W, 3) pixels smoothly, or an (H, W) mask or map of labels without blending, to the source."""
        return image if self.file_shape is None else stretched(image, self.source_shape)

    def to_file(self, image: np.ndarray) -> np.ndarray:
        """Squeeze pixels or a map of the source back to the file's size."""
        return image if self.file_shape is None else stretched(image, self.file_shape)

    def as_stored(self, labels: np.ndarray) -> np.ndarray:
        """Return a map of the source as it will be read back from a picture of the file's size."""
        return self.from_file(self.to_file(labels))

    def points_to_file(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) source (row, column) positions to the file's pixels."""
        return points if self.file_shape is None else (points + 0.5) * self.file_shape / self.source_shape - 0.5

    def points_from_file(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) (row, column) positions in the file to the source."""
        return points if self.file_shape is None else (points + 0.5) * self.source_shape / self.file_shape - 0.5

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
        square = part
        if above or below or before or after:
            square = cv2.copyMakeBorder(part, above, below, before, after, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)
        del part
        if self.scale > 1:
            return shrink(square, self.size, self.size)
        return cv2.resize(square, (self.size, self.size), interpolation=growing)


def stretched(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return (H, W, 3) pixels interpolated to another shape, or an (H, W) map with each pixel's nearest value."""
    if image.ndim == 3:
        return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_CUBIC)
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(shape, image.shape, strict=True))
    return image.take(rows, axis=0).take(columns, axis=1)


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
