"""The methods paragraph: what this run did, in the words of a paper."""

from collections import Counter
from typing import Any

_SCALES = {
    "given": "a supplied scale",
    "dicom": "the DICOM pixel spacing",
    "disc estimate": "a scale estimated from an assumed disc diameter of 1,800 µm",
}


def facts_of(cells: dict[str, str], entry: dict[str, Any], given: list[str]) -> list[str]:
    """What one row adds to the counts that `methods_paragraph` takes. `given` is from its provenance."""
    facts = ["all", "rejected" if entry["verdict"] == "rejected" else cells["status"]]
    if cells["status"] != "failed":
        facts += ["analysed", *given, *["vessel_mask"] * ("av_mask" in given and "vessel_mask" not in given)]
    if entry["verdict"] != "rejected":
        facts += [entry["verdict"], *["corrected"] * entry["corrected"]]
    return [*facts, cells["scale_source"]] if cells["status"] == "ok" else facts


def methods_paragraph(run: dict[str, Any], counts: Counter[str]) -> str:
    """`run` is the content of run.json."""
    model, dae = run["model"], run["model"]["recipe"] == "dae"
    named = f"model “{model['name']}”, SHA-256 {model['sha256'][:12]}"
    network = "the U-Net of the default model" if dae else f"a U-Net ({named})"
    patches = f"a patch network initialised with denoising auto-encoders (Fan and Mo 2016; {named})"
    by_colour = "by clustering each vessel's colour relative to its flanks"
    by_network = f"by {network if dae or counts['vessel_mask'] else 'the same network'}, weighed along the vessel graph"

    def stage(given: str, automatic: str, supplied: str) -> str:
        if not counts[given]:
            return automatic
        return supplied if counts[given] == counts["analysed"] else f"{automatic}, or {supplied} ({_n(counts[given])})"

    sentences = [
        f"Fundus photographs ({_n(counts['all'])}) were analysed with retivas {run['retivas_version']}",
        "Vessels were "
        + stage("vessel_mask", f"segmented by {patches if dae else network}", "taken from supplied masks"),
        "Arteries and veins were "
        + stage(
            "av_mask",
            f"told apart {by_colour if run['settings']['av'] == 'colour' else by_network}",
            "taken from supplied labels",
        ),
        "The optic disc was " + stage("disc", "located by a landmark network", "placed at supplied coordinates"),
        "Widths were measured across each centreline in the green channel, at half of the vessel's contrast",
        "The central retinal artery and vein equivalents (CRAE, CRVE) and their ratio (AVR) were computed from the six "
        "widest arteries and six widest veins, or no fewer than four of each, in zone B, 2 to 3 disc radii from the "
        "disc's centre (Knudtson et al. 2003); their uncertainty is the spread over simulated gradings",
        _units(counts),
        "Over the whole field, tortuosity was the length-weighted ratio of arc to chord (Hart et al. 1999), fractal "
        "dimension was found by box counting on the centrelines, and density was the share of pixels that are vessel",
        f"Of the photographs, {counts['ok']:,} were measured, {counts['ungradable']:,} were ungradable by an automatic "
        f"quality check and {counts['failed']:,} could not be analysed"
        + (f"; {counts['rejected']:,} more were rejected on review" if counts["rejected"] else ""),
        f"On review, {counts['corrected']:,} were corrected and {counts['accepted']:,} were marked as accepted"
        if counts["corrected"] or counts["accepted"]
        else "No result was corrected in the retivas editor",
    ]
    return (
        " ".join(f"{sentence}." for sentence in sentences)
        .replace(" 1 were", " 1 was")
        .replace(" 1 more were", " 1 more was")
    )


def _units(counts: Counter[str]) -> str:
    used = [f"{words} ({_n(counts[source])})" for source, words in _SCALES.items() if counts[source]]
    if not used:
        return "Calibres are in pixels"
    unscaled = counts["ok"] - sum(counts[source] for source in _SCALES)
    rest = f", and otherwise left in pixels ({_n(unscaled)})" if unscaled else ""
    return f"Calibres were converted to microns with {' or '.join(used)}{rest}"


def _n(count: int) -> str:
    return f"n = {count:,}"
