"""Every defined measurement of one photograph: a value, or the reason that there is none."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.flags import Flag, Note
from retivas.core.quantities import QUANTITIES, RINGS
from retivas.core.types import Findings, Measurement
from retivas.core.vessels import Label, MeasuredVessel
from retivas.graph import forest_of
from retivas.measure.arcades import temporal_angle_deg, temporal_direction
from retivas.measure.calibre import CLASSES, Calibres
from retivas.measure.framing import Framing
from retivas.measure.microns import SCALED, in_microns
from retivas.measure.readings import Reading
from retivas.measure.regional import Regional
from retivas.measure.regions import FULL_COVERAGE, MIN_COVERAGE, Region, standard_regions
from retivas.measure.ring import Ring
from retivas.measure.table import tabulate
from retivas.measure.uncertainty import photograph_terms, relative_sd, withheld
from retivas.measure.view import View

_ABSENT = {"artery": (Label.ARTERY, Flag.NO_ARTERIES), "vein": (Label.VEIN, Flag.NO_VEINS)}
_NOTED_CHANCE, _NOTED_CHANGE = 0.2, 0.05
"""AVR is flagged if another reading of one vessel is this likely, and would change it by this share."""


def measure(findings: Findings) -> Analysis:
    """Measure what was found in a photograph. No pixel of the photograph is read.

    Args:
        findings: The vessels, landmarks, scale and quality, as `retivas.analyze` or a correction leaves them.

    Returns:
        An `Analysis`, which has every measurement by its column's name.

    >>> import retivas, skimage.data
    >>> analysis = retivas.analyze(skimage.data.retina()[::2, ::2])
    >>> measure(analysis.findings)["avr"] == analysis["avr"]
    True
    """
    survey = Survey(findings)
    found: dict[str, dict[tuple[str, str], Reading] | Note] = {}
    for name, readings in survey.standard_readings().items():
        found[name] = readings if isinstance(readings, Note) else {(r.key, r.vessels): r for r in readings}
    measurements = {}
    for quantity in QUANTITIES:
        for name, vessels, region in quantity.columns():
            if name not in SCALED:
                here = found[region]
                reading = Reading(name, vessels, here) if isinstance(here, Note) else here[quantity.key, vessels]
                measurement = survey.measurement(name, region, quantity.unit, reading)
                keeps_sd = quantity.uncertain or measurement.sd is None
                measurements[name] = measurement if keeps_sd else replace(measurement, sd=None)
    entered = [] if isinstance(found["zone_b"], Note) else list(_settled(measurements, survey.calibres))
    avr = measurements["avr"]
    doubt = survey.calibres.doubt[0] if avr.value else None
    if avr.value and doubt and doubt.probability > _NOTED_CHANCE and abs(doubt.avr / avr.value - 1) > _NOTED_CHANGE:
        measurements["avr"] = replace(avr, notes=(*avr.notes, Note(Flag.VESSEL_IN_DOUBT)))
    scaled = in_microns(measurements, entered, findings.microns_per_pixel)
    return Analysis(findings, scaled, tuple(entered), doubt=doubt)


def _settled(measurements: dict[str, Measurement], calibres: Calibres) -> Iterator[MeasuredVessel]:
    """Blank, in place, what rests on an equivalent that was withheld, and give the vessels of each equivalent."""
    for region in (*RINGS, "temporal"):
        suffix = "" if region == "zone_b" else f"_{region}"
        for key, _, _ in reversed(CLASSES.values()):
            if (part := measurements[f"{key}_px{suffix}"]).value is None:
                for name in [f"avr{suffix}", *["avr_doubt"] * (not suffix)]:
                    measurements[name] = replace(measurements[name], value=None, sd=None, notes=part.notes)
        for label, (key, _, _) in CLASSES.items():
            if measurements[f"{key}_px{suffix}"].value is not None:
                yield from calibres.equivalent(region, label).vessels
            elif not suffix:
                yield from (replace(vessel, entered=False) for vessel in calibres.equivalent(region, label).vessels)


class Survey:
    """One photograph's forest and view, and the readings that are taken from them."""

    def __init__(self, findings: Findings) -> None:
        self.findings, self.microns = findings, findings.microns_per_pixel
        self.forest, self.view = forest_of(findings), View(findings)

    @cached_property
    def regional(self) -> Regional:
        return Regional(self.forest, self.view)

    @cached_property
    def calibres(self) -> Calibres:
        """There must be a disc. If the eye is unknown, its temporal side is taken to be the one in view."""
        disc, direction = self.findings.landmarks.disc, temporal_direction(self.findings)
        assert disc is not None
        if isinstance(direction, Note):
            direction = np.array([0, 1 if self.view.retina[:, 1].sum() > disc.column * len(self.view.retina) else -1])
        table = tabulate(Ring(self.forest, self.view))
        return Calibres(table, Framing(table, direction), strict=self.findings.protocol == "strict")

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
        return found | {"temporal": direction if isinstance(direction, Note) else self.calibres.readings("temporal")}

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
        terms = self.terms | reading.terms if family else {}
        if family and not isinstance(value, Note) and not self._vouched_for:
            value = withheld(family, terms) or value
        if isinstance(value, Note):
            return Measurement(name, reading.vessels, region, unit, None, None, (value,))
        sd = value * relative_sd(family, terms) if family else None
        return Measurement(name, reading.vessels, region, unit, value, sd, reading.doubts)

    @cached_property
    def terms(self) -> dict[str, float]:
        """The terms of the error model that all of this photograph's readings share."""
        return photograph_terms(self.findings.quality.signs, self.forest.ruler.radius_px)

    @cached_property
    def _vouched_for(self) -> bool:
        return any(note.flag == Flag.QUALITY_OVERRULED for note in self.findings.notes)

    @cached_property
    def _absent(self) -> dict[str, Note]:
        labels = self.findings.graph.label
        missing = {name: Note(flag) for name, (label, flag) in _ABSENT.items() if not (labels == label).any()}
        return {} if self.findings.quality.fault else missing

    def _of_region(self, name: str, region: Region) -> list[Reading]:
        readings = list(self.regional.readings(region, self.microns))
        if name != "zone_b":
            readings += self.regional.fractal_dimensions(region)
        if name == "field":
            return [*readings, *self._of_landmarks()]
        readings += self.calibres.readings(name)
        if name == "zone_b":
            readings.append(Reading("avr_doubt", "all", self.calibres.doubt[1]))
        return [*self.in_view(region, readings), Reading("zone_coverage", "all", self.coverage(region))]

    def _of_landmarks(self) -> Iterator[Reading]:
        disc, fovea = self.findings.landmarks.disc, self.findings.landmarks.fovea
        direction = temporal_direction(self.findings)
        angle = direction if isinstance(direction, Note) else temporal_angle_deg(self.forest, direction)
        yield Reading("temporal_angle_deg", "all", angle)
        distance: float | Note = Note(Flag.NO_FOVEA if disc else Flag.NO_DISC)
        if disc and fovea:
            distance = float(np.hypot(fovea.row - disc.row, fovea.column - disc.column))
        yield Reading("disc_fovea_px", "all", distance)
