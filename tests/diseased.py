"""Signs of disease, painted on a photograph. None of it is the training's own code."""

import cv2
import numpy as np
from alterations import as_bytes, blurred


def oval(shape, centre, radii):
    """A map from 0 to 1 with a soft edge. The centre and the radii are in rows and columns."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    inside = np.hypot((rows - centre[0]) / radii[0], (columns - centre[1]) / radii[1]) < 1
    return blurred(np.float32(inside), shape[0] / 250)


def covered(pixels, patch, paint):
    grain = np.random.default_rng(0).normal(0, 1.2, (*patch.shape, 1))
    return as_bytes(pixels + patch[..., None] * (grain + paint - pixels))


def with_pupil_shadow(pixels, centre):
    rows, columns = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
    distance = np.hypot(rows - centre[0], columns - centre[1]) / (0.18 * len(pixels))
    return as_bytes(pixels * (1 - 0.75 * np.exp(-(distance**2)))[..., None])


def myopic(pixels, disc, bearing):
    """A dim disc, a pale crescent toward `bearing` in radians, and a dark retina."""
    radius, toward = disc.radius_px, np.array([np.sin(bearing), np.cos(bearing)])
    inside = oval(pixels.shape, disc.centre, (radius, radius))[..., None]
    whole = oval(pixels.shape, disc.centre + 0.7 * radius * toward, (1.55 * radius,) * 2)[..., None]
    gain = inside * (0.6, 0.45, 0.45) + (1 - inside) * (whole * (0.7, 1.2, 1.05) + (1 - whole) * (0.55, 0.45, 0.4))
    return as_bytes(pixels * gain * (pixels.max(axis=2, keepdims=True) > 12))


def with_pale(pixels, arteries, vessels, left=0.35):
    """Arteries with only a share `left` of their contrast."""
    around = np.ones((len(pixels) // 200,) * 2)
    known = np.float32(cv2.dilate(vessels.view(np.uint8), around) == 0)
    sigma = len(pixels) / 160
    retina = blurred(pixels * known[..., None], sigma) / (blurred(known, sigma)[..., None] + 1e-6)
    faded = blurred(np.float32((cv2.dilate(arteries.view(np.uint8), around) > 0) & (arteries | ~vessels)), 1)
    return as_bytes(pixels + (1 - left) * faded[..., None] * (retina - pixels))
