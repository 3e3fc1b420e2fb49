"""Draw the manual's picture of a change: the demo photograph against a copy whose upper vessels were made wider."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import skimage.data
from degradations import widen
from PIL import Image

import retivas
from retivas.review.changes import write_changes_page

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from reviewing import chromium  # noqa: E402


def main():
    pixels = skimage.data.retina()
    analysis = retivas.analyze(pixels)
    wider = widen(retivas.analyze(widen(analysis)))
    above = (np.arange(len(pixels)) < analysis.landmarks.disc.row)[:, None, None]
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        Image.fromarray(pixels).save(folder / "2024.png")
        Image.fromarray(np.where(above, wider, pixels)).rotate(4, Image.BICUBIC).save(folder / "2025.png")
        (folder / "study.csv").write_text("image,subject,visit\n2024.png,demo,1\n2025.png,demo,2\n")
        retivas.analyze_cohort(manifest=folder / "study.csv", out=folder / "out", workers=1)
        retivas.compare(folder / "out", workers=1)
        page = browser.new_page(viewport={"width": 1240, "height": 760})
        page.goto(write_changes_page(folder / "out").as_uri())
        page.wait_for_selector("#stage svg g")
        page.screenshot(path=ROOT / "docs/pictures/change-between-visits.jpg", quality=80)


if __name__ == "__main__":
    main()
