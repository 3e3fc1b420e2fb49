"""Vessel, artery/vein, disc and fovea scores, through the same code as `retivas evaluate`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import training_manifests
from common import arguments, examples, table
from skimage.morphology import skeletonize

import retivas
from retivas.datasets import open_dataset
from retivas.evaluation.av_scores import av_scores
from retivas.evaluation.landmark_scores import landmark_scores
from retivas.evaluation.scores import confusion_scores, summarise
from retivas.evaluation.scoring import label_and_field
from retivas.fundus import prepare
from retivas.images import read_av, read_photograph
from retivas.landmarks import find_landmarks
from retivas.model import load_model
from retivas.segment import segment

IDRID_DISC_RADIUS_PX = 54


def interval(values, chosen):
    found = summarise(values, [example.subject for example in chosen])
    return f"{found.mean:.3f} ({found.low:.3f} to {found.high:.3f})"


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
            rows.append([name, len(chosen), interval([score["dice"] for score in scores], chosen), *means])
    table(["Set", "Photographs", "Dice", "SE", "SP", "Centreline F1"], rows)


def arteries_and_veins(options):
    rows = []
    for name in ("RITE", "HRF-AV", "AVRDB"):
        chosen = examples(options, name)
        for method in options.av:
            found = []
            for example in chosen:
                analysis = retivas.analyze(example.image, model=options.model, av=method)
                found.append(av_scores(analysis.av, read_av(example.av), label_and_field(example, analysis.fundus)[1]))
            keys = [("av", key) for key in ("detected", "dice_artery", "dice_vein")]
            keys += [("centreline_widest", key) for key in ("accuracy", "classified")]
            means = (float(np.mean([score[group][key] for score in found])) for group, key in keys)
            rows.append([name, method, interval([score["av"]["accuracy"] for score in found], chosen), *means])
    table(
        ["Set", "Method", "Accuracy", "Detected", "Artery Dice", "Vein Dice", "Widest quarter", "of it classified"],
        rows,
    )


def landmarks(options):
    def found(example):
        return find_landmarks(prepare(read_photograph(example.image).pixels), load_model(options.model))

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        training_manifests.main(options.data.resolve(), Path(folder))
        ords, drive, idrid = (examples(options, f"{folder}/{name}.csv") for name in ("ords", "drive-disc", "idrid"))
    marks = list(map(found, ords))
    for expert in ("expert1", "expert2"):
        labelled = (replace(e, disc_mask=e.disc_mask.parents[1] / expert / e.disc_mask.name) for e in ords)
        dice = [landmark_scores(mark, example, 0)["disc_dice"] for mark, example in zip(marks, labelled, strict=True)]
        rows.append([f"ORDS, {expert}: disc Dice", interval(dice, ords)])
    rows.append(["DRIVE: disc Dice", interval([landmark_scores(found(e), e, 0)["disc_dice"] for e in drive], drive)])
    hits = [landmark_scores(found(example), example, IDRID_DISC_RADIUS_PX) for example in idrid]
    for key, text in (("disc_hit", "disc within half a radius"), ("fovea_hit", "fovea within one radius")):
        rows.append([f"IDRiD: {text}", f"{sum(hit[key] for hit in hits):.0f} of {len(hits)}"])
    eyes = [(found(example).eye, example.eye) for example in open_dataset(options.data / "CHASE_DB1").examples]
    right, blank = sum(ours == true for ours, true in eyes), sum(ours is None for ours, _ in eyes)
    rows.append(["CHASE_DB1: which eye", f"{right} right, {len(eyes) - right - blank} wrong, {blank} blank"])
    table(["Landmark", "Score"], rows)


if __name__ == "__main__":
    parts = {"vessels": vessels, "av": arteries_and_veins, "landmarks": landmarks}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--av", nargs="+", default=["network", "colour", "colour-plain"])
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)
