"""Every defined measurement of one photograph: a value, or the reason that there is none."""

from collections.abc import Iterator

import numpy as np

from retivas.core.types import Findings, MeasuredVessel, Measurement
from retivas.measure import zones
from retivas.measure.calibre import CLASSES, Calibre, calibre
from retivas.measure.definitions import QUANTITIES, REGIONS, Region, Vessels
from retivas.measure.equivalents import FEWEST_VESSELS, MOST_VESSELS, parr_hubbard
from retivas.measure.regional import NO_DISC, Regional
from retivas.measure.trees import strands

DISC_MICRONS = 1800
NO_SCALE = "the size of a pixel is unknown"
_ZONE_NAMES = {"zone_b": "zone B", "zone_c": "zone C"}

_Entry = tuple[str, Vessels, float | str, float | None, str]
"""A quantity's key, the class, its value or the reason there is none, its uncertainty, and any doubt about it."""


def microns_per_pixel(findings: Findings) -> float | None:
    disc = findings.landmarks.disc
    if findings.scale.source == "disc estimate":
        return DISC_MICRONS / disc.diameter_px if disc and not findings.quality.fault else None
    return findings.scale.microns_per_pixel


def measure(findings: Findings) -> tuple[dict[str, Measurement], tuple[MeasuredVessel, ...]]:
    """Measurements by column name, and the vessels that entered zone B's CRAE and CRVE."""
    graph, disc, microns = findings.graph, findings.landmarks.disc, microns_per_pixel(findings)
    unanswerable = "the photograph is ungradable" if findings.quality.fault else ""
    regional = Regional(findings)
    near_disc = strands(graph, disc) if disc else []
    absent = {name: f"no vessel was classed as {name}" for name in ("artery", "vein")}
    absent = {name: why for name, why in absent.items() if not (graph.label == CLASSES[name == "vein"]).any()}

    entries: dict[tuple[str, Vessels, Region], tuple[float | str, float | None, str]] = {}
    blank: dict[Region, str] = {}
    measured: list[MeasuredVessel] = []
    for region in REGIONS:
        found: list[_Entry] = []
        doubt = ""
        blank[region] = unanswerable or ("" if disc or region == "field" else NO_DISC)
        if blank[region]:
            continue
        area = int(np.count_nonzero(findings.field))
        if disc and region != "field":
            area = zones.field_pixels(region, disc, findings.field)
            coverage = min(area / zones.zone_area(region, disc), 1)
            entries["zone_coverage", "all", region] = coverage, None, ""
            if coverage < zones.FULL_COVERAGE:
                doubt = f"only {int(100 * coverage)}% of {_ZONE_NAMES[region]} is inside the field"
            if coverage < zones.MIN_COVERAGE:
                blank[region] = doubt
                continue
            calibres = calibre(graph, near_disc, disc, region)
            found += _calibre_entries(calibres, _ZONE_NAMES[region], microns)
            if region == "zone_b":
                groups = zip(calibres.vessels, calibres.equivalent_px, strict=True)
                measured = [MeasuredVessel(v.label, v.width_px, v.points) for group, ok in groups if ok for v in group]
        for key, vessels, value in regional.values(region, area):
            found.append((key, vessels, value, None, ""))
            if key == "width_px":
                found.append(("width_um", vessels, _times(value, microns), None, ""))
        for key, vessels, value, sd, note in found:
            entries[key, vessels, region] = absent.get(vessels, value), sd, "; ".join(filter(None, (note, doubt)))

    measurements = {}
    for quantity in QUANTITIES:
        for region in quantity.regions:
            for vessels in quantity.vessels:
                value, sd, note = entries.get((quantity.key, vessels, region), (blank[region], None, ""))
                outcome = (None, None, value) if isinstance(value, str) else (value, sd, note)
                name = quantity.name(vessels, region)
                measurements[name] = Measurement(name, vessels, region, quantity.unit, *outcome)
    return measurements, tuple(measured)


def _calibre_entries(found: Calibre, zone: str, microns: float | None) -> Iterator[_Entry]:
    knudtsons: list[float | str] = []
    hubbards: list[float | str] = []
    notes = []
    names: tuple[tuple[str, Vessels, str], ...] = (("crae", "artery", "arteries"), ("crve", "vein", "veins"))
    for (key, vessels, plural), label, used, value, sd in zip(
        names, CLASSES, found.vessels, found.equivalent_px, found.sd_px, strict=True
    ):
        few = f"only {len(used)} {plural if len(used) != 1 else vessels} measured in {zone}"
        note = few if len(used) < MOST_VESSELS else ""
        px = value or f"{few}, and {FEWEST_VESSELS} are needed"
        hubbard = parr_hubbard([v.width_px * microns for v in used], label) if value and microns else _times(px, None)
        yield f"{key}_px", vessels, px, float(sd), note
        yield f"{key}_um", vessels, _times(px, microns), float(sd * microns) if microns else None, note
        yield f"{key}_hubbard_um", vessels, hubbard, None, note
        yield f"n_{plural}", vessels, len(used), None, ""
        knudtsons.append(px)
        hubbards.append(hubbard)
        notes.append(note)
    both = "; ".join(filter(None, notes))
    yield "avr", "all", _ratio(*knudtsons), found.avr_sd, both
    yield "avr_hubbard", "all", _ratio(*hubbards), None, both


def _times(pixels: float | str, microns: float | None) -> float | str:
    return pixels if isinstance(pixels, str) else NO_SCALE if microns is None else pixels * microns


def _ratio(above: float | str, below: float | str) -> float | str:
    return above if isinstance(above, str) else below if isinstance(below, str) else above / below
