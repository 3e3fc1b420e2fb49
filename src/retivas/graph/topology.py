"""Tidying traced paths: pruning spurs, and telling crossings from branchings."""

import math
from collections import defaultdict
from itertools import combinations

import numpy as np

from retivas.graph.trace import Path

Arm = tuple[Path, int]
"""A path and which of its ends, 0 or 1, meets a junction."""

_MAX_TURN = math.radians(42)
"""How far a vessel may seem to turn as it passes through a crossing."""


class Network:
    """Paths and junctions while they are being edited. `radius` is the mask's distance transform."""

    def __init__(self, paths: list[Path], nodes: dict[int, np.ndarray], radius: np.ndarray) -> None:
        self.paths, self.nodes, self.radius = dict.fromkeys(paths), nodes, radius
        self.arms: dict[int, list[Arm]] = defaultdict(list)
        for path in paths:
            self._attach(path)

    def prune(self) -> None:
        """Drop tips that hardly leave their vessel, and tiny loops; then join what is left of each fork."""
        for _ in range(2):
            for path in list(self.paths):
                first, last = path.nodes
                reach = max(self.radius_at(path, 0), self.radius_at(path, 1))
                spur = (first < 0) != (last < 0) and len(path.pixels) < 1.5 * reach + 4
                if spur or (first == last >= 0 and len(path.pixels) < 4 * reach + 6):
                    self._remove(path)
            for node in list(self.arms):
                self._dissolve(node)
        for path in list(self.paths):
            if max(path.nodes) < 0 and len(path.pixels) < 6:
                self._remove(path)

    def merge_split_crossings(self) -> None:
        """Thinning turns most crossings into two forks and a bridge: make each such pair one junction."""
        for bridge in sorted(self.paths, key=lambda path: len(path.pixels)):
            first, last = bridge.nodes
            if min(first, last) < 0 or first == last:
                continue
            reach = self.radius_at(bridge, 0) + self.radius_at(bridge, 1)
            if len(bridge.pixels) > 5 * reach + 4:
                continue
            near, far = ([arm for arm in self.arms[node] if arm[0] is not bridge] for node in (first, last))
            if len(near) == len(far) == 2 and self._cross(near, far, len(bridge.pixels) / reach):
                self._remove(bridge)
                self.nodes[first] = (self.nodes[first] + self.nodes[last]) / 2
                for path, end in self.arms.pop(last):
                    path.nodes[end] = first
                    self.arms[first].append((path, end))

    def passages(self, node: int) -> list[tuple[Arm, Arm]]:
        """The pairs of arms by which vessels pass through a junction of four or more; none if fewer than two do."""
        arms = self.arms[node]
        if len(arms) < 4:
            return []
        headings = [self.heading(arm) for arm in arms]
        turns = {(i, j): _turn(headings[i], headings[j]) for i, j in combinations(range(len(arms)), 2)}
        options = [
            (turns[one] ** 2 + turns[other] ** 2, one, other)
            for one, other in combinations(turns, 2)
            if len({*one, *other}) == 4 and max(turns[one], turns[other]) < 1.3 * _MAX_TURN
        ]
        return [(arms[i], arms[j]) for i, j in min(options)[1:]] if options else []

    def radius_at(self, path: Path, end: int) -> float:
        return float(self.radius.item(path.pixels.item(-end, 0), path.pixels.item(-end, 1)))

    def heading(self, arm: Arm) -> float:
        """The direction in which an arm leaves, taken clear of the junction where thinning bends it."""
        path, end = arm
        pixels, reach = path.pixels[::-1] if end else path.pixels, self.radius_at(path, end)
        far = min(round(4 * reach + 9), len(pixels) - 1)
        rows, columns = (pixels[far] - pixels[min(round(reach), far // 3)]).tolist()
        return math.atan2(rows, columns)

    def _cross(self, near: list[Arm], far: list[Arm], separation: float) -> bool:
        (a, b), (c, d) = ([self.heading(arm) for arm in arms] for arms in (near, far))
        turn = min(max(_turn(a, c), _turn(b, d)), max(_turn(a, d), _turn(b, c)))
        # Two vessels share a long bridge only when they cross at a shallow angle.
        opening = math.pi - (_turn(a, b) + _turn(c, d)) / 2
        return turn < _MAX_TURN and separation < 0.6 + 1 / max(math.tan(opening / 2), 0.1)

    def _dissolve(self, node: int) -> None:
        arms = self.arms[node]
        if len(arms) > 2:
            return
        if len(arms) == 2 and arms[0][0] is not arms[1][0]:
            (one, one_end), (other, other_end) = arms
            pixels = [one.pixels if one_end else one.pixels[::-1], other.pixels[::-1] if other_end else other.pixels]
            joined = Path(np.concatenate(pixels), [one.nodes[1 - one_end], other.nodes[1 - other_end]])
            self._remove(one)
            self._remove(other)
            self.paths[joined] = None
            self._attach(joined)
        for path, end in self.arms.pop(node):
            path.nodes[end] = -1

    def _attach(self, path: Path) -> None:
        for end, node in enumerate(path.nodes):
            if node >= 0:
                self.arms[node].append((path, end))

    def _remove(self, path: Path) -> None:
        del self.paths[path]
        for end, node in enumerate(path.nodes):
            if node >= 0:
                self.arms[node].remove((path, end))


def _turn(one: float, other: float) -> float:
    """How far a vessel turns if it comes in by one heading and leaves by the other."""
    return abs((one - other) % math.tau - math.pi)
