"""A run of drawn eyes to review, and the editor's server for it."""

import csv
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import skimage.data
from drawing import Stroke, draw, eye_strokes, line, ray
from PIL import Image

from retivas.cohort.run import analyze_cohort
from retivas.corrections.eye import ReviewedEye
from retivas.review.editor.server import serving
from retivas.review.editor.sitting import Sitting
from retivas.store.table import read_rows

MICRONS_PER_PIXEL = 14
STROKES, SIZE, DISC = eye_strokes(MICRONS_PER_PIXEL)
CENTRE, RADIUS = np.array(DISC[1::-1]), DISC[2] / 2
ODD_ID = "=<img src=x onerror=alert(1)> 眼 #1.png"
ODD_TEXT = "</script><b>Leeds</b>"


def at(degrees, radii):
    """(row, column) of a place. The widest artery leaves at 0 degrees, the widest vein at 30, and so on by 60."""
    return ray(CENTRE, degrees, radii * RADIUS, radii * RADIUS)[0]


def xy(degrees, radii):
    """The same place as x and y."""
    return tuple(at(degrees, radii)[::-1].tolist())


def write_eye(folder, name, strokes=STROKES, *, labelled=None, margin=0.0):
    """A photograph of `strokes`, and a mask of those that are `labelled`, as if a model had drawn it."""
    Image.fromarray(draw(strokes, SIZE, round_field=True).pixels).save(folder / f"{name}.png")
    Image.fromarray(draw(labelled or strokes, SIZE, round_field=True, margin=margin).av).save(folder / f"{name}-av.png")


def analyse(folder, images, **options):
    """Analyse the eyes of `write_eye`, given as {id: name}, into folder/out."""
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "image", "av_mask", "disc_x", "disc_y", "disc_diameter_px", "site"])
        writer.writerows([id, f"{name}.png", f"{name}-av.png", *DISC, ODD_TEXT] for id, name in images.items())
    with ThreadPoolExecutor(1) as here:  # a worker process would take longer to start than to analyse
        analyze_cohort(out=folder / "out", manifest=folder / "manifest.csv", workers=here, **options)
    return folder / "out"


IMAGES = {"plain": "plain", ODD_ID: "tangled", "broken": "broken"}
# On the widest artery: a twig, then a vein that crosses it, then a fork into two equal daughters.
TANGLED = [
    Stroke(line(at(0, 0.8), at(0, 3.3)), 8, "artery"),
    Stroke(line(at(0, 1.4), at(-20, 2.2)), 3.5, "artery"),
    Stroke(line(at(-12, 2.7), at(14, 2.7)), 6, "vein"),
    Stroke(line(at(0, 3.3), at(8, 4.1)), 6.5, "artery"),
    Stroke(line(at(0, 3.3), at(-8, 4.1)), 6.5, "artery"),
    *STROKES[1:],
]
_template = []


def fresh_run(tmp_path, tmp_path_factory):
    """A copy of a run with two eyes and one file that is no image."""
    if not _template:
        folder = tmp_path_factory.mktemp("review")
        write_eye(folder, "plain")
        write_eye(folder, "tangled", TANGLED)
        for name in ("broken.png", "broken-av.png"):
            (folder / name).write_text("no image")
        analyse(folder, IMAGES)
        _template.append(folder)
    return shutil.copytree(_template[0], tmp_path / "run") / "out"


def real_run(folder):
    """A run of the demo photograph, made soft so that some vessel is in doubt."""
    Image.fromarray(skimage.data.retina()).resize((560, 560)).save(folder / "demo.jpg", quality=70)
    with ThreadPoolExecutor(1) as here:
        analyze_cohort(folder / "demo.jpg", out=folder / "out", workers=here)
    return folder / "out"


def row_of(out, id="plain"):
    return next(row for row in read_rows(out) if row["id"] == id)


def open_eye(out, id="plain"):
    return ReviewedEye(out, row_of(out, id)["folder"])


def segment_at(graph, place):
    return int(graph.segment_of_point[np.hypot(*(graph.points - place).T).argmin()])


def flip_widest_artery(out):
    eye = open_eye(out)
    eye.classify([segment_at(eye.automatic.graph, at(0, 2.5))], "vein")
    return eye


@contextmanager
def served(out, **sitting):
    """The editor's server on a thread of this process, and its address."""
    with serving(out, 0, Sitting(**sitting)) as (server, address):
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield address
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def editor(out, *options):
    """`retivas review` as a process, and the address that it prints."""
    command = [sys.executable, "-c", "from retivas.cli import main; main()", "review", str(out), *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/\S+", said)
            assert address, said + process.stderr.read()
            yield process, address[0]
        finally:
            process.kill()
