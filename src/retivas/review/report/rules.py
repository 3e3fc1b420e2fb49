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
        "Widths were measured across each centreline in the green channel, between the points at half of the "
        "vessel's contrast, and corrected for the photograph's blur, sharpening, compression and pixel size by a "
        "model fitted to drawn vessels of known width and to real repeats",
        "Arteries and veins were followed as trees from the optic disc; what belonged to no such tree, and stretches "
        "where an artery and a vein ran as one, entered no equivalent",
        "The central retinal artery and vein equivalents (CRAE, CRVE) and their ratio (AVR) were computed from the "
        "six widest arteries and six widest veins, or no fewer than four of each, in zone B, 2 to 3 disc radii from "
        "the disc's centre (Knudtson et al. 2003), counting a vessel that forks in the zone by its trunk",
    ),
    protocol=(
        "A vessel's width also took in, at half weight, its profiles up to 0.6 radii outside the zone, and a vessel "
        "that could not be seen there was measured where it was last seen, allowing for the photograph's own taper",
        "Equivalents were averaged over inner limits for forks of 1.76 to 2.24 radii, corrected by a fitted model "
        "for vessels that left the disc out of view, and left blank when under half of the zone was in view",
    ),
    whole_field=(
        "Tortuosity was the ratio of arc to chord over stretches of vessel 1.5 disc radii long (Hart et al. 1999, "
        "whose measure is this minus one), weighted by length, with thin vessels, small trees and tips counting for "
        "less",
        "Fractal dimension was found by box counting on the centrelines of vessels wider than 2.6% of the disc's "
        "diameter, and density was the share of the retina that is vessel; both counted only retina in which vessels "
        "could be seen",
    ),
    uncertainty=(
        "Standard uncertainties came from a model fitted to repeated photographs of the same eyes; a photograph "
        "whose calibres were expected to be more than 10% out was ungradable, and any other value too uncertain to "
        "be useful was left blank",
    ),
)
STRICT = (
    "Under the strict protocol, widths came from inside zone B alone, no equivalent was adjusted for doubtful "
    "vessels or for framing, and an eye had none if one of its six widest vessels could not be measured",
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
