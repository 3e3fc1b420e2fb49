"""The gate's examples: ordinary photographs, and pictures of each kind to refuse that are made out of them.

The real pictures of each kind come from one source, which a network would learn in place of the kind. Made ones differ
from ordinary photographs in the physical sign alone: a disc that is small for its field, or dark; bright vessels.
Every kind gets the same outlines, exposures and blurs, so that those say nothing.
"""

from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from retivas.core.flags import Flag
from retivas.model.card import REFUSED_KINDS
from retivas.model.views import GATE_SIZE as SIZE
from retivas.model.views import View
from retivas.training.default import drawn_kinds
from retivas.training.default.disease import atrophy
from retivas.training.default.fit import Sample
from retivas.training.default.landmark_crops import found_otherwise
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

Scene = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Pixels, the field and the vessels, all from 0 to 1."""
_KINDS = (None, *REFUSED_KINDS)
_SHARES = (0.55, 0.09, 0.13, 0.09, 0.04, 0.05, 0.02, 0.03)
_REAL_SHARE = 0.3
_RIM = 0.9


def gate_sample(overviews: Mapping[Flag | None, Sequence[np.ndarray]], rng: Generator) -> Sample:
    """Return a view and the index of its kind.

    `overviews` are by kind, with None for ordinary photographs. Each has six channels: a picture's four, the disc and
    the vessels.
    """
    index = rng.choice(len(_KINDS), p=_SHARES)
    kind = _KINDS[index]
    real = kind is not None and kind in overviews and rng.random() < _REAL_SHARE
    choices = overviews[kind if real else None]
    overview = choices[int(rng.integers(len(choices)))]
    if not real and kind is not None:
        # The signs of another kind cannot be painted on a photograph in which not even the disc shows.
        overview = max([overview, *(choices[i] for i in rng.integers(len(choices), size=2))], key=_shows_disc)
    if real:
        overview = overview.transpose(1, 0, 2) if rng.random() < 0.3 else overview
        pixels, field, vessels = _reframed(overview, rng, log_uniform(rng, 0.9, 1.4))[0]
    elif kind is None and rng.random() < 0.04:
        pixels, field, vessels = _drawn(drawn_kinds.schematic_fundus, 1)(overview, rng)
    else:
        pixels, field, vessels = _MAKERS[kind](overview, rng)
    flips = np.s_[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    picture = _photographed(pixels, field, rng, recolour=kind is not Flag.PROCESSED)
    found = found_otherwise(as_bytes(vessels), rng) * (picture[..., 3] > 0)
    return View(np.ascontiguousarray(picture[flips]), np.ascontiguousarray(found[flips])), [np.array(index)]


def _shows_disc(overview: np.ndarray) -> bool:
    return bool(overview[::8, ::8, 4].max() > 230)


def _reframed(
    overview: np.ndarray, rng: Generator, zoom: float, turn: float = 0.03, *, fold: bool = False, rim: float = _RIM
) -> tuple[Scene, np.ndarray]:
    """Show an overview with its middle at `zoom` times its size. Also return the map of its disc.

    If what lies within `rim` of its middle is too little to fill the field, it is drawn out to fill it or, with `fold`,
    mirrored outward.
    """
    wide = zoom * rim < 0.7 * _RIM
    x, y = coordinates(SIZE)
    reach = 0.5 if wide else max(1 - 1 / zoom, 0.02)
    centre_x, centre_y = rng.uniform(-reach, reach, 2).tolist()
    if wide:
        x, y, centre_x, centre_y = x - centre_x, y - centre_y, 0, 0
    radius = np.hypot(x, y) / zoom + 1e-6
    if not wide:
        drawn_from = radius * (1 + min(zoom - 1, 0) * radius * zoom)
    elif fold:
        drawn_from = rim - np.abs(np.abs(radius % (2 * rim)) - rim)
    else:
        drawn_from = radius * (1 + (radius / rim) ** 3) ** (-1 / 3)
    pull = drawn_from / radius / zoom
    angle = rng.uniform(-turn, turn)
    cos, sin, half = float(np.cos(angle)), float(np.sin(angle)), len(overview) / 2
    columns = ((x * cos - y * sin) * pull + centre_x + 1) * half - 0.5
    rows = ((x * sin + y * cos) * pull + centre_y + 1) * half - 0.5
    sigma = 0.35 * len(overview) / SIZE / zoom
    picture, maps = (
        cv2.remap(cv2.GaussianBlur(np.ascontiguousarray(part), (0, 0), sigma), columns, rows, cv2.INTER_LINEAR)
        / np.float32(255)
        for part in (overview[..., :4], overview[..., 4:])
    )
    disc, vessels = cv2.split(maps)
    return (picture[..., :3], (picture[..., 3] > 0.6).astype(np.float32), vessels), disc


def _ordinary_view(overview: np.ndarray, rng: Generator) -> tuple[Scene, np.ndarray]:
    return _reframed(overview, rng, 1.0 if rng.random() < 0.4 else log_uniform(rng, 0.78, 1.7))


def _ordinary(overview: np.ndarray, rng: Generator) -> Scene:
    if rng.random() < 0.12:
        # The seams of a made wide view, at an ordinary scale, so that the seams do not tell the kind.
        return _wide_view(overview, rng, log_uniform(rng, 0.9, 1.15), rim=rng.uniform(0.42, 0.54))
    (pixels, field, vessels), disc = _ordinary_view(overview, rng)
    if rng.random() < 0.12:
        # A myope's dark disc, with atrophy beside it.
        beside = np.roll(cv2.dilate(disc, np.ones((int(rng.integers(3, 14)),) * 2)), rng.integers(-6, 7, 2), (0, 1))
        pixels = pixels * (1 - disc[..., None] * colour(0.7, 1, 1) * rng.uniform(0.2, 0.65)) * rng.uniform(0.5, 1)
        pixels = atrophy(pixels, beside * (1 - disc), rng, smaller=6)
    if rng.random() < 0.15:
        # A cataract, through which few vessels are found.
        haze = rng.uniform(0.2, 0.85)
        veil = colour(*cv2.mean(pixels, (field > 0).view(np.uint8))[:3])
        veil *= np.exp(rng.normal(0, (0.1, 0.15, 0.3))).astype(np.float32)
        pixels = blend(blurred(pixels, 0.3 + 2 * haze), veil, np.full_like(field, haze))
        vessels = (vessels - 0.6 * haze).clip(0) / (1 - 0.6 * haze)
    if rng.random() < 0.15:
        pixels = pixels * (1 - rng.uniform(0.2, 0.6) * blurred(eyelashes(rng, SIZE, (1, 2), 0.4), 0.8))[..., None]
    if rng.random() < 0.25:
        # A red-free photograph, or a colour one that was saved as grey.
        mix = colour(0, 1, rng.uniform(0, 1)) if rng.random() < 0.7 else colour(0.3, 0.59, 0.11)
        pixels = _grey(pixels @ mix, field, rng)
    elif rng.random() < 0.08:
        pixels = pixels * colour(1, 1, 0)
    return pixels, field, vessels


def _wide_view(overview: np.ndarray, rng: Generator, zoom: float, rim: float = _RIM) -> Scene:
    fold = rng.random() < 0.3
    (pixels, field, vessels), disc = _reframed(overview, rng, zoom, turn=0.3, fold=fold, rim=rim)
    # At a smaller scale the finest vessels are not found, and the others are found a little too wide.
    finest = rng.uniform(0, 0.25) * max(1 - zoom, 0)
    vessels = ((vessels - finest) * zoom ** -rng.uniform(0.1, 0.8)).clip(0, 1)
    field = cv2.erode(field, np.ones((3, 3), np.uint8))
    if fold:
        # Only the disc nearest the middle stays, and the shading that was mirrored with the others is evened out.
        count, discs, _, centres = cv2.connectedComponentsWithStats((disc > 0.3).view(np.uint8))
        nearest = 1 + np.hypot(*(centres[1:] - SIZE / 2).T).argmin() if count > 1 else 0
        field *= 1 - cv2.dilate(((discs > 0) & (discs != nearest)).view(np.uint8), np.ones((7, 7), np.uint8))
        keep = blurred(((discs > 0) & (discs == nearest)).astype(np.float32), 3).clip(0, 0.3) / 0.3
        even = (pixels + 0.01) / (mean_nearby(pixels, field, 3) + 0.01) * mean_nearby(pixels, field, 24)
        pixels = blend(even, pixels, keep)
    pixels = blend(mean_nearby(pixels, field, 24), pixels, field)
    choroid = winding_lines(rng, SIZE, int(rng.integers(60)), (1, 2), 0.2) * rng.uniform(-0.06, 0.1)
    uneven = smooth_noise(rng, SIZE, 50) * rng.uniform(0, 0.15) + smooth_noise(rng, SIZE, 4) * rng.uniform(0, 0.02)
    return pixels * (1 + choroid + uneven)[..., None], np.ones_like(field), vessels * field


def _wide_field(overview: np.ndarray, rng: Generator) -> Scene:
    pixels, field, vessels = _wide_view(overview, rng, log_uniform(rng, 0.2, 0.5))
    x, y = coordinates(SIZE)
    if rng.random() < 0.6:
        # Red and green lasers only.
        green = rng.uniform(0.5, 1.5) * pixels[..., 0].mean() / (pixels[..., 1].mean() + 0.01)
        pixels = pixels * colour(1, green, rng.uniform(0, 0.2))
        pixels[..., 1] *= 1 + rng.uniform(-0.2, 0.8) * np.abs(y)
    if rng.random() < 0.6:
        hairs = eyelashes(rng, SIZE, (1, 3), 0.35)[:: rng.choice([-1, 1])]
        pixels = pixels * (1 - rng.uniform(0.3, 0.9) * blurred(hairs, 0.7))[..., None]
    if rng.random() < 0.4:
        lids = soft_step(np.abs(y - rng.normal(0, 0.1)) + rng.uniform(0.2, 0.6) * x**2 - rng.uniform(0.55, 0.9), 0.08)
        pixels = blend(pixels, pixels.mean((0, 1)) * rng.uniform(0, 2.5), lids)
        vessels = vessels * (1 - lids)
    return pixels, field, vessels


def _infant(overview: np.ndarray, rng: Generator) -> Scene:
    pixels, field, vessels = _wide_view(overview, rng, log_uniform(rng, 0.33, 0.6))
    level, (x, y) = pixels.mean((0, 1)), coordinates(SIZE)
    veil = level.mean() * colour(*rng.uniform((0.9, 0.7, 0.3), (1.6, 1.3, 1.1)))
    haze = (rng.uniform(0, 0.4) + 0.12 * smooth_noise(rng, SIZE, 90)).clip(0, 0.8)
    dimming = 1 - rng.uniform(0, 0.7) * (x**2 + y**2).clip(0, 1)
    # A premature retina has no vessels yet in its periphery.
    vessels = vessels * (
        1 - soft_step(smooth_noise(rng, SIZE, 90) * 0.15 + np.hypot(x, y) - rng.uniform(0.6, 1.3), 0.3)
    )
    return blend(pixels, veil, haze) * dimming[..., None], field, vessels


def _scanning_laser(overview: np.ndarray, rng: Generator) -> Scene:
    (pixels, field, vessels), disc = _ordinary_view(overview, rng)
    if (disc * (np.hypot(*coordinates(SIZE)) < 0.8)).max() < 0.5:
        (pixels, field, vessels), disc = _reframed(overview, rng, 1)
    disc = blurred(cv2.dilate(disc, np.ones((3, 3), np.uint8)), 0.8)
    around = mean_nearby(pixels, field * (disc < 0.1), 8) + 0.02
    texture = ((pixels[..., 1] + 0.02) / (mean_nearby(pixels[..., 1], field, 3) + 0.02)) ** rng.uniform(0.8, 2.5)
    # A confocal instrument gets little light back from the disc, and none of the scatter that veils a photograph.
    shade = texture * (1 - disc * rng.uniform(0.35, 0.85)) * (1 + grain(rng, SIZE)[..., 0] * rng.uniform(0, 0.04))
    pixels = blend(mean_nearby(pixels, field, 3), around, blurred(disc, 2).clip(0, 0.5) * 2) * shade[..., None]
    if rng.random() < 0.85 or disc.max() < 0.5:
        return _grey(pixels[..., rng.integers(2)], field, rng), field, vessels
    pixels[..., 1] *= rng.uniform(1.1, 1.6) * (1 + disc * rng.uniform(0.3, 0.9))
    return pixels, field, vessels


def _angiogram(overview: np.ndarray, rng: Generator) -> Scene:
    pixels, field, vessels = _reframed(overview, rng, log_uniform(rng, 0.4, 1.6))[0]
    green = pixels[..., 1] + 0.02
    background = cv2.morphologyEx(green, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    dye = (1 - green / background) * cv2.erode(field, np.ones((5, 5), np.uint8))
    dye = (dye / (np.percentile(dye, 98) + 0.01)).clip(0, 1.3)
    pixels = _grey(background ** rng.uniform(0.3, 1) * (1 + dye * log_uniform(rng, 0.4, 3)), field, rng)
    return pixels, field, vessels * rng.random() if rng.random() < 0.5 else _dark_lines(pixels, rng.random())


def _graham(overview: np.ndarray, rng: Generator) -> Scene:
    pixels, field, vessels = _ordinary_view(overview, rng)[0]
    pixels = 0.5 + rng.uniform(2.5, 6) * (pixels - blurred(pixels, log_uniform(rng, 1, 8)))
    if rng.random() < 0.6:
        inside = cv2.erode(field, np.ones((9, 9), np.uint8), borderValue=0)
        pixels = blend(pixels, colour(0.5, 0.5, 0.5), 1 - inside)
    return pixels, field if rng.random() < 0.5 else np.ones_like(field), vessels


def _grey(plane: np.ndarray, field: np.ndarray, rng: Generator) -> np.ndarray:
    plane = plane * (rng.uniform(0.2, 0.65) * field.sum() / ((plane * field).sum() + 1))
    return np.repeat(plane[..., None], 3, axis=2)


def _photographed(pixels: np.ndarray, field: np.ndarray, rng: Generator, recolour: bool) -> np.ndarray:
    """Return a picture of a scene under a random exposure, focus and outline."""
    x, y = coordinates(SIZE)
    grey = bool(np.array_equal(pixels[..., 0], pixels[..., 1]))
    if recolour:
        tint = 1 if grey else np.exp(rng.normal(0, 0.12, 3)).astype(np.float32)
        pixels = np.maximum(pixels, 0) ** log_uniform(rng, 0.7, 1.4) * tint * log_uniform(rng, 0.6, 1.35)
        if rng.random() < 0.25:
            edge = turned_coordinates(rng, SIZE)[0] + 0.2 * smooth_noise(rng, SIZE, 60) - rng.uniform(0, 0.8)
            shade = pixels.mean() * rng.choice([0.05, 0.05, 2.0]) * colour(1, 1, 1)
            pixels = blend(pixels, shade, soft_step(edge, rng.uniform(0.1, 0.8)) * rng.uniform(0.4, 1))
    if rng.random() < 0.25:
        pixels = blurred(pixels, log_uniform(rng, 0.4, 2))
    elif rng.random() < 0.4:
        pixels = pixels + rng.uniform(0, 1.5) * (pixels - blurred(pixels, 0.8))
    noise = grain(rng, SIZE)[..., : 1 if grey else 3] * (0.015 * rng.random() ** 3)
    stored = as_bytes(pixels + noise)
    if recolour and rng.random() < 0.12:
        stored = equalised(stored, rng, 8)

    outline, shape = x**2 + y**2 < 1, rng.random()
    if shape < 0.25:
        outline &= np.abs(y) < rng.uniform(0.65, 0.95)
    elif shape < 0.45:
        half_height = rng.choice([0.707, rng.uniform(0.5, 0.7)])
        outline = (np.abs(y) < half_height) & (np.abs(x) < np.sqrt(1 - half_height**2))
    elif shape < 0.5:
        outline = x**2 + (y / rng.uniform(0.7, 1)) ** 2 < 1
    return np.dstack([stored, (outline & (field > 0)) * np.uint8(255)])


def _dark_lines(pixels: np.ndarray, strength: float) -> np.ndarray:
    """Return the thin dark lines of a picture, which the vessel network would take for vessels."""
    depth = cv2.morphologyEx(np.log(pixels[..., 1].clip(0.03)), cv2.MORPH_BLACKHAT, np.ones((3, 3), np.uint8))
    return ((depth - 0.03) * 6).clip(0, 1) * strength


def _drawn(draw: Callable[[Generator, int], np.ndarray], least: float = 0) -> Callable[[np.ndarray, Generator], Scene]:
    def scene(_overview: np.ndarray, rng: Generator) -> Scene:
        pixels = draw(rng, SIZE).astype(np.float32)
        return pixels, np.ones((SIZE, SIZE), np.float32), _dark_lines(pixels, max(rng.random() ** 2, least))

    return scene


_MAKERS: dict[Flag | None, Callable[[np.ndarray, Generator], Scene]] = {
    None: _ordinary,
    Flag.WIDE_FIELD: _wide_field,
    Flag.INFANT: _infant,
    Flag.SCANNING_LASER: _scanning_laser,
    Flag.ANGIOGRAM: _angiogram,
    Flag.OUTER_EYE: _drawn(drawn_kinds.outer_eye),
    Flag.PROCESSED: _graham,
    Flag.NOT_FUNDUS: _drawn(drawn_kinds.clutter),
}
