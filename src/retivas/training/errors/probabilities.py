"""Fitting the probabilities of classes, merged stretches, parents and false vessels to other sights of the same eye.

Two photographs share some of their errors. To allow for that, the other photograph's class counts only as much as
the network found it probable.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from retivas.artery_vein.consensus import segment_signs, with_fitted_classes
from retivas.artery_vein.merging import partings, swellings, with_merged
from retivas.core import curves
from retivas.core.fitted import fitted
from retivas.core.quantities import ZONES
from retivas.graph import Ruler, build_forest
from retivas.measure.counting import Zone, likeliest
from retivas.measure.parents import likeliest_parents, options
from retivas.measure.ring import Ring
from retivas.measure.table import class_signs, reality_signs, tabulate
from retivas.measure.view import View
from retivas.training.errors.eyes import Eye, Match, Sight
from retivas.training.errors.logistic import Choices, most_likely_weights, yes_or_no

_OWN_OPINION = ("photograph", "spoilt")
"""The other copies are mostly the original's own pixels, and so would only repeat its classes."""
_POINTS_PER_CASE = 20
_SWOLLEN, _JOINED_WEIGHT = 1.2, 8.0
"""Two photographs mostly share a real merging, and so hide it. The copies that have one drawn in make up for that."""
_WIDER = 1.1
_FOUND, _NOT_FOUND = 0.55, 0.3
_TOO_WIDE, _LONGEST_SCRAP, _UNCOUNTED = 1.4, 2.0, 0.3
_SLACK = 0.35
"""In disc radii: how much nearer the disc a reference may have a fork."""


def fit_probabilities(eyes: Sequence[Eye]) -> None:
    """Fit each model in turn into `fitted()`, and class the sights' graphs by them."""
    weights = fitted()
    judged = [(s, matches) for eye in eyes for s, matches in eye.matches.items() if _by_network(s) and s.has_disc]
    classed = [(sight, matches) for sight, matches in judged if sight.kind in _OWN_OPINION]
    weights["segment"] = most_likely_weights([_segments(*one) for one in classed])
    for sight in (sight for eye in eyes for sight in eye.sights() if _by_network(sight)):
        sight.graph = with_fitted_classes(sight.graph, sight.frame)
    weights["colour"] = most_likely_weights([_segments(*one, by_colour=True) for one in classed])
    weights["merged"] = most_likely_weights(
        [_partings(s, own) for s, own in judged if s.kind in ("photograph", "joined")]
    )

    weights["swollen"] = most_likely_weights([_swellings(s, own) for s, own in judged if s.kind == "photograph"])

    rings = {}
    for sight in (sight for eye in eyes for sight in eye.sights() if sight.has_disc):
        sight.graph = with_merged(sight.graph)
        rings[sight] = Ring(build_forest(sight.graph, Ruler(sight.disc, sight.frame.side)), _view(sight))
    fit_table(judged, rings)


def fit_table(judged: Sequence[tuple[Sight, list[Match]]], rings: dict[Sight, Ring]) -> None:
    """Fit the models of parents, of the rows' classes and of false vessels into `fitted()`."""
    weights = fitted()
    cases = [(s, [m for m in matches if m.reference in rings]) for s, matches in judged if s.kind != "joined"]
    cases = [(sight, matches) for sight, matches in cases if matches and len(rings[sight])]
    weights["parent"] = most_likely_weights([c for sight, own in cases for c in _parents(rings[sight], own, rings)])
    weights["artery"] = most_likely_weights([_classes(rings[s], own) for s, own in cases if s.kind in _OWN_OPINION])
    for _ in range(2):
        trunks = {reference: _trunks(rings[reference]) for reference in {m.reference for _, own in cases for m in own}}
        false = [_false_vessels(rings[sight], own, trunks) for sight, own in cases]
        weights["none"] = most_likely_weights(false)
    weights["none_by_shape"] = most_likely_weights(false, without="confidence")


