"""Making other eyes, other cameras and worse photographs out of a crop."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from retivas.training.default.textures import (
    as_bytes,
    blend,
    blurred,
    colour,
    coordinates,
    equalised,
    eyelashes,
    grain,
    log_uniform,
    mean_nearby,
    smooth_noise,
    soft_step,
    turned_coordinates,
    winding_lines,
)

_BLOOD, _EXUDATE, _CHOROID = colour(0.4, 1.0, 0.7), colour(0.45, 1.0, 0.5), colour(1.0, 0.75, 0.4)
_VESSEL_CONTRAST, _MIN_SIGNAL_TO_NOISE = 0.1, 2.5
"""A retina counts as visible where a vessel of this contrast would stand this far above the noise."""
_MAX_CLUTTER = 0.7
"""The most that eyelashes may darken a visible retina on average, in units of its vessels' contrast."""


class Degrader:
    """Changes one crop step by step, and keeps account of what is left to be seen in it.

    `pixels` are (S, S, 3) from 0 to 1. One strength, drawn at the start, scales most of the changes.
    """

    def __init__(self, picture: np.ndarray, rng: Generator, harshness: float, clean_share: float) -> None:
        self.rng, self.size = rng, len(picture)
        self.pixels = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB) / np.float32(255)
        self.field = picture[..., 3] > 127
        self.clean = rng.random() < clean_share
        degraded = rng.uniform(0.3, 1) * (1.8 if rng.random() < 0.15 else 1)
        self.strength = min((0.12 if self.clean else degraded) * harshness, 1.1)
        self.blur = 0.0
        """The standard deviation, in pixels, of all blur that was added."""
        self.noise = 0.5 / 255
        self.transmission = np.ones((self.size, self.size), np.float32)
        """The share of the retina's light that gets through a shadow or a flare."""
        self._signal: np.ndarray | None = None
        self._clear_of_lashes = np.ones_like(self.transmission)

    def sometimes(self, probability: float) -> bool:
        """Return True with this probability, but never for a crop that is to stay nearly clean."""
        return self.rng.random() < probability and not self.clean

    def reflex(self, vessels: np.ndarray) -> None:
        """Paint a bright streak along wide veins as well as arteries, as young and dark eyes have."""
        depth = cv2.blur(cv2.blur(vessels, (7, 7)), (3, 3))
        streak = ((depth - self.rng.uniform(0.75, 0.92)) * 8).clip(0, 1)
        self.pixels *= 1 + streak[..., None] * (_BLOOD * self.rng.uniform(0, 0.16))

    def erase_vessels(self, vessels: np.ndarray) -> np.ndarray:
        """Paint out the vessels of a wide region, to leave clear retina that has few. Return the region."""
        rng = self.rng
        region = soft_step(smooth_noise(rng, self.size, 260) + rng.uniform(-0.3, 0.8), 0.06)
        covered = blurred(cv2.dilate((vessels > 0.1).astype(np.float32), np.ones((7, 7), np.uint8)), 1)
        retina = mean_nearby(self.pixels, (covered < 0.3) * self.field.astype(np.float32), 6)
        texture = np.roll((self.pixels - retina) * (1 - covered)[..., None], rng.integers(20, 60, 2), (0, 1))
        self.pixels = blend(self.pixels, retina + texture.clip(-0.02, 0.02), covered * region)
        return region

    def decoy(self) -> None:
        """Paint a pale round patch, like a scar or a lens flare, near the middle."""
        rng, (x, y) = self.rng, coordinates(self.size)
        from_centre = np.hypot(x - rng.uniform(-0.15, 0.15), y - rng.uniform(-0.15, 0.15))
        from_centre += smooth_noise(rng, self.size, 24) * rng.uniform(0, 0.07)
        patch = ((rng.uniform(0.3, 0.65) - from_centre) / rng.uniform(0.03, 0.35)).clip(0, 1)
        pale = (_EXUDATE + colour(*rng.normal(0, 0.15, 3))) * rng.uniform(0.2, 1.1)
        self.pixels = (self.pixels + patch[..., None] * pale * (self.pixels if rng.random() < 0.5 else 0.35)).clip(0, 1)

    def lesions(self, smaller: int = 1) -> None:
        """Paint haemorrhages, exudates and mottling, `smaller` times smaller than in the working frame."""
        rng, size = self.rng, self.size // 2

        def blobs(cell: int, level: float) -> np.ndarray:
            shape = smooth_noise(rng, size, max(cell / smaller, 2))
            shape += 0.35 * smooth_noise(rng, size, 2) + 0.6 * smooth_noise(rng, size, 48)
            return ((shape - level - rng.uniform(0, 0.8)) * rng.uniform(1, 5)).clip(0, 1)

        change = np.ones((size, size, 3), np.float32)
        if self.sometimes(0.18):
            change -= np.maximum(blobs(4, 2.0), blobs(14, 1.7))[..., None] * (_BLOOD * rng.uniform(0.1, 0.5))
        if self.sometimes(0.18):
            change += np.maximum(blobs(3, 1.6), blobs(16, 1.9))[..., None] * (_EXUDATE * rng.uniform(0.1, 0.9))
        if self.sometimes(0.15):
            mottling = smooth_noise(rng, size, 15 / smaller) + 0.5 * smooth_noise(rng, size, 6 / smaller)
            change += mottling[..., None] * (_CHOROID * rng.uniform(0, 0.14) * self.strength)
        self.pixels *= cv2.resize(change, (self.size, self.size))

    def tessellate(self, choroids: Sequence[np.ndarray], smaller: int = 1) -> None:
        """Let a choroid show through: one of the real `choroids`, or drawn vessels, pale or red."""
        rng, size = self.rng, self.size // 2
        if choroids and rng.random() < 0.55:
            choroid = choroids[int(rng.integers(len(choroids)))]
            centre = (len(choroid) * rng.uniform(0.32, 0.68, 2)).tolist()
            move = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), log_uniform(rng, 0.8, 1.5))
            move[:, 2] += size / 2 - np.array(centre)
            change = cv2.warpAffine(choroid, move, (size, size), flags=cv2.INTER_CUBIC) * rng.uniform(0.4, 1.2)
        else:
            widest = rng.uniform(3, 10) / smaller
            lines = winding_lines(rng, size, int(rng.integers(8, 70)), (widest / 3, widest), rng.uniform(0.1, 0.4))
            lines = blurred(lines, rng.uniform(0.7, 1.8)) * (0.8 + 0.3 * smooth_noise(rng, size, 60))
            pale = colour(1, rng.uniform(0.2, 0.9), rng.uniform(0, 0.5)) * rng.uniform(0.08, 0.4)
            red = colour(rng.uniform(-0.25, 0.15), -1, rng.uniform(-1, -0.5)) * rng.uniform(0.04, 0.2)
            change = (lines - lines.mean())[..., None] * (pale if rng.random() < 0.65 else red)
        self.pixels *= cv2.resize(np.exp(change), (self.size, self.size))

    def recolour(self) -> None:
        """Change how much contrast red and blue carry, the colour balance, the gamma and the evenness of the light."""
        rng, strength = self.rng, self.strength
        level = colour(*cv2.mean(self.pixels, self.field.view(np.uint8))[:3]) + 0.01
        contrast = np.exp(strength * (rng.normal(0, (0.55, 0, 0.7)) + rng.normal(0, 0.25) + rng.normal(0, 0.12, 3)))
        mixing = np.eye(3) + 0.07 * strength * rng.normal(size=(3, 3))
        exposure = rng.normal(0, 0.25, 3) + rng.uniform(-1.1, 0.25)
        light = rng.normal(0, 0.25, (4, 4, 1)) + rng.normal(0, 0.06, (4, 4, 3)) + exposure
        gain = (level * np.exp(light * strength)).astype(np.float32)
        logs = cv2.log(np.maximum(self.pixels, 2e-3))
        logs = cv2.transform(logs, np.column_stack([np.diag(contrast), -contrast * np.log(level)]))
        self.pixels = cv2.transform(cv2.exp(logs) * cv2.resize(gain, (self.size, self.size)), mixing)

    def lashes(self, vessels: np.ndarray) -> None:
        """Cast the shadows of eyelashes, sharp or soft, grey or lit by the flash.

        They hide the retina where they darken it, on average, by more than its `vessels` do.
        """
        rng, green = self.rng, self.pixels[..., 1].clip(0.01)
        retina = mean_nearby(green, (vessels < 0.1) * self.field.astype(np.float32), 8).clip(0.01)
        contrast = (((1 - green / retina) * vessels).sum() + 100 * _VESSEL_CONTRAST) / (vessels.sum() + 100)
        widest = rng.uniform(3, 14)
        hairs = np.rot90(eyelashes(rng, self.size, (widest / 2, widest)), int(rng.integers(4)))
        hairs = blurred(np.ascontiguousarray(hairs), log_uniform(rng, 1, 6))
        depth = rng.uniform(0.12, 0.6) if rng.random() < 0.85 else -rng.uniform(0.1, 0.5)
        self.pixels *= (1 - depth * hairs)[..., None]
        clutter = blurred(abs(depth) * hairs, 20) / max(contrast, 0.01)
        self._clear_of_lashes = soft_step(np.log(_MAX_CLUTTER / (clutter + 1e-3)), 0.8)

    def burn(self) -> None:
        """Overexpose. The disc's edge is plainest in red, which is the first colour to burn out."""
        rng = self.rng
        gain = max(rng.uniform(0.75, 1.4) / (cv2.mean(self.pixels, self.field.view(np.uint8))[0] + 0.01), 1)
        self.pixels = (self.pixels * colour(gain, gain ** rng.uniform(0.2, 1), rng.uniform(0, 1.5))).clip(0, 1)

    def haze(self) -> None:
        """Veil the whole crop, as a cataract does."""
        rng = self.rng
        share = ((rng.uniform(0, 0.7) + 0.12 * smooth_noise(rng, self.size, self.size / 2)) * self.strength).clip(
            0, 0.8
        )
        level = colour(*cv2.mean(self.pixels, self.field.view(np.uint8))[:3])
        veil = (level + (level.mean() - level) * rng.random()) * rng.uniform(0.8, 1.5)
        self._signal = self.pixels[..., 1] * (1 - share)
        self.pixels = blend(self.pixels, veil, share)

    def pupil_shadow(self) -> None:
        """Darken a round patch of a whole photograph, as a small pupil does. It is easily taken for the fovea."""
        rng, (x, y) = self.rng, coordinates(self.size)
        distance = np.hypot(x - rng.uniform(-0.75, 0.75), y - rng.uniform(-0.5, 0.5)) / log_uniform(rng, 0.12, 0.55)
        self.pixels *= 1 - (rng.uniform(0.3, 0.9) * np.exp(-(distance**2)))[..., None]

    def obscure(self) -> None:
        """Hide part of the retina in a shadow or under a flare, such as a small pupil or a lid gives."""
        rng, size = self.rng, self.size
        x, y = turned_coordinates(rng, size)
        inside = (
            x + rng.uniform(-0.4, 0.6) * y**2 if rng.random() < 0.65 else np.hypot(x, y * rng.uniform(0.6, 1)) - 0.5
        )
        inside = rng.uniform(-0.8, 0.3) - inside + 0.1 * smooth_noise(rng, size, size / 3)
        depth = soft_step(inside, log_uniform(rng, 0.12, 1.2))
        self.transmission = log_uniform(rng, 0.015, 0.4) ** depth
        if rng.random() < 0.65:
            stray = colour(*rng.uniform(0.5, 1.2, 3)) * rng.uniform(0, 0.08)
        else:
            stray = colour(*rng.uniform((0.6, 0.65, 0.3), (1.1, 1, 1))) * rng.uniform(0.3, 1.1)
        if rng.random() < 0.4:
            self.pixels = blend(self.pixels, blurred(self.pixels, rng.uniform(1.5, 5)), depth**2)
        self._signal = (self.pixels[..., 1] if self._signal is None else self._signal) * self.transmission
        self.pixels = blend(self.pixels, stray, 1 - self.transmission)
        self.noise = rng.uniform(0.6, 1.8) / 255

    def focus(self, most: float) -> None:
        """Blur by up to `most` pixels, or take at a lower resolution, and sharpen."""
        rng = self.rng
        if self.sometimes(0.5):
            self.blur = log_uniform(rng, most / 6, most)
            if rng.random() < 0.7:
                self.pixels = blurred(self.pixels, self.blur)
            else:
                aperture = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(1.8 * self.blur) + 1,) * 2)
                self.pixels = cv2.filter2D(self.pixels, -1, aperture / np.float32(aperture.sum()))
        if self.sometimes(0.22):
            self.pixels += (self.pixels - blurred(self.pixels, rng.uniform(0.2, 1) * most)) * rng.uniform(0.3, 1.6)

    def record(self) -> np.ndarray:
        """Return the 8-bit pixels that a camera stores: coarse, noisy, monochrome, compressed or equalised."""
        rng, size = self.rng, self.size
        pixels, sensor = self.pixels * self.field[..., None], size
        if self.sometimes(0.25):
            sensor = int(size * rng.uniform(0.42, 0.9))
            pixels = cv2.resize(blurred(pixels, 0.3 * size / sensor), (sensor, sensor))
            self.blur = float(np.hypot(self.blur, 0.4 * size / sensor))
        self.noise += 0.025 * rng.random() ** 4 * self.strength
        noise = grain(rng, size)
        noise = noise if rng.random() < 0.5 else 1.4 * cv2.resize(noise[: size // 2, : size // 2], (size, size))
        stored = as_bytes(pixels + noise[:sensor, :sensor] * (0.3 * self.noise if self.clean else self.noise))
        if self.sometimes(0.05):
            grey = stored[..., 1] if rng.random() < 0.6 else cv2.cvtColor(stored, cv2.COLOR_RGB2GRAY)
            stored = np.dstack([grey] * 3)
        if self.sometimes(0.4):
            quality = int(rng.uniform(40 if sensor == size else 70, 95))
            encoded = cv2.imencode(".jpg", cv2.cvtColor(stored, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
            stored = np.asarray(cv2.imdecode(encoded[1], cv2.IMREAD_COLOR_RGB))
            self.noise = float(np.hypot(self.noise, (100 - quality) / 50 / 255))
        if rng.random() < 0.16:
            stored = equalised(stored, rng, 3)
        return cv2.resize(stored, (size, size), interpolation=cv2.INTER_CUBIC)

    def visible(self) -> np.ndarray:
        """Return how surely a vessel could still be seen at each pixel, if it could before. Call it after `record`."""
        if self._signal is None or self.transmission.min() > 0.6:
            return self._clear_of_lashes
        signal = _VESSEL_CONTRAST * blurred(self._signal.clip(1e-4), 12)
        noise = np.hypot(0.6 * self.noise, 0.008 * blurred(self.pixels[..., 1], 12))
        return self._clear_of_lashes * np.maximum(
            soft_step(np.log(signal / noise / _MIN_SIGNAL_TO_NOISE), 0.8), soft_step(self.transmission - 0.45, 0.15)
        )
