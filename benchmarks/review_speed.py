"""How fast the editor answers on one photograph, and how the report scales with rows.

    python benchmarks/review_speed.py PHOTOGRAPH [--rows 100000]

The large table repeats the photograph's row with jittered values. Needs the dev extra and chromium.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from operator import methodcaller
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from retivas import analyze_cohort
from retivas.errors import InputError
from retivas.review.editor.session import reviewing
from retivas.store import formats, read_analysis
from retivas.store.shapes import shapes_script
from retivas.store.table import read_rows, write_rows

QUIET = ("disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic")
WRITE = """
import sys, time, retivas.review
retivas.review.write_report(sys.argv[1])
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{time.process_time():.1f} CPU s, peak memory {int(peak) / 1024:.0f} MB")
"""
REPEATS = 7


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def time_edits(out: Path, folder: str) -> None:
    """Each time covers the edit, measuring, results.csv and the answer's JSON."""
    analysis = read_analysis(out / folder)
    print(f"shapes.js at analysis: {1000 * min(timed(lambda: shapes_script(analysis))[1] for _ in range(5)):.1f} ms")
    graph, disc = analysis.graph, analysis.landmarks.disc
    longest = np.argsort(-graph.length_px)[: 2 * REPEATS].tolist()
    ends = [graph.points[graph.end_point[[2 * segment, 2 * segment + 1]], ::-1].tolist() for segment in longest]
    with reviewing(out) as session:
        state, seconds = timed(lambda: session.open(folder, ahead=True))
        print(f"Loading an eye ahead: {seconds:.2f} CPU s")

        def edit(*call) -> float:
            nonlocal state
            state, seconds = timed(lambda: session.edit(folder, state["revision"], methodcaller(*call)))
            return seconds + timed(lambda: json.dumps(state))[1]

        def traced(segment) -> float | None:
            """Half of a vessel that was excluded is traced back."""
            edit("classify", [segment], "excluded")
            line = graph.points[graph.span(segment), ::-1].tolist()
            try:
                return edit("trace", line[0], line[len(line) // 2], "vein")
            except InputError:
                return None

        for name, times in {
            "Accepting or rejecting": lambda: [edit(("accept", "reject")[n % 2]) for n in range(REPEATS)],
            "Classing a vessel": lambda: [edit("classify", [segment], "vein") for segment in longest[:REPEATS]],
            "Moving the disc": lambda: [
                edit("place_disc", disc.column + n, disc.row, disc.diameter_px) for n in range(REPEATS)
            ],
            "Setting a stretch aside": lambda: [edit("set_aside", *pair) for pair in ends[:REPEATS]],
            "Undoing": lambda: [edit("undo") for _ in range(REPEATS)],
            "Tracing a vessel": lambda: [traced(segment) for segment in longest[REPEATS:]],
        }.items():
            print(f"{name}: median {statistics.median(filter(None, times())):.3f} CPU s")


def time_report(out: Path, row: dict[str, str], count: int) -> None:
    jitter = random.Random(0)

    def rows():
        yield list(row)
        for number in range(count):
            varied = {name: f"{float(row[name]) * jitter.gauss(1, 0.1):.6g}" for name in ("avr", "avr_sd", "crae_px")}
            yield (row | varied | {"id": f"site/{number:07}.jpg"}).values()

    shutil.rmtree(out / formats.CORRECTIONS)
    write_rows(out, formats.TABLE, rows())
    said = subprocess.run([sys.executable, "-c", WRITE, out], check=True, capture_output=True, text=True).stdout.strip()
    size = sum(path.stat().st_size for path in (out / formats.REPORT).rglob("*")) / 1e6
    print(f"Writing the report of {count:,} rows: {said}, {size:.0f} MB on disk")


def time_page(page: Page, out: Path) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock(name: str) -> float:
        return next(
            metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"] if metric["name"] == name
        )

    page.goto((out / formats.REPORT / "index.html").as_uri(), timeout=0)
    page.wait_for_selector("body[data-ready]", timeout=0)
    print(f"Opening it from disk: {clock('ProcessTime'):.2f} CPU s")
    for name, script in (
        ("Opening the gallery", "address.go('#gallery')"),
        ("Sorting by AVR", "gallery.change({ sort: 'avr' })"),
        ("Searching", "gallery.change({ search: '123' })"),
    ):
        start = clock("ThreadTime")
        page.evaluate(script)
        listed = clock("ThreadTime")
        page.wait_for_selector(".card:last-child canvas", timeout=0)
        print(f"{name}: {listed - start:.2f} CPU s, and {clock('ThreadTime') - listed:.2f} more to draw its cards")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path, help="one that shows the optic disc")
    parser.add_argument("--rows", type=int, default=100_000, help="0 times the editor alone")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        analyze_cohort(arguments.photograph, out=out, workers=1)
        (row,) = read_rows(out)
        time_edits(out, row["folder"])
        if arguments.rows:
            time_report(out, row, arguments.rows)
            with sync_playwright() as playwright:
                flags = [f"--{flag}" for flag in QUIET]
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
                time_page(browser.new_page(viewport={"width": 1366, "height": 768}), out)


if __name__ == "__main__":
    main()