def _view(sight: Sight) -> View:
    """Its view, which keeps no hold on the maps."""
    view = View(sight.findings())
    view.findings = replace(view.findings, field=np.empty((0, 0), bool), av=np.empty((0, 0), np.uint8))
    return view


def _by_network(sight: Sight) -> bool:
    return bool(np.isfinite(sight.graph.network_probability).any())


def _votes(matches: Sequence[Match]) -> tuple[np.ndarray, np.ndarray]:
    """Per point: the references' mean probability of artery, and of vein. One that lacks the point gives neither."""
    said = np.empty((len(matches), len(matches[0].partner)))
    for row, match in zip(said, matches, strict=True):
        graph = match.reference.graph
        own = graph.network_probability if _by_network(match.reference) else graph.artery_probability
        row[:] = np.append(own[graph.segment_of_point], np.nan)[match.partner]
    return np.nan_to_num(said).mean(axis=0), np.nan_to_num(1 - said).mean(axis=0)


def _segments(sight: Sight, matches: Sequence[Match], *, by_colour: bool = False) -> Choices:
    signs = segment_signs(sight.graph, sight.frame)
    artery, vein = (curves.totals(votes, sight.graph.starts) / _POINTS_PER_CASE for votes in _votes(matches))
    return yes_or_no({"votes": signs["colour"]} if by_colour else signs, artery, vein)


def _partings(sight: Sight, matches: Sequence[Match]) -> Choices:
    """A stretch was merged if it is much wider than in every reference."""
    stretch, signs = partings(sight.graph)
    points, starts = curves.joined([row[row >= 0][: 2 * _POINTS_PER_CASE] for row in stretch])
    ratios = np.fmin.reduce([curves.medians(_widening(sight, match, points), starts) for match in matches])
    weight = _JOINED_WEIGHT if sight.kind == "joined" else 1.0
    return yes_or_no(signs, weight * (ratios >= _SWOLLEN), weight * (ratios < _SWOLLEN))


def _swellings(sight: Sight, matches: Sequence[Match]) -> Choices:
    """A point was merged if it is wider than in a reference. Most mergings hide in both, so those count double."""
    points, signs = swellings(sight.graph)
    ratios = np.array([_widening(sight, match, points) for match in matches])
    yes, no = (said.mean(axis=0) / _POINTS_PER_CASE for said in (ratios >= _WIDER, ratios < _WIDER))
    return yes_or_no(signs, 2 * yes, no)


def _widening(sight: Sight, match: Match, points: np.ndarray) -> np.ndarray:
    """The widths at some points over the reference's, or NaN."""
    theirs = np.append(match.reference.graph.width_px, np.nan)[match.partner[points]]
    return np.asarray(sight.graph.width_px[points] * np.exp(match.log_scale) / theirs)


def _importance(ring: Ring) -> np.ndarray:
    """Wide vessels matter most to an equivalent."""
    return np.asarray(np.exp(2 * ring.relative_width.clip(max=0)))


def _classes(ring: Ring, matches: Sequence[Match]) -> Choices:
    artery, vein = (ring.means(votes[ring.points]) * _importance(ring) for votes in _votes(matches))
    return yes_or_no(class_signs(ring, likeliest_parents(ring)), artery, vein)


def _trunks(ring: Ring) -> tuple[np.ndarray, list[dict[int, float]]]:
    """Each point's row or -1; and for each row, the rows that count for it in zone B, with their widths."""
    table = tabulate(ring)
    shown = likeliest(table)
    counted = Zone(table, ZONES["zone_b"]).counted(shown, guessing=True)[0]
    rows = np.full(len(ring.graph.points) + 1, -1)
    rows[ring.points] = ring.row_of_point
    trunks: list[dict[int, float]] = [{} for _ in range(len(ring) + 1)]
    for row in range(len(ring)):
        line = [row]
        while shown.has_parent[0, line[-1]] and (above := int(table.parents.row[line[-1]])) not in line:
            line.append(above)
        if (trunk := next((one for one in line if counted[one]), None)) is not None:
            for one in [row, *(above for above in line[1:] if trunk == row and not counted[above])]:
                trunks[one][trunk] = counted[trunk]
    return rows, trunks


