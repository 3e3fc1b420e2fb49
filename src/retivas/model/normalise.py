"""Evening out lighting and contrast before a U-Net sees a picture. Training and analysis share it."""

import cv2
import numpy as np

VESSEL_BACKGROUND, LANDMARK_BACKGROUND = 24, 40
"""For each U-Net, the standard deviation in pixels of the window over which lighting is evened out."""
COARSE_STEP = 16
_LIFT = 4
"""Grey levels added to every colour, so that noise in black is not magnified without bound."""
_LIFTED = np.column_stack([np.eye(4, 3), [_LIFT / 255] * 3 + [1]]) / 255
"""The matrix that lifts each colour in the field, and scales all from 0 to 1."""
_BAND = 128
_EQUALISED_GAIN, _EQUALISED_SPREAD = (5.6, 6.8), (0.72, 0.77)
"""Between these values, photographs give way to their equalised copies."""


def normalised(picture: np.ndarray, background: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a U-Net's two `float32` inputs for an (H, W, 4) picture, whose sides are multiples of 16.

    The first, (H, W, 4), is each colour's departure from its local mean, in units of green's local contrast, and then
    the field. The second, a sixteenth as high and wide, is the logarithm of that mean and contrast.
    """
    field = cv2.extractChannel(picture, 3)
    lit = cv2.copyTo(picture, field)
    quarter = cv2.transform(_shrunk(_shrunk(lit, 2).astype(np.float32), 2), _LIFTED)
    local = _smoothed(_shrunk(quarter, 4), background / COARSE_STEP) + np.float32(1e-6)
    mean = local[..., :3] / local[..., 3:]
    relative = quarter[..., 1] / cv2.resize(mean[..., 1], quarter.shape[1::-1])
    departure = np.minimum(np.abs(relative - quarter[..., 3]), 0.25)
    spread = _smoothed(_shrunk(np.dstack([departure, quarter[..., 3]]), 4), 6)
    gain = 0.5 / (spread[..., :1] / (spread[..., 1:] + 1e-6) + 0.004)
    lighting = np.log(np.dstack([mean * 4, gain / 16])) * local[..., 3:]

    ones = np.ones_like(gain)
    scale = np.dstack([gain / mean, ones]) / 255
    offset = np.dstack([gain - _LIFT * scale[..., :3], 0 * ones])
    # Both are enlarged along the rows first, and then used band by band, which keeps the work in the cache.
    scale, offset = (cv2.resize(part, (picture.shape[1], len(part))) for part in (scale, offset))
    features = np.zeros(picture.shape, np.float32)
    for top in range(0, len(picture), _BAND):
        rows = slice(top, top + _BAND)
        band = cv2.multiply(lit[rows], _band_of(scale, top), dtype=cv2.CV_32F)
        cv2.subtract(band, _band_of(offset, top), features[rows], mask=field[rows])
        np.clip(features[rows], -8, 8, out=features[rows])
    return features, lighting


def _band_of(coarse_rows: np.ndarray, top: int) -> np.ndarray:
    """Return the band from row `top` of a map that has one row in 16, by linear interpolation."""
    first, last = max(top // COARSE_STEP - 1, 0), (top + _BAND) // COARSE_STEP + 1
    start = top - first * COARSE_STEP
    return cv2.resize(coarse_rows[first:last], None, fx=1, fy=COARSE_STEP)[start : start + _BAND]


def _shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    return cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _smoothed(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * round(2.5 * sigma) + 1,) * 2, sigma, borderType=cv2.BORDER_CONSTANT)


def equalisation(features: np.ndarray, lighting: np.ndarray) -> float:
    """Return how surely, from 0 to 1, a `normalised` picture has been through CLAHE or the like.

    Such a picture has about twice the contrast of any camera's, and its vessels stand out more against that contrast.
    """
    coarse_field = np.ascontiguousarray(features[COARSE_STEP // 2 :: COARSE_STEP, COARSE_STEP // 2 :: COARSE_STEP, 3])
    inside = cv2.erode(coarse_field, np.ones((7, 7), np.uint8), borderValue=0) > 0.5
    if not inside.any():
        return 0.0
    gain = 16 * np.exp(np.median(lighting[inside, 3]))
    spread = features[2::4, 2::4, 1][inside.repeat(4, 0).repeat(4, 1)].std()
    return float(np.interp(gain, _EQUALISED_GAIN, (1, 0)) * np.interp(spread, _EQUALISED_SPREAD, (0, 1)))
