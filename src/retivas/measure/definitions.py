"""Every measurement's name, unit, region, definition and source. Columns and the data dictionary come from these."""

from dataclasses import dataclass
from typing import Literal

Vessels = Literal["all", "artery", "vein"]
Region = Literal["field", "zone_b", "zone_c"]

VESSELS: tuple[Vessels, ...] = ("all", "artery", "vein")
RINGS: tuple[Region, ...] = ("zone_b", "zone_c")
REGIONS: tuple[Region, ...] = ("field", *RINGS)


@dataclass(frozen=True)
class Quantity:
    """Something measured for several classes of vessel and in several regions. The first of each has no suffix."""

    key: str
    unit: str
    definition: str
    source: str = ""
    vessels: tuple[Vessels, ...] = VESSELS
    regions: tuple[Region, ...] = REGIONS
    uncertain: bool = False

    def name(self, vessels: Vessels, region: Region) -> str:
        suffixes = (vessels,) * (vessels != self.vessels[0]) + (region,) * (region != self.regions[0])
        return "_".join((self.key, *suffixes))


def _ring(key: str, unit: str, definition: str, source: str, vessels: Vessels, *, sd: bool = False) -> Quantity:
    return Quantity(key, unit, definition, source, (vessels,), RINGS, sd)


_KNUDTSON, _HUBBARD, _HART = "Knudtson et al. 2003", "Hubbard et al. 1999", "Hart et al. 1999"
_CRAE = "Central retinal artery equivalent of the six widest arteries that cross the zone"
_CRVE = "Central retinal vein equivalent of the six widest veins that cross the zone"
_WEIGHTED = "over the vessels between forks, weighted by length"
_WIDTH = "Mean width along the centrelines, at half of the contrast in the green channel"

QUANTITIES = (
    _ring("crae_px", "px", _CRAE, _KNUDTSON, "artery", sd=True),
    _ring("crve_px", "px", _CRVE, _KNUDTSON, "vein", sd=True),
    _ring("crae_um", "um", _CRAE, _KNUDTSON, "artery", sd=True),
    _ring("crve_um", "um", _CRVE, _KNUDTSON, "vein", sd=True),
    _ring("avr", "1", "Arteriolar to venular ratio: CRAE over CRVE", _KNUDTSON, "all", sd=True),
    _ring("n_arteries", "count", "Arteries that entered CRAE", "", "artery"),
    _ring("n_veins", "count", "Veins that entered CRVE", "", "vein"),
    _ring("crae_hubbard_um", "um", "CRAE by the Parr-Hubbard formula, from the same arteries", _HUBBARD, "artery"),
    _ring("crve_hubbard_um", "um", "CRVE by the Parr-Hubbard formula, from the same veins", _HUBBARD, "vein"),
    _ring("avr_hubbard", "1", "Parr-Hubbard CRAE over Parr-Hubbard CRVE", _HUBBARD, "all"),
    _ring("zone_coverage", "1", "Share of the zone that lies inside the field", "", "all"),
    Quantity("width_px", "px", _WIDTH),
    Quantity("width_um", "um", _WIDTH),
    Quantity("tortuosity", "1", f"Arc over chord, {_WEIGHTED}", _HART),
    Quantity("curvature", "1/DD", f"Mean absolute curvature, {_WEIGHTED}", _HART),
    Quantity("squared_curvature", "1/DD^2", f"Mean squared curvature, {_WEIGHTED}", _HART),
    Quantity("tortuosity_density", "1/DD", f"Grisan's tortuosity density, {_WEIGHTED}", "Grisan et al. 2008"),
    Quantity("fractal_dimension", "1", "Box-counting dimension of the centrelines", regions=("field", "zone_c")),
    Quantity("vessel_density", "1", "Vessel pixels over the region's pixels in the field; a crossing is both classes"),
    Quantity("branching_angle_deg", "degree", "Mean angle between the two daughters of a fork"),
    Quantity("branching_coefficient", "1", "Median over forks of the daughters' squared widths over the parent's"),
    Quantity("branch_count", "count", "Forks; crossings are not counted"),
)  # fmt: skip
