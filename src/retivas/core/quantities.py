"""Every measurement's name, unit, region, definition and source. Columns and the data dictionary come from these."""

from dataclasses import dataclass
from typing import Literal

Vessels = Literal["all", "artery", "vein"]

VESSELS: tuple[Vessels, ...] = ("all", "artery", "vein")
ZONES = {"zone_b": (2.0, 3.0), "zone_c": (2.0, 5.0)}
"""Inner and outer radius, in disc radii from the disc's centre."""
RINGS: tuple[str, ...] = tuple(ZONES)
REGIONS: tuple[str, ...] = ("field", *RINGS)


@dataclass(frozen=True)
class Quantity:
    """Something measured for several classes of vessel and in several regions. The first of each has no suffix."""

    key: str
    unit: str
    definition: str
    source: str = ""
    vessels: tuple[Vessels, ...] = VESSELS
    regions: tuple[str, ...] = REGIONS
    uncertain: bool = False

    def name(self, vessels: Vessels, region: str) -> str:
        suffixes = (vessels,) * (vessels != self.vessels[0]) + (region,) * (region != self.regions[0])
        return "_".join((self.key, *suffixes))

    def columns(self) -> list[tuple[str, Vessels, str]]:
        """The name, class of vessel and region of each of its columns."""
        return [(self.name(vessels, region), vessels, region) for region in self.regions for vessels in self.vessels]


def _ring(key: str, unit: str, definition: str, source: str, vessels: Vessels) -> Quantity:
    return Quantity(key, unit, definition, source, (vessels,), RINGS)


def _equivalent(key: str, unit: str, definition: str, vessels: Vessels) -> Quantity:
    return Quantity(key, unit, definition, _KNUDTSON, (vessels,), (*RINGS, "temporal"), uncertain=True)


_KNUDTSON, _HUBBARD, _HART = "Knudtson et al. 2003", "Hubbard et al. 1999", "Hart et al. 1999"
_HART_PLUS_ONE = f"{_HART}, whose measure is this minus one"
_CRAE = "Central retinal artery equivalent of the zone's six widest arteries, or the two widest temporal ones"
_CRVE = "Central retinal vein equivalent of the zone's six widest veins, or the two widest temporal ones"
_WEIGHTED = "averaged over the vessels by length, main vessels most"
_USUAL = "DD is a usual disc's diameter, not this eye's"
_WIDTH = "Mean width along the centrelines, at half of the contrast in the green channel"

QUANTITIES = (
    _equivalent("crae_px", "px", _CRAE, "artery"),
    _equivalent("crve_px", "px", _CRVE, "vein"),
    _equivalent("crae_um", "um", _CRAE, "artery"),
    _equivalent("crve_um", "um", _CRVE, "vein"),
    _equivalent("avr", "1", "Arteriolar to venular ratio: CRAE over CRVE", "all"),
    _ring("n_arteries", "count", "Arteries that entered CRAE", "", "artery"),
    _ring("n_veins", "count", "Veins that entered CRVE", "", "vein"),
    _ring("crae_hubbard_um", "um", "CRAE by the Parr-Hubbard formula, from the same arteries", _HUBBARD, "artery"),
    _ring("crve_hubbard_um", "um", "CRVE by the Parr-Hubbard formula, from the same veins", _HUBBARD, "vein"),
    _ring("avr_hubbard", "1", "Parr-Hubbard CRAE over Parr-Hubbard CRVE", _HUBBARD, "all"),
    _ring("zone_coverage", "1", "Share of the zone that is in view", "", "all"),
    Quantity("width_px", "px", _WIDTH),
    Quantity("width_um", "um", _WIDTH),
    Quantity(
        "tortuosity",
        "1",
        f"Arc over chord of stretches 1.5 usual disc radii (about 1.4 mm) long, {_WEIGHTED}",
        _HART_PLUS_ONE,
        uncertain=True,
    ),
    Quantity("curvature", "1/DD", f"Mean absolute curvature, {_WEIGHTED}; {_USUAL}", _HART),
    Quantity("squared_curvature", "1/DD^2", f"Mean squared curvature, {_WEIGHTED}; {_USUAL}", _HART),
    Quantity("tortuosity_density", "1/DD", f"Grisan's tortuosity density, {_WEIGHTED}; {_USUAL}", "Grisan et al. 2008"),
    Quantity(
        "fractal_dimension",
        "1",
        "Box-counting dimension of the centrelines, in which fine vessels count for less",
        regions=("field", "zone_c"),
        uncertain=True,
    ),
    Quantity(
        "vessel_density", "1", "Share of the retina in view that is vessel; a crossing is both classes", uncertain=True
    ),
    Quantity("branching_angle_deg", "degree", "Mean angle between the two daughters of a fork"),
    Quantity("branching_coefficient", "1", "Median over forks of the daughters' squared widths over the parent's"),
    Quantity("branch_count", "count", "Forks, less those of the finest vessels; crossings are not counted"),
    Quantity("temporal_angle_deg", "degree", "Angle between the two arcades at the disc", "", ("all",), ("field",)),
    Quantity("disc_fovea_px", "px", "Distance from the disc's centre to the fovea", "", ("all",), ("field",)),
    Quantity(
        "avr_doubt",
        "1",
        "The share by which checking the most doubtful vessel is expected to change AVR",
        vessels=("all",),
        regions=("zone_b",),
    ),
)
