"""Fit the width model to drawings and to the `training` rows of some manifests, and write its weights."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from retivas.datasets import open_dataset
from retivas.graph.width_model import bundled_weights
from retivas.pipeline import analyze
from retivas.training.widths.drawn import drawing
from retivas.training.widths.fit import fit
from retivas.training.widths.real import eye_views
from retivas.training.widths.residual import fit_residual, residuals

_CALIBRATION_STEP = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="data sets or manifests; one photograph of each eye is used")
    parser.add_argument("--repeats", nargs="*", default=[], type=Path, help="manifests of eyes seen again on one day")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--drawings", type=int, default=12_000)
    parser.add_argument("--steps", type=int, default=45_000)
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
    calibrate(weights, [paths[0] for paths in images.values()][::_CALIBRATION_STEP], options.seed)
    np.savez_compressed(options.output, allow_pickle=False, **weights)


def calibrate(weights: dict[str, np.ndarray], photographs: list[Path], seed: int) -> None:
    """Add to `weights` the bias that is left when the whole analysis uses them."""
    weights["residual_bias"] = np.zeros(2, np.float16)
    bundled_weights().update({name: array.astype(np.float32) for name, array in weights.items()})
    random, analyses = np.random.default_rng(seed), map(analyze, photographs)
    rows = [row for one in analyses if one.status == "ok" and one.landmarks.disc for row in residuals(one, random)]
    weights["residual_bias"] = fit_residual(np.array(rows))


def _report(stage: str, done: int, total: int) -> None:
    if done % max(total // 10, 1) == 0:
        print(f"{stage}: {done}/{total}", file=sys.stderr)


if __name__ == "__main__":
    main()
