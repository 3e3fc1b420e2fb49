"""The one table of the vessels around the disc: each one's parent, and how likely it is to be each kind of thing."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from retivas.core.fitted import Signs, probability_of, score
from retivas.core.vessels import Label
from retivas.measure.parents import Parents, likeliest_parents
from retivas.measure.ring import Ring

_FOLLOWED_TO = 3.5
"""In disc radii. A vessel's own class is judged from the disc's rim out to here."""
_NEGLIGIBLE = 0.02
"""A reading less likely than this is left to the error model's floor, so that a clear eye has a single reading."""


class Kind(IntEnum):
    """What a row of the table may be."""

    ARTERY = 0
    VEIN = 1
    MERGED = 2
    NONE = 3


@dataclass(frozen=True, eq=False)
class Table:
    """Arrays have an entry for each row of `ring`."""

    ring: Ring
    parents: Parents
    artery: np.ndarray
    """The probability that it is an artery and not a vein."""
    merged: np.ndarray
    """That it runs together with another vessel for some of the way, so that a width there would be of both."""
    none: np.ndarray
    """That it is no retinal vessel of its own, but a choroidal one, a lash, a lesion or a scrap of another row."""
    vouched_for: bool
    """Whether a person gave or corrected the vessels, so that a main one that is lacking is not taken for lost."""

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(N, 4): of each `Kind`."""
        single = (1 - self.none) * (1 - self.merged)
        return np.column_stack([single * self.artery, single * (1 - self.artery), (1 - self.none) - single, self.none])

    @cached_property
    def merging(self) -> np.ndarray:
        """Per point of the ring: how far it is part of the stretch that its row's `merged` is about, from 0 to 1."""
        chance = self.ring.graph.merged_probability[self.ring.points]
        return np.asarray(np.minimum(chance / self.ring.most(chance).clip(1e-9, 0.5)[self.ring.row_of_point], 1))


def tabulate(ring: Ring) -> Table:
    """The fitted probabilities of a ring's rows. What a person said of a vessel is certain.

    A given map has one reading, its likeliest: it settles the classes, but may hold a lash as well as ours does.
    """
    graph, parents = ring.graph, likeliest_parents(ring)
    by_network, certain = np.isfinite(graph.network_probability).any(), np.isin(graph.artery_probability, (0, 1))
    given = not by_network and certain[np.isfinite(graph.artery_probability)].all()
    marked = np.isfinite(ring.hand_width_px) | (ring.most(graph.counted[ring.points]) > 0)
    checked = marked | ((ring.means(certain[graph.segment_of_point[ring.points]]) > 0.5) & (not given))

    def plain(probability: np.ndarray, settled: np.ndarray | bool = False) -> np.ndarray:
        stretched = ((probability - _NEGLIGIBLE) / (1 - 2 * _NEGLIGIBLE)).clip(0, 1)
        return np.where(settled | given, probability > 0.5, stretched)

    artery = probability_of(score("artery", class_signs(ring, parents)))
    none = probability_of(score("none" if by_network else "none_by_shape", reality_signs(ring, parents)))
    return Table(
        ring,
        parents._replace(probability=plain(parents.probability)),
        np.where(checked | given, ring.label == Label.ARTERY, plain(artery)),
        plain(ring.most(graph.merged_probability[ring.points]), checked),
        plain(none) * ~checked,
        bool(given or checked.any() or graph.counted.any() or (graph.label == Label.BACKGROUND).any()),
    )


def class_signs(ring: Ring, parents: Parents) -> Signs:
    """What a vessel's own segments say of its class, and those that it leads to and comes from, across any gap."""
    own = ring.means(ring.evidence, np.where(ring.radii < _FOLLOWED_TO, 1, 0.1))
    lean, shortness = np.tanh(own / 2), np.exp(-ring.length)
    continues = parents.probability * parents.at_tip
    onward = continues * np.tanh(ring.tree_evidence / 2) * (1 - np.exp(-ring.tree_length / 2))
    return {
        "own": own,
        "own_if_short": own * shortness,
        "own_if_thin": own * ring.relative_width.clip(-1, 0),
        "tree": ring.tree_evidence * (1 - np.exp(-ring.tree_length / 4)),
        "onward": np.bincount(parents.row, onward, len(ring)).clip(-1, 1),
        "parent": parents.probability * (lean * (1 - shortness))[parents.row],
    }


def reality_signs(ring: Ring, parents: Parents) -> Signs:
    """What tells a retinal vessel: it comes from the disc or a parent, leads outward, and does not end while wide."""
    extent = (ring.reach - ring.nearest).clip(0, 3)
    onward = np.bincount(parents.row, parents.probability * parents.at_tip, len(ring)).clip(max=1)
    rooted = np.exp(-(ring.nearest - 1) / 0.3)
    dead_end = np.exp(-extent / 1.5) * ~ring.leaves_view * (1 - onward)
    scrap, loose_scrap = np.exp(-extent / 0.4), dead_end * (1 - rooted) * ~ring.attached
    return {
        "any": np.ones(len(ring)),
        "rooted": rooted,
        "attached": ring.attached,
        "has_parent": parents.probability,
        "leads_on": onward,
        "leaves_view": ring.leaves_view,
        "tree_length": np.log1p(ring.tree_length.clip(max=10)),
        "extent": extent,
        "radial": ((ring.most(ring.radii) - ring.nearest) / ring.length).clip(0, 1),
        "measured": ring.measured_share,
        "confidence": np.abs(ring.means(ring.evidence)),
        "thin": ring.relative_width.clip(-1, 0),
        "too_wide": ring.relative_width.clip(0, 0.5),
        "scrap": scrap,
        "scrap_that_leaves_view": scrap * ring.leaves_view,
        "scrap_that_leads_on": scrap * onward,
        "loose_scrap": loose_scrap,
        "loose_scrap_if_wide": loose_scrap * np.exp(2 * ring.relative_width.clip(max=0.3)),
        "far": (ring.nearest - 2).clip(0, 3) * (1 - parents.probability),
        "dead_end": dead_end,
        "dead_end_if_wide": dead_end * np.exp(2 * ring.relative_width.clip(max=0.2)),
    }
