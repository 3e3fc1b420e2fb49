"""Making cups of every size, since nearly all the labelled ones are large and come from one camera."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.landmarks.regions import interior
from retivas.training.default.landmark_squares import CUP, DISC
from retivas.training.default.squares import Square
from retivas.training.default.textures import as_bytes, colour, log_uniform, mean_nearby, smooth_noise, soft_step

_PLAIN_CUP = 0.15
"""A disc whose middle is paler than its rim by less than this, in log units, has no cup to speak of."""


def with_cup_resized(crop: Square, rng: Generator) -> Square:
    """Return a crop whose labelled cup has another size.

    The disc's inside is stretched along each radius. In most crops only its pallor moves, and its vessels stay.
    """
    assert crop.vessels is not None
    disc, cup = (crop.targets[..., target] / np.float32(255) for target in (DISC, CUP))
    moments = cv2.moments(cup)
    centre = (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])
    size = len(disc)
    x, y = (axis - np.float32(at) for axis, at in zip(np.indices((size, size), np.float32)[::-1], centre, strict=True))
    distance, ray = np.hypot(x, y) + 1e-3, (np.arctan2(y, x) * (32 / np.pi)).round().astype(int) % 64

    def reach(region: np.ndarray) -> np.ndarray:
        """Return how far a region reaches along each pixel's ray."""
        along = cv2.warpPolar(region, (size // 2, 64), centre, size // 2, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS)
        return cv2.GaussianBlur(along.sum(axis=1)[ray], (0, 0), 1.5) + 0.5

    edge = reach(disc) + 1
    old = np.minimum(reach(cup), edge - 1)
    new = np.minimum(old * float(rng.uniform(0.2, 0.9) / np.sqrt(cup.sum() / max(disc.sum(), 1))), 0.95 * edge)
    across_rim = old + (edge - old) * ((distance - new) / (edge - new)).clip(0) ** rng.uniform(0.7, 1)
    pull = np.where(distance < new, distance * old / new, np.where(distance < edge, across_rim, distance)) / distance

    def moved(image: np.ndarray) -> np.ndarray:
        return cv2.remap(image, np.float32(centre[0] + x * pull), np.float32(centre[1] + y * pull), cv2.INTER_LINEAR)

    targets = crop.targets.copy()
    targets[..., CUP] = moved(np.ascontiguousarray(targets[..., CUP]))
    if rng.random() < 0.35:
        return Square(moved(crop.picture), targets, crop.weights, moved(crop.vessels))
    pixels = crop.picture[..., :3].astype(np.float32)
    pallor = mean_nearby(pixels, (1 - crop.vessels / np.float32(255)) ** 4 * (disc + 0.05), 1.6) + 4
    repainted = cv2.convertScaleAbs(pixels * moved(pallor) / pallor)
    return Square(np.dstack([repainted, crop.picture[..., 3]]), targets, crop.weights, crop.vessels)


def with_cup_painted(crop: Square, rng: Generator) -> Square:
    """Return a crop whose outlined disc has a cup of known size, in place of whatever pallor it had.

    The cup is mostly about as large as that pallor, so that the course of the vessels still suits it.
    """
    assert crop.vessels is not None
    disc = crop.targets[..., DISC] > 127
    if not disc.any() or not interior(crop.picture)[disc].all() or np.mean(crop.picture[disc, 1] > 245) > 0.1:
        return crop  # it is cut or burnt out
    depth = cv2.distanceTransform(disc.view(np.uint8), cv2.DIST_L2, 5)
    depth, size, radius = depth / depth.max(), len(disc), float(np.sqrt(disc.sum() / np.pi))
    pixels, clear = crop.picture[..., :3] + np.float32(4), (1 - crop.vessels / np.float32(255)) ** 4
    ground = mean_nearby(pixels, clear * (disc + np.float32(0.02)), 1.8) + 1
    rim = mean_nearby(pixels, 100 * clear * ((depth > 0.1) & (depth < 0.3)), 0.4 * radius) + 1
    inside = soft_step(depth - 0.2, 0.15)
    pallor = np.log(ground[..., 1] / rim[..., 1]) * inside
    peak = float(np.percentile(pallor[disc], 97))
    pale = disc & (pallor >= peak / 2)
    if peak > _PLAIN_CUP:
        pixels = pixels * (rim / ground) ** inside[..., None]
        ratio, gain = np.sqrt(pale.sum() / disc.sum()) * rng.uniform(0.6, 1.6), peak * rng.uniform(0.8, 1.5)
    else:
        ratio = rng.uniform(0.15, 0.45) if rng.random() < 0.75 else rng.uniform(0.45, 0.8)
        gain = ratio * log_uniform(rng, 0.25, 0.8)

    ratio, middle = min(ratio, 0.85), np.argwhere(disc).mean(axis=0)
    toward_pallor = np.argwhere(pale if pale.any() else disc).mean(axis=0) - middle
    centre = middle + toward_pallor * (1 - ratio) * rng.uniform(0.3, 1) + rng.normal(0, 0.03 * radius, 2)
    rows, columns = np.indices(disc.shape, np.float32) - centre.astype(np.float32)[:, None, None]
    stretch = log_uniform(rng, 0.9, 1.18)
    within = float(ratio) - np.hypot(rows / stretch, columns * stretch) / radius
    within = np.minimum(within + smooth_noise(rng, size, 0.6 * radius) * 0.025, depth - 0.08)
    # The floor is palest, and the wall pales toward it.
    paint = 0.7 * soft_step(within, rng.uniform(0.1, 0.35)) + 0.3 * (within / float(ratio)).clip(0, 1)
    pixels = pixels * np.exp((paint * disc)[..., None] * colour(rng.uniform(0, 0.5), 1, rng.uniform(0.9, 1.6)) * gain)
    targets, weights = crop.targets.copy(), crop.weights.copy()
    targets[..., CUP], weights[..., CUP] = as_bytes(soft_step(within, 0.08) * disc), 160
    return Square(np.dstack([as_bytes((pixels - 4) / 255), crop.picture[..., 3]]), targets, weights, crop.vessels)
