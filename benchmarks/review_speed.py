"""How fast the editor answers on one photograph, and how the report scales with rows.

    python benchmarks/review_speed.py PHOTOGRAPH AV_MASK DISC_X DISC_Y DISC_DIAMETER [--rows 100000]

The large table repeats the photograph's row with jittered values. Needs the dev extra and chromium.
"""

import argparse
import csv
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from retivas.cohort.run import analyze_cohort
from retivas.review.editor.session import reviewing
from retivas.store.table import CSV, read_rows, write_rows

QUIET = ("disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic")
WRITE = """
import pathlib, sys, time, retivas.review
retivas.review.write_report(pathlib.Path(sys.argv[1]))
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{time.process_time():.1f} CPU s, peak memory {int(peak) / 1024:.0f} MB")
"""


def time_edits(out: Path, folder: str) -> None:
    with reviewing(out) as session:
        start = time.perf_counter(), time.process_time()
        state = session.open(folder)
        print(f"Opening the eye: {time.perf_counter() - start[0]:.2f} s, {time.process_time() - start[1]:.2f} CPU s")
        longest = sorted(range(len(state["labels"])), key=lambda segment: -len(state["segments"][segment]["line"]))
        times = []
        for segment in longest[:9]:
            start = time.perf_counter(), time.process_time()
            session.edit(folder, state["result"], lambda eye, segment=segment: eye.classify([segment], "vein"))
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"An edit, measured and in results.csv (median of {len(times)}): {wall:.2f} s, {cpu:.2f} CPU s")


def time_report(out: Path, row: dict[str, str], count: int) -> None:
    jitter = random.Random(0)

    def rows():
        yield list(row)
        for number in range(count):
            varied = {name: f"{float(row[name]) * jitter.gauss(1, 0.1):.6g}" for name in ("avr", "avr_sd", "crae_px")}
            yield (row | varied | {"id": f"site/{number:07}.jpg"}).values()

    shutil.rmtree(out / "corrections")
    write_rows(out, CSV, rows())
    start = time.perf_counter()
    said = subprocess.run([sys.executable, "-c", WRITE, out], check=True, capture_output=True, text=True).stdout.strip()
    size = sum(path.stat().st_size for path in (out / "report").rglob("*")) / 1e6
    print(f"Writing the report of {count:,} rows: {time.perf_counter() - start:.1f} s, {said}, {size:.0f} MB on disk")


def time_page(page: Page, out: Path) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def clocks() -> tuple[float, float]:
        metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
        return time.perf_counter(), metrics["ProcessTime"]

    def show(name: str, start: tuple[float, float]) -> None:
        wall, cpu = clocks()
        print(f"{name}: {wall - start[0]:.2f} s, {cpu - start[1]:.2f} CPU s")

    start = time.perf_counter(), 0.0
    page.goto((out / "report" / "index.html").as_uri(), timeout=0)
    page.wait_for_selector("body[data-ready]", timeout=0)
    show("Opening it from disk", start)
    for name, script in (
        ("Sorting by AVR", "$('#sort').value = 'avr'; $('#sort').oninput()"),
        ("Searching", "$('#search').value = '123'; $('#search').oninput()"),
    ):
        start = clocks()
        page.evaluate(script)
        show(name, start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, type=Path, help="a photograph and its artery/vein mask")
    parser.add_argument("disc", nargs=3, type=float, help="the disc's x, y and diameter")
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out, manifest = Path(scratch) / "out", Path(scratch) / "manifest.csv"
        with manifest.open("w", newline="") as file:
            header = ["id", "image", "av_mask", "disc_x", "disc_y", "disc_diameter_px"]
            csv.writer(file).writerows([header, ["eye", *map(Path.absolute, arguments.files), *arguments.disc]])
        analyze_cohort(out=out, manifest=manifest, workers=1)
        (row,) = read_rows(out)
        time_edits(out, row["folder"])
        time_report(out, row, arguments.rows)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=[f"--{f}" for f in QUIET]
            )
            time_page(browser.new_page(viewport={"width": 1366, "height": 768}), out)


if __name__ == "__main__":
    main()
