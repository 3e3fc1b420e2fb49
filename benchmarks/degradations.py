"""Scores, calibre errors and the quality score under graded blur, haze, noise, JPEG and darkness."""

from dataclasses import replace

import cv2
import numpy as np
from common import arguments, calibres, examples, table

import retivas
from retivas.core.types import Quality
from retivas.datasets import vessel_mask
from retivas.evaluation.av_scores import av_scores
from retivas.evaluation.scores import confusion_scores
from retivas.images import read_av, read_mask, read_photograph
from retivas.measure import measure


def blurred(pixels, field, share):
    """A Gaussian blur inside the field, with a standard deviation of `share` of its diameter."""
    sigma = share * np.count_nonzero(field.any(axis=0))
    spread, weight = (cv2.GaussianBlur(np.float32(a), (0, 0), sigma) for a in (pixels * field[..., None], field))
    return spread / (weight[..., None] + 1e-6)


def hazy(pixels, field, share):
    return (1 - share) * pixels + share * (0.6 * pixels[field].mean(axis=0) + 0.4 * 170)


def noisy(pixels, field, levels):
    return pixels + np.random.default_rng(0).normal(0, levels, pixels.shape)


def compressed(pixels, field, quality):
    return cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)[..., ::-1]


def darkened(pixels, field, share):
    return pixels * share


GRADES = {
    "none": (darkened, 1),
    **{f"blur {100 * share:g}% of the field": (blurred, share) for share in (0.0015, 0.003, 0.005, 0.01)},
    **{f"haze {100 * share:g}%": (hazy, share) for share in (0.4, 0.7, 0.85)},
    **{f"noise of {levels} levels": (noisy, levels) for levels in (4, 10)},
    **{f"JPEG quality {quality}": (compressed, quality) for quality in (60, 25)},
    **{f"{100 * share:g}% of the light": (darkened, share) for share in (0.3, 0.12)},
}
LARGEST = 1168
"""HRF is shrunk to this height first, so that noise and JPEG are not averaged away."""


def loaded(example):
    arrays = read_photograph(example.image).pixels, read_mask(example.field), vessel_mask(example), read_av(example.av)
    zoom = min(LARGEST / len(arrays[0]), 1)
    pixels = cv2.resize(arrays[0], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    field, vessels, av = (
        cv2.resize(np.uint8(a), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) for a in arrays[1:]
    )
    return pixels, field > 0, vessels > 0, av


def degraded(pixels, field, grade):
    change, amount = GRADES[grade]
    return np.where(field[..., None], change(pixels, field, amount).round().clip(0, 255), 0).astype(np.uint8)


def main():
    options = arguments(__doc__).parse_args()
    results = {grade: [] for grade in GRADES}
    for example in examples(options, "RITE", "HRF-AV"):
        pixels, field, vessels, av = loaded(example)
        clean = ()
        for grade in GRADES:
            analysis = retivas.analyze(degraded(pixels, field, grade), model=options.model)
            # What would have been reported had the photograph not been refused.
            regardless = replace(analysis, measurements=measure(replace(analysis.findings, quality=Quality(1)))[0])
            values = calibres(regardless)[0]
            clean = clean if len(clean) else values
            dice = confusion_scores(analysis.vessels[field], vessels[field])["dice"]
            accuracy = av_scores(analysis.av, av, field)["av"]["accuracy"]
            quality = analysis.findings.quality
            results[grade].append(
                [dice, accuracy, np.abs(values / clean - 1).max(), quality.score, bool(quality.fault)]
            )

    rows = []
    for grade, found in results.items():
        dice, accuracy, error, quality, refused = np.array(found, float).T
        worst = f"{100 * np.nanmedian(error):.1f}" if np.isfinite(error).any() else "no calibre"
        rows.append(
            [
                grade,
                dice.mean(),
                np.nanmean(accuracy),
                worst,
                f"{np.median(quality):.2f}",
                f"{refused.sum():.0f} of {len(dice)}",
            ]
        )
    table(
        ["Degradation", "Dice", "Artery/vein accuracy", "Median calibre error, %", "Median quality", "Ungradable"], rows
    )


if __name__ == "__main__":
    main()
