"""What moves the numbers although the vessels are the same: photographs against changed copies of themselves."""

import argparse
import csv
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import changed_copies as copies
import numpy as np
from common import table
from scipy.spatial import KDTree

import retivas
from retivas import Label
from retivas.datasets import open_dataset

SETS = ("STARE", "HRF", "AVRDB", "GRAPE/repeats.csv", "RIDB/repeats.csv")
COLUMNS = {
    "crae_px": "CRAE",
    "crve_px": "CRVE",
    "avr": "AVR",
    "vessel_density": "Density",
    "fractal_dimension": "Fractal dimension",
    "tortuosity": "Tortuosity less one",
    "branch_count": "Forks",
}
CALIBRES = 3
"""The first so many columns."""


def pixels(change, *settings, **options):
    """The photograph against a changed copy."""
    return lambda a: (a, retivas.analyze(change(a, *settings, **options)))


def masks(**options):
    """Our own map of arteries and veins, given as it is, against that map changed."""
    return lambda a: (on_own_mask(a), given(a, av_mask=copies.av_mask(a, **options)))


@lru_cache(maxsize=1)
def on_own_mask(analysis):
    return given(analysis, av_mask=copies.av_mask(analysis))


def given(analysis, size=1.0, **options):
    disc = analysis.landmarks.disc
    return retivas.analyze(analysis.fundus.pixels, disc=(disc.column, disc.row, size * disc.diameter_px), **options)


def cut(side):
    def pair(analysis):
        whole = analysis.measurements["zone_coverage"].value > 0.9 and analysis.landmarks.eye
        return pixels(copies.cut, side)(analysis) if whole else None

    return pair


CHANGES = {
    "Disc given 10% larger, against 10% smaller": lambda a: (given(a, 0.9), given(a, 1.1)),
    "Atrophy beside the disc": pixels(copies.with_atrophy),
    "Blood over the widest vein": pixels(copies.with_blood),
    "Widest artery faded to a fifth": pixels(copies.with_faded_artery),
    "Field cut 1.5 radii nasal of the disc": cut("nasal"),
    "Field cut 1.5 radii below the disc": cut("lower"),
    "Mask a pixel thinner on each side": masks(thicker=-1),
    "Mask without vessels beyond 4 radii": masks(within=4),
    "Shift of half a pixel": pixels(copies.moved, shift=0.5),
    "Turn of 2 degrees": pixels(copies.moved, degrees=2),
    "Field of 512 pixels": pixels(copies.shrunk),
    "JPEG quality 50": pixels(lambda a: copies.jpeg(a.fundus.pixels, 50)),
    "Blur of 1% of the disc's diameter": pixels(copies.blurred, 0.01),
    "Sharpening": pixels(copies.sharpened),
    "Haze of 60%": pixels(copies.hazy),
    "Noise of 8 levels": pixels(copies.noisy),
    "Real change: arteries 15% narrower": pixels(copies.with_widths_scaled, 0.85, Label.ARTERY),
}


def numbers(analysis):
    """(2, COLUMNS): the values and their uncertainties, with pixels as shares of the picture's height."""
    found = np.array([(m.value, m.sd) for m in map(analysis.measurements.get, COLUMNS)], float).T
    found[0, list(COLUMNS).index("tortuosity")] -= 1
    found[:, :2] /= len(analysis.av)
    return found


def compared(before, after):
    """(2, COLUMNS): each change in percent, and whether it is over 5% and two uncertainties."""
    (old, _), (new, sd) = before, after
    change = new / np.where(old > 0, old, np.nan) - 1
    return np.array([100 * change, (np.abs(change) > 0.05) & (np.abs(new - old) > 2 * sd)])


