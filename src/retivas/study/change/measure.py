"""The change between two registered photographs, measured on what both of them show."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.graph import forest_of
from retivas.measure.fractal import fractal_dimension
from retivas.measure.regional import FINEST_GRID, Regional
from retivas.measure.tortuosity import mean_arc_over_chord
from retivas.study.change.stretches import BendChange, Sighting, Stretches, width_changes
from retivas.study.change.uncertainty import Estimate, pair_terms
from retivas.study.registration import Centrelines, Registration

CALIBRE_RING = (1.2, 6.0)
"""The distances from the disc's centre, in its radii, between which widths enter the change of calibre."""
# Lengths and areas are in the radii of a usual disc.
_FEWEST_VESSELS, _MIN_CALIBRE_LENGTH, _MIN_BEND_LENGTH = 2, 3.0, 4.0
_MIN_COMMON_AREA = 12.0
_OWN_LENGTH, _OWN_SHARE = 1.0, 0.05
"""A shorter stretch is given no change of its own, unless it has this share in that of its class."""
_FEWEST_TREE_POINTS = 200
_CLASSES = {"crae": (Label.ARTERY, "artery"), "crve": (Label.VEIN, "vein")}
_TOO_UNCERTAIN = Note(Flag.TOO_UNCERTAIN, "the photographs are too poor, or too unlike, for some changes to be given")

Estimates = dict[str, Estimate | Note]


@dataclass(frozen=True, eq=False)
class VesselChange:
    """What became of one of the baseline's vessels, along the points at which both photographs give its width."""

    vessel: int
    label: Label
    points: np.ndarray
    length_px: float
    width_px: float
    width: Estimate
    tortuosity: Estimate | None
    share_of_calibre: float
    """Its weight in the change of its class's calibre."""


class Change:
    """Every change from a baseline to a follow-up. Each part is measured when it is first asked for."""

    def __init__(self, registration: Registration, other_camera: bool = False) -> None:
        self.registration, self.stretches, self.other_camera = registration, Stretches(registration), other_camera
        self._unit_px = self.stretches.ruler.unit_px
        self._terms = self._pair_terms(*self.stretches.sightings) | {"other_camera": float(other_camera)}

    @cached_property
    def overlap(self) -> float:
        """The share of the retina in the baseline's view that the follow-up shows too."""
        return float(self.registration.in_both(self.registration.baseline.view.retina[::7]).mean())

    @property
    def calibres(self) -> Estimates:
        """Of `crae`, `crve`, `avr`, and `width` for all vessels, or why each is blank."""
        return given(self._calibres[0])

    def calibres_since(self, earlier: "Change") -> Estimates:
        """The `calibres` from another follow-up of the same baseline to this one, on the baseline's vessels."""
        sightings = earlier.stretches.sightings[1], self.stretches.sightings[1]
        return given(self._weighed(*sightings, self._pair_terms(*sightings))[0])

    @cached_property
    def found(self) -> Estimates:
        """Every estimate, however uncertain."""
        found = dict(self._calibres[0])
        for label, name in _CLASSES.values():
            own = [bend for bend in self._bends if bend.label == label]
            found[f"tortuosity_{name}"] = Note(Flag.TOO_LITTLE_VESSEL, f"too little {name} could be followed in both")
            if any(sighting.grey for sighting in self.stretches.sightings):
                found[f"tortuosity_{name}"] = Note(Flag.NO_COLOUR)
            elif sum(bend.length_px for bend in own) >= _MIN_BEND_LENGTH * self._unit_px:
                found[f"tortuosity_{name}"] = self._tortuosity(own, "tortuosity")
        view = self.registration.baseline.view
        if self.overlap * len(view.retina) * view.sample_area_px < _MIN_COMMON_AREA * self._unit_px**2:
            return found | dict.fromkeys(("vessel_density", "fractal_dimension"), Note(Flag.TOO_LITTLE_VISIBLE))
        return found | {"vessel_density": self._density(), "fractal_dimension": self._fractal_dimension()}

    @property
    def estimates(self) -> Estimates:
        """Of the calibres, each class's tortuosity, `vessel_density` and `fractal_dimension`, or why each is blank."""
        return given(self.found)

    @cached_property
    def vessels(self) -> list[VesselChange]:
        changes, vessels = width_changes(self.stretches.forests[0], *self.stretches.sightings), []
        for place, number in enumerate(changes.vessel.tolist()):
            length, width = float(changes.length_px[place]), float(changes.width_px[place])
            label, share = Label(changes.label[place]), self._calibres[1].get(number, 0.0)
            if length < _OWN_LENGTH * self._unit_px and share < _OWN_SHARE:
                continue
            terms = {"thin": (self._unit_px / 10 / width) ** 2, "short": self._unit_px / length}
            terms |= self._terms | {"scatter": float(changes.variance[place])}
            found = Estimate(float(changes.log_ratio[place]), "vessel_width", terms)
            bends = [bend for bend in self._bends if bend.vessel == number]
            tortuosity = self._tortuosity(bends, "vessel_tortuosity") if bends else None
            vessels.append(VesselChange(number, label, changes.points[place], length, width, found, tortuosity, share))
        return vessels

    def _pair_terms(self, before: Sighting, after: Sighting) -> dict[str, float]:
        return pair_terms(before, after, self.stretches.ruler.radius_px)

    @cached_property
    def _calibres(self) -> tuple[Estimates, dict[int, float]]:
        return self._weighed(*self.stretches.sightings, self._terms)

    def _weighed(
        self, before: Sighting, after: Sighting, terms: dict[str, float]
    ) -> tuple[Estimates, dict[int, float]]:
        """The changes of calibre, and each vessel's share in that of its class."""
        forest, ruler = self.stretches.forests[0], self.stretches.ruler
        radii = ruler.radii(forest.graph.points)
        in_ring = (radii >= CALIBRE_RING[0]) & (radii < CALIBRE_RING[1]) if ruler.disc else True
        changes = width_changes(forest, before, after, in_ring)
        # Wide vessels count for most, as they do in an equivalent.
        weights = changes.precision * changes.width_px
        found: Estimates = {}
        shares: dict[int, float] = {}
        for key, (label, name) in (*_CLASSES.items(), ("width", (None, "vessel"))):
            own = np.flatnonzero((changes.label == label) | (label is None))
            if label and (before.grey or after.grey):
                found[key] = Note(Flag.NO_COLOUR)
            elif len(own) < _FEWEST_VESSELS or changes.length_px[own].sum() < _MIN_CALIBRE_LENGTH * self._unit_px:
                found[key] = Note(Flag.TOO_FEW_VESSELS, f"too little {name} could be measured in both photographs")
            else:
                found[key] = _mean(changes.log_ratio[own], weights[own], key, terms)
                parts = zip(changes.vessel[own].tolist(), (weights[own] / weights[own].sum()).tolist(), strict=True)
                shares.update(parts if label else ())
        return found | {"avr": _ratio(found["crae"], found["crve"])}, shares

    @cached_property
    def _bends(self) -> list[BendChange]:
        return self.stretches.bends()

    def _tortuosity(self, bends: list[BendChange], family: str) -> Estimate:
        before, after, lengths = np.array([(bend.before, bend.after, bend.length_px) for bend in bends]).T
        short = self._unit_px / float(lengths.sum())
        excess = float(((before + after) / 2 - 1) @ lengths / lengths.sum())
        found = _mean(
            np.log(after / before), lengths, family, self._terms | {"short": short, "bent": excess**2 * short}
        )
        ratio = mean_arc_over_chord(after, lengths) / mean_arc_over_chord(before, lengths)
        return replace(found, log_ratio=float(np.log(ratio)))

    def _density(self) -> Estimate | Note:
        """Both areas of vessel lie on the same retina, so their ratio is that of the densities."""
        registration = self.registration
        old, new = registration.baseline.findings, registration.follow_up.findings
        before = _areas_px(old)[registration.in_both(old.graph.points)].sum()
        places, common = registration.brought_back(new.graph.points)
        after = (_areas_px(new)[common] / registration.area_scale(places[common])).sum()
        if not (before and after):
            return Note(Flag.NO_VESSELS)
        return Estimate(float(np.log(after / before)), "density", self._terms)

    def _fractal_dimension(self) -> Estimate | Note:
        """Both trees are counted in the baseline's pixels, on the retina that both photographs show."""
        registration = self.registration
        (old, old_weights), (new, new_weights) = _tree(registration.baseline), _tree(registration.follow_up)
        seen, (places, common) = registration.in_both(old), registration.brought_back(new)
        trees = (old[seen], old_weights[seen]), (places[common], new_weights[common])
        if min(seen.sum(), common.sum()) < _FEWEST_TREE_POINTS:
            return Note(Flag.TOO_LITTLE_VESSEL)
        before, after = (fractal_dimension(points, finest=FINEST_GRID, weights=weights) for points, weights in trees)
        return Estimate(float(np.log(after / before)), "fractal", self._terms)


