"""CPU time and peak memory of `retivas analyze --workers 1`, a profile by stage, and start-up time. Linux only."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import wraps
from pathlib import Path

import cv2
import numpy as np
import skimage
from common import arguments, examples, table
from skimage.filters import frangi

from retivas import artery_vein, pipeline, store, tracing
from retivas.images import read_photograph
from retivas.model import Model

RETIVAS = Path(sys.executable).with_name("retivas")
STAGES = {
    "read": (pipeline, "read_photograph"),
    "field": (pipeline, "prepare"),
    "networks": (Model, "run"),
    "graph": (tracing, "build_graph"),
    "widths": (tracing, "sample_profiles", "with_widths"),
    "colour votes": (artery_vein, "colour_features", "local_votes"),
    "classes": (artery_vein, "parted", "split_at_changes", "contested", "classify_by_network", "paint_from_network"),
    "quality": (pipeline, "assess"),
    "measurements": (pipeline, "measure"),
    "files": (store, "analysis_files"),
}


def command(photographs, *options):
    """CPU seconds of a whole run with its workers, the largest process's peak megabytes, and megabytes written."""
    with tempfile.TemporaryDirectory() as folder:
        inputs, out = Path(folder, "in"), Path(folder, "out")
        inputs.mkdir()
        for photograph in photographs:
            shutil.copy(photograph, inputs)
        # A small parent, because a child's peak memory counts what it inherited.
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
            "u = resource.getrusage(resource.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
        )
        call = [sys.executable, "-c", script, RETIVAS, "analyze", inputs, "-o", out, "--workers", "1", *options]
        seconds, peak = map(float, subprocess.check_output(call).split())
        return seconds, peak, sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6


def whole_command(sets):
    rows = []
    for name, photographs in sets.items():
        green = read_photograph(photographs[0]).pixels[..., 1]
        start = time.process_time()
        frangi(green)
        yardstick = time.process_time() - start
        for options in ([], ["--tables-only"]):
            seconds, peak, disk = command(photographs, *options)
            each = seconds / len(photographs)
            cost = f"{each * 1e5 / 3600:.0f}", f"{disk / len(photographs) * 100:.0f}"
            rows.append([" ".join([name, *options]), f"{each:.2f}", f"{each / yardstick:.2f}", f"{peak:.0f}", *cost])
    table(["Run", "CPU s each", "Over one frangi", "Peak MB", "Core-hours per 100,000", "GB per 100,000"], rows)


def by_size(photograph):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for megapixels in (2, 8, 32, 80):
            pixels = cv2.imread(str(photograph))
            zoom = (megapixels * 1e6 / pixels[..., 0].size) ** 0.5
            cv2.imwrite(f"{folder}/a.jpg", cv2.resize(pixels, None, fx=zoom, fy=zoom))
            seconds, peak, _ = command([f"{folder}/a.jpg"])
            rows.append([megapixels, f"{seconds:.1f}", f"{peak:.0f}"])
    table(["Megapixels", "CPU s, one photograph with start-up", "Peak MB"], rows)


def by_stage(sets):
    spent = defaultdict(float)

    def timed(stage, function):
        @wraps(function)
        def wrapper(*args, **kwargs):
            start = time.process_time()
            result = function(*args, **kwargs)
            spent[stage] += time.process_time() - start
            return result

        return wrapper

    for stage, (home, *names) in STAGES.items():
        for name in names:
            setattr(home, name, timed(stage, getattr(home, name)))
    whole, columns = timed("all", lambda path: store.analysis_files(pipeline.analyze(path))), []
    for photographs in sets.values():
        whole(photographs[0])
        spent.clear()
        for photograph in photographs:
            whole(photograph)
        seconds = [spent[stage] for stage in STAGES]
        columns.append(np.array([*seconds, spent["all"] - sum(seconds), spent["all"]]) / len(photographs))
    table(["CPU s", *sets], zip([*STAGES, "resampling and the rest", "all"], *columns, strict=True))


def start_up():
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([RETIVAS, "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    print(f"retivas --help: {np.median(times):.2f} s")


if __name__ == "__main__":
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # read as numpy is imported, so it needs a fresh process
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    options = arguments(__doc__).parse_args()
    sets = {name: [example.image for example in examples(options, name)] for name in ("DRIVE", "HRF")}
    # HRF's field is cut above and below. The demo photograph shows what the detailed view costs on a whole one.
    by_stage(sets | {"Demo": [Path(skimage.data_dir, "retina.jpg")] * 10})
    whole_command(sets)
    by_size(sets["HRF"][0])
    start_up()
