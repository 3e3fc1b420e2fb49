"""Binary masks and artery/vein labels."""

from pathlib import Path

import numpy as np

from retivas.core.types import Label
from retivas.errors import InputError
from retivas.images.decode import decode

AV_COLOURS = np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 255, 255)], np.uint8)
"""The colour of each `Label` in an artery/vein picture."""

# Indexed by red + 2 * green + 4 * blue. Magenta, artery and vein at once, is a crossing.
_LABEL_OF_BITS = np.full(8, Label.UNCLASSIFIED, np.uint8)
_LABEL_OF_BITS[[0, 1, 4, 2, 5]] = Label.BACKGROUND, Label.ARTERY, Label.VEIN, Label.CROSSING, Label.CROSSING


def read_mask(source: str | Path | np.ndarray) -> np.ndarray:
    """A boolean (H, W) mask from 0/1, 0/255, 1-bit, palette, colour or JPEG, in a file or an array."""
    return np.logical_or.reduce(_lit_channels(source))


def read_av(source: str | Path | np.ndarray) -> np.ndarray:
    """An (H, W) map of `Label` from a picture: red artery, blue vein, green crossing, white unclassified."""
    channels = _lit_channels(source)
    if len(channels) < 3:
        raise InputError("an artery/vein map must be in colour (red artery, blue vein), and this one is grey")
    red, green, blue = (channel.view(np.uint8) for channel in channels)
    return _LABEL_OF_BITS[red + 2 * green + 4 * blue]


def require_same_size(what: str, mask: np.ndarray, pixels: np.ndarray) -> None:
    if mask.shape[:2] != pixels.shape[:2]:
        raise InputError(
            f"{what} is {mask.shape[1]} x {mask.shape[0]}, but the photograph is {pixels.shape[1]} x {pixels.shape[0]}"
        )


def _lit_channels(source: str | Path | np.ndarray) -> list[np.ndarray]:
    """Each colour channel thresholded at half of the picture's brightest value."""
    samples = np.atleast_3d(source if isinstance(source, np.ndarray) else decode(Path(source)))
    if samples.ndim != 3 or samples.shape[2] > 4:
        raise InputError(f"expected a mask of shape (H, W) or (H, W, 3), got {samples.shape}")
    colour = samples[..., : 3 if samples.shape[2] >= 3 else 1]
    if samples.shape[2] in (2, 4) and np.ptp(samples[..., -1]) > 0:
        opaque = samples[..., -1:] > samples[..., -1].max() / 2
        colour = colour * opaque if colour.any() else opaque  # a layer drawn on transparency, in black at worst
    half = colour.max() / 2 if colour.dtype.kind == "f" else int(colour.max()) // 2
    return [colour[..., channel] > half for channel in range(colour.shape[2])]