def _false_vessels(
    ring: Ring, matches: Sequence[Match], trunks: dict[Sight, tuple[np.ndarray, list[dict[int, float]]]]
) -> Choices:
    """A row is false if no reference has it, or if it would count although each has it as a scrap of another row."""
    table = tabulate(ring)
    shown = likeliest(table)
    counted = Zone(table, ZONES["zone_b"]).counted(shown._replace(none=shown.none & False), guessing=True)[0]
    true, false = np.zeros((2, len(ring)), bool)
    for match in matches:
        seen, partners = match.shown[ring.points], match.partner[ring.points]
        found, (rows, offered) = ring.means(partners >= 0, seen), trunks[match.reference]
        spare, claimed = np.zeros(len(ring), bool), set()
        for row in sorted(np.flatnonzero(counted * found).tolist(), key=lambda row: -ring.tree_length[row]):
            own = partners[ring.starts[row] : ring.starts[row + 1]]
            least = counted[row] * np.exp(match.log_scale) / _TOO_WIDE
            free = [t for r in np.unique(rows[own]) for t, w in offered[r].items() if t not in claimed and w > least]
            claimed.update(free[:1])
            spare[row] = not free and ring.reach[row] - ring.nearest[row] < _LONGEST_SCRAP
        judged = ring.means(seen) > 0.5
        true, false = true | (judged & (found > _FOUND) & ~spare), false | (judged & ((found < _NOT_FOUND) | spare))
    weight = _importance(ring) * np.where(counted > 0, 1, _UNCOUNTED)
    return yes_or_no(reality_signs(ring, table.parents), weight * (false & ~true), weight * true)


def _parents(ring: Ring, matches: Sequence[Match], rings: dict[Sight, Ring]) -> Iterator[Choices]:
    """An option is right if the reference's way from that vessel to the disc runs along that parent."""
    found, importance = options(ring), _importance(ring) / len(matches)
    if not len(found.daughter):
        return
    lowest = np.minimum(ring.radii[found.origin], 2) - _SLACK
    for match in matches:
        forest, partners = rings[match.reference].forest, match.partner[ring.points]
        # An artery that runs beside a vein lies near enough to be taken for it.
        theirs = np.append(forest.graph.label[forest.graph.segment_of_point], 0)[partners]
        alike = theirs == ring.label[ring.row_of_point]
        right, settled = np.zeros(len(found.daughter), bool), np.zeros(len(ring), bool)
        for row in np.unique(found.daughter).tolist():
            own = partners[ring.starts[row] : ring.starts[row + 1]]
            if 2 * np.count_nonzero(own >= 0) < len(own):
                continue
            known = own[own >= 0]
            way = forest.way_to(int(known[len(known) // 3]))
            on_way = np.zeros(len(forest.upstream) + 1, bool)
            on_way[way] = True
            shared, its = on_way[partners] & alike, found.daughter == row
            met = np.where(np.bincount(ring.row_of_point, shared) > 2, ring.most(ring.radii * shared), 0)
            right[its] = met[found.parent[its]] >= lowest[its]
            back = forest.ruler.radii(forest.graph.points[way[:1]])[0] < max(ring.nearest[row] - 2 * _SLACK, 1.15)
            settled[row] = back or right[its].any()
        # Each case has one more option, of no parent, whose signs are all zero.
        rows, kept = np.flatnonzero(settled), np.flatnonzero(settled[found.daughter])
        case = np.append(found.daughter[kept], rows)
        order, orphan = np.argsort(case, kind="stable"), np.bincount(found.daughter, right, len(ring))[rows] == 0
        signs = {name: np.append(sign[kept], 0.0 * rows)[order] for name, sign in found.signs.items()}
        yield Choices(signs, case[order], np.append(right[kept], orphan)[order], importance[case[order]])
