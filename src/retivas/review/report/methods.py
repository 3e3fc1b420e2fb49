"""The methods paragraph: what this run did, in the words of a paper."""

from collections import deque
from pathlib import Path
from typing import Any

from retivas.cohort.results import Run
from retivas.core.flags import Flag
from retivas.core.words import joined_by_and
from retivas.review.report import rules
from retivas.review.report.counts import Counts

_SCALES = {
    "given": "a supplied scale of {}",
    "dicom": "the DICOM pixel spacing of {}",
    "disc estimate": "a scale of {}, estimated for each photograph from an assumed disc diameter of 1,800 µm",
}
_BY_COLOUR = {
    "colour": "by clustering each vessel's colour relative to its flanks among the vessels near it",
    "colour-plain": "by one clustering per photograph of each vessel's colour relative to its flanks",
}
_VALUES = {
    "avr": "an AVR",
    "tortuosity": "a tortuosity",
    "fractal_dimension": "a fractal dimension",
    "vessel_density": "a density",
}
_BY_HAND = {
    Flag.WIDTH_BY_HAND: "a vessel's edges were set",
    Flag.CHOSEN_BY_HAND: "a vessel was put into the six or taken out",
}
_REPAIRS = {
    Flag.CHANNELS_SWAPPED: "Red and blue were swapped back in {} in which they looked swapped",
    Flag.UNSQUEEZED: "The round field was restored in {} whose frame had been squeezed",
    Flag.QUALITY_OVERRULED: "The quality check was overruled, by supplied labels or on review, in {}",
}


def methods_of(out: Path) -> str:
    """The paragraph for a run as it is now."""
    run = Run(out)
    counts = Counts(run.carried)
    deque(counts.counting(run), maxlen=0)
    return methods_paragraph(run.about, counts)


def methods_paragraph(run: dict[str, Any], counts: Counts) -> str:
    """The paragraph for the content of run.json and the counts of its rows. It names no step that did not run."""
    release, total, settings = run["retivas_version"], counts.rows.total(), run["settings"]
    said = rules.of_release(release)
    sentences = [f"Fundus photographs (n = {total:,}) were analysed with retivas {release}"]
    if counts.analysed:
        sentences += _finding(run, counts)
    if counts.rows["ok"]:
        if counts.rows["ok"] > counts.flags[Flag.NO_COLOUR] or counts.valued["avr"]:
            protocol = rules.STRICT if settings.get("protocol") == "strict" else said.protocol
            sentences += [*said.calibre, *protocol, _units(counts), *_magnification(counts)]
        sentences += [*said.whole_field, *rules.REGIONS * bool(settings.get("regions")), *_grid(settings, counts)]
        sentences += [*_cup(counts), *said.uncertainty]
    sentences += [
        words.format(_count(counts.flags[flag], "photograph")) for flag, words in _REPAIRS.items() if counts.flags[flag]
    ]
    return " ".join(f"{sentence}." for sentence in [*sentences, *_outcomes(counts), *_review(counts, release)])


def _finding(run: dict[str, Any], counts: Counts) -> list[str]:
    """How vessels, classes and landmarks were found."""
    model, method, given, grey = run["model"], run["settings"]["av"], counts.given, counts.flags[Flag.NO_COLOUR]
    named, dae = f"model “{model['name']}”, SHA-256 {model['sha256'][:12]}", model["recipe"] == "dae"
    network = "the U-Net of the default model" if dae else f"a U-Net ({named})"
    patches = f"a patch network initialised with denoising auto-encoders (Fan and Mo 2016; {named})"
    by_network = f"by {network if dae or given['vessel_mask'] else 'the same network'}, weighed along the vessel graph"

    def stage(subject: str, automatic: str, *others: tuple[str, int]) -> str:
        ways = [(automatic, counts.analysed - sum(count for _, count in others)), *others]
        ways = [(words, count) for words, count in ways if count > 0]
        return f"{subject} " + ", or ".join(f"{words} (n = {n:,})" if len(ways) > 1 else words for words, n in ways)

    sentences = [
        stage(
            "Vessels were",
            f"segmented by {patches if dae else network}",
            ("taken from supplied masks", given["vessel_mask"]),
        ),
        stage(
            "Arteries and veins were",
            f"told apart {_BY_COLOUR.get(method, by_network)}",
            ("taken from supplied labels", given["av_mask"]),
            ("not told apart, for want of colour in the photograph", grey),
        ),
        stage("The optic disc was", "sought by a landmark network", ("supplied", given["disc"])),
    ]
    for name, what in (("field_mask", "field of view"), ("fovea", "fovea")):
        sentences += [f"The {what} was supplied for {_count(given[name], 'photograph')}"] * bool(given[name])
    return sentences


