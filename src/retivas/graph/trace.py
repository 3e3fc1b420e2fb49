"""Ordered pixel paths between the junctions and tips of a skeleton."""

from dataclasses import dataclass

import cv2
import numpy as np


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
    straight = np.array([-width, -1, 1, width])
    vertical, horizontal = np.array([-width, -width, width, width]), np.array([-1, 1, -1, 1])
    here = cells[:, None]
    # A diagonal step counts only where two straight steps cannot make it, or every corner would be a junction.
    diagonal = flat[here + vertical + horizontal] & ~flat[here + vertical] & ~flat[here + horizontal]
    joined = np.hstack([flat[here + straight], diagonal])
    degree = joined.sum(axis=1)
    targets = np.searchsorted(cells, (here + np.append(straight, vertical + horizontal))[joined]).tolist()
    first = np.cumsum([0, *degree.tolist()]).tolist()

    forks = np.zeros(padded.shape, np.uint8)
    forks.ravel()[cells[degree > 2]] = 1
    count, clusters = cv2.connectedComponents(forks)
    node_of = clusters.ravel()[cells] - 1
    sizes = np.bincount(node_of + 1, minlength=count)[1:]
    centres = np.column_stack([np.bincount(node_of + 1, axis, count)[1:] / sizes for axis in pixels.T])

    passing, node = (degree == 2).tolist(), node_of.tolist()
    seen = [False] * len(cells)
    paths = []

    def follow(start: int, step: int) -> None:
        path = [start, step]
        while passing[step] and not seen[step]:
            seen[step] = True
            onward = targets[first[step]]
            step = targets[first[step] + 1] if onward == path[-2] else onward
            path.append(step)
        paths.append(Path(pixels[path[:-1] if passing[step] else path], [node[start], node[step]]))

    for start in np.flatnonzero(degree != 2).tolist():
        for step in targets[first[start] : first[start + 1]]:
            if (not seen[step]) if passing[step] else (start < step and (node[start] < 0 or node[start] != node[step])):
                follow(start, step)
    for start in range(len(cells)):
        if passing[start] and not seen[start]:
            seen[start] = True
            follow(start, targets[first[start]])
    return paths, dict(enumerate(centres))
