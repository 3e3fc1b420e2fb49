"""Drawn eyes that can be told apart, at visits whose true changes are known, and a small run of them."""

import csv
import shutil
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from drawing import ARTERY_MICRONS, VEIN_MICRONS, Stroke, draw
from PIL import Image
from stand_in import store_rows

import retivas
from retivas.cli import main
from retivas.core.flags import Flag, Note
from retivas.store import analysis_files

SIZE, RADIUS = 720, 62
ODD_SUBJECT = "=<img src=x onerror=alert(1)> 眼"


def eye(seed, *, arteries=1.0, wiggle=0.0, zoom=1.0, degrees=0.0, shift=0j):
    """A drawing and its disc. `arteries` multiplies their widths, and `wiggle` adds bends of that many px to veins."""
    random, size = np.random.default_rng(seed), round(SIZE * zoom)
    centre, turn = (size - 1) / 2 * (1 + 1j) + shift * zoom, zoom * np.exp(1j * np.radians(degrees))
    along, strokes = np.linspace(0.8, 7, 700) * RADIUS, []
    for index in range(12):
        kind, microns = (("artery", ARTERY_MICRONS), ("vein", VEIN_MICRONS))[index % 2]
        aside = sum(random.uniform(3, 8) * np.sin(along / random.uniform(25, 60) + random.uniform(0, 7)) for _ in "ab")
        aside = aside * np.minimum(along / RADIUS / 3, 1) + (kind == "vein") * wiggle * np.sin(along / 9)
        places = centre + turn * np.exp(1j * np.radians(30 * index + random.uniform(-5, 5))) * (along + 1j * aside)
        width = (microns[index // 2] + 30) * RADIUS / 900 * zoom * (arteries if kind == "artery" else 1)
        strokes.append(Stroke(np.column_stack([places.imag, places.real]), width, kind))
    return draw(strokes, size, round_field=True, noise=1), (centre.real, centre.imag, 2 * RADIUS * zoom)


@cache
def analysed(seed, **changes):
    drawing, disc = eye(seed, **changes)
    return retivas.analyze(drawing.pixels, av_mask=drawing.av, disc=disc)


def grey(analysis):
    """The analysis as if its photograph had no colour."""
    findings = analysis.findings
    graph = replace(findings.graph, label=np.full_like(findings.graph.label, retivas.Label.UNCLASSIFIED))
    return replace(analysis, findings=replace(findings, graph=graph, notes=(Note(Flag.NO_COLOUR),)))


VISITS = {
    # id: subject, eye, visit, group, and the drawing
    "first": ("007", "left", "2", "case", {"seed": 0}),
    "wider": ("007", "left", "9", "case", {"seed": 0, "arteries": 1.1, "degrees": 7, "shift": 30j}),
    "again": ("007", "left", "10", "case", {"seed": 0, "degrees": -4}),
    "stranger": ("007", "left", "11", "case", {"seed": 1}),
    "broken": ("007", "left", "12", "case", None),
    "fellow": ("007", "right", "2", "case", {"seed": 2}),
    "=odd 1": (ODD_SUBJECT, "left", "2020-12-01", "NA", {"seed": 1}),
    "=odd 0": (ODD_SUBJECT, "left", "2021-02-01", "NA", {"seed": 1}),
}
_template = []


def write_manifest(folder, visits):
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        header = ["id", "image", "av_mask", "subject", "eye", "visit", "group", "disc_x", "disc_y", "disc_diameter_px"]
        writer.writerow([*header, "date"])
        for number, (id, (*cells, drawn)) in enumerate(visits.items()):
            names, (drawing, disc) = (f"{number}.png", f"{number}-av.png"), eye(**drawn or {"seed": 0})
            for name, pixels in zip(names, (drawing.pixels, drawing.av), strict=True):
                Image.fromarray(pixels).save(folder / name, compress_level=1)
            if drawn is None:
                (folder / names[0]).write_text("no image")
            writer.writerow([id, *names, *cells, *disc, f"{2010 + int(cells[2])}-03-01" if cells[2].isdigit() else ""])
    return folder / "manifest.csv"


def fresh_run(tmp_path, tmp_path_factory):
    """A copy of the run of `VISITS`, analysed and compared."""
    if not _template:
        folder = tmp_path_factory.mktemp("visits")
        retivas.analyze_cohort(out=folder / "out", manifest=write_manifest(folder, VISITS), workers=1)
        retivas.compare(folder / "out", workers=1)
        _template.append(folder)
    return shutil.copytree(_template[0], tmp_path / "run") / "out"


def run_of(out, *photographs):
    """A run of analyses that are at hand. Each photograph is an id, an `Analysis`, and its cells of a manifest."""
    rows, usual = [], {"subject": "a", "eye": "left", "camera": ""}
    for number, (id, analysis, cells) in enumerate(photographs):
        (folder := out / f"images/00/{number}").mkdir(parents=True)
        for name, content in _files(analysis).items():
            (folder / name).write_bytes(content)
        dated = usual | {"date": f"{2020 + number}-03-01"}
        rows.append(dict(analysis) | dated | cells | {"id": id, "folder": f"images/00/{number}"})
    undated = not any(row["date"] for row in rows)
    store_rows(out, [{name: cell for name, cell in row.items() if not (undated and name == "date")} for row in rows])
    return out


_files = cache(analysis_files)


def command(monkeypatch, capsys, *arguments):
    """Run `retivas`, and give its exit status, its output and its messages."""
    monkeypatch.setattr(sys, "argv", ["retivas", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code, *capsys.readouterr()
