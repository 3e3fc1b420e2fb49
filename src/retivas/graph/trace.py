"""Ordered pixel paths between the junctions and tips of a skeleton."""

from dataclasses import dataclass

import numpy as np

from retivas.core.nearby import pairs_within


@dataclass(eq=False)
class Path:
    pixels: np.ndarray
    nodes: list[int]
    """The junction at its first and last pixel, or -1 for a tip."""


def trace(skeleton: np.ndarray) -> tuple[list[Path], dict[int, np.ndarray]]:
    """The paths of a thin mask, and each junction's position. A ring without junctions is one open path."""
    padded = np.pad(skeleton, 1)
    width, flat = padded.shape[1], padded.ravel()
    cells = np.flatnonzero(flat)
    pixels = np.column_stack(np.divmod(cells, width)) - 1
    offsets = np.array([-width, -1, 1, width, -width - 1, -width + 1, width - 1, width + 1])
    joined = flat.take(cells + offsets[:, None])
    # A diagonal step counts only where two straight steps cannot make it, or every corner would be a junction.
    joined[4:] &= ~joined[[0, 0, 3, 3]] & ~joined[[1, 2, 1, 2]]
    tails, ways = np.divmod(np.flatnonzero(joined.T), 8)
    heads, degree = np.searchsorted(cells, cells[tails] + offsets[ways]), np.bincount(tails, minlength=len(cells))
    node, centres = _junctions(pixels, degree > 2)

    passing = degree == 2
    last, left = _to_ends(tails, heads, degree, passing)
    # Every path is walked from both of its ends. The walk from the end that comes first is kept.
    firsts = np.flatnonzero(~passing[tails])
    start, stop = tails[firsts], heads[last[firsts]]
    within_junction = (left[firsts] == 0) & (node[start] >= 0) & (node[start] == node[stop])
    firsts = firsts[((start < stop) | ((start == stop) & (heads[firsts] < tails[last[firsts]]))) & ~within_junction]
    bounds = np.append(0, np.cumsum(left[firsts] + 2))
    end_of = np.zeros(len(tails), int)
    end_of[last[firsts]] = bounds[1:]
    steps = np.flatnonzero(end_of[last])
    order = np.empty(bounds[-1], int)
    order[end_of[last[steps]] - 1 - left[steps]], order[bounds[:-1]] = heads[steps], tails[firsts]
    ordered, nodes = pixels[order], node[np.column_stack([tails[firsts], heads[last[firsts]]])].tolist()
    stops = (bounds[1:] - (degree[tails[firsts]] == 2)).tolist()  # a ring does not repeat its first pixel
    return [Path(ordered[a:b], ends) for a, b, ends in zip(bounds.tolist(), stops, nodes, strict=False)], centres


def _junctions(pixels: np.ndarray, forks: np.ndarray) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each pixel's junction or -1, and each junction's centre. Fork pixels that touch are one junction."""
    places, node = pixels[forks], np.full(len(pixels), -1)
    one, other, _ = pairs_within(places, places, 1.5)
    leader = np.arange(len(places))
    while (leader[one] != leader[other]).any():
        np.minimum.at(leader, one, leader[other])
    _, node[forks], sizes = np.unique(leader, return_inverse=True, return_counts=True)
    return node, dict(enumerate(np.column_stack([np.bincount(node[forks], axis) / sizes for axis in places.T])))


def _to_ends(
    tails: np.ndarray, heads: np.ndarray, degree: np.ndarray, passing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each step from a tail to a head: the last step of its walk through `passing` pixels, and how many follow it.

    Each round doubles how far every step looks ahead. A ring is opened at its first pixel, in `passing` itself.
    """
    out = (np.cumsum(degree) - degree)[heads]
    last = ahead = np.where(passing[heads], out + (heads[out] == tails), np.arange(len(tails)))
    left, lowest, waiting = passing[heads].astype(int), tails, len(tails) + 1
    while 0 < (unfinished := int(np.count_nonzero(passing[heads[last]]))) < waiting:
        last, left, waiting = last[last], left + left[last], unfinished
    if not unfinished:
        return last, left
    for _ in range(len(tails).bit_length()):
        lowest, ahead = np.minimum(lowest, lowest[ahead]), ahead[ahead]
    passing[lowest[passing[heads[last]]]] = False
    return _to_ends(tails, heads, degree, passing)
