"""The measurements of regions.csv: each class of vessel in the field, the zones, the hemifields and the ETDRS grid."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.quantities import QUANTITIES, VESSELS
from retivas.core.types import Findings, Measurement
from retivas.measure.fractal import multifractal_dimensions
from retivas.measure.readings import Reading, of_class, too_little
from retivas.measure.regions import Region, macular_regions, standard_regions
from retivas.measure.sparsity import distances_px
from retivas.measure.suite import Survey

_MULTIFRACTAL = ("multifractal_d0", "multifractal_d1", "multifractal_d2")
_EVERYWHERE = ("vessel_density", "width_px", "width_um", "tortuosity", "curvature", "branch_count", "sparsity")
_DIMENSIONS = ("fractal_dimension", *_MULTIFRACTAL)
_LARGE_REGIONS = ("field", "zone_c", "superior", "inferior")
"""The others span too few scales for a dimension."""
_UNITS = {quantity.key: quantity.unit for quantity in QUANTITIES} | {"sparsity": "DD"}


def measure_regions(findings: Findings) -> list[Measurement]:
    """A measurement for each region, class of vessel and quantity. Every photograph gets the same list."""
    survey = _RegionalSurvey(findings)
    measurements = []
    for name, region in (standard_regions(findings) | macular_regions(findings)).items():
        keys = _EVERYWHERE + _DIMENSIONS * (name in _LARGE_REGIONS)
        if isinstance(place := findings.quality.fault or region, Note):
            found = {(key, vessels): Reading(key, vessels, place) for key in keys for vessels in VESSELS}
        else:
            readings = survey.in_view(place, survey.readings(place, name in _LARGE_REGIONS))
            found = {(r.key, r.vessels): replace(r, doubts=(*r.doubts, *place.doubts)) for r in readings}
        measurements += [
            survey.measurement(key, name, _UNITS.get(key, "1"), found[key, vessels])
            for vessels in VESSELS
            for key in keys
        ]
    return measurements


class _RegionalSurvey(Survey):
    def readings(self, region: Region, large: bool) -> Iterator[Reading]:
        yield from self.regional.readings(region, self.microns)
        yield from self._sparsities(region)
        if large:
            yield from (*self.regional.fractal_dimensions(region), *self._multifractal(region))

    def _sparsities(self, region: Region) -> Iterator[Reading]:
        inside, diameter = region.contains(self.view.retina), 2 * self.regional.radius_px
        for vessels, distances in zip(VESSELS, self._distances_px, strict=True):
            if not inside.any():
                yield Reading("sparsity", vessels, Note(Flag.TOO_LITTLE_VISIBLE))
            elif distances is None:
                yield Reading("sparsity", vessels, too_little("no vessel is in view"))
            else:
                yield Reading("sparsity", vessels, float(distances[inside].mean() / diameter))

    @cached_property
    def _distances_px(self) -> list[np.ndarray | None]:
        """Per class: from each sample of the retina in view to the nearest such vessel, in whichever region."""
        points, labels = self.regional.centrelines
        lines = (points[of_class(labels, vessels)] for vessels in VESSELS)
        return [distances_px(self.view.retina, line, self.findings.frame) if len(line) else None for line in lines]

    def _multifractal(self, region: Region) -> Iterator[Reading]:
        lines, labels = self.regional.main_centrelines
        inside = region.contains(lines)
        for vessels in VESSELS:
            points = lines[inside & of_class(labels, vessels)]
            too_short = self.regional.too_short(points, region)
            values: tuple[float | Note, ...] = (too_short,) * 3 if too_short else multifractal_dimensions(points)
            yield from (Reading(key, vessels, value) for key, value in zip(_MULTIFRACTAL, values, strict=True))
