"""Every defined measurement of one photograph: a value, or the reason that there is none."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.flags import Flag, Note
from retivas.core.quantities import QUANTITIES, ZONES
from retivas.core.types import Findings, Measurement
from retivas.core.vessels import Label, MeasuredVessel
from retivas.graph import forest_of
from retivas.measure.arcades import temporal_angle_deg, temporal_choice, temporal_direction
from retivas.measure.calibre import FORK_LIMITS, Choice, calibres
from retivas.measure.framing import hidden_shares, log_loss
from retivas.measure.microns import SCALED, in_microns
from retivas.measure.readings import Reading
from retivas.measure.regional import Regional
from retivas.measure.regions import FULL_COVERAGE, MIN_COVERAGE, Region, standard_regions
from retivas.measure.selection import Candidate, Selection
from retivas.measure.uncertainty import MAX_RELATIVE_SD, photograph_terms, relative_sd
from retivas.measure.view import View

_DEEP_SHADOW, _DEEP_CUT = 0.05, 0.01
"""Beyond these terms for shadow and framing, what is out of view is the cause of a value's being too uncertain."""
_ABSENT = {"artery": (Label.ARTERY, Flag.NO_ARTERIES), "vein": (Label.VEIN, Flag.NO_VEINS)}


def measure(findings: Findings) -> Analysis:
    """Measure a photograph's findings. The `Analysis` has every measurement by its column's name."""
    survey = Survey(findings)
    found: dict[str, dict[tuple[str, str], Reading] | Note] = {}
    for name, readings in survey.standard_readings().items():
        found[name] = readings if isinstance(readings, Note) else {(r.key, r.vessels): r for r in readings}
    measurements = {}
    for quantity in QUANTITIES:
        for name, vessels, region in quantity.columns():
            if name in SCALED:
                continue
            here = found[region]
            reading = Reading(quantity.key, vessels, here) if isinstance(here, Note) else here[quantity.key, vessels]
            measurement = survey.measurement(name, region, quantity.unit, reading)
            measurements[name] = measurement if quantity.uncertain else replace(measurement, sd=None)
    _withhold_ratios(measurements)
    given = {(m.region, m.vessels) for m in measurements.values() if m.unit == "px" and m.sd is not None}
    entered = tuple(vessel for vessel in survey.calibre_vessels if (vessel.region, vessel.label.name.lower()) in given)
    return Analysis(findings, in_microns(measurements, entered, findings.microns_per_pixel), entered)


def _withhold_ratios(measurements: dict[str, Measurement]) -> None:
    """Blank each AVR, in place, whose CRAE or CRVE was withheld."""
    for name, ratio in list(measurements.items()):
        if name.startswith("avr") and ratio.value is not None:
            parts = (
                m for m in measurements.values() if m.region == ratio.region and m.name[:7] in ("crae_px", "crve_px")
            )
            if blank := next((part for part in parts if part.value is None), None):
                measurements[name] = replace(ratio, value=None, sd=None, notes=blank.notes)


