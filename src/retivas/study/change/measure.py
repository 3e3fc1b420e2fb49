"""The change between two registered photographs, measured on what both of them show."""

from dataclasses import dataclass

import numpy as np

from retivas.core import curves
from retivas.core.flags import Flag, Note
from retivas.core.types import Findings
from retivas.core.vessels import Label
from retivas.study.change.stretches import BendChange, Stretches, WidthChange
from retivas.study.change.uncertainty import Estimate, pair_terms
from retivas.study.registration import Registration

# Lengths are in disc radii.
CALIBRE_RING = (1.2, 6.0)
"""The distances from the disc's centre between which widths enter the change of calibre."""
_FEWEST_VESSELS, _MIN_CALIBRE_LENGTH, _MIN_BEND_LENGTH = 2, 3.0, 4.0
_MIN_COMMON_AREA = 12.0
_CLASSES = ((Label.ARTERY, "crae", "artery"), (Label.VEIN, "crve", "vein"))


@dataclass(frozen=True, eq=False)
class VesselChange:
    """What became of one of the baseline's vessels."""

    stretch: WidthChange
    width: Estimate
    tortuosity: Estimate | None
    share_of_calibre: float
    """Its weight in the change of its class's calibre."""


@dataclass(frozen=True, eq=False)
class Change:
    """Every change between two photographs of one eye."""

    overlap: float
    """The share of the retina in the baseline's view that the follow-up shows too."""
    found: dict[str, Estimate | Note]
    """Every estimate, however uncertain."""
    vessels: list[VesselChange]

    @property
    def estimates(self) -> dict[str, Estimate | Note]:
        """Of `crae`, `crve`, `avr`, `tortuosity_artery`, `tortuosity_vein` and `vessel_density`, or why it is blank."""
        blank = Note(Flag.TOO_UNCERTAIN, "the photographs are too poor, or too unlike, for some changes to be given")
        return {name: blank if isinstance(e, Estimate) and e.too_uncertain else e for name, e in self.found.items()}


def measure_change(registration: Registration) -> Change:
    """Compare the same stretches of the same vessels, and the density of the retina that both photographs show."""
    stretches = Stretches(registration)
    radius_px = stretches.ruler.radius_px
    terms, bends = pair_terms(registration, radius_px), stretches.bends()
    in_ring = stretches.widths(CALIBRE_RING if stretches.ruler.disc else None)
    estimates: dict[str, Estimate | Note] = {}
    shares: dict[int, float] = {}
    for label, key, name in _CLASSES:
        widths = [found for found in in_ring if found.label == label]
        estimates[key] = Note(Flag.TOO_FEW_VESSELS, f"too little {name} could be measured in both photographs")
        if len(widths) >= _FEWEST_VESSELS and _length(widths) >= _MIN_CALIBRE_LENGTH * radius_px:
            # Wide vessels count for most, as they do in an equivalent.
            weights = np.array([found.precision * found.width_px for found in widths])
            estimates[key] = _mean(np.array([found.log_ratio for found in widths]), weights, key, terms)
            shares |= dict(zip((found.vessel for found in widths), (weights / weights.sum()).tolist(), strict=True))
        own = [bend for bend in bends if bend.label == label]
        none = Note(Flag.TOO_LITTLE_VESSEL, f"too little {name} could be followed in both photographs")
        enough = _length(own) >= _MIN_BEND_LENGTH * radius_px
        estimates[f"tortuosity_{name}"] = _tortuosity(own, "tortuosity", terms, radius_px) if enough else none
    estimates["avr"] = _ratio(estimates["crae"], estimates["crve"])

    view = registration.baseline.view
    overlap = float(registration.in_both(view.retina[::7]).mean())
    enough = overlap * len(view.retina) * view.sample_area_px >= _MIN_COMMON_AREA * radius_px**2
    estimates["vessel_density"] = _density(registration, terms) if enough else Note(Flag.TOO_LITTLE_VISIBLE)

    vessels = []
    for found in stretches.widths():
        own = [bend for bend in bends if bend.vessel == found.vessel]
        own_terms = {"scatter": found.variance, "thin": (radius_px / 10 / found.width_px) ** 2}
        width = Estimate(found.log_ratio, "vessel_width", terms | own_terms | {"short": radius_px / found.length_px})
        tortuosity = _tortuosity(own, "vessel_tortuosity", terms, radius_px) if own else None
        vessels.append(VesselChange(found, width, tortuosity, shares.get(found.vessel, 0.0)))
    return Change(overlap, estimates, vessels)


def _length(stretches: list[WidthChange] | list[BendChange]) -> float:
    return sum(stretch.length_px for stretch in stretches)


def _mean(values: np.ndarray, weights: np.ndarray, family: str, terms: dict[str, float]) -> Estimate:
    """The weighted mean of the vessels' changes. The less they agree, the less sure it is."""
    shares = weights / weights.sum()
    mean, concentration = float(shares @ values), float(shares @ shares)
    scatter = float(shares**2 @ (values - mean) ** 2 / max(1 - concentration, 0.1))
    return Estimate(mean, family, terms | {"scatter": scatter, "few": concentration})


def _tortuosity(bends: list[BendChange], family: str, terms: dict[str, float], radius_px: float) -> Estimate:
    before, after, lengths = np.array([(bend.before, bend.after, bend.length_px) for bend in bends]).T
    excess = float(np.average((before + after) / 2 - 1, weights=lengths))
    own = {"short": radius_px / lengths.sum(), "bent": excess**2 * radius_px / lengths.sum()}
    return _mean(np.log(after / before), lengths, family, terms | own)


def _ratio(above: Estimate | Note, below: Estimate | Note) -> Estimate | Note:
    if isinstance(above, Note) or isinstance(below, Note):
        return above if isinstance(above, Note) else below
    summed = {name: above.terms[name] + below.terms[name] for name in ("scatter", "few")}
    return Estimate(above.log_ratio - below.log_ratio, "avr", above.terms | summed)


def _density(registration: Registration, terms: dict[str, float]) -> Estimate | Note:
    """Both areas of vessel lie on the same retina, so their ratio is that of the densities."""
    old, new = registration.baseline.findings, registration.follow_up.findings
    before = _areas_px(old)[registration.in_both(old.graph.points)].sum()
    places = registration.to_baseline(new.graph.points)
    # Far outside the overlap the inverse map is no inverse.
    returns = np.hypot(*(registration.to_follow_up(places) - new.graph.points).T) < 0.01 * new.frame.side
    common = returns & registration.in_both(places)
    after = (_areas_px(new)[common] / registration.area_scale(places[common])).sum()
    return Estimate(float(np.log(after / before)), "density", terms) if before and after else Note(Flag.NO_VESSELS)


def _areas_px(findings: Findings) -> np.ndarray:
    """The area of the vessel mask that each point of the graph stands for."""
    graph = findings.graph
    kept = graph.label[graph.segment_of_point] != Label.BACKGROUND
    return 2 * graph.radius_px * curves.steps(graph.points, graph.starts) * kept
