"""The stable codes of the `flags` column, each with its one sentence. The program decides by codes, never by words."""

from dataclasses import dataclass
from enum import StrEnum


class Flag(StrEnum):
    """One reason that a row is not `ok`, or that a value is blank or doubtful. A released code never changes."""

    sentence: str

    def __new__(cls, code: str, sentence: str = "") -> "Flag":
        flag = str.__new__(cls, code)
        flag._value_, flag.sentence = code, sentence
        return flag

    # The row failed.
    MISSING_FILE = "missing_file", "the photograph or a mask is missing, or cannot be opened"
    UNREADABLE_FILE = "unreadable_file", "the file is damaged, or is not one photograph that retivas can read"
    UNUSABLE_MASK = "unusable_mask", "a given mask cannot be used"
    IMPLAUSIBLE_INPUT = "implausible_input", "a given disc, fovea or scale cannot be true of this photograph"
    ANALYSIS_FAILED = "analysis_failed", "the analysis crashed, timed out or could not be written"
    DAMAGED_CORRECTION = "damaged_correction", "the file of this photograph's corrections cannot be read"

    # The picture is not one that can be measured.
    NOT_FUNDUS = "not_fundus", "it does not look like a fundus photograph"
    OUTER_EYE = "outer_eye", "it shows the outer eye, not the fundus"
    WIDE_FIELD = "wide_field", "it is a wide-field picture, and only fields of 30 to 60 degrees are measured"
    INFANT = "infant_wide_angle", "it is a wide-angle picture of an infant's eye"
    SCANNING_LASER = "scanning_laser", "it is a scanning-laser picture, not a photograph"
    ANGIOGRAM = "angiogram", "it is an angiogram, not a colour or red-free photograph"
    SEVERAL_FIELDS = "several_fields", "the frame holds two fields or more"
    SQUEEZED = "squeezed", "the field is too narrow an oval to be made round again"
    PROCESSED = "processed", "it was processed, as by Graham's enhancement, and no longer shows the camera's contrast"
    TOO_SMALL = "too_small", "it has too few pixels across its vessels"
    BLACK = "black", "the picture is black, or nearly so"
    BLURRED = "blurred", "it is too blurred to measure"
    HAZY = "hazy", "it is too hazy to measure: the vessels have little contrast"
    NOISY = "noisy", "it is too noisy to measure"
    NO_VESSELS = "no_vessels", "too few vessels can be seen to measure it"
    REJECTED = "rejected", "rejected in review"

    # A value is blank.
    NO_SCALE = "no_scale", "the size of a pixel is unknown"
    NO_DISC = "no_disc", "the optic disc is out of the picture or doubtful"
    NO_CUP = "no_cup", "the cup could not be outlined"
    NO_FOVEA = "no_fovea", "the fovea is out of the picture or doubtful"
    NO_EYE = "no_eye", "left or right eye could not be told"
    NO_COLOUR = "no_colour", "the photograph has no colour, so arteries are not told from veins"
    NO_ARTERIES = "no_arteries", "no vessel was classed as artery"
    NO_VEINS = "no_veins", "no vessel was classed as vein"
    ZONE_OUTSIDE = "zone_outside", "under half of a zone or region is in view"
    TOO_FEW_VESSELS = "too_few_vessels", "too few arteries or veins could be measured for an equivalent"
    TOO_LITTLE_VESSEL = "too_little_vessel", "a region has too little vessel for a measurement"
    NO_FORK = "no_fork", "a region has no fork whose angle and widths could be measured"
    TOO_UNCERTAIN = "too_uncertain", "a value's expected error is too large for it to be given"
    TOO_LITTLE_VISIBLE = "too_little_visible", "too little of the retina is in view for a measurement"
    VESSEL_LOST = "vessel_lost", "a main vessel is hidden or could not be measured, so an equivalent would be too small"
    ARCADE_MISSING = "arcade_missing", "the temporal equivalents need both arcades, and one is out of view"
    OLDER_RESULT = "older_result", "the release that stored this result did not make this measurement"

    # A value is doubtful, or rests on an assumption.
    ZONE_PARTIAL = "zone_partial", "part of a zone is out of view"
    FEW_VESSELS = "few_vessels", "an equivalent rests on fewer than six vessels"
    FRAMING_CORRECTED = "framing_corrected", "calibres allow for vessels that leave the disc out of view"
    VESSEL_IN_DOUBT = "vessel_in_doubt", "another reading of one vessel is plausible, and would change AVR by over 5%"
    SHADOWED = "shadowed", "part of the retina cannot be seen, and is left out"
    SOFT = "soft", "the photograph is soft"
    LOW_CONTRAST = "low_contrast", "the photograph is hazy: the vessels have little contrast"
    GRAINY = "grainy", "the photograph is noisy"
    LOW_QUALITY = "low_quality", "the photograph's quality is low"
    QUALITY_OVERRULED = "quality_overruled", "it was measured on a given mask or a person's word, despite its quality"
    CHANNELS_SWAPPED = "channels_swapped", "red and blue look swapped, and were swapped back"
    TWO_COLOURS = "two_colours", "the camera records two colours only"
    UNSQUEEZED = "unsqueezed", "the oval field was made round again, and lengths are in the pixels of its longer axis"
    UPSIDE_DOWN = "upside_down", "the photograph looks upside down"
    EYE_CONTRADICTED = "eye_contradicted", "the photograph looks like the other eye than the one given"
    SPACING_IGNORED = "spacing_ignored", "the file's pixel spacing is implausible for an eye, and was not used"
    SCALE_ESTIMATED = "scale_estimated", "microns are an estimate, from a disc of 1,800 microns"
    GRID_ASSUMED = "grid_assumed", "without a scale, the ETDRS grid takes 4.76 mm from the disc to the fovea"
    LANDMARKS_WITHDRAWN = "landmarks_withdrawn", "landmarks that were found from the misplaced disc are blank"
    CORRECTION_WAITING = "correction_waiting", "a correction is kept but not applied"
    CORRECTION_PARTIAL = "correction_partial", "a corrected vessel was found only in part in this result"
    TRACE_UNMEASURED = "trace_unmeasured", "a traced vessel has no width that can be trusted, and enters no calibre"
    WIDTH_BY_HAND = "width_by_hand", "a vessel's width was set by hand"
    CHOSEN_BY_HAND = "chosen_by_hand", "a vessel was put into the six or taken out by hand"
    DUPLICATE = "duplicate_photograph", "the very same pixels are listed under another subject"
    ACCEPTANCE_OUTDATED = "acceptance_outdated", "the result has changed since it was accepted"
    MEASURED_AGAIN = "measured_again", "a correction made a later release measure this result again"

    # A change between visits is blank or doubtful.
    CAMERA_CHANGED = "camera_changed", "the photographs are from different cameras or settings, which can shift widths"
    CAMERA_CONFOUNDED = "camera_confounded", "a change of camera cannot be told apart from time: the trend holds both"
    TOO_FEW_DATES = "too_few_dates", "an eye could be measured on fewer than two dates, so it has no trend"
    ODD_ONE_OUT = "odd_one_out", "its vessels are not those of the eye's other photographs"


ORDINARY = frozenset({Flag.NO_SCALE, Flag.SCALE_ESTIMATED, Flag.OLDER_RESULT, Flag.NO_FORK})
"""The flags that good photographs have too, and that therefore call for no look."""


@dataclass(frozen=True)
class Note:
    """A flag, with any words that are particular to one photograph.

    >>> print(Note(Flag.SOFT), "/", Note(Flag.FEW_VESSELS, "only 5 veins measured in zone B"))
    the photograph is soft / only 5 veins measured in zone B
    """

    flag: Flag
    detail: str = ""

    def __str__(self) -> str:
        return self.detail or self.flag.sentence
