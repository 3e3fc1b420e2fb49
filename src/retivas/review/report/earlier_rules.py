"""The rules of earlier releases, in the words of a paper. A stored result keeps those of its own release."""

RELEASE_0_6 = {
    "calibre": (
        "Widths were measured across each centreline in the green channel, between the points at half of the "
        "vessel's contrast, and corrected for the photograph's blur, sharpening, compression and pixel size by a "
        "model fitted to drawn vessels of known width and to real repeats",
        "Arteries and veins were followed as trees from the optic disc; what belonged to no such tree, and stretches "
        "where an artery and a vein ran as one, entered no equivalent",
        "The central retinal artery and vein equivalents (CRAE, CRVE) and their ratio (AVR) were computed from the "
        "six widest arteries and six widest veins, or no fewer than four of each, in zone B, 2 to 3 disc radii from "
        "the disc's centre (Knudtson et al. 2003), counting a vessel that forks in the zone by its trunk",
        "A vessel's width also took in, at half weight, its profiles up to 0.6 radii outside the zone, and a vessel "
        "that could not be seen there was measured where it was last seen, allowing for the photograph's own taper",
        "Equivalents were averaged over inner limits for forks of 1.76 to 2.24 radii, corrected by a fitted model "
        "for vessels that left the disc out of view, and left blank when under half of the zone was in view",
    ),
    "whole_field": (
        "Tortuosity was the ratio of arc to chord over stretches of vessel 1.5 disc radii long (Hart et al. 1999, "
        "whose measure is this minus one), weighted by length, with thin vessels, small trees and tips counting for "
        "less",
        "Fractal dimension was found by box counting on the centrelines of vessels wider than 2.6% of the disc's "
        "diameter, and density was the share of the retina that is vessel; both counted only retina in which vessels "
        "could be seen",
    ),
    "uncertainty": (
        "Standard uncertainties came from a model fitted to repeated photographs of the same eyes; a photograph "
        "whose calibres were expected to be more than 10% out was ungradable, and any other value too uncertain to "
        "be useful was left blank",
    ),
}
RELEASE_0_5 = {
    "calibre": (
        "Widths were measured across each centreline in the green channel, at half of the vessel's contrast",
        "The central retinal artery and vein equivalents (CRAE, CRVE) and their ratio (AVR) were computed from the "
        "six widest arteries and six widest veins, or no fewer than four of each, in zone B, 2 to 3 disc radii from "
        "the disc's centre (Knudtson et al. 2003); their uncertainty is the spread over simulated gradings",
        "The trunk of a vessel that forks in the zone counted, and the daughters of one that forks before it",
        "Where less than one disc radius of a vessel could be measured in the zone, widths up to 0.6 radii outside "
        "it were added",
        "No equivalent was given if under half of the zone lay inside the field",
    ),
    "whole_field": (
        "Tortuosity was the ratio of arc to chord of the vessels between forks, weighted by length; the measure of "
        "Hart et al. (1999) is this ratio minus one",
        "Fractal dimension was found by box counting on the centrelines, and density was the share of the field's "
        "pixels that are vessel",
    ),
}
