"""Finding a vessel's two edges in profiles, from the profiles alone. Lengths are in samples."""

from dataclasses import dataclass

import numpy as np

_PLACES = np.arange(-1, 22, dtype=np.float32) / 13
"""Where each side is looked at, from the vessel's middle outward. The flank starts at one."""
_FLANK = 13
_FLANK_PLACE = float(_PLACES[1:-1][_FLANK:].mean())
_SIDES = np.array([[-1], [1]], np.float32)


@dataclass(frozen=True, eq=False)
class Walls:
    """A column per profile. The arrays of two rows have the lower side first."""

    edges: np.ndarray
    """Where half of that side's contrast is left. NaN if there is no such place."""
    depths: np.ndarray
    """How much darker than the ground each side gets, as a share."""
    flanks: np.ndarray
    """The middle of each flank."""
    ground: np.ndarray
    """The level there."""
    roughness: np.ndarray
    """That of the smoother flank, as a share of its level."""

    @property
    def middle(self) -> np.ndarray:
        return (self.edges[0] + self.edges[1]) / 2

    @property
    def width(self) -> np.ndarray:
        return self.edges[1] - self.edges[0]

    @property
    def depth(self) -> np.ndarray:
        return (self.depths[0] + self.depths[1]) / 2

    def darkness(self, table: np.ndarray, places: np.ndarray) -> np.ndarray:
        """How much darker than the line between the flanks the profiles are at (M, N) places, as a share."""
        slope = (self.ground[1] - self.ground[0]) / (self.flanks[1] - self.flanks[0])
        return 1 - rows_at(table, places) / np.maximum(self.ground[0] + slope * (places - self.flanks[0]), 0.5)


def find_walls(table: np.ndarray, middle: np.ndarray, width: np.ndarray, room: np.ndarray) -> Walls:
    """The walls in (N, M) profiles of brightness, given a guess at each vessel. Called again, it forgets that guess.

    Each edge is sought outward from its side's darkest place, so a bright central reflex is never an edge.
    """
    span = 0.65 * width + room
    levels = rows_at(table, middle + _PLACES[:, None, None] * (_SIDES * span))
    levels, places = (levels[:-2] + 2 * levels[1:-1] + levels[2:]) / 4, _PLACES[1:-1, None, None]
    within = places <= 0.5 * width / span + 0.04

    def between(ground: np.ndarray, where: np.ndarray) -> np.ndarray:
        return (ground + ground[::-1]) / 2 + (ground - ground[::-1]) * (where / (2 * _FLANK_PLACE))

    flank = levels[_FLANK:]
    ground = flank.mean(axis=0)
    scatter = np.sqrt(((flank - between(ground, places[_FLANK:])) ** 2).mean(axis=0)).min(axis=0)
    # What is darker than both the gap before it and the other flank is a neighbour, and not the ground.
    gap = np.maximum((levels[:_FLANK] * ~within[:_FLANK]).max(axis=0), flank)
    contrast = ground.max(axis=0) - levels[:_FLANK].min(axis=(0, 1))
    ground = np.maximum(flank, np.minimum(gap, flank.max(axis=0)[::-1]) - 2 * scatter - 0.04 * contrast).mean(axis=0)

    darkness = 1 - levels / np.maximum(between(ground, places), 0.5)
    inner = darkness[:_FLANK] * within[:_FLANK]
    depths = inner.max(axis=0)
    numbers = np.arange(len(places), dtype=np.uint8)[:, None, None]
    darkest = ((inner >= 0.6 * depths) * numbers[:_FLANK]).max(axis=0)
    past = (darkness < depths / 2) & (numbers > darkest)
    outer = len(places) - (past * (len(places) - numbers)).max(axis=0).astype(int)
    cells = outer.clip(1, len(places) - 1) * depths.size + np.arange(depths.size).reshape(depths.shape)
    before, after = darkness.take(cells - depths.size), darkness.take(cells)
    reach = (outer.astype(np.float32) - 1 + (before - depths / 2) / np.maximum(before - after, 1e-9)) / _FLANK
    edges = np.where((outer < len(places)) & (depths > 0), middle + _SIDES * span * reach, np.nan)
    flanks = middle + _SIDES * span * _FLANK_PLACE
    return Walls(edges, depths, flanks, ground, scatter / np.maximum(ground.mean(axis=0), 0.5))


def rows_at(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each of a table's N rows, interpolated at its own (..., N) places. Its ends are held beyond it."""
    places = places.clip(0, table.shape[1] - 1.001)
    left = np.floor(places)
    cells = left.astype(np.intp) + table.shape[1] * np.arange(len(table))
    flat = table.ravel()
    before = flat.take(cells)
    return before + (places - left) * (flat[1:].take(cells) - before)
