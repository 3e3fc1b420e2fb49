"""First guesses at the turn, scale and shift between two photographs, by correlating their vessels' directions."""

from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from retivas.study.registration.centrelines import Centrelines

Similarity = tuple[complex, complex]
"""(a, b) of the map z -> a z + b, from the baseline's places to the follow-up's."""

MAX_ZOOM = 2.1
"""The largest ratio between the two fields' angles, as between 30 and 60 degrees."""
_ANGLES, _RINGS, _NEAREST, _FARTHEST = 192, 80, 0.07, 1.0
_CELLS, _CELL = 96, 1 / 56
_TURNS, _ZOOM_STEP = np.radians(np.arange(-24, 25, 4)), 0.065
_SPACING = 0.005


def first_guesses(baseline: Centrelines, follow_up: Centrelines) -> Iterator[Similarity]:
    """The likeliest maps first. The costlier search is made only if its guesses are asked for."""
    if baseline.disc is not None and follow_up.disc is not None:
        yield from _about_the_discs(baseline, follow_up, baseline.disc, follow_up.disc)
    yield from _anywhere(baseline, follow_up)


def _about_the_discs(baseline: Centrelines, follow_up: Centrelines, old: complex, new: complex) -> Iterator[Similarity]:
    """Turning and zooming about the disc's centre are shifts of a log-polar map. The disc's size is not used."""
    ring = np.log(_FARTHEST / _NEAREST) / _RINGS

    def spectrum(lines: Centrelines, centre: complex) -> np.ndarray:
        points = lines.every(_SPACING)
        outward = lines.places[points] - centre
        points, outward = (part[np.abs(outward) > _NEAREST] for part in (points, outward))
        polar = np.log(outward / _NEAREST)
        # Vessels that run straight outward agree at any zoom, and near the disc at many turns.
        values = lines.weights[points] * (lines.tangents[points] * np.exp(-1j * polar.imag)) ** 2
        cells = polar.real / ring + 1j * polar.imag * _ANGLES / (2 * np.pi)
        return _spectrum(cells, values, (_ANGLES, 2 * _RINGS))

    agreement = fft.ifft2(spectrum(follow_up, new) * spectrum(baseline, old).conj()).real
    zooms = fft.fftfreq(2 * _RINGS, 1 / (2 * _RINGS)) * ring
    agreement[:, np.abs(zooms) > np.log(MAX_ZOOM)] = 0
    peaks = np.argwhere(agreement == ndimage.maximum_filter(agreement, 5, mode="wrap"))
    for angle, zoom in peaks[np.argsort(-agreement[tuple(peaks.T)])[:2]]:
        factor = np.exp(zooms[zoom] + 2j * np.pi * angle / _ANGLES)
        yield factor, new - factor * old


def _anywhere(baseline: Centrelines, follow_up: Centrelines) -> Iterator[Similarity]:
    """Every shift, at each zoom and at each turn that a tilted head can give."""

    def spectrum(lines: Centrelines, factor: complex) -> np.ndarray:
        points = lines.every(_SPACING)
        values = lines.weights[points] * (lines.tangents[points] * factor / abs(factor)) ** 2
        return _spectrum(lines.places[points] * factor / _CELL, values, (_CELLS, _CELLS))

    turned = np.stack([spectrum(baseline, np.exp(1j * turn)).conj() for turn in _TURNS])
    steps, found = int(np.log(MAX_ZOOM) / _ZOOM_STEP), []
    for zoom in np.exp(np.arange(-steps, steps + 1) * _ZOOM_STEP):
        agreement = fft.ifft2(turned * spectrum(follow_up, 1 / zoom), overwrite_x=True).real
        turn, *cell = np.unravel_index(agreement.argmax(), agreement.shape)
        row, column = (np.array(cell) + _CELLS // 2) % _CELLS - _CELLS // 2
        strength = agreement.max() / max(agreement[turn].std(), 1e-12)
        found.append((strength, zoom * np.exp(1j * _TURNS[turn]), zoom * (column + 1j * row) * _CELL))
    for _, factor, shift in sorted(found, key=lambda guess: -guess[0])[:2]:
        yield factor, shift


def _spectrum(cells: np.ndarray, values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The Fourier transform of values dropped into a grid that wraps round, keeping detail of a few cells."""
    grid = np.zeros(shape, np.complex64)
    rows, columns = np.rint(cells.imag).astype(int) % shape[0], np.rint(cells.real).astype(int) % shape[1]
    np.add.at(grid, (rows, columns), values.astype(np.complex64))
    squared = (fft.fftfreq(shape[0])[:, None] ** 2 + fft.fftfreq(shape[1]) ** 2).astype(np.float32)
    return fft.fft2(grid, overwrite_x=True) * (np.exp(-6 * squared) - np.exp(-200 * squared))