def changed_copies(options):
    words = options.only or [""]
    found = {name: [] for name in CHANGES if any(word in name for word in words)}
    for name in options.sets:
        chosen = getattr(open_dataset(options.data / name), options.split)
        eyes = list({(e.subject or e.name, e.eye): e for e in reversed(chosen)}.values())
        for example in eyes[:: max(len(eyes) // options.each, 1)][: options.each]:
            original = retivas.analyze(example.image)
            for title, rows in found.items() if original.measurements["avr"].value else ():
                if pair := CHANGES[title](original):
                    rows.append(compared(*map(numbers, pair)))
    return found


def real_pairs(options):
    """Other fields of one day, and visits on another camera. Those visits hold real change too."""
    found = defaultdict(list)
    for fields in by_eye(options.data / "MFIDDR/fields.csv"):
        seen = {row["field"]: numbers(retivas.analyze(row["image"])) for row in fields}
        found["Macula field, against the disc field"].append(compared(seen["disc"], seen["macula"]))
        for field in ("upper", "lower"):
            found["Upper or lower field, against the disc field"].append(compared(seen["disc"], seen[field]))
    for visits in by_eye(options.data / "GRAPE/repeats.csv"):
        for pair in pairwise(sorted(visits, key=lambda row: int(row["visit"]))):
            if pair[0]["split"] == options.split and pair[0]["camera"] != pair[1]["camera"]:
                change = compared(*(numbers(retivas.analyze(row["image"])) for row in pair))
                change[0, :2], change[1, :2] = np.nan, 0  # two cameras' pixels cannot be compared
                found["Next visit on another camera"].append(change)
    return found


def under_experts_masks(options):
    """Per eye, in percent: how much wider the vessels of our equivalents are under our mask than under the experts'."""
    changes = []
    for name in ("RITE", "HRF-AV"):
        for example in getattr(open_dataset(options.data / name), options.split)[:: 12 // options.each or 1]:
            ours = retivas.analyze(example.image)
            if ours.measurements["avr"].value:
                theirs, graph = given(ours, av_mask=example.av).graph, ours.graph
                points = np.concatenate([vessel.points for vessel in ours.measured_vessels])
                distance, same = KDTree(theirs.points).query(graph.points[points])
                ratios = (graph.width_px[points] / theirs.width_px[same])[distance < graph.radius_px[points] / 2]
                changes.append(100 * np.nanmean(np.log(ratios)))
    return np.array(changes)


def by_eye(manifest):
    eyes = defaultdict(list)
    with manifest.open(newline="") as file:
        for row in csv.DictReader(file):
            eyes[row["subject"], row["eye"]].append(row | {"image": manifest.parent / row["image"]})
    return eyes.values()


def summary(values, statistic):
    values = values[np.isfinite(values)]
    return f"{round(statistic(values), 1) + 0:+.1f}" if len(values) else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds HRF and the other data sets")
    parser.add_argument("--split", choices=["test", "training"], default="test")
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--each", type=int, default=6, help="the eyes to take from each set")
    parser.add_argument("--only", nargs="+", help="only the changes whose names hold one of these words")
    options = parser.parse_args()
    found = changed_copies(options) | ({} if options.only else real_pairs(options))
    found = {title: np.array(rows) for title, rows in found.items() if rows}
    statistics = {"Median change, %": np.median, "Worst eye, %": lambda values: max(values, key=abs)}
    for heading, statistic in statistics.items():
        lines = [[title, *(summary(column, statistic) for column in rows[:, 0].T)] for title, rows in found.items()]
        table([heading, *COLUMNS.values()], lines)
    lines = [
        [
            title,
            len(rows),
            np.isfinite(rows[:, 0, 2]).sum(),
            summary(rows[:, 0, 2], lambda values: np.sqrt(np.mean(values**2))).lstrip("+"),
            *rows[:, 1, :CALIBRES].sum(axis=0).astype(int),
        ]
        for title, rows in found.items()
    ]
    table(
        ["Cause", "Pairs", "With AVR", "AVR's RMS change, %", "CRAE misleads", "CRVE misleads", "AVR misleads"], lines
    )
    if not options.only:
        wider = under_experts_masks(options)
        line = [len(wider), summary(wider, np.mean), summary(wider, statistics["Worst eye, %"])]
        table(["Eyes", "Widths under our mask against experts', mean %", "Worst eye, %"], [line])


if __name__ == "__main__":
    main()
