"""What a run costs beside the analysis itself, in CPU seconds. Linux only.

    python benchmarks/coordinator.py large FOLDER          checking finished runs of 5,000 and 20,000 results
    python benchmarks/coordinator.py command FOLDER PHOTOS its own share, a new scale, a new protocol, the disk
    python benchmarks/coordinator.py dask FOLDER PHOTOS    a Dask worker against a local one, on 127.0.0.1

FOLDER must be new. In `large`, every image has the real files of one photograph, as hard links.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from retivas.cohort.workers.worker import ONE_THREAD

os.environ.update(ONE_THREAD)
PROGRAM = """
import resource, sys
from retivas.cli import main
try:
    main()
finally:
    own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(own.ru_utime + own.ru_stime, workers.ru_utime + workers.ru_stime, own.ru_maxrss / 1024)
"""


def analyze(*arguments):
    """The CPU seconds of the command's own process and of its workers, and the former's peak memory in MB."""
    command = [sys.executable, "-c", PROGRAM, "analyze", *map(str, arguments)]
    return [float(word) for word in subprocess.run(command, capture_output=True, check=True).stdout.split()]


def row(*cells):
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def finished_run(folder, count, template):
    """Write results as a worker would, but without analysing or waiting for the disk."""
    from retivas.cohort import task
    from retivas.cohort.inputs.manifest import read_manifest
    from retivas.cohort.jobs import Job, Settings
    from retivas.store import records

    (folder / "out" / ".retivas").mkdir(parents=True)
    with (folder / "manifest.csv").open("w") as manifest:
        print("image,id,subject,eye,site,age,date", file=manifest)
        for number in range(count):
            path = Path(f"photos/{number // 1000}/{number:07}_L.jpg")
            (folder / path.parent).mkdir(parents=True, exist_ok=True)
            (folder / path).touch()
            print(f"{path},p{number:07},{number},left,site {number % 100},{40 + number % 40},2020-01-01", file=manifest)
    settings = Settings("default", "network", None, True, False, task.method_of("default"))
    marks = records.read_record(template).files
    for number, entry in enumerate(read_manifest(folder / "manifest.csv", ())[0]):
        job, place = Job(entry, settings, folder / "out", None), folder / "out" / entry.folder
        place.mkdir(parents=True)
        for name in marks:
            (place / name).hardlink_to(template / name)
        record = records.Record("", task._stat_key(job), job.terms, f"{number:032}", marks)
        (place / ".record.json").write_text(json.dumps(vars(record)))


def large(folder, counts=(5_000, 20_000)):
    subprocess.run([sys.executable, "-c", PROGRAM, "demo", "-o", folder / "demo"], capture_output=True, check=True)
    (template,) = folder.glob("demo/images/*/*/")
    row("Results", "CPU seconds, with the table and the report", "Milliseconds for each", "Peak MB")
    for count in counts:
        subprocess.run(
            [sys.executable, __file__, "prepare", folder / str(count), template, "--count", str(count)], check=True
        )
        own, _, peak = analyze("--manifest", folder / f"{count}/manifest.csv", "-o", folder / f"{count}/out")
        row(count, own, 1000 * own / count, peak)


def command(folder, photos):
    first, count = min(photos.iterdir()), len(list(photos.iterdir()))
    row(f"Run of {count}", "The command's own seconds", "Its worker's", "Share of the first run")
    row("One photograph", *analyze(first, "-o", folder / "one", "--workers", 1)[:2], "")
    changes = {"Nothing": (), "A new scale": ("--microns-per-pixel", 7), "A new protocol": ("--protocol", "strict")}
    for name, options in {"Every file": (), "Tables only": ("--tables-only",)}.items():
        arguments = (photos, "-o", folder / name, "--workers", 1, *options)
        row(name, *(whole := analyze(*arguments)[:2]), "")
        files = [path.stat() for path in (folder / name).glob("images/*/*/*")]
        size, blocks = (
            sum(values) / count / 1e3 for values in zip(*((f.st_size, 512 * f.st_blocks) for f in files), strict=True)
        )
        print(f"For each photograph: {len(files) / count:.0f} files, {size:.0f} kB, {blocks:.0f} kB of this disk")
        for change, more in list(changes.items())[: 2 if options else 3]:
            row(change, *(seconds := analyze(*arguments, *more)[:2]), sum(seconds) / sum(whole))


def dask(folder, photos, turns=3):
    """Each side has started its libraries before it is timed. Dask's side counts its nanny and its worker too."""
    from retivas import analyze_cohort
    from retivas.cohort.workers.cluster import dask_executor
    from retivas.cohort.workers.pool import open_pool

    def start(*arguments):
        private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *arguments, *private, "--scheduler-file", folder / "scheduler.json"]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)
        return psutil.Process(process.pid)

    def seconds(workers, processes, name):
        """For each photograph: the CPU seconds of all of a side's processes, of the analysing one, and the clock's."""

        def so_far():
            used = {p: sum(p.cpu_times()[:2]) for p in processes()}
            return sum(used.values()), sum(used[p] for p in used if "child import" in str(p.cmdline())), time.time()

        before = so_far()
        count = analyze_cohort(photos, out=folder / name, workers=workers).tally.total()
        return [(after - first) / count for first, after in zip(before, so_far(), strict=True)]

    folder.mkdir(parents=True)
    with ExitStack() as stack:
        scheduler, nanny = start("scheduler", "--port", "0"), start("worker", "--nthreads", "1")
        while '"address"' not in (text := "".join(path.read_text() for path in folder.glob("scheduler.json"))):
            time.sleep(0.5)
        sides = {
            "Dask": (
                stack.enter_context(dask_executor(json.loads(text)["address"])),
                lambda: [nanny, *nanny.children(True)],
            ),
            "Local": (stack.enter_context(open_pool(1)), lambda: set(psutil.Process().children()) - {scheduler, nanny}),
        }
        for name, (workers, _) in sides.items():
            analyze_cohort(min(photos.iterdir()), out=folder / name, workers=workers)
        times = [[seconds(*side, f"{name}-{turn}") for name, side in sides.items()] for turn in range(turns)]
    row("On Dask", "Of that, analysing", "By the clock", "Local", "Ratio")
    for on_dask, local in times:
        row(*on_dask, local[0], on_dask[0] / local[0])
    print(f"Median ratio: {statistics.median(on_dask[0] / local[0] for on_dask, local in times):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["large", "command", "dask", "prepare"])
    parser.add_argument("folder", type=lambda name: Path(name).absolute())
    parser.add_argument("photos", type=lambda name: Path(name).absolute(), nargs="?")
    parser.add_argument("--count", type=int, help="another number of results for `large`")
    given = parser.parse_args()
    if given.step == "large":
        large(given.folder, *[[given.count]] * bool(given.count))
    elif given.step == "prepare":
        finished_run(given.folder, given.count, given.photos)
    else:
        {"command": command, "dask": dask}[given.step](given.folder, given.photos)
