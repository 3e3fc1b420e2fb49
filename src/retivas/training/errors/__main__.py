"""Fit the models of error and framing to the `training` rows of manifests of repeats, and write them."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from retivas.analysis.result import Analysis
from retivas.core.types import Findings
from retivas.datasets import open_dataset
from retivas.measure.uncertainty import fitted
from retivas.pipeline import analyze
from retivas.study.registration import register
from retivas.training.errors.framing import Cut, cut_copies, fit_framing, losses
from retivas.training.errors.spoiling import spoilt
from retivas.training.errors.variance import Pair, fit_variances, observe

_SPOILT, _COPY_WEIGHT = 3, 0.15
"""Copies of each eye, and the weight of one. They show how errors grow, but share too much to show their floor."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repeats", nargs="+", type=Path, help="manifests with image, subject, eye and split")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)

    images = defaultdict(list)
    for path in options.repeats:
        for example in open_dataset(path).training:
            images[path, example.subject, example.eye].append(example.image)
    pairs: list[Pair] = []
    cuts: list[Cut] = []
    framed: list[tuple[Findings, list[Findings]]] = []
    for number, paths in enumerate(images.values(), 1):
        analyses = [analyze(path) for path in paths]
        first = analyses[0].findings
        pairs += [*_repeats([analysis.findings for analysis in analyses]), *_spoilt(analyses[0], random)]
        copies = list(cut_copies(first, random))
        cuts += losses(first, copies)
        framed += [(first, copies[:3])] * bool(copies)
        print(f"eyes: {number}/{len(images)}", file=sys.stderr)

    # The error of the correction for framing is seen once that correction is in place.
    framing = fitted()["framing"] = fit_framing(cuts)
    for whole, copies in framed:
        before = observe(whole)
        pairs += [Pair(before, observe(copy), 0, _COPY_WEIGHT) for copy in copies]
    options.output.write_text(json.dumps({"variance": fit_variances(pairs), "framing": framing}, indent=1) + "\n")


def _repeats(photographs: Sequence[Findings]) -> Iterator[Pair]:
    for (one, before), (other, after) in combinations([(found, observe(found)) for found in photographs], 2):
        if one.frame.source_shape == other.frame.source_shape:
            yield Pair(before, after, 0, 2 / len(photographs))
        elif match := register(one, other):
            yield Pair(before, after, np.log(match.scale), 2 / len(photographs))


def _spoilt(analysis: Analysis, random: np.random.Generator) -> Iterator[Pair]:
    fundus, disc = analysis.fundus, analysis.landmarks.disc
    if fundus and disc:
        before = observe(analysis.findings)
        for _ in range(_SPOILT):
            copy = spoilt(fundus.pixels, fundus.field, disc.diameter_px, random)
            yield Pair(
                before, observe(analyze(copy).findings), np.log(len(copy) / len(fundus.pixels)), _COPY_WEIGHT, True
            )


if __name__ == "__main__":
    main()
