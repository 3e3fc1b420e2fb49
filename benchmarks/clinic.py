"""The default model on clinic photographs: how its masks change, what it cannot see, and what it refuses."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from common import arguments, examples, table
from skimage.morphology import skeletonize

from retivas.fundus import prepare
from retivas.gate import refusal
from retivas.images import read_photograph
from retivas.landmarks import find_landmarks
from retivas.model import load_model
from retivas.segment import segment

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import alterations

DISCS_ACROSS_FIELD = 6.4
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


def steadiness(options):
    model, found = load_model(options.model), defaultdict(list)

    def maps(pixels, shape):
        seen = segment(prepare(pixels), model)
        vessel, artery = (cv2.resize(seen.frame.to_source(m), shape[1::-1]) for m in (seen.vessel, seen.artery))
        return vessel >= seen.threshold, artery > 0.5, seen.frame.side / DISCS_ACROSS_FIELD

    for pixels in photographs(options):
        mask, artery, disc = maps(pixels, pixels.shape)
        for name, change in CHANGES.items():
            new_mask, new_artery, _ = maps(change(pixels, disc), pixels.shape)
            area, length = new_mask.sum() / mask.sum(), skeletonize(new_mask).sum() / skeletonize(mask).sum()
            found[name].append([area - 1, length - 1, (artery == new_artery)[mask & new_mask].mean()])
    medians = {name: np.median(values, axis=0) for name, values in found.items()}
    rows = [[name, f"{area:+.1%}", f"{length:+.1%}", f"{same:.1%}"] for name, (area, length, same) in medians.items()]
    table(["Change", "Area of the mask", "Length of its centreline", "Pixels that keep their class"], rows)


def visibility(options):
    model, found = load_model(options.model), defaultdict(list)
    for pixels in photographs(options):
        clean, depth = segment(prepare(pixels), model), alterations.lower_part(pixels.shape)
        for name, changed in {
            "Unchanged": pixels,
            "Shadow": alterations.shadowed(pixels),
            "Flare": alterations.flared(pixels),
            "Vessels painted out": alterations.without_lower_vessels(pixels, clean.mask),
        }.items():
            seen = segment(prepare(changed), model)
            visible = (seen.frame.resized(len(seen.visible)).to_source(seen.visible) > 0.5) & seen.fundus.field
            found[name].append([visible[clean.fundus.field & (depth == part)].mean() for part in (1, 0)])
    rows = [[name, *(f"{share:.0%}" for share in np.mean(shares, axis=0))] for name, shares in found.items()]
    table(["Lowest third", "Of it called visible", "Of the rest called visible"], rows)


def gate(options):
    model, rows = load_model(options.model), []

    def row(name, pictures):
        kinds = [note and note.flag.value for note in (refusal(prepare(pixels), model) for pixels in pictures)]
        named = ", ".join(f"{count} `{kind}`" for kind, count in Counter(filter(None, kinds)).most_common())
        rows.append([name, len(kinds), named or "none"])

    def read(paths):
        return (read_photograph(path).pixels for path in paths)

    for name in ("STARE", "CHASE_DB1", "AVRDB", "RIDB/repeats.csv", "GRAPE/repeats.csv"):
        row(name.split("/")[0], read(example.image for example in examples(options, name)))
    for folder in [*sorted(options.data.glob("MEXICO-DME/*/")), *sorted(options.data.glob("out-of-scope/*/"))]:
        row(f"{folder.parent.name}: {folder.name}", read(sorted(folder.iterdir())[:: options.every]))
    ordinary = list(photographs(options))
    for name, change in {
        "Green channel alone": alterations.red_free,
        "CLAHE": alterations.equalised,
        "Graham's enhancement": alterations.graham,
        "Squeezed by a third": lambda pixels: cv2.resize(pixels, None, fx=2 / 3, fy=1),
        "Two side by side": lambda pixels: np.hstack([pixels, pixels[:, ::-1]]),
    }.items():
        row(name, map(change, ordinary))
    table(["Pictures", "Number", "Refused"], rows)


def eyes(options):
    model, rows = load_model(options.model), []
    for name in ("RIDB/repeats.csv", "GRAPE/repeats.csv", "CHASE_DB1"):
        counts = Counter()
        for example in examples(options, name):
            pixels = read_photograph(example.image).pixels
            for turned, shown in enumerate((pixels, pixels[::-1, ::-1])):
                eye = find_landmarks(prepare(shown), model).eye
                counts[turned, "blank" if eye is None else "right" if eye == example.eye else "wrong"] += 1
        tallies = (", ".join(f"{counts[t, key]} {key}" for key in ("right", "blank", "wrong")) for t in (0, 1))
        rows.append([name.split("/")[0], *tallies])
    table(["Set", "Upright", "Turned upside down"], rows)


if __name__ == "__main__":
    parts = {"steadiness": steadiness, "visibility": visibility, "gate": gate, "eyes": eyes}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)
