"""Each vessel as the camera shows it: its edges at half of the contrast, and its shape around them."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from retivas.core import curves
from retivas.graph.profiles import SAMPLES, Profiles, room_px
from retivas.graph.walls import Walls, find_walls, rows_at

_MIDDLE = SAMPLES // 2
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""JPEG keeps this mix sharp and blurs the colours, so it shows what green has lost."""
_MIN_CONTRAST, _MIN_SIGNAL = 0.008, 5
"""The least depth of a wall: as a share of the ground, and over the ground's roughness."""
_USUAL_GRAIN, _LONGEST_AVERAGE = 0.04, 6
_FEWEST_PROBES, _PLAIN_CONTRAST, _PLAIN_SIGNAL = 8, 0.02, 18
"""So many probes must be this deep, and so many times as deep as the usual roughness, or they have found only noise."""
_PROBE_WIDTH, _WIDEST_ARTERY = 0.011, 0.014
"""In field diameters."""
_SHAPE = np.linspace(-4 / 3, 4 / 3, 29, dtype=np.float32)[:, None]
"""Where a shape is sampled, in apparent widths from the vessel's middle."""
_OTHER_WALL = np.linspace(1, 2.6, 5, dtype=np.float32)[:, None, None] * np.array([[-1], [1]], np.float32)
"""Where the other wall of a pale artery may be, in widths of the first."""
FEATURES = 2 * len(_SHAPE) + 4


@dataclass(frozen=True, eq=False)
class Outlines:
    """A row for each profile that shows a vessel with two edges."""

    rows: np.ndarray
    """Indices into the profiles."""
    middle_px: np.ndarray
    """Along the normal."""
    width_px: np.ndarray
    """The apparent width, which blur makes too large."""
    contrast: np.ndarray
    """How much darker than its ground the vessel is in green, as a share."""
    roughness: np.ndarray
    """That of the ground, over the contrast."""
    shapes: np.ndarray
    """All of the `features` but the last two."""
    from_wall: np.ndarray
    """Whether the centreline ran along one wall of a pale artery."""

    def features(self, probes: "Outlines") -> np.ndarray:
        """What the width model is shown. Under heavy blur, only its contrast tells a wide vessel from a thin one."""
        usual_contrast = np.exp(np.average(np.log(probes.contrast), weights=probes.prominence))
        sizes = np.log([self.width_px / probes.unit_px, self.contrast / usual_contrast]).clip(-2, 1)
        return np.column_stack([self.shapes, sizes.T.astype(np.float32)])

    @cached_property
    def prominence(self) -> np.ndarray:
        """From 0 to 1. Faint vessels have little, and so have lashes and pigment, which darken all colours alike."""
        ink, middle = self.contrast * self.width_px, len(_SHAPE) // 2
        green, luma = (self.shapes[:, at - 3 : at + 4].mean(axis=1) for at in (middle, middle + len(_SHAPE)))
        ink = ink * np.interp(luma / np.maximum(green, 0.1), (0.9, 1.05), (1, 0.3))
        return np.minimum(ink / np.sort(ink)[int(0.9 * len(ink))], 1) ** 2 if len(ink) else ink

    @property
    def unit_px(self) -> float:
        """The apparent width of the prominent vessels."""
        return float(np.exp(np.average(np.log(self.width_px), weights=self.prominence)))


def find_outlines(profiles: Profiles) -> Outlines:
    """The outlines along the centrelines. Where the ground is rough, profiles are averaged along more of the vessel."""
    rows = np.flatnonzero(profiles.clear)
    step = profiles.half_length_px[rows] / _MIDDLE
    starts = np.searchsorted(rows, profiles.starts)
    colours, room = profiles.colours[rows], room_px(profiles.circle) / step
    middle, width = np.full(len(rows), _MIDDLE, np.float32), (2 * profiles.radius_px[rows] + 0.5) / step
    first = _settled(curves.window_sums(colours[..., 1], starts, 1).astype(np.float32), middle, width, room)
    grain = np.minimum(first.roughness / np.maximum(first.depth, 1e-6), 1)
    grain, count = curves.window_sums(np.column_stack([grain, np.ones(len(rows))]), starts, 4).T
    reach = (1.5 * (grain / count / _USUAL_GRAIN) ** 2).astype(int).clip(1, _LONGEST_AVERAGE)
    colours = curves.window_sums(colours, starts, reach).astype(np.float32)
    green = np.ascontiguousarray(colours[..., 1])
    walls = find_walls(green, *_guess(first, middle, width), room)
    from_wall = _join_walls(walls, colours, starts, room, _WIDEST_ARTERY * profiles.circle.diameter_px / step)
    centred = np.abs(walls.middle - _MIDDLE) < np.where(from_wall, 0.55, 0.11) * walls.width + 0.25 * room
    return _outlines(rows, colours, step, walls, centred, from_wall)


