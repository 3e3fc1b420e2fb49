"""Fit the models of classes, of the table of vessels, of framing, of error and of its causes, and write their weights.

Only the training rows of each set are used. A set has artery/vein labels, or repeats that share a subject and an eye.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from retivas.core.fitted import fitted
from retivas.datasets import open_dataset
from retivas.measure.suite import Survey
from retivas.training.errors.causes import fit_causes
from retivas.training.errors.eyes import Eye, Sight, eye_of
from retivas.training.errors.framing import fit_framing, framed
from retivas.training.errors.probabilities import fit_probabilities
from retivas.training.errors.variance import Pair, fit_variances, observe

_COPY_WEIGHT = 0.15
"""Copies show how errors grow, but share too much with their original to show the floor."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    examples = defaultdict(list)
    for path in options.data:
        for example in open_dataset(path).training:
            examples[path, example.subject, example.eye].append(example)
    eyes = []
    for number, own in enumerate(examples.values()):
        eyes.append(eye_of(own, np.random.default_rng([options.seed, number])))
        print(f"eyes: {number + 1}/{len(examples)}", file=sys.stderr)
    fit_probabilities(eyes)
    fit_errors(eyes)
    fitted().update(fit_causes([case for eye in eyes for case in eye.causes]))
    options.output.write_text(json.dumps(fitted(), indent=1) + "\n")


def fit_errors(eyes: Sequence[Eye]) -> None:
    """Fit the allowance for framing into `fitted()`, and then the errors that remain."""
    pairs = [pair for eye in eyes for pair in _pairs(eye)]
    sights = {sight for pair in pairs for sight in pair[:2]}
    framed_alike = [
        pair
        for pair in pairs
        if pair[1].kind in ("photograph", "cut", "bled") and pair[0].has_disc and pair[1].has_disc
    ]
    views = {sight: framed(Survey(sight.findings())) for sight in {s for pair in framed_alike for s in pair[:2]}}
    fitted().update(fit_framing([(views[a], views[b], scale, weight) for a, b, scale, weight, _ in framed_alike]))
    seen = {sight: observe(sight.findings()) for sight in sights}
    fitted()["variance"] = fit_variances(
        Pair(seen[a], seen[b], scale, weight, b.kind, overlap) for a, b, scale, weight, overlap in pairs
    )


def _pairs(eye: Eye) -> Iterator[tuple[Sight, Sight, float, float, float]]:
    """A photograph and another sight, the logarithm of that one's scale, the pair's weight, and their overlap."""
    for sight, matches in eye.matches.items():
        for match in (match for match in matches if match.reference.kind == "photograph"):
            # One camera at one setting has one scale, and users compare its pixels as they are.
            log_scale = -match.log_scale * (sight.frame.source_shape != match.reference.frame.source_shape)
            overlap = float(match.shown.mean()) if len(match.shown) else 1.0
            if sight.kind not in ("photograph", "joined"):
                yield match.reference, sight, log_scale, _COPY_WEIGHT, overlap
            elif sight.kind == "photograph" and sight.name > match.reference.name:
                yield match.reference, sight, log_scale, 2 / (len(matches) + 1), overlap


if __name__ == "__main__":
    main()
