"""Widths, calibres and tortuosity on drawn vessels, and Grisan's density against a clinician's ranking."""

import csv
import itertools
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments, table
from scipy.interpolate import CubicSpline
from scipy.stats import spearmanr

import retivas
from retivas.measure import tortuosity
from retivas.measure.tortuosity import SMOOTHING_RADII, TORTUOSITY_WINDOW, Bends, mean_arc_over_chord

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drawing import Stroke, draw, eye_strokes, ray, sine_wave, stretch_ratio

DRAWN_DD_PX = 672 / 6.4
"""The usual disc of the drawn curves' field."""
RET_TORT_DISC_RADIUS_PX = 100
"""Its tracings come without photographs; they span about 1,050 pixels."""


def widths():
    rows = []
    for blur, noise, reflex in ((0.8, 3, 0), (1.0, 4, 0.25), (1.2, 5, 0.4)):
        row = [f"{blur} px, {noise} levels, {reflex:.0%}"]
        for width in (4, 6, 10, 20, 30):
            errors = []
            for angle in (0, 23, 45, 110):
                stroke = Stroke(ray(np.array([150.3, 149.6]), angle, -120, 120), width)
                drawn = draw([stroke], 300, blur=blur, noise=noise, reflex=reflex, margin=1.5, tilt=0.3)
                errors.append(retivas.analyze(drawn.pixels, av_mask=drawn.av).graph.segment_width_px[0] - width)
            row.append(f"{max(errors, key=abs):+.2f}")
        rows.append(row)
    table(["Blur, noise, reflex", "4 px", "6 px", "10 px", "20 px", "30 px"], rows)


def eyes():
    rows = []
    for microns, blur in ((6, 0.8), (10, 0.8), (6, 3.0), (10, 1.8)):
        errors = []
        for rotation in (0, 13, 45, 77):
            strokes, size, disc = eye_strokes(microns, rotation)
            drawn = draw(strokes, size, blur=blur, noise=3, reflex=0.2, margin=1.5, round_field=True)
            found = retivas.analyze(drawn.pixels, av_mask=drawn.av, disc=disc, microns_per_pixel=microns).measurements
            truth = {"crae_um": 134.42, "crve_um": 212.87, "avr": 134.42 / 212.87, "tortuosity": 1}
            errors.append([found[name].value / value - 1 for name, value in truth.items()])
        rows.append([microns, str(blur), *(f"{100 * max(column, key=abs):+.2f}%" for column in np.transpose(errors))])
    table(["Microns per pixel", "Blur, px", "CRAE", "CRVE", "AVR", "Arc over chord"], rows)


def curves():
    angle = np.linspace(0, 2, 2000)
    shapes = {
        "arc, radius 250 px": (
            250 * np.column_stack([np.cos(angle), np.sin(angle)]) + (330, 230),
            (1 / np.sin(1), 1 / 250, 250**-2),
        ),
        **{
            f"sine, {a} by {w} px": sine_wave(a, w, 540 // w, (350, 80))
            for a, w in itertools.product((12, 25), (135, 270))
        },
    }
    rows = []
    for name, (points, truth) in shapes.items():
        drawn = draw([Stroke(points, 8)], 700, noise=3, margin=1.5, round_field=True)
        found = retivas.analyze(drawn.pixels, av_mask=drawn.av, disc=(*(points[0, ::-1] - (55, 0)), 100)).measurements
        truth = (stretch_ratio(points, TORTUOSITY_WINDOW * DRAWN_DD_PX / 2), *truth[1:])
        keys = {
            "tortuosity": 1,
            "curvature": DRAWN_DD_PX,
            "squared_curvature": DRAWN_DD_PX**2,
            "tortuosity_density": DRAWN_DD_PX,
        }
        errors = [
            found[key].value / (unit * value) - 1 for (key, unit), value in zip(keys.items(), truth, strict=False)
        ]
        rows.append([name, *(f"{100 * error:+.1f}%" for error in errors), *[""] * (4 - len(errors))])
    table(["Drawn vessel", "Arc over chord", "Curvature", "Squared curvature", "Grisan's density"], rows)


def ranking(path):
    traced, rank = defaultdict(list), {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            traced[row["vessel"]].append((float(row["y"]), float(row["x"])))
            rank[row["vessel"]] = int(row["clinical_rank"])
    lines = []
    for points in map(np.array, traced.values()):
        along, distinct = np.unique(np.cumsum([0, *np.hypot(*np.diff(points, axis=0).T)]), return_index=True)
        lines.append(CubicSpline(along, points[distinct])(np.arange(along[-1])))
    found = tortuosity(lines, SMOOTHING_RADII * RET_TORT_DISC_RADIUS_PX)
    bends = Bends(lines, SMOOTHING_RADII * RET_TORT_DISC_RADIUS_PX)
    ratios = np.split(bends.arc_over_chord_within(TORTUOSITY_WINDOW * RET_TORT_DISC_RADIUS_PX), bends.starts[1:-1])
    names = "grisan_density", "arc_over_chord", "mean_curvature", "mean_squared_curvature"
    scores = {name: getattr(found, name) for name in names} | {
        "arc over chord of stretches": list(map(mean_arc_over_chord, ratios))
    }
    table(
        ["RET-TORT arteries", "Spearman"], [[n, float(spearmanr(s, list(rank.values()))[0])] for n, s in scores.items()]
    )


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    widths()
    eyes()
    curves()
    ranking(data / "RET-TORT/arteries.csv")
