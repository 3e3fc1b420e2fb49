"""CPU time and peak memory of `retivas analyze --workers 1`, in turns with release 0.6.0. Linux, in a clone.

Release 0.6.0 is installed from its commit beside today's libraries.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import arguments, examples, table

ROOT = Path(__file__).parents[1]
RELEASE = "73cd013"
COMMAND = "from retivas.cli import main; main()"
PYTHON = "import sys, pathlib, retivas\nfor path in pathlib.Path(sys.argv[2]).iterdir(): retivas.analyze(path)"
# A small parent, because a child's peak memory counts what it inherited.
METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "u = resource.getrusage(resource.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
)


def install(folder):
    """The folders to import release 0.6.0 and today's code from."""
    source = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    (folder / "source").mkdir()
    subprocess.run(["tar", "x", "-C", folder / "source"], input=source, check=True)
    for name, *wanted in (
        ("release", "--no-deps", folder / "source"),
        ("today", "--no-deps", ROOT),
    ):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder / name, *wanted]
        subprocess.run(pip, check=True, capture_output=True)
    return folder / "release", folder / "today"


def cost(code, photographs, *options, program=COMMAND):
    """CPU seconds of a whole run with its workers, the largest process's peak megabytes, and megabytes written."""
    with tempfile.TemporaryDirectory() as folder:
        inputs, out = Path(folder, "in"), Path(folder, "out")
        inputs.mkdir()
        for photograph in photographs:
            shutil.copy(photograph, inputs)
        call = [sys.executable, "-c", program, "analyze", inputs, "-o", out, "--workers", "1", *options]
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
        environment = os.environ | threads | {"PYTHONPATH": str(code)}
        seconds, peak = map(
            float, subprocess.check_output([sys.executable, "-c", METER, *call], env=environment).split()
        )
        return seconds, peak, sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6


def in_turns(codes, runs, turns):
    rows = []
    for name, (photographs, program) in runs.items():
        costs = [[cost(code, photographs, program=program) for code in codes] for _ in range(turns)]
        (before, old_peak, _), (now, peak, disk) = np.median(costs, axis=0)
        count = len(photographs)
        each = f"{before / count:.2f}", f"{now / count:.2f}", f"{now / before:.2f}", f"{old_peak:.0f}", f"{peak:.0f}"
        rows.append([f"{name} ({count})", *each, f"{disk / count * 100:.0f}"])
    table(["Run", "0.6.0, CPU s each", "Now", "Ratio", "0.6.0, peak MB", "Now", "GB per 100,000"], rows)


def by_size(code, photograph, folder):
    rows, pixels = [], cv2.imread(str(photograph))
    for megapixels in (2, 8, 32, 80):
        zoom = (megapixels * 1e6 / pixels[..., 0].size) ** 0.5
        cv2.imwrite(str(folder / "sized.jpg"), cv2.resize(pixels, None, fx=zoom, fy=zoom))
        seconds, peak, _ = cost(code, [folder / "sized.jpg"])
        rows.append([megapixels, f"{seconds:.1f}", f"{peak:.0f}"])
    table(["Megapixels", "CPU s, one photograph with start-up", "Peak MB"], rows)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    sets = {name: [example.image for example in examples(options, name)] for name in ("DRIVE", "HRF")}
    sets["GRAPE"] = sorted((options.data / "GRAPE/images").iterdir())[:: 8 * options.every]
    runs = {name: (photographs, COMMAND) for name, photographs in sets.items()}
    runs |= {"Cold start": (sets["DRIVE"][:1], COMMAND), "DRIVE, from Python": (sets["DRIVE"], PYTHON)}
    with tempfile.TemporaryDirectory() as folder:
        codes = install(Path(folder))
        in_turns(codes, runs, options.turns)
        costs = {name: np.divide(cost(codes[1], sets[name], "--tables-only"), len(sets[name])) for name in sets}
        table(
            ["--tables-only", "CPU s each", "GB per 100,000"],
            [[n, f"{c[0]:.2f}", f"{100 * c[2]:.0f}"] for n, c in costs.items()],
        )
        by_size(codes[1], sets["HRF"][0], Path(folder))


if __name__ == "__main__":
    main()
