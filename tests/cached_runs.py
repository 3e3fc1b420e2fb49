"""Runs on real photographs in this process, in which each photograph is analysed only once for each set of options."""

import csv
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import retivas
from retivas import store
from retivas.cohort.table import read_rows
from retivas.cohort.task import analysis_stage
from retivas.cohort.workers.pool import Pool

FIXTURES = Path(__file__).parent / "fixtures"
PHOTOGRAPHS = ["first", "later", "other"]
"""Two visits of a left eye, and a right eye."""


@cache
def _analysis(content, masked, regions, options):
    """A field mask a little inside the field and off its centre changes the frame."""
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    height, width = pixels.shape[:2]
    mask = cv2.circle(np.zeros((height, width), np.uint8), (width // 2 + 8, height // 2), int(0.46 * height), 1, -1)
    analysis = retivas.analyze(pixels, field_mask=mask if masked else None, **dict(options))
    return store.analysis_files(analysis, regions=regions)


def stage(job):
    """The real analysis. An `eye` in the manifest stands for a field mask."""
    if job.analysed:
        return analysis_stage(job)
    content, options = Path(job.entry.files["photograph"]).read_bytes(), job.options
    if len(content) < 1000:
        raise retivas.InputError("the image is truncated or damaged")
    return _analysis(content, bool(options.pop("eye", None)), job.settings.regions, tuple(sorted(options.items())))


def new_study(folder):
    shutil.copytree(FIXTURES / "release-0.6.0" / "photos", folder / "photos")
    return folder


def run(inputs=(), **options):
    with ThreadPoolExecutor(1) as thread:
        return retivas.analyze_cohort(inputs, **{"workers": here(thread), "stage": stage} | options)


def here(thread):
    return Pool(thread, lambda function, job, _: function(job), 1)


def compare(out):
    with ThreadPoolExecutor(1) as thread:
        return retivas.compare(out, workers=here(thread))


def analyse(folder, images, masked=(), out="out", **options):
    """Run on {id: photograph} or {id: (photograph, subject, visit)}, and give the rows by id."""
    with (folder / "m.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "image", "eye", "subject", "visit"])
        for name, given in images.items():
            image, subject, visit = (given, name, 1) if isinstance(given, str) else given
            writer.writerow([name, f"photos/{image}.jpg", "left" * (image in masked), subject, visit])
    run(manifest=folder / "m.csv", out=folder / out, **options)
    return rows(folder / out)


def rows(out):
    return {row["id"]: row for row in read_rows(out)}
