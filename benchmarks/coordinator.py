"""The coordinator's time and memory on a large run, with a stand-in for the analysis. Linux only.

    python benchmarks/coordinator.py prepare FOLDER    a manifest of 100,000 rows, all but the last 1,000 finished
    python benchmarks/coordinator.py resume FOLDER     finishes the run, gathers the table and writes the report

Every image gets the real result.json of one photograph, and its other files empty. FOLDER needs about 4 GB.
"""

import argparse
import json
import os
import time
from functools import cache
from pathlib import Path

from retivas.cohort.workers.worker import ONE_THREAD

START = time.monotonic()
os.environ.update(ONE_THREAD)


@cache
def template(folder):
    return {path.name: path.read_bytes() for path in (folder / "template").iterdir()}


def stand_in(job):
    return template(job.out.parent)


def prepare(folder, count):
    import skimage.data

    import retivas
    from retivas import store
    from retivas.cohort import folders, task
    from retivas.cohort.inputs.manifest import read_manifest
    from retivas.cohort.jobs import Job, Settings

    for name in ("template", "out/.retivas"):
        (folder / name).mkdir(parents=True)
    for name, content in store.analysis_files(retivas.analyze(skimage.data.retina())).items():
        (folder / "template" / name).write_bytes(content if name == "result.json" else b"")
    with (folder / "manifest.csv").open("w") as manifest:
        print("image,id,eye,microns_per_pixel,site,age,visit", file=manifest)
        for number in range(count):
            path = Path(f"photographs/site-{number % 100}/participant-{number:07}.jpg")
            (folder / path.parent).mkdir(parents=True, exist_ok=True)
            (folder / path).touch()
            print(f"{path},p{number:07},left,9.5,site {number % 100},{40 + number % 40},2020-01-01", file=manifest)

    # As a worker would write them, but without waiting for the disk, and with the empty files linked.
    settings = Settings("default", "network", None, True, False, task.method_of("default"))
    marks = {name: folders._mark(content) for name, content in template(folder).items()}
    for number, entry in enumerate(read_manifest(folder / "manifest.csv", ())[0][: count - count // 100]):
        job, place = Job(entry, settings, folder / "out", stand_in), folder / "out" / entry.folder
        place.mkdir(parents=True)
        if number % 1000 == 0:
            (empty := folder / f"empty-{number}").touch()
        for name in marks.keys() - {"result.json"}:
            (place / name).hardlink_to(empty)
        key = job.key({"photograph": task._content("photograph", entry.files["photograph"])})
        result = f'{{"key": "{key}",'.encode() + template(folder)["result.json"][1:]
        (place / "result.json").write_bytes(result)
        record = folders.Record(key, task._stat_key(job), marks | {"result.json": folders._mark(result)})
        (place / ".record.json").write_text(json.dumps(vars(record)))


def resume(folder):
    import resource

    from retivas import analyze_cohort
    from retivas.review import write_report

    def mark(moment):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {moment} | {time.monotonic() - START:.1f} | {time.process_time():.1f} | {peak:.0f} |", flush=True)

    def progress(stage, done, total):
        if stage not in stages:
            stages.add(stage)
            mark(f"{stage} starts")

    stages = set()
    print("| Moment | Seconds | Coordinator's CPU seconds | Peak MB |\n|---|---|---|---|")
    out = folder / "out"
    summary = analyze_cohort(manifest=folder / "manifest.csv", out=out, workers=1, progress=progress, stage=stand_in)
    mark(f"Table written: {summary.tally.total()} rows, {summary.reused} reused, {summary.count('failed')} failed")
    write_report(out)
    mark("Report written")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["prepare", "resume"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.step == "prepare":
        prepare(arguments.folder.absolute(), arguments.count)
    else:
        import coordinator  # by name, so that a worker can import the stand-in

        coordinator.START = START
        coordinator.resume(arguments.folder.absolute())