def given(found: Estimates) -> Estimates:
    """Withhold what is too uncertain. A ratio goes with either of its two calibres."""
    kept = {name: _TOO_UNCERTAIN if isinstance(e, Estimate) and e.too_uncertain else e for name, e in found.items()}
    return kept | {"avr": next((kept[name] for name in _CLASSES if isinstance(kept[name], Note)), kept["avr"])}


def _mean(values: np.ndarray, weights: np.ndarray, family: str, terms: dict[str, float]) -> Estimate:
    """The weighted mean of the vessels' changes. The less they agree, the less sure it is."""
    shares = weights / weights.sum()
    mean, concentration = float(shares @ values), float(shares @ shares)
    scatter = float(shares**2 @ (values - mean) ** 2 / max(1 - concentration, 0.1))
    return Estimate(mean, family, terms | {"scatter": scatter, "few": concentration})


def _ratio(above: Estimate | Note, below: Estimate | Note) -> Estimate | Note:
    if isinstance(above, Note) or isinstance(below, Note):
        return above if isinstance(above, Note) else below
    summed = {name: above.terms[name] + below.terms[name] for name in ("scatter", "few")}
    return Estimate(above.log_ratio - below.log_ratio, "avr", above.terms | summed)


@lru_cache(maxsize=2)
def _tree(lines: Centrelines) -> tuple[np.ndarray, np.ndarray]:
    """The points whose boxes are counted, and their weights. A baseline's serve all of its pairs."""
    regional = Regional(forest_of(lines.findings), lines.view)
    points, labels = regional.centrelines
    return points[labels != Label.BACKGROUND], regional.fineness_weights[labels != Label.BACKGROUND]


def _areas_px(findings: Findings) -> np.ndarray:
    """The area of the vessel mask that each point of the graph stands for."""
    graph = findings.graph
    kept = graph.label[graph.segment_of_point] != Label.BACKGROUND
    return 2 * graph.radius_px * curves.steps(graph.points, graph.starts) * kept