class Survey:
    """One photograph's forest and view, and the readings that are taken from them."""

    def __init__(self, findings: Findings) -> None:
        self.findings, self.microns = findings, findings.microns_per_pixel
        self.forest, self.view = forest_of(findings), View(findings)
        self.calibre_vessels: list[MeasuredVessel] = []
        """Filled by `standard_readings`."""

    @cached_property
    def regional(self) -> Regional:
        return Regional(self.forest, self.view)

    def standard_readings(self) -> dict[str, list[Reading] | Note]:
        """The readings of results.csv by region, or why a whole region has none."""
        regions = standard_regions(self.findings)
        if fault := self.findings.quality.fault:
            return dict.fromkeys([*regions, "temporal"], fault)
        found: dict[str, list[Reading] | Note] = {
            name: region if isinstance(region, Note) else self._of_region(name, region)
            for name, region in regions.items()
        }
        direction = temporal_direction(self.findings)
        if isinstance(direction, Note):
            return found | {"temporal": direction}
        choice = temporal_choice(self.forest, self._candidates("zone_b"), direction)
        return found | {"temporal": self._calibres(choice)}

    def choice(self, zone: str) -> Choice:
        """The vessels that a zone offers for its equivalents. There must be a disc."""
        losses = {label: log_loss(self.hidden, label) for label in (Label.ARTERY, Label.VEIN)}
        return Choice(zone, f"zone {zone[-1].upper()}", self._candidates(zone), losses)

    def in_view(self, region: Region, readings: Iterable[Reading]) -> list[Reading]:
        """A region's readings, with a doubt if part of it is out of view, and blank if most is."""
        coverage = self.coverage(region)
        if coverage >= FULL_COVERAGE:
            return list(readings)
        words = f"only {int(100 * coverage)}% of {region.title} is in view"
        if coverage < MIN_COVERAGE:
            return [Reading(r.key, r.vessels, Note(Flag.ZONE_OUTSIDE, words)) for r in readings]
        return [replace(r, doubts=(*r.doubts, Note(Flag.ZONE_PARTIAL, words))) for r in readings]

    def coverage(self, region: Region) -> float:
        """The share of a region that is in view."""
        return min(self.regional.area_px(region) / region.area_px, 1) if region.area_px else 1

    def measurement(self, name: str, region: str, unit: str, reading: Reading) -> Measurement:
        """A reading with its uncertainty, or blank with its cause."""
        value, family = self._absent.get(reading.vessels, reading.value), reading.family
        if family and not isinstance(value, Note) and not self._vouched_for:
            framing = reading.terms.get("framing", 0)
            if relative_sd(family, self.terms | {"framing": framing}) > MAX_RELATIVE_SD[family]:
                hidden = framing > _DEEP_CUT or (
                    family in ("density", "fractal") and self.terms["shadow"] > _DEEP_SHADOW
                )
                value = Note(Flag.TOO_LITTLE_VISIBLE if hidden else Flag.TOO_UNCERTAIN)
        if isinstance(value, Note):
            return Measurement(name, reading.vessels, region, unit, None, None, (value,))
        sd = value * relative_sd(family, self.terms | reading.terms) if family else None
        return Measurement(name, reading.vessels, region, unit, value, sd, reading.doubts)

    @cached_property
    def terms(self) -> dict[str, float]:
        """The terms of the error model that all of this photograph's readings share."""
        return photograph_terms(self.findings.quality.signs, self.forest.ruler.radius_px)

    @cached_property
    def hidden(self) -> np.ndarray:
        """`hidden_shares` of the disc's surroundings. If the eye is unknown, the temporal side is the one in view."""
        disc, direction = self.findings.landmarks.disc, temporal_direction(self.findings)
        assert disc is not None
        if isinstance(direction, Note):
            direction = np.array([0, 1 if self.view.retina[:, 1].mean() > disc.column else -1])
        return hidden_shares(self.view, disc, direction)

    @cached_property
    def _vouched_for(self) -> bool:
        return any(note.flag == Flag.QUALITY_OVERRULED for note in self.findings.notes)

    @cached_property
    def _absent(self) -> dict[str, Note]:
        labels = self.findings.graph.label
        missing = {name: Note(flag) for name, (label, flag) in _ABSENT.items() if not (labels == label).any()}
        return {} if self.findings.quality.fault else missing

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self.forest, self.view)

    def _of_region(self, name: str, region: Region) -> list[Reading]:
        readings = list(self.regional.readings(region, self.microns))
        if name != "zone_b":
            readings += self.regional.fractal_dimensions(region)
        if name == "field":
            return [*readings, *self._of_landmarks()]
        coverage = self.coverage(region)
        readings += self._calibres(self.choice(name) if coverage >= MIN_COVERAGE else Choice(name, "", [[]]))
        return [
            *self.in_view(region, readings),
            Reading("zone_coverage", "all", coverage),
            Reading("avr_doubt", "all", 0.0),
        ]

    def _candidates(self, zone: str) -> list[list[Candidate]]:
        inner, outer = ZONES[zone]
        return [self._selection.crossing(inner, outer, inner + shift) for shift in FORK_LIMITS]

    def _calibres(self, choice: Choice) -> list[Reading]:
        readings, entered = calibres(choice, self.microns)
        self.calibre_vessels += entered
        return readings

    def _of_landmarks(self) -> Iterator[Reading]:
        disc, fovea = self.findings.landmarks.disc, self.findings.landmarks.fovea
        direction = temporal_direction(self.findings)
        angle = direction if isinstance(direction, Note) else temporal_angle_deg(self.forest, direction)
        yield Reading("temporal_angle_deg", "all", angle)
        distance: float | Note = Note(Flag.NO_FOVEA if disc else Flag.NO_DISC)
        if disc and fovea:
            distance = float(np.hypot(fovea.row - disc.row, fovea.column - disc.column))
        yield Reading("disc_fovea_px", "all", distance)
