"""The columns of results.csv, and what each means."""

from dataclasses import asdict, dataclass

from retivas.core.flags import Flag
from retivas.core.quantities import QUANTITIES

Value = str | float | int | bool | None


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    """`text` and `true/false` are not numbers; `1` is a ratio; `DD` is the disc's diameter."""
    definition: str
    vessels: str = ""
    region: str = ""
    source: str = ""


_ABOUT_THE_IMAGE = (
    Column("id", "text", "The manifest's id, else the path below the input folder"),
    Column("status", "text", "ok, ungradable or failed"),
    Column("reason", "text", "Why the status is not ok"),
    Column("notes", "text", "In words, what in this photograph makes a value blank or doubtful"),
    Column("folder", "text", "This image's folder, relative to results.csv"),
    Column("quality", "1", "From 0 to 1; under 0.5 is ungradable"),
    Column("eye", "text", "left or right: as given, else from DICOM, else from the photograph"),
    Column("corrected", "true/false", "Whether a person corrected or rejected the result"),
    Column("disc_x", "px", "Column of the optic disc's centre, from the centre of the top-left pixel"),
    Column("disc_y", "px", "Row of the optic disc's centre"),
    Column("disc_diameter_px", "px", "Diameter of the circle with the disc's area"),
    Column("fovea_x", "px", "Column of the fovea"),
    Column("fovea_y", "px", "Row of the fovea"),
    Column("microns_per_pixel", "um/px", "Size of a pixel on the retina, before any magnification"),
    Column("scale_source", "text", "given, dicom or disc estimate"),
    Column("flags", "text", "A code for each reason that the row is not ok, or a value blank or doubtful, joined by ;"),
    Column("verdict", "text", "accepted or rejected in review, else blank"),
    Column("blur", "DD", "The estimated standard deviation of the photograph's blur"),
    Column("visible_share", "1", "Share of the field in which vessels could be seen"),
    Column("disc_confidence", "1", "The network's confidence in the disc; blank for one that a person placed"),
    Column("fovea_confidence", "1", "The network's confidence that the fovea is within a disc radius of this place"),
    Column("eye_confidence", "1", "The network's confidence in left or right; blank if the eye was given"),
    Column("field_diameter_px", "px", "Diameter of the field of view"),
    Column("av_disagreement", "1", "Share of the centreline with colour votes where they name the other class"),
    Column("cup_disc_ratio", "1", "The cup's height over the disc's"),
    Column("cup_disc_ratio_sd", "1", "Its standard uncertainty; blank for a given cup"),
    Column("magnification", "1", "The factor for the eye's length or refraction that is in every value in microns"),
    Column("disc_offset", "1", "Distance of the disc's centre from the field's, in radii of the field"),
    Column("grader", "text", "Who made the last edit or verdict that stands, as named by --grader"),
)  # fmt: skip
_LEADING = (
    *(column.name for column in _ABOUT_THE_IMAGE[:15]),
    *("crae_px", "crve_px", "crae_um", "crve_um", "avr", "crae_px_sd", "crve_px_sd", "avr_sd", "n_arteries", "n_veins"),
    *("tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density"),
)


def _columns() -> dict[str, Column]:
    columns = list(_ABOUT_THE_IMAGE)
    for quantity in QUANTITIES:
        for name, vessels, region in quantity.columns():
            columns.append(Column(name, quantity.unit, quantity.definition, vessels, region, quantity.source))
            if quantity.uncertain:
                columns.append(Column(f"{name}_sd", quantity.unit, f"Standard uncertainty of {name}", vessels, region))
    by_name = {column.name: column for column in columns}
    return {name: by_name[name] for name in _LEADING} | by_name


COLUMNS = _columns()
"""Every column by name, in order."""


def data_dictionary() -> list[dict[str, str]]:
    """A row for each column. That of `flags` goes on to define every code."""
    rows = {name: asdict(column) for name, column in COLUMNS.items()}
    rows["flags"]["definition"] += "".join(f". {flag}: {flag.sentence}" for flag in Flag)
    return list(rows.values())