def _units(counts: Counts) -> str:
    used = []
    for source, words in _SCALES.items():
        if count := counts.scales[source]:
            span = " to ".join(dict.fromkeys(f"{microns:.4g}" for microns in counts.scale_range[source]))
            used.append(f"{words.format(f'{span} µm per pixel')} (n = {count:,})")
    if not used:
        return "Calibres are in pixels"
    unscaled = counts.rows["ok"] - counts.scales.total()
    rest = f", and otherwise left in pixels (n = {unscaled:,})" if unscaled else ""
    return f"Calibres were converted to microns with {' or '.join(used)}{rest}"


def _magnification(counts: Counts) -> list[str]:
    used = [
        f"{words.removesuffix(')')}; n = {n:,})"
        for name, words in rules.MAGNIFICATION.items()
        if (n := counts.magnified[name])
    ]
    if not used:
        return ["That scale was not corrected for each eye's magnification"] * bool(counts.magnified["none"])
    rest = f", and was left uncorrected where neither was known (n = {n:,})" if (n := counts.magnified["none"]) else ""
    return [
        f"For the eye's magnification, the camera's scale was multiplied by {' or by '.join(used)}{rest}",
        rules.MAGNIFICATION_ASSUMES,
    ]


def _grid(settings: dict[str, Any], counts: Counts) -> list[str]:
    unscaled = counts.rows["ok"] - counts.scales.total() if settings.get("regions") else 0
    return [f"Without a scale, the grid took 4.76 mm from the disc to the fovea (n = {unscaled:,})"] * bool(unscaled)


def _cup(counts: Counts) -> list[str]:
    if not (cups := counts.valued["cup_disc_ratio"]):
        return []
    given = counts.given["cup_mask"]
    network = (
        f"outlined by a network, or taken from supplied masks (n = {given:,})" if given else "outlined by a network"
    )
    return [
        "The vertical cup-to-disc ratio was the height of the cup over that of the disc; the cup was "
        + ("taken from supplied masks" if given >= max(cups, counts.analysed) else network)
    ]


def _outcomes(counts: Counts) -> list[str]:
    rows = counts.rows
    lost = [
        f"{rows[outcome]:,} {words.format(_were(rows[outcome]))}"
        for outcome, words in (
            ("failed", "could not be analysed"),
            ("ungradable", "{} ungradable by an automatic quality check"),
            ("rejected", "{} rejected on review"),
        )
        if rows[outcome]
    ]
    kept = f"{rows['ok']:,} {_were(rows['ok'])} gradable"
    valued = [f"{counts.valued[name]:,} {words}" for name, words in _VALUES.items()]
    valued += [f"{cups:,} a cup-to-disc ratio"] if (cups := counts.valued["cup_disc_ratio"]) else []
    valued[0] = valued[0].replace(" ", " had ", 1)
    return [
        f"Of the photographs, {joined_by_and([*lost, kept])}",
        *[f"Of the gradable, {joined_by_and(valued)}"] * bool(rows["ok"]),
    ]


def _review(counts: Counts, release: str) -> list[str]:
    reviewed, named = counts.reviewed, counts.graders - {""}
    outcomes = ("corrected", "accepted as found", "rejected")
    done = [f"{n:,} {_were(n)} {what}" for what in outcomes if (n := reviewed[what])]
    if not reviewed["all"]:
        sentences = ["No result was reviewed in the retivas editor"]
    else:
        by = f" by {'at least ' * ('' in counts.graders)}{_count(len(named), 'grader')}" * bool(named)
        share = f" for {reviewed['masked']:,} of them" * (reviewed["masked"] < reviewed["all"])
        masked = f", masked to ids, groups and values{share}" * bool(reviewed["masked"])
        seen = f"{_count(reviewed['all'], 'photograph')} {_were(reviewed['all'])} reviewed{by}{masked}"
        sentences = [f"In the retivas editor, {seen}: {joined_by_and(done)}"]
    by_hand = [f"{words} in {_count(n, 'photograph')}" for flag, words in _BY_HAND.items() if (n := counts.flags[flag])]
    if by_hand:
        sentences.append(f"By hand, {joined_by_and(by_hand)}")
    if second := counts.second_gradings:
        sentences.append(
            f"To measure agreement, {_count(second, 'photograph')} had a second grading, which is in no result"
        )
    if again := counts.flags[Flag.MEASURED_AGAIN]:
        sentences.append(
            f"A release later than {release}, whose rules differ, measured {_count(again, 'corrected photograph')}"
        )
    return sentences


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
