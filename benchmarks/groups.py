"""What `retivas summarize` says of groups whose vessels do not differ.

    python benchmarks/groups.py DATA RUNS

The photographs of DR-CLINIC are split at random, many times over. Then one half is blurred and shaded.
"""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from common import arguments, table
from PIL import Image

import retivas

SPLITS = 200
BLUR = 0.002
"""The standard deviation of the blur, as a share of the picture's height: about 1.3% of a disc's diameter."""


def degraded(path, random):
    """Blurred, and with a shadow that comes in from one side."""
    pixels = np.asarray(Image.open(path).convert("RGB"))
    rows, columns = np.ogrid[-1 : 1 : len(pixels) * 1j, -1 : 1 : pixels.shape[1] * 1j]
    turn = random.uniform(0, 2 * np.pi)
    light = (3 * (0.55 - rows * np.sin(turn) - columns * np.cos(turn))).clip(0.1, 1)
    return np.uint8(cv2.GaussianBlur(pixels, (0, 0), BLUR * len(pixels)) * light[..., None] + 0.5)


def main():
    parser = arguments(__doc__)
    parser.add_argument("runs", type=Path, help="the folder for the analyses")
    options, random = parser.parse_args(), np.random.default_rng(0)
    paths = sorted((options.data.resolve() / "DR-CLINIC/images").iterdir())
    halves = {f"split{n}": random.permutation(np.arange(len(paths)) % 2) for n in range(SPLITS)}
    people = {"id": [path.stem for path in paths], "image": paths, "age": random.integers(40, 80, len(paths))}
    rows, out = pd.DataFrame(people | halves), options.runs / "DR-CLINIC"
    retivas.analyze_cohort(manifest=rows, out=out, model=options.model, workers=1, tables_only=True)
    counts, alarms = Counter(), 0
    for split in halves:
        found = retivas.summarize(out, split, ["age"])
        alarms += any(factor.differs for factor in found.factors)
        for own in found.differences:
            counts.update({(own.measurement, "plain"): own.plain.clear, (own.measurement, "age"): own.adjusted.clear})
    names = list(dict.fromkeys(name for name, _ in counts))
    shares = {name: [100 * counts[name, model] / SPLITS for model in ("plain", "age")] for name in names}
    shares["all"] = np.mean(list(shares.values()), axis=0)
    lines = [[name, *(f"{share:.1f}" for share in own)] for name, own in shares.items()]
    table(["Measurement", "Intervals that exclude zero, %", "Adjusted, %"], lines)
    print(f"Splits in which the check for bias named something: {100 * alarms / SPLITS:.1f}%\n")

    rows, out = pd.DataFrame(people).assign(group=np.where(halves["split0"], "degraded", "clean")), Path(f"{out}-half")
    (folder := options.runs.resolve() / "degraded").mkdir(exist_ok=True)
    for place, row in rows[rows.group == "degraded"].iterrows():
        Image.fromarray(degraded(row.image, random)).save(path := folder / f"{row.id}.png", compress_level=1)
        rows.loc[place, "image"] = path
    retivas.analyze_cohort(manifest=rows, out=out, model=options.model, workers=1, tables_only=True)
    print(retivas.summarize(out, "group"))


if __name__ == "__main__":
    main()
