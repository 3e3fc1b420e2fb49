"""Joining segments end to end into whole vessels."""

import numpy as np

from retivas.core.types import Junction, Label, VesselGraph


def chains(end_link: np.ndarray) -> list[list[int]]:
    """Follow links between ends. Each chain lists, in order, the end by which it enters each of its segments."""
    link = end_link.tolist()
    seen = [False] * (len(link) // 2)
    found = []
    # Free ends first; what is left after them are rings.
    for end in sorted(range(len(link)), key=lambda end: link[end] >= 0):
        chain = []
        while end >= 0 and not seen[end // 2]:
            seen[end // 2] = True
            chain.append(end)
            end = link[end ^ 1]
        if chain:
            found.append(chain)
    return found


def chain_points(graph: VesselGraph, chain: list[int]) -> np.ndarray:
    """The indices of a chain's points, in order."""
    spans = [(np.arange(graph.starts[end // 2], graph.starts[end // 2 + 1]), end % 2) for end in chain]
    return np.concatenate([span[::-1] if backward else span for span, backward in spans])


def classed_links(graph: VesselGraph) -> np.ndarray:
    """The graph's links once classes are known.

    No link joins two classes; and where just two arms of a junction share a class, that vessel goes through.
    """
    label = np.repeat(graph.label, 2)
    link = np.where((graph.end_link >= 0) & (label == label[graph.end_link]), graph.end_link, -1)
    labels = label.tolist()
    for arms in graph.arms:
        for kind in (Label.ARTERY, Label.VEIN):
            same = [end for end in arms if labels[end] == kind]
            if len(same) == 2:
                link[same[0]], link[same[1]] = same[1], same[0]
    return link


def branchings(graph: VesselGraph) -> list[tuple[int, list[int]]]:
    """Each junction where one vessel forks, with its three arms. A vessel that ends on another is no fork."""
    found, label = [], graph.label.tolist()
    for node in np.flatnonzero(graph.node_kind == Junction.BRANCHING).tolist():
        labels = {label[end // 2] for end in graph.arms[node]}
        if Label.BACKGROUND not in labels and not {Label.ARTERY, Label.VEIN} <= labels:
            found.append((node, graph.arms[node]))
    return found


def vessel_numbers(graph: VesselGraph) -> np.ndarray:
    """Per segment: its vessel, which runs from fork to fork through crossings and gaps."""
    numbers = np.zeros(len(graph), int)
    for number, chain in enumerate(chains(classed_links(graph))):
        numbers[np.array(chain) // 2] = number
    return numbers
