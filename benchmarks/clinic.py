"""The default model on clinic photographs: how its masks change, what it cannot see, what it refuses and measures."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
import training_manifests
from common import arguments, examples, table

import retivas
from retivas.fundus import prepare
from retivas.gate import refusal
from retivas.images import read_photograph
from retivas.landmarks import find_landmarks
from retivas.model import load_model
from retivas.segment import segment

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import alterations
import diseased

DISCS_ACROSS_FIELD = 6.4
SIDES = {"L": "left", "R": "right"}
CHANGES = {
    "Blur of 1% of a disc diameter": lambda pixels, disc: alterations.blurred(pixels, 0.01 * disc),
    "Unsharp mask": lambda pixels, disc: alterations.sharpened(pixels, 0.012 * disc),
    "512 px wide": lambda pixels, disc: alterations.resized(pixels, 512),
    "JPEG 50": lambda pixels, disc: alterations.compressed(pixels),
    "CLAHE": lambda pixels, disc: alterations.equalised(pixels),
    "Eyelash shadows": lambda pixels, disc: alterations.with_lashes(pixels),
}


def photographs(options):
    """A photograph of every few eyes, from five cameras or more, at no more than 1,600 px across."""
    for name, step in (("STARE", 5), ("ORVS", 2), ("AVRDB", 5), ("GRAPE/repeats.csv", 13), ("HRF", 4)):
        for example in examples(options, name)[::step]:
            pixels = read_photograph(example.image).pixels
            yield alterations.resized(pixels, min(pixels.shape[1], 1600))


def visible_in(seen):
    return (seen.frame.resized(len(seen.visible)).to_source(seen.visible) > 0.5) & seen.fundus.field


def steadiness(options):
    model, found = load_model(options.model), defaultdict(list)

    def maps(pixels, shape):
        seen = segment(prepare(pixels), model)
        planes = [seen.frame.to_source(plane) for plane in (seen.vessel, seen.artery)] + [visible_in(seen) * 1.0]
        vessel, artery, visible = (cv2.resize(plane, shape[1::-1]) for plane in planes)
        return vessel >= seen.threshold, artery > 0.5, visible > 0.5, seen.frame.side / DISCS_ACROSS_FIELD

    for pixels in photographs(options):
        mask, artery, _, disc = maps(pixels, pixels.shape)
        for name, change in CHANGES.items():
            new_mask, new_artery, visible, _ = maps(change(pixels, disc), pixels.shape)
            area = new_mask[visible].sum() / mask[visible].sum() - 1
            found[name].append([area, (artery == new_artery)[mask & new_mask].mean()])
    rows = []
    for name, values in found.items():
        area, same = np.transpose(values)
        rows.append([name, f"{np.median(area):+.1%}", f"{area[np.abs(area).argmax()]:+.1%}", f"{np.median(same):.1%}"])
    table(["Change", "Mask's area, median", "Mask's area, worst", "Pixels that keep their class"], rows)


def visibility(options):
    model, found = load_model(options.model), defaultdict(list)
    for pixels in photographs(options):
        clean, lower = segment(prepare(pixels), model), alterations.lower_part(pixels.shape)
        height, width = pixels.shape[:2]
        patch = diseased.oval(pixels.shape, (0.3 * height, 0.5 * width), (0.08 * height, 0.11 * height))
        ground = np.median(pixels[patch > 0.5], axis=0)
        film = alterations.as_bytes(pixels * (1 - patch[..., None] * (0.1, 0.3, 0.25)))
        for name, (changed, where) in {
            "Nothing": (pixels, lower),
            "Vessels painted out": (alterations.without_lower_vessels(pixels, clean.mask), lower),
            "Thin haemorrhage": (film, patch),
            "Thick blood": (diseased.covered(pixels, patch, ground * (0.7, 0.5, 0.5)), patch),
            "Scar": (diseased.covered(pixels, patch, min(1.3 * ground[0], 250) * np.array([1, 0.9, 0.6])), patch),
            "Deep shadow": (alterations.shadowed(pixels), lower),
            "Flare": (alterations.flared(pixels), lower),
        }.items():
            visible = visible_in(segment(prepare(changed), model))
            found[name].append([visible[clean.fundus.field & part].mean() for part in (where > 0.95, where == 0)])
    rows = [[name, *(f"{share:.0%}" for share in np.mean(shares, axis=0))] for name, shares in found.items()]
    table(["Painted on one part", "Of it called visible", "Of the rest called visible"], rows)


def gate(options):
    model, rows = load_model(options.model), []

    def row(name, pictures):
        fundi = map(prepare, pictures)
        refused = [refusal(fundus, model, find_landmarks(fundus, model).disc) is not None for fundus in fundi]
        rows.append([name, len(refused), sum(refused)])

    def read(paths):
        return (read_photograph(path).pixels for path in paths)

    for name in ("STARE", "GRAPE/repeats.csv", "PALM/discs.csv"):
        row(name.split("/")[0], read(example.image for example in examples(options, name)))
    row("MFIDDR", read(row["image"] for row in tested(options, "MFIDDR/fields.csv")))
    row("MEXICO-DME, poor photographs", read(sorted(options.data.glob("MEXICO-DME/unlabelled/*"))[:: options.every]))
    ordinary = list(photographs(options))
    row("Green channel alone", map(alterations.red_free, ordinary))
    row("Graham's enhancement", map(alterations.graham, ordinary))
    for folder in sorted(options.data.glob("out-of-scope/*/")):
        row(f"To refuse: {folder.name}", read(sorted(folder.iterdir())[:: options.every]))
    table(["Pictures", "Number", "Refused"], rows)


def tested(options, name):
    """The rows of a table that the default model was not trained on."""
    rows = training_manifests.listed(options.data / name, ".")
    rows = training_manifests.with_every_fourth_for_testing(rows, name) if "subject" in rows[0] else rows
    return [row for row in rows if row["split"] == options.split][:: options.every]


def eyes(options):
    model, counts = load_model(options.model), Counter()
    known = [(e.image, e.eye) for e in examples(options, "RIDB/repeats.csv", "GRAPE/repeats.csv", "CHASE_DB1")]
    known += [(row["image"], row["eye"]) for row in tested(options, "MFIDDR/fields.csv")]
    known += [(row["image"], SIDES[row["image"].stem[-1]]) for row in tested(options, "DR-CLINIC/grades.csv")]
    for image, true in known:
        pixels = read_photograph(image).pixels
        for name, shown in (("Upright", pixels), ("Turned upside down", pixels[::-1, ::-1])):
            eye = find_landmarks(prepare(shown), model).eye
            counts[name, "Blank" if eye is None else "Right" if eye == true else "Wrong"] += 1
    verdicts = "Right", "Blank", "Wrong"
    rows = [[name, *(counts[name, key] for key in verdicts)] for name in ("Upright", "Turned upside down")]
    table(["Photographs", *verdicts], rows)


def measured(options):
    """Who gets an AVR. The groups are small, so the training photographs count too."""
    groups = defaultdict(list)
    for row in training_manifests.listed(options.data / "PALM/discs.csv", "."):
        groups[f"PALM: {row['group']}"].append(row["image"])
    for row in training_manifests.listed(options.data / "DR-CLINIC/grades.csv", "."):
        groups[f"DR-CLINIC: {'no ' * (row['grade'] == 'No DR')}retinopathy"].append(row["image"])
    for ending, name in (("h", "healthy"), ("dr", "retinopathy")):
        groups[f"HRF: {name}"] = sorted(options.data.glob(f"HRF/images/*_{ending}.*"))
    rows = []
    for name, images in sorted(groups.items()):
        given = [retivas.analyze(image, model=options.model)["avr"] is not None for image in images[:: options.every]]
        rows.append([name, len(given), f"{np.mean(given):.0%}"])
    table(["Eyes", "Photographs", "With an AVR"], rows)


if __name__ == "__main__":
    parts = {"steadiness": steadiness, "visibility": visibility, "gate": gate, "eyes": eyes, "measured": measured}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)
