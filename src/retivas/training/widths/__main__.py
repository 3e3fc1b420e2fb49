"""Fit the width model to drawings and to the `training` rows of some manifests, and write its weights."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from retivas.datasets import open_dataset
from retivas.pipeline import analyze
from retivas.training.widths.drawn import drawing
from retivas.training.widths.fit import fit
from retivas.training.widths.real import eye_views


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="data sets or manifests; one photograph of each eye is used")
    parser.add_argument("--repeats", nargs="*", default=[], type=Path, help="manifests of eyes seen again on one day")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--drawings", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    images: dict[object, list[Path]] = defaultdict(list)
    for path in (*options.data, *options.repeats):
        for example in open_dataset(path).training:
            photographs = images[path, example.subject, example.eye]
            if path in options.repeats or not photographs:
                photographs.append(example.image)
    eyes = []
    for number, paths in enumerate(images.values()):
        analyses = [analysis for analysis in map(analyze, paths) if analysis.landmarks.disc]
        seen = [(analysis.fundus.pixels, analysis.findings) for analysis in analyses if analysis.fundus]
        if seen and (eye := eye_views(seen, options.seed + number)):
            eyes.append(eye)
        _report("reading eyes", number + 1, len(images))
    drawings = [drawing(options.seed * options.drawings + number) for number in range(options.drawings)]
    weights = fit(drawings, eyes, options.steps, options.seed, _report)
    np.savez_compressed(options.output, allow_pickle=False, **weights)


def _report(stage: str, done: int, total: int) -> None:
    if done % max(total // 10, 1) == 0:
        print(f"{stage}: {done}/{total}", file=sys.stderr)


if __name__ == "__main__":
    main()
