"""The rules that bear on the numbers, in the words of a paper."""

from dataclasses import dataclass

from retivas.review.report.earlier_rules import RELEASE_0_5, RELEASE_0_6


@dataclass(frozen=True)
class Rules:
    """Each part is some sentences, without their full stops."""

    calibre: tuple[str, ...]
    whole_field: tuple[str, ...]
    protocol: tuple[str, ...] = ()
    """What the default protocol adds to `calibre`."""
    uncertainty: tuple[str, ...] = ()


def of_release(release: str) -> Rules:
    earlier = {"0.5.0": RELEASE_0_5, "0.6.0": RELEASE_0_6}
    return Rules(**earlier[release]) if release in earlier else _TODAY


_TODAY = Rules(
    calibre=(
        "Widths were measured across each centreline in the green channel, at half of the vessel's contrast, and a "
        "model fitted to vessels of known width and to real repeats removed the effect of the camera's blur, "
        "sharpening and compression; they were given as they would be half way to the field's rim, since cameras draw "
        "vessels narrower toward it",
        "A fitted model gave each vessel around the disc a probability of being an artery, a vein, two vessels merged, "
        "or no retinal vessel",
        "The central retinal artery and vein equivalents (CRAE, CRVE) combined the six widest arteries and the six "
        "widest veins (no fewer than four) in zone B, 2 to 3 disc radii from the disc's centre, by the formulas of "
        "Knudtson et al. (2003); AVR was their ratio, and a vessel that forks in the zone counted by its trunk",
        "No equivalent was given if under half of the zone was in view, or if a main vessel was missing",
    ),
    protocol=(
        "A vessel's width was the trimmed mean of its profiles in the zone and, with falling weight, of those outside "
        "it, so that a hidden vessel was measured where it could be seen",
        "Each equivalent was the geometric mean over 200 plausible readings of the vessels, and was raised by a fitted "
        "factor where a vessel could have left the disc out of view",
    ),
    whole_field=(
        "Tortuosity was the ratio of arc to chord over stretches of vessel 0.75 usual disc diameters long (Hart et al. "
        "1999, whose measure is this minus one), averaged on the square root of its excess over one and weighted by "
        "length, with thin vessels, short vessels and tips counting for less; the usual diameter came from the field "
        "and the main vessels' width, not from the eye's own disc",
        "Fractal dimension was found by box counting on the centrelines, with vessels counting for less as their width "
        "fell from 4.9% to 1.9% of that diameter, and density was the share of the retina that is vessel; both counted "
        "only retina in which vessels could be seen",
    ),
    uncertainty=(
        "Standard uncertainties came from the spread of the readings and from a model fitted to repeated photographs "
        "of the same eyes",
        "A photograph was ungradable if its quality alone was expected to put its calibres more than 10% out, and any "
        "other value too uncertain to be useful was left blank",
    ),
)
STRICT = (
    "Under the strict protocol, widths came from inside zone B alone and from the trunk before any fork in it, only "
    "the likeliest reading of the vessels was used, no factor was applied, and an eye had no equivalent if one of its "
    "six widest vessels could not be measured",
)
REGIONS = (
    "Density, width, tortuosity, curvature, branching and sparsity were also measured in the zones, in the "
    "hemifields above and below the line from the disc through the fovea, and in the ETDRS grid (circles of 1, 3 and "
    "6 mm round the fovea, turned with that line); fractal dimensions were measured in the field, zone C and the "
    "hemifields",
)
MAGNIFICATION = {
    "axial_length_mm": "(L - 1.82) / (23.5 - 1.82), where L is the axial length in mm (Bennett et al. 1994)",
    "refraction_d": "1 - 0.017 S, where S is the spherical equivalent in dioptres (Bengtsson and Krakau 1992)",
}
MAGNIFICATION_ASSUMES = "This assumes a telecentric camera whose scale holds for an emmetropic eye 23.5 mm long"
