"""How the report's page scales with rows: writing it, opening it from disk, and working its list.

    python benchmarks/review_speed.py PHOTOGRAPH [--rows 100000]

The rows repeat the photograph's own with jittered values, in people with two eyes, three cameras and four sites. The
edits of the editor are timed by edits.py. Needs the dev extra and chromium.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from retivas import analyze_cohort
from retivas.cohort.results import Run
from retivas.review.report.writer import write_page

QUIET = ("disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic")
VARIED = (
    *("avr", "avr_sd", "avr_doubt", "crae_px", "crve_px", "tortuosity_artery", "tortuosity_vein", "fractal_dimension"),
    *("vessel_density", "cup_disc_ratio", "quality"),
)


def cohort(row: dict[str, str], count: int) -> Iterator[dict[str, str]]:
    jitter = random.Random(0)
    for number in range(count):
        varied = {name: f"{float(row[name] or 0.5) * jitter.gauss(1, 0.1):.6g}" for name in VARIED}
        person, camera = number // 2, number // 2 % 3
        yield row | varied | {
            "id": f"site/{person:07}_{'LR'[number % 2]}.jpg",
            "field_diameter_px": f"{1500 + 300 * camera + jitter.gauss(0, 3):.6g}",
            "subject": str(person),
            "camera": f"Camera {camera}",
            "site": f"Site {person % 4}",
        }  # fmt: skip


def time_page(page: Page, path: Path) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock(name: str) -> float:
        return next(each["value"] for each in tools.send("Performance.getMetrics")["metrics"] if each["name"] == name)

    start = time.perf_counter()
    page.goto(path.as_uri(), timeout=0)
    page.wait_for_selector("body[data-ready]", timeout=0)
    print(f"Opening it from disk: {clock('ProcessTime'):.2f} CPU s, {time.perf_counter() - start:.2f} s by the clock")
    for name, script in (
        ("Opening the list", "address.go('#gallery')"),
        ("Sorting by AVR", "gallery.change({ sort: 'avr' })"),
        ("Sorting by subject", "gallery.change({ sort: 'subject' })"),
        ("Filtering by camera", "gallery.change({ sort: 'doubt', ':camera': 'Camera 1' })"),
        ("Searching", "gallery.change({ ':camera': '', search: '123_' })"),
    ):
        start = clock("ThreadTime")
        page.evaluate(script)
        listed = clock("ThreadTime")
        page.wait_for_selector(".card:last-child canvas", timeout=0)
        print(f"{name}: {listed - start:.2f} CPU s, and {clock('ThreadTime') - listed:.2f} more to draw its cards")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path, help="one that shows the optic disc")
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        analyze_cohort(arguments.photograph, out=out, workers=1)
        (row,) = Run(out).rows()
        start = time.process_time()
        path = write_page(out / "report", cohort(row, arguments.rows), {})
        size = sum(each.stat().st_size for each in path.parent.rglob("*")) / 1e6
        print(f"Writing the page of {arguments.rows:,} rows: {time.process_time() - start:.1f} CPU s, {size:.0f} MB")
        with sync_playwright() as playwright:
            flags = [f"--{flag}" for flag in QUIET]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
            time_page(browser.new_page(viewport={"width": 1366, "height": 768}), path)


if __name__ == "__main__":
    main()
