"""Fit the uncertainty of a change to the `training` rows of manifests of same-day repeats, and write it."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from retivas.analysis.result import Analysis
from retivas.datasets import open_dataset
from retivas.pipeline import analyze
from retivas.study.cameras import same_size
from retivas.study.change.measure import Change
from retivas.study.change.uncertainty import WEIGHTS_FILE, Estimate
from retivas.study.registration import Centrelines, register
from retivas.training.errors.spoiling import spoilt
from retivas.training.errors.variance import most_likely

_COPY_WEIGHT = 0.2
"""Of a pair in which one photograph was spoilt. Such pairs show how errors grow in poor photographs."""
_BLUR_UNKNOWN = {"crae": 0.045, "crve": 0.03, "avr": 0.02, "width": 0.035, "vessel_width": 0.06}
"""What the widths of release 0.5.0 add. On MEXICO-DME, their changes of the first three are 4.8, 3.3 and 3.1%."""

Weights = dict[str, dict[str, float]]
Seen = list[tuple[float, Estimate]]
"""Changes between photographs of one eye, each with its weight."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repeats", nargs="+", type=Path, help="manifests with image, subject, eye and split")
    parser.add_argument("--cameras", type=Path, required=True, help="a manifest of eyes that several cameras saw")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)

    repeats: Seen = []
    for analyses in (eye for manifest in options.repeats for eye in _eyes(manifest)):
        repeats += [found for _, seen in _pairs(analyses) for found in seen]
        if (last := analyses[-1]).status == "ok" and last.landmarks.disc:
            copy = analyze(spoilt(last, random))
            repeats += [(_COPY_WEIGHT, found) for _, seen in _pairs([analyses[0], copy]) for _, found in seen]
    visits: dict[bool, Seen] = {True: [], False: []}
    for same_camera, seen in (pair for analyses in _eyes(options.cameras) for pair in _pairs(analyses)):
        visits[same_camera] += seen
    options.output.write_text(json.dumps(fit(repeats, visits[True], visits[False]), indent=1) + "\n")


def fit(repeats: Seen, one_camera: Seen, two_cameras: Seen) -> Weights:
    """Give each family's weights, from changes between repeats of one day, in which nothing has truly changed.

    A change of camera adds what pairs on two cameras have beyond those on one. Both kinds may be years apart, and
    their real change then cancels.
    """
    weights: Weights = {}
    for family, seen in sorted(_by_family(repeats).items()):
        rows = ((weight, found.log_ratio**2, found.terms) for weight, found in seen)
        weights[family] = {name: weight for name, weight in most_likely(*zip(*rows, strict=True)).items() if weight}
    for family, own in weights.items():
        one, two = (_unexplained(_by_family(seen)[family], own) for seen in (one_camera, two_cameras))
        own["other_camera"] = float(f"{max(two - max(one, 0), 0):.3g}")
        own |= {"blur_unknown": round(_BLUR_UNKNOWN[family] ** 2, 6)} if family in _BLUR_UNKNOWN else {}
    return weights


def _unexplained(seen: Seen, weights: dict[str, float]) -> float:
    """The mean square of changes beyond their variance. The surest changes say most about it."""
    squares = np.array([found.log_ratio**2 for _, found in seen])
    variances = np.array([sum(w * found.terms.get(name, 0) for name, w in weights.items()) for _, found in seen])
    trust = np.array([weight for weight, _ in seen]) / (variances + squares.mean()) ** 2
    return float(np.average(squares - variances, weights=trust))


def _by_family(seen: Seen) -> dict[str, Seen]:
    families = defaultdict(list)
    for weight, found in seen:
        families[found.family].append((weight, found))
    return families


def _eyes(manifest: Path) -> Iterator[list[Analysis]]:
    images = defaultdict(list)
    for example in open_dataset(manifest).training:
        images[example.subject, example.eye].append(example.image)
    for number, paths in enumerate(images.values(), 1):
        yield [analyze(path) for path in paths]
        sys.stderr.write(f"{manifest}: {number}/{len(images)} eyes\n")


def _pairs(analyses: Sequence[Analysis]) -> Iterator[tuple[bool, Seen]]:
    """For each two usable photographs: whether their fields are of one size, and all of their changes."""
    usable = [Centrelines(analysis.findings) for analysis in analyses if analysis.status == "ok"]
    for first, second in combinations(usable, 2):
        if registration := register(first, second):
            change = Change(registration)
            found = *change.found.values(), *(own for v in change.vessels for own in (v.width, v.tortuosity))
            # An eye's pairs together weigh as much as it has photographs, less one.
            seen = [(2 / len(usable), own) for own in found if isinstance(own, Estimate)]
            yield same_size(first.unit_px, second.unit_px), seen


if __name__ == "__main__":
    main()
