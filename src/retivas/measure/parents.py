"""Which vessel each row of the ring comes from, even if blood, a shadow or another vessel hides the way.

A vessel that comes from a trunk that is counted must not be counted again. One whose own trunk was never seen must be.
"""

from typing import NamedTuple

import numpy as np

from retivas.core.fitted import Signs, score
from retivas.measure.ring import ROOTED, Ring

# Lengths are in disc radii.
_HEADING, _SPACING, _TIP = 0.5, 0.15, 0.3
_FARTHEST_ASIDE = 2.0


class Options(NamedTuple):
    """An entry for each row and each other row that it may come from."""

    daughter: np.ndarray
    parent: np.ndarray
    origin: np.ndarray
    """Which of the ring's points it would leave from."""
    at_tip: np.ndarray
    """Whether the parent ends there."""
    signs: Signs


class Parents(NamedTuple):
    """For each row, the likeliest of its `Options`. A row without any is its own parent, with no probability."""

    row: np.ndarray
    probability: np.ndarray
    """That it comes from any row."""
    origin: np.ndarray
    at_tip: np.ndarray


def likeliest_parents(ring: Ring) -> Parents:
    found = options(ring)
    odds = np.exp(score("parent", found.signs).clip(max=30))
    total = np.bincount(found.daughter, odds, len(ring))
    row, origin, at_tip = np.arange(len(ring)), ring.starts[:-1].copy(), np.zeros(len(ring), bool)
    order = np.lexsort((odds, found.daughter))
    best = order[np.diff(found.daughter[order], append=-1) != 0]
    own = found.daughter[best]
    row[own], origin[own], at_tip[own] = found.parent[best], found.origin[best], found.at_tip[best]
    return Parents(row, total / (1 + total), origin, at_tip)


def options(ring: Ring) -> Options:
    """A row that is attached to its parent has that one option. Others have every row that passes on their way."""
    disc = ring.forest.ruler.disc
    assert disc is not None
    places = (ring.graph.points[ring.points] - disc.centre) @ (1, 1j) / disc.radius_px
    firsts, lasts, reach = ring.starts[:-1], ring.starts[1:] - 1, max(round(_HEADING / ring.step), 1)
    heading = _unit(places[np.minimum(firsts + reach, lasts)] - places[firsts])
    place_of = np.zeros(len(ring.graph.points), int)
    place_of[ring.points] = np.arange(len(ring.points))
    attached = np.flatnonzero(ring.attached)
    daughter, origin = _over_gaps(ring, places, heading)
    daughter, origin = np.append(attached, daughter), np.append(place_of[ring.origin[attached]], origin)
    parent = ring.row_of_point[origin]

    at_tip = (lasts[parent] - origin) * ring.step < _TIP
    continued = np.zeros(len(ring), bool)
    continued[parent[ring.attached[daughter] & at_tip & (ring.parent[daughter] == parent)]] = True
    loose, start = ~ring.attached[daughter], places[firsts[daughter]]
    dead_end = at_tip & loose & ~continued[parent]
    gap, way = np.abs(start - places[origin]) * loose, _unit(start - places[origin])
    along = _unit(places[origin] - places[np.maximum(origin - reach, firsts[parent])])
    between = (places[origin, None] + (start - places[origin])[:, None] * np.linspace(0.1, 0.9, 5)).ravel()
    seen = ring.view.shows(disc.centre + disc.radius_px * np.column_stack([between.real, between.imag]))
    widening = np.log(ring.rough_width_px[daughter] / ring.rough_width_px[parent])
    lean, aimed = np.tanh(ring.tree_evidence / 2), np.minimum(gap / _TIP, 1)
    signs = {
        "any": np.ones(len(daughter)),
        "attached": ~loose,
        "attached_width": widening.clip(-0.4, 0.1) * ~loose,
        "attached_turn": (1 - (along / heading[daughter]).real) * ~loose,
        "joined_in_forest": loose & (ring.parent[daughter] == parent),
        "distance_from_disc": ring.nearest[daughter] * loose,
        "width": ring.relative_width[daughter].clip(-1, 0) * loose,
        "starts_alongside": np.exp((ring.nearest[parent] - ring.nearest[daughter]).clip(max=0) / _TIP) * loose,
        "gap": np.log1p(gap / _SPACING),
        "gap_unseen": gap * (1 - seen.reshape(-1, 5).mean(axis=1)),
        "round_the_disc": np.abs(np.angle(start / places[origin])) * loose,
        "misses_parent": aimed * (1 - (way / heading[daughter]).real),
        "turn": (1 - (along / heading[daughter]).real) * loose,
        "widening": np.maximum(widening, 0),
        "narrowing": np.maximum(-widening, 0).clip(max=0.5) * loose,
        "same_class": lean[daughter] * lean[parent] * loose,
        "tree_of_other_class": (ring.label[daughter] != ring.label[parent]) * np.log1p(ring.tree_length[daughter]),
        "tree": np.log1p(ring.tree_length[daughter]) * loose,
        "dead_end": dead_end,
        "dead_end_gap": dead_end * np.log1p(gap / _SPACING),
        "dead_end_misses": dead_end * aimed * (1 - (way / along).real),
        "dead_end_narrowing": dead_end * np.maximum(-widening, 0),
        "dead_end_width": dead_end * ring.relative_width[parent].clip(-1, 0),
        "dead_end_same_class": dead_end * lean[daughter] * lean[parent],
    }
    return Options(daughter, parent, origin, at_tip, signs)


def _over_gaps(ring: Ring, places: np.ndarray, heading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows with a loose start, each with the likeliest point of every row that lies on its way to the disc."""
    loose, firsts = np.flatnonzero(~ring.attached & (ring.nearest > ROOTED)), ring.starts[:-1]
    back = ring.starts[1:][ring.row_of_point] - 1 - np.arange(len(places))
    samples = np.flatnonzero(back % max(round(_SPACING / ring.step), 1) == 0)
    start, row = places[firsts[loose]], ring.row_of_point[samples]
    offsets = ((start[:, None] - places[samples]) / _unit(heading[loose] + _unit(start))[:, None]).astype(np.complex64)
    cost = np.abs(offsets.imag) + np.maximum(0.4 * offsets.real, -2 * offsets.real)
    near = (cost < _FARTHEST_ASIDE) & (ring.nearest[row] < ring.nearest[loose, None] - 0.05)
    near &= ring.radii[samples] < ring.radii[firsts[loose], None] + _SPACING
    one, sample = np.nonzero(near)
    order = np.argsort(cost[one, sample], kind="stable")
    best = order[np.unique((one * len(ring) + row[sample])[order], return_index=True)[1]]
    return loose[one[best]], samples[sample[best]]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(1j * np.angle(vectors)))
