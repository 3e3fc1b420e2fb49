"""Time `retivas app`: until its address, and from Analyse to the first result, beside `retivas analyze`.

    python benchmarks/app_speed.py [PHOTOGRAPH]

The default is the demo photograph. CPU seconds are those of the app and its workers, read from Linux's /proc.
"""

import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import skimage
from common import table

RETIVAS = [sys.executable, "-c", "from retivas.cli import main; main()"]
FORM = {"out": "", "scale": "", "by": "", "reference": "", "adjust": []}
REPEATS, COPIES = 3, 3


def cpu_seconds(group):
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(") ")[2].split()
        except OSError:
            continue
        ticks += sum(map(int, fields[11:15])) if int(fields[2]) == group else 0
    return ticks / os.sysconf("SC_CLK_TCK")


def through_the_app(folder):
    def ask(action, **body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{address}api/app/{action}", json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)

    environment = os.environ | {"XDG_CONFIG_HOME": str(folder.parent)}
    options = {"stderr": subprocess.PIPE, "text": True, "env": environment, "start_new_session": True}
    with subprocess.Popen([*RETIVAS, "app", folder], **options) as app:
        try:
            address, ready, idle = re.search(r"http\S+", app.stderr.readline())[0], cpu_seconds(app.pid), None
            while idle != (idle := cpu_seconds(app.pid)):  # as while a person gives the scale
                time.sleep(1)
            ask("analyze", **FORM)
            while not (state := ask("state", showing=0, have=0))["rows"]:
                assert state["work"]["running"], state["work"]
                time.sleep(0.25)  # as the page does
            return ready, cpu_seconds(app.pid) - idle
        finally:
            app.terminate()


def through_the_command(photograph, out):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*RETIVAS, "analyze", photograph, "-o", out], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    photograph = Path(sys.argv[1]) if sys.argv[1:] else Path(skimage.__file__).parent / "data" / "retina.jpg"
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # so that there is one worker
    times = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "eyes")).mkdir()
            for copy in range(COPIES):
                shutil.copy(photograph, folder / f"{copy}{photograph.suffix}")
            times.append((*through_the_app(folder), through_the_command(photograph, Path(scratch, "out"))))
    names = "The app prints its address", "From Analyse to the first result", "retivas analyze, for one photograph"
    rows = [(name, statistics.median(own), max(own)) for name, *own in zip(names, *times, strict=True)]
    table(["Step", "Median CPU seconds", "Longest"], rows)
