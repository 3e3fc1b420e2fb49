"""What a grader means by a vessel, and by its branches."""

import numpy as np

from retivas.core.types import Disc, VesselGraph
from retivas.graph.chains import branchings, chains, classed_links
from retivas.measure.zones import radii_from

_TWIG = 0.7
"""An arm narrower than this share of both others at a fork does not end the vessel."""


def vessel_trees(graph: VesselGraph, disc: Disc | None) -> tuple[np.ndarray, np.ndarray]:
    """Per segment: its vessel's number, and the next segment towards the disc, or -1.

    A vessel has one class. It runs through crossings, gaps and the forks where only a twig leaves it. Nothing is
    followed across the disc, where arteries and veins tangle. Without a disc, each tree grows from its widest vessel.
    """
    width = graph.rough_width_px
    link = classed_links(graph)
    for _, arms in branchings(graph):
        twig, *main = sorted(arms, key=lambda end: width[end // 2])
        alike = len({graph.label[end // 2] for end in arms}) == 1
        if alike and (link[arms] < 0).all() and width[twig // 2] < _TWIG * width[main[0] // 2]:
            link[main] = main[::-1]
    end_radii = radii_from(disc, graph.points[graph.end_point]) if disc else np.full(2 * len(graph), np.inf)
    on_disc = end_radii < 1
    link[(link >= 0) & (on_disc | on_disc[link])] = -1

    vessel = np.zeros(len(graph), int)
    for number, chain in enumerate(chains(link)):
        vessel[np.array(chain) // 2] = number

    neighbours: list[set[int]] = [set() for _ in range(len(graph))]
    for end in np.flatnonzero(~on_disc).tolist():
        arms = graph.arms[graph.end_node[end]] if graph.end_node[end] >= 0 else []
        # At a crossing of two vessels of one class, each goes on only by its link.
        for other in [link[end], *(arms if len(arms) == 3 else [])]:
            if other >= 0 and not on_disc[other] and graph.label[other // 2] == graph.label[end // 2]:
                neighbours[end // 2].add(other // 2)
    nearness = end_radii.reshape(-1, 2).min(axis=1) if disc else -width
    return vessel, _parents(neighbours, np.argsort(nearness, kind="stable").tolist())


def _parents(neighbours: list[set[int]], roots: list[int]) -> np.ndarray:
    """Breadth first, from each of `roots` that no earlier one reached."""
    parent: dict[int, int] = {}
    for root in roots:
        reached = [] if root in parent else [root]
        parent.setdefault(root, -1)
        for segment in reached:
            for other in sorted(neighbours[segment] - parent.keys()):
                parent[other] = segment
                reached.append(other)
    return np.array([parent[segment] for segment in range(len(neighbours))], int)
