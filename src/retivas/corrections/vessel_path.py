"""Following a vessel between two clicks, as the darkest way through the photograph's green channel.

Lengths are in working pixels, of which the field is 1,024 across, or in those of the picture if they are larger.
"""

import cv2
import numpy as np
from skimage.graph import route_through_array

from retivas.core import curves
from retivas.core.types import Findings
from retivas.errors import InputError
from retivas.graph.profiles import sample

_FIELD_PX = 1024
_WIDEST, _SNAP, _SHORTEST, _SMOOTHING, _SPACING = 25, 3, 12, 24, 2
_FAINTEST = 0.015
"""The least share by which a vessel is darker than the retina beside it."""
_OFF_VESSEL, _ON_KNOWN = 15, 8
"""What a step costs over one on the vessel: on bare retina, and on a vessel that was found already."""
_SEEN = 0.75
"""The share of the way along which a vessel must show."""
_END, _OVER_TEXTURE = 8, 1.3
"""Within so many points of each click, it must also be this many times darker than the retina usually varies."""


def follow(picture: np.ndarray, findings: Findings, clicks: np.ndarray) -> np.ndarray:
    """The vessel between two (row, column) `clicks`, as rows of x, y and radius in the photograph's pixels.

    `picture` is the RGB photograph at any size. Raises `InputError` if no vessel leads from one click to the other.
    """
    shape = np.array(findings.field.shape)
    if not (np.isfinite(clicks).all() and ((clicks >= 0) & (clicks <= shape - 1)).all()):
        raise InputError("both ends of a vessel must lie in the photograph")
    size = np.rint(shape * min(_FIELD_PX / findings.frame.side, picture.shape[1] / shape[1])).astype(int)
    zoom = size / shape
    ends = (clicks + 0.5) * zoom - 0.5
    if (apart := np.hypot(*(ends[1] - ends[0]))) < _SHORTEST:
        raise InputError("the two ends are too close: click where the vessel starts, and then where it ends")
    margin = 0.4 * apart + 2 * _WIDEST
    low, high = np.maximum(ends.min(axis=0) - margin, 0).astype(int), (ends.max(axis=0) + margin).astype(int)

    def window(image: np.ndarray, interpolation: int) -> np.ndarray:
        return cv2.resize(image, size[::-1].tolist(), interpolation=interpolation)[low[0] : high[0], low[1] : high[1]]

    field = window(findings.field.view(np.uint8), cv2.INTER_NEAREST_EXACT)
    if not field.any():
        raise InputError("both ends of a vessel must lie in the field")
    darkness = _darkness(window(cv2.extractChannel(picture, 1), cv2.INTER_AREA), field)
    known = cv2.dilate(window(findings.av, cv2.INTER_NEAREST_EXACT), np.ones((5, 5), np.uint8)) > 0
    points = _evened(_darkest_way(darkness, known, ends - low))
    for _ in range(2):
        shift, radius, contrast = _across(darkness, points)
        centred = points + curves.normals(points, _whole(points)) * shift[:, None]
        points = curves.smooth(centred, _whole(points), _SMOOTHING / _SPACING)
    # Some dark way leads between any two places, but it seldom starts and ends on anything darker than the texture.
    at_ends = min(contrast[:_END].max(), contrast[-_END:].max())
    if (contrast >= _FAINTEST).mean() < _SEEN or at_ends < _OVER_TEXTURE * np.median(np.abs(darkness[field > 0])):
        raise InputError("no vessel can be followed between these two places: try a shorter stretch")
    places = (points + low + 0.5) / zoom - 0.5
    return np.column_stack([places[:, ::-1], radius / zoom.mean()])


def _darkness(green: np.ndarray, field: np.ndarray) -> np.ndarray:
    """The share by which each pixel is darker than the retina around it; zero outside the field."""
    inside = cv2.erode(field, np.ones((5, 5), np.uint8)) > 0
    smooth = cv2.GaussianBlur(green.astype(np.float32), (0, 0), 1.0)
    retina = cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((_WIDEST, _WIDEST), np.uint8)), (9, 9))
    darkness = 1 - smooth / np.maximum(retina, 1)
    # A closing rests on the peaks of the grain, and so finds all the retina a little dark.
    return np.where(inside, darkness - (np.median(darkness[inside]) if inside.any() else 0), 0).astype(np.float32)


def _darkest_way(darkness: np.ndarray, known: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The cheapest path's pixels. A vessel darker than the one clicked is no cheaper, so it draws no path aside."""
    ridge = cv2.GaussianBlur(darkness, (0, 0), 1.0)
    near = np.argwhere(np.ones((2 * _SNAP + 1,) * 2)) - _SNAP
    options = (np.rint(ends).astype(int)[:, None] + near).clip(0, np.subtract(ridge.shape, 1))
    levels = ridge[options[..., 0], options[..., 1]]
    start, stop = options[[0, 1], levels.argmax(axis=1)]
    faded = 1 - (ridge / max(levels.max(axis=1).min(), _FAINTEST)).clip(0, 1)
    below_crest = 1 - (ridge / np.maximum(cv2.dilate(ridge, np.ones((9, 9), np.uint8)), _FAINTEST)).clip(0, 1)
    cost = 1 + _OFF_VESSEL * faded**2 + 2 * below_crest + _ON_KNOWN * known
    return np.array(route_through_array(cost, start, stop)[0], float)


def _evened(path: np.ndarray) -> np.ndarray:
    return curves.resample(curves.smooth(path, _whole(path), _SMOOTHING), _whole(path), _SPACING)[0]


def _across(darkness: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per point: how far along the normal the vessel's middle is, its radius at half contrast, and that contrast."""
    starts, offsets = _whole(points), np.arange(-_WIDEST / 2, _WIDEST / 2 + 0.1, 0.25)
    places = (points[:, None] + offsets[:, None] * curves.normals(points, starts)[:, None]).astype(np.float32)
    profiles = sample(darkness, places[..., 0].copy(), places[..., 1].copy(), cv2.INTER_LINEAR)
    profiles = curves.window_sums(profiles, starts, 2) / curves.window_sums(np.ones((len(points), 1)), starts, 2)
    middle = len(offsets) // 2
    contrast = profiles[:, np.abs(offsets) <= 1].max(axis=1)
    beyond = (profiles < contrast[:, None] / 2) | (np.abs(offsets) == offsets[-1])
    edges = 0.25 * np.column_stack([beyond[:, middle::-1].argmax(axis=1), beyond[:, middle:].argmax(axis=1)])
    radius = np.maximum(_running_median(edges.mean(axis=1), 15), 0.7)
    # Where another vessel meets it, the darkness is too wide to say where this one's middle is.
    alone = edges.mean(axis=1) < 1.4 * radius
    return np.where(alone, (edges[:, 1] - edges[:, 0]) / 2, 0), radius, contrast


def _running_median(values: np.ndarray, reach: int) -> np.ndarray:
    padded = np.pad(values, reach, "reflect")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)


def _whole(points: np.ndarray) -> np.ndarray:
    """The `starts` of a single curve."""
    return np.array([0, len(points)])
