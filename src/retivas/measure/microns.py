"""Every value in microns, from those in pixels. Nothing else depends on the scale, so a new scale is cheap."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from retivas.analysis.row import rounded
from retivas.core.flags import Flag, Note
from retivas.core.quantities import QUANTITIES
from retivas.core.types import Measurement
from retivas.core.vessels import Label, MeasuredVessel
from retivas.measure.equivalents import parr_hubbard

SCALED = {
    name: (quantity, vessels, region)
    for quantity in QUANTITIES
    if quantity.unit == "um" or "hubbard" in quantity.key
    for name, vessels, region in quantity.columns()
}
"""The columns that need a scale."""


def in_microns(
    measurements: Mapping[str, Measurement], calibre_vessels: Sequence[MeasuredVessel], microns_per_pixel: float | None
) -> dict[str, Measurement]:
    """The measurements, with those that need a scale made from the ones in pixels as they are stored."""
    found = dict(measurements)

    def hubbard(label: Label, region: str) -> float:
        widths = [v.width_px for v in calibre_vessels if (v.region, v.label) == (region, label)]
        return parr_hubbard([width * (microns_per_pixel or 0) for width in widths], label)

    for name, (quantity, vessels, region) in SCALED.items():
        plain = replace(found[name.replace("_hubbard", "").replace("_um", "_px")], name=name, unit=quantity.unit)
        if plain.value is None:
            found[name] = plain
        elif microns_per_pixel is None:
            found[name] = replace(plain, value=None, sd=None, notes=(Note(Flag.NO_SCALE),))
        elif quantity.key == "avr_hubbard":
            found[name] = replace(plain, value=hubbard(Label.ARTERY, region) / hubbard(Label.VEIN, region), sd=None)
        elif "hubbard" in quantity.key:
            found[name] = replace(plain, value=hubbard(Label[vessels.upper()], region), sd=None)
        else:
            value, sd = (x and float(rounded(x) or 0) * microns_per_pixel for x in (plain.value, plain.sd))
            found[name] = replace(plain, value=value, sd=sd)
    return {name: found[name] for quantity in QUANTITIES for name, _, _ in quantity.columns()}
