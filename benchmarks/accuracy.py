"""Vessel, artery/vein, disc, cup and fovea scores, through the same code as `retivas evaluate`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import training_manifests
from common import arguments, examples, table
from skimage.morphology import skeletonize

import retivas
from retivas.evaluation.av_scores import av_scores
from retivas.evaluation.landmark_scores import landmark_scores
from retivas.evaluation.scores import confusion_scores, summarise
from retivas.evaluation.scoring import label_and_field
from retivas.fundus import prepare
from retivas.images import read_av, read_mask, read_photograph
from retivas.landmarks import find_landmarks
from retivas.model import load_model
from retivas.segment import segment

IDRID_DISC_RADIUS_PX = 54


def interval(values, chosen):
    """The mean, and the two ends of its interval."""
    found = summarise(values, [example.subject for example in chosen])
    return found.mean, found.low, found.high


def centreline_f1(found, label):
    """The harmonic mean of the shares of each skeleton that lie within 0.3% of the height of the other mask."""
    near = (
        cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) <= 0.003 * len(mask) for mask in (label, found)
    )
    first, second = (close[skeletonize(mask)].mean() for close, mask in zip(near, (found, label), strict=True))
    return float(2 * first * second / (first + second))


def vessels(options):
    rows = []
    for name in ("DRIVE", "CHASE_DB1", "HRF", "STARE", "ORVS"):
        if chosen := examples(options, name):
            scores = []
            for example in chosen:
                fundus = prepare(read_photograph(example.image).pixels)
                (label, field), found = (
                    label_and_field(example, fundus),
                    segment(fundus, load_model(options.model)).mask,
                )
                scores.append(confusion_scores(found[field], label[field]))
                scores[-1]["f1"] = centreline_f1(found & field, label & field)
            means = (float(np.mean([score[key] for score in scores])) for key in ("se", "sp", "f1"))
            rows.append([name, len(chosen), *interval([score["dice"] for score in scores], chosen), *means])
    table(["Set", "Photographs", "Dice", "From", "To", "SE", "SP", "Centreline F1"], rows)


def arteries_and_veins(options):
    rows = []
    for name in ("RITE", "HRF-AV", "AVRDB"):
        chosen = examples(options, name)
        for method in options.av:
            found = []
            for example in chosen:
                analysis = retivas.analyze(example.image, model=options.model, av=method)
                found.append(av_scores(analysis.av, read_av(example.av), label_and_field(example, analysis.fundus)[1]))
            accuracy = interval([score["av"]["accuracy"] for score in found], chosen)
            keys = ("av", "detected"), ("centreline_widest", "accuracy")
            rows.append([name, method, *accuracy, *(float(np.mean([s[g][key] for s in found])) for g, key in keys)])
    table(["Set", "Method", "Accuracy", "From", "To", "Detected", "Widest quarter"], rows)


def found_in(example, options):
    return find_landmarks(prepare(read_photograph(example.image).pixels), load_model(options.model))


def landmarks(options):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        training_manifests.main(options.data.resolve(), Path(folder))
        ords, drive, idrid = (examples(options, f"{folder}/{name}.csv") for name in ("ords", "drive-disc", "idrid"))
    marks = [found_in(example, options) for example in ords]
    for expert in ("expert1", "expert2"):
        labelled = (replace(e, disc_mask=e.disc_mask.parents[1] / expert / e.disc_mask.name) for e in ords)
        dice = [landmark_scores(mark, example, 0)["disc_dice"] for mark, example in zip(marks, labelled, strict=True)]
        rows.append([f"ORDS, {expert}", len(ords), "Disc's Dice", float(np.mean(dice))])
    dice = [landmark_scores(found_in(example, options), example, 0)["disc_dice"] for example in drive]
    rows.append(["DRIVE", len(drive), "Disc's Dice", float(np.mean(dice))])
    hits = [landmark_scores(found_in(example, options), example, IDRID_DISC_RADIUS_PX) for example in idrid]
    for key, text in (("disc_hit", "Discs within half a radius"), ("fovea_hit", "Foveas within one radius")):
        rows.append(["IDRiD", len(hits), text, round(sum(hit[key] for hit in hits))])
    table(["Set", "Photographs", "Score", "Value"], rows + myopic_discs(options) + cups(options))


def myopic_discs(options):
    """A disc is right if its centre is within half a radius of the experts', and its diameter within a fifth."""
    verdicts = []
    for example in examples(options, "PALM/discs.csv"):
        if example.disc_mask is not None:
            disc, pixels = found_in(example, options).disc, np.argwhere(read_mask(example.disc_mask))
            radius = np.sqrt(len(pixels) / np.pi)
            near = disc and np.linalg.norm(disc.centre - pixels.mean(axis=0)) < radius / 2
            right = near and abs(disc.radius_px / radius - 1) < 0.2
            verdicts.append("right" if right else "wrong" if disc else "blank")
    return [
        ["PALM", len(verdicts), f"Discs that are {key}", verdicts.count(key)] for key in ("right", "wrong", "blank")
    ]


def cups(options):
    """The experts' cup and disc are what two of the four marked."""
    ratios = []
    for example in examples(options, "Drishti-GS/cups.csv"):
        cup, disc = ((cv2.imread(mask) >= 128).any((1, 2)).sum() for mask in (example.cup_mask, example.disc_mask))
        if found := found_in(example, options).cup:
            ratios.append((found.ratio, cup / disc))
    ours, theirs = np.transpose(ratios)
    errors = ours - theirs
    scores = {
        "mean error": np.abs(errors).mean(),
        "bias": errors.mean(),
        "correlation": np.corrcoef(ours, theirs)[0, 1],
    }
    return [["Drishti-GS", len(ratios), f"Cup-to-disc ratio's {name}", float(value)] for name, value in scores.items()]


if __name__ == "__main__":
    parts = {"vessels": vessels, "av": arteries_and_veins, "landmarks": landmarks}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--av", nargs="+", default=["network", "colour", "colour-plain"])
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)