def probe_outlines(profiles: Profiles, otherwise: Outlines) -> Outlines:
    """The outlines of the probes that lie on a vessel, with even ground on both sides, unless there are hardly any."""
    colours = profiles.probes.colours.astype(np.float32)
    green, step = np.ascontiguousarray(colours[..., 1]), np.full(len(colours), profiles.probes.half_length_px / _MIDDLE)
    step = step.astype(np.float32)
    middle, width = np.full_like(step, _MIDDLE), _PROBE_WIDTH * profiles.circle.diameter_px / step
    walls = _settled(green, middle, width, room_px(profiles.circle) / step)
    even = np.abs(walls.ground[1] - walls.ground[0]) < 0.8 * walls.depth * walls.ground.mean(axis=0)
    whole = (np.abs(walls.middle - _MIDDLE) < 0.5 * walls.width) & (walls.width < 0.9 * _MIDDLE)
    found = _outlines(np.arange(len(step)), colours, step, walls, even & whole, np.zeros(len(step), bool))
    noise = np.sort(walls.roughness)[len(step) // 2] if len(step) else 0
    plain = found.contrast > max(_PLAIN_CONTRAST, _PLAIN_SIGNAL * noise)
    return found if np.count_nonzero(plain) >= _FEWEST_PROBES else otherwise


def _guess(walls: Walls, middle: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and width that the walls give, or else those that they were sought with."""
    found = np.isfinite(walls.width)
    return np.where(found, walls.middle, middle), np.where(found, walls.width, width)


def _settled(green: np.ndarray, middle: np.ndarray, width: np.ndarray, room: np.ndarray) -> Walls:
    return find_walls(green, *_guess(find_walls(green, middle, width, room), middle, width), room)


def _stands_out(walls: Walls) -> np.ndarray:
    lesser = walls.depths.min(axis=0)
    return (lesser > np.maximum(_MIN_CONTRAST, _MIN_SIGNAL * walls.roughness)) & (lesser > 0.55 * walls.depth)


def _join_walls(
    walls: Walls, colours: np.ndarray, starts: np.ndarray, room: np.ndarray, widest: np.ndarray
) -> np.ndarray:
    """Where `walls` are those of one wall of a pale artery, make them the whole artery's, in place, and say where.

    Two thin vessels side by side have the ground between them. The walls of an artery have its white reflex.
    """
    middle, width = np.nan_to_num(walls.middle), np.nan_to_num(walls.width)
    green = np.ascontiguousarray(colours[..., 1])
    places = (middle + _OTHER_WALL * width).reshape(_OTHER_WALL.size, -1)
    beside = walls.darkness(green, places)
    rows = np.flatnonzero((beside.max(axis=0) > 0.4 * walls.depth) & (width > 0) & (2.2 * width < widest))
    other = places[beside[:, rows].argmax(axis=0), rows]
    both = _settled(green[rows], (middle[rows] + other) / 2, np.abs(middle[rows] - other) + width[rows], room[rows])
    between = np.nan_to_num(both.middle + both.width * np.array([[-0.12], [0], [0.12]], np.float32))
    planes = (np.ascontiguousarray(colours[rows, :, channel]) for channel in range(3))
    shine = sum(rows_at(p, between) / np.maximum(rows_at(p, both.flanks).mean(axis=0), 1) for p in planes) / 3 - 1
    joins = _stands_out(both) & (both.depth > 6 * both.roughness) & (np.max(shine, axis=0) > 0.15 * both.depth)
    joins &= (both.width > 1.8 * width[rows]) & (both.width < widest[rows])
    side = np.zeros(len(middle))
    side[rows[joins]] = np.sign(other - middle[rows])[joins]
    joined = side * curves.window_sums(side, starts, 2) >= 3  # a wall runs on, and a speck does not
    for part in fields(Walls):
        getattr(walls, part.name)[..., joined] = getattr(both, part.name)[..., joined[rows]]
    return joined


def _outlines(
    rows: np.ndarray, colours: np.ndarray, step: np.ndarray, walls: Walls, wanted: np.ndarray, from_wall: np.ndarray
) -> Outlines:
    kept = np.flatnonzero(wanted & _stands_out(walls) & (walls.width * step > 1))
    walls = Walls(*(getattr(walls, part.name)[..., kept] for part in fields(Walls)))
    colours, step = colours[kept], step[kept]
    green, luma = np.ascontiguousarray(colours[..., 1]), (colours.reshape(-1, 3) @ _LUMA).reshape(-1, SAMPLES)
    places = walls.middle + walls.width * _SHAPE
    in_green = walls.darkness(green, places)
    # Luma has a ground of its own, which is green's times the flanks' tint.
    tint = rows_at(luma, walls.flanks) / np.maximum(rows_at(green, walls.flanks), 1)
    in_luma = Walls(walls.edges, walls.depths, walls.flanks, walls.ground * tint, walls.roughness).darkness(
        luma, places
    )
    shapes = (np.array([in_green, in_luma]) / walls.depth).clip(-1.5, 2)
    # Every shape leans one way, so that a mirrored photograph gives the same features.
    shapes = np.where(_SHAPE[:, 0] @ shapes[0] < 0, shapes[:, ::-1], shapes).reshape(2 * len(_SHAPE), -1)
    width, roughness = walls.width * step, walls.roughness / walls.depth
    shapes = np.vstack([shapes, 4 * np.maximum(step, 1) / np.maximum(width, 2), 6 * roughness]).T
    return Outlines(rows[kept], (walls.middle - _MIDDLE) * step, width, walls.depth, roughness, shapes, from_wall[kept])
