"""The methods paragraph: what this run did, in the words of a paper."""

from pathlib import Path
from typing import Any

from retivas.cohort.results import Run
from retivas.core.flags import Flag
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
_REPAIRS = {
    Flag.CHANNELS_SWAPPED: "Red and blue were swapped back in {} in which they looked swapped",
    Flag.UNSQUEEZED: "The round field was restored in {} whose frame had been squeezed",
    Flag.QUALITY_OVERRULED: "The quality check was overruled, by supplied labels or on review, in {}",
}


def methods_of(out: Path) -> str:
    """The paragraph for a run as it is now."""
    run, counts = Run(out), Counts()
    for cells, result in run.results():
        counts.add(cells, result)
    return methods_paragraph(run.about, counts)


def methods_paragraph(run: dict[str, Any], counts: Counts) -> str:
    """The paragraph for the content of run.json and the counts of its table. It names no step that did not run."""
    release, total = run["retivas_version"], counts.rows.total()
    sentences = [f"Fundus photographs (n = {total:,}) were analysed with retivas {release}"]
    if counts.analysed:
        sentences += _finding(run, counts)
    if counts.rows["ok"]:
        old = release == "0.5.0"
        if counts.rows["ok"] > counts.flags[Flag.NO_COLOUR] or counts.valued["avr"]:
            sentences += [*(rules.CALIBRE_0_5 if old else rules.CALIBRE), _units(counts)]
        sentences += rules.WHOLE_FIELD_0_5 if old else rules.WHOLE_FIELD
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
    valued[0] = valued[0].replace(" ", " had ", 1)
    return [
        f"Of the photographs, {_listed([*lost, kept])}",
        *[f"Of the gradable, {_listed(valued)}"] * bool(rows["ok"]),
    ]


def _review(counts: Counts, release: str) -> list[str]:
    done = [
        f"{count:,} {_were(count)} {what}" for what in ("corrected", "accepted") if (count := counts.reviewed[what])
    ]
    sentences = [f"On review, {_listed(done)}" if done else "No result was corrected in the retivas editor"]
    if again := counts.flags[Flag.MEASURED_AGAIN]:
        sentences.append(
            f"A release later than {release}, whose rules differ, measured {_count(again, 'corrected photograph')}"
        )
    return sentences


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _were(count: int) -> str:
    return "was" if count == 1 else "were"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
