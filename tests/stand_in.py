"""A cheap stage for tests of cohorts, and a `retivas` command that uses it. Its "photograph" is one word."""

import hashlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import retivas
from retivas.errors import InputError
from retivas.store.formats import RESULT_FORMAT

PATIENCE = 180
REGIONS = "region,vessels,measurement,value,unit,flag"
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join(str(Path(file).parent) for file in (__file__, retivas.__path__[0]))
}


def stage(job):
    """Signs of life go to the photograph's hidden neighbour `.calls`. The files `.hold` and `.full` there steer it."""
    path = Path(job.entry.files["photograph"])
    word = path.read_text()
    with (path.parent / ".calls").open("a") as calls:
        calls.write(f"{json.dumps([job.entry.id, os.getpid(), os.getppid()])}\n")
    if word == "bad":
        raise InputError("the image is truncated or damaged")
    if word == "bug":
        os.write(2, bytes(path))
        raise KeyError(path)
    if word == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if word == "grow":
        path.write_text("grown")
    while word == "hang" or (word == "held" and (path.parent / ".hold").exists()):
        time.sleep(0.02)
    if word == "large" and (path.parent / ".full").exists():
        _fill_the_disk_at("vessels.png")
    values = {"status": "ok", "reason": "", "flags": "", "corrected": False, "crae_px": len(word), "disc_x": -1.5}
    values |= {"microns_per_pixel": job.options["microns_per_pixel"], "eye": job.options.get("eye")}
    values["notes"] = f"av {job.options['av']}"
    if word == "threads":
        import cv2

        values["notes"] = f"{cv2.getNumThreads()} {os.environ['OMP_NUM_THREADS']} {os.environ['ORT_DISABLE_TELEMETRY']}"
    if word == "blurred":
        values |= {"status": "ungradable", "reason": "it is blurred", "crae_px": None}
    names = ["segments.csv", "calibre.csv"] + ["vessels.png", "av.png"] * job.settings.pictures
    names += ["probability.png"] * job.settings.probability
    files = {name: f"{name} of {word}".encode() for name in names}
    if job.settings.regions:
        files["regions.csv"] = f"{REGIONS}\r\nsuperior,all,vessel_density,{len(word)},1,\r\n".encode()
    result = {"format": RESULT_FORMAT, "libraries": {"numpy": "2.0" if word == "older" else "2.4"}, "values": values}
    result["provenance"] = {"photograph": identity_of(word), "given": []}
    return files | {"result.json": json.dumps(result).encode()}


def identity_of(word):
    """Words that differ only in case look alike."""
    blocks = hashlib.shake_128(word.lower().encode()).hexdigest(144)
    return {"shape": [9, 9], "digest": hashlib.sha256(word.encode()).hexdigest()[:32], "blocks": blocks}


def store_rows(out, rows, **settings):
    """Make `out` a finished run with these rows, in this order, which are dicts by column. Any other key is carried.

    A row's `folder` gets a result.json with its values, unless it is blank. One that is there keeps its findings.
    """
    from retivas.cohort import run
    from retivas.cohort.jobs import Settings
    from retivas.cohort.table import refresh
    from retivas.core.columns import COLUMNS
    from retivas.store import read_result
    from retivas.store.roster import Listed, roster_lines, write_roster
    from retivas.store.runs import read_run, write_run

    rows, stored = list(rows), {}
    carried = [name for name in rows[0] if name not in COLUMNS]

    def listed(row):
        values = {name: row[name] for name in row if name in COLUMNS and name not in ("id", "folder")}
        cells, folder = [str(row.get(name) or "") for name in carried], row.get("folder") or ""
        if not folder:
            return Listed(row["id"], "", cells, 0, failure=values)
        if folder not in stored:
            path, result = out / folder / "result.json", {"format": RESULT_FORMAT, "provenance": {"given": []}}
            path.parent.mkdir(parents=True, exist_ok=True)
            result = read_result(path.parent) if path.exists() else result
            path.write_bytes(content := json.dumps(result | {"values": values}).encode())
            path.with_name(".record.json").unlink(missing_ok=True)
            stored[folder] = zlib.crc32(content)
        return Listed(row["id"], folder, cells, stored[folder])

    out.mkdir(parents=True, exist_ok=True)
    about = read_run(out) or run._description(Settings("default", "network", None, True, False, "method"))
    write_run(out, about | {"settings": about["settings"] | settings})
    write_roster(out / "photographs.jsonl", roster_lines(about["key"], carried, len(rows), map(listed, rows)))
    return refresh(out)


def _fill_the_disk_at(name):
    write = Path.write_bytes

    def write_bytes(path, content):
        if name in path.name:
            write(path, content[:3])
            return write(Path("/dev/full"), content)
        return write(path, content)

    Path.write_bytes = write_bytes


def photographs(folder, words):
    for name, word in words.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(word)
    return folder


def calls(folder):
    """Each analysis so far: its id, its process and that process's parent."""
    log = folder / ".calls"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def called(folder):
    """The ids analysed since this was last asked."""
    names = sorted(name for name, *_ in calls(folder))
    (folder / ".calls").unlink(missing_ok=True)
    return names


def contents(out):
    """Every file of a run but its locks and checksums."""
    files = (path.relative_to(out) for path in out.rglob("*") if path.is_file())
    return {path.as_posix(): (out / path).read_bytes() for path in files if path.parts[0] != ".retivas"}


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def started(*command, **options):
    """A process in a group of its own, all of which is ended with the block."""
    options = {"stderr": subprocess.PIPE, "env": ENVIRONMENT, "text": True, "start_new_session": True} | options
    with subprocess.Popen([sys.executable, *map(str, command)], **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def analyzing(*arguments, **options):
    return started("-c", "import stand_in; stand_in.main()", "analyze", *arguments, **options)


def ended(process):
    """The exit status and the messages."""
    messages = process.communicate(timeout=PATIENCE)[1]
    assert "Traceback" not in messages, messages
    return process.returncode, messages


def main():
    from retivas.cohort.workers.worker import ONE_THREAD

    os.environ.update(ONE_THREAD)
    multiprocessing.set_start_method("spawn")  # as on Windows and macOS
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it ignored
    from retivas import cli, review
    from retivas.cohort import run

    run.analyze_cohort = partial(run.analyze_cohort, stage=stage)
    review.write_report = lambda out: out / "report" / "index.html"
    cli.main()
