"""What happens to photographs in clinics and in other people's pipelines. None of it is the training's own code."""

import cv2
import numpy as np


def as_bytes(pixels):
    return np.clip(np.round(pixels), 0, 255).astype(np.uint8)


def blurred(pixels, sigma):
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def sharpened(pixels, sigma):
    return cv2.addWeighted(pixels, 2, blurred(pixels, sigma), -1, 0)


def compressed(pixels, quality=50):
    return cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)[..., ::-1]


def resized(pixels, width):
    return cv2.resize(pixels, (width, round(width * pixels.shape[0] / pixels.shape[1])), interpolation=cv2.INTER_AREA)


def equalised(pixels):
    light, *chroma = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(cv2.merge([cv2.createCLAHE(3).apply(light), *chroma]), cv2.COLOR_LAB2RGB)


def red_free(pixels):
    return pixels[..., [1, 1, 1]]


def graham(pixels):
    return as_bytes(128 + 4 * (pixels - np.float32(blurred(pixels, len(pixels) / 60))))


def angiogram(pixels):
    """Vessels that are brighter than their ground."""
    green = np.float32(pixels[..., 1])
    dye = cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, np.ones((len(green) // 40,) * 2)) * (green > 20)
    return np.dstack([as_bytes(0.6 * green + 7 * dye)] * 3)


def lash_shadows(shape):
    """A map from 0 to 1 of parabolas that hang from the top of the picture."""
    height, width = shape[:2]
    rng, ink, down = np.random.default_rng(0), np.zeros((height, width), np.uint8), np.linspace(0, 1, 20)
    for column in rng.uniform(0.25, 0.75, 16) * width:
        lean, curl, length = rng.uniform((-0.08, -0.05, 0.25), (0.08, 0.05, 0.42)) * height
        path = np.column_stack([column + lean * down + curl * down**2, length * down])
        cv2.polylines(ink, [np.int32(path)], False, 255, round(height * rng.uniform(0.004, 0.009)))
    return blurred(ink, height / 450) / np.float32(255)


def with_lashes(pixels):
    return as_bytes(pixels * (1 - 0.45 * lash_shadows(pixels.shape))[..., None])


def lower_part(shape):
    """A map from 0 to 1 that covers about the lowest third of the picture, with a soft edge."""
    rows = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    return np.broadcast_to(np.clip((rows - 0.6) / 0.1, 0, 1), shape[:2])


def veiled(pixels, veil):
    """The lower part with a twenty-fifth of its light left, under a veil and a sensor's noise."""
    depth, lit = lower_part(pixels.shape)[..., None], pixels.max(axis=2, keepdims=True) > 12
    noise = np.random.default_rng(0).standard_normal(pixels.shape, np.float32) * 1.5 * len(pixels) / 1000
    return as_bytes((pixels * (1 - 0.96 * depth) + depth * (np.float32(veil) + noise)) * lit)


def shadowed(pixels):
    return veiled(pixels, (10, 9, 8))


def flared(pixels):
    return veiled(pixels, (215, 205, 170))


def without_lower_vessels(pixels, vessels):
    """A clear retina whose lower part has no vessels."""
    covered = cv2.dilate(vessels.view(np.uint8), np.ones((len(pixels) // 120,) * 2)) > 0
    covered &= lower_part(pixels.shape) > 0.5
    known, sigma = np.float32(~covered & (pixels.max(axis=2) > 12)), len(pixels) / 120
    filled = blurred(pixels * known[..., None], sigma) / (blurred(known, sigma)[..., None] + 1e-6)
    return np.where(covered[..., None], as_bytes(filled), pixels)
