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

    repeats = [[found for eye in _eyes(manifest) for found in _repeats(eye, random)] for manifest in options.repeats]
    visits: dict[bool, Seen] = {True: [], False: []}
    for same_camera, seen in (pair for analyses in _eyes(options.cameras) for pair in _pairs(analyses)):
        visits[same_camera] += seen
    options.output.write_text(json.dumps(fit(repeats, visits[True], visits[False]), indent=1) + "\n")


def fit(repeats: list[Seen], one_camera: Seen, two_cameras: Seen) -> Weights:
    """Give each family's weights, from each set's changes between repeats of one day, when nothing truly changed.

    The floor is then raised by the most that any set's changes have beyond weights that were fitted without it,
    as a user's camera is none of these. A change of camera adds what pairs on two cameras have beyond those on one.
    Both kinds may be years apart, and their real change then cancels. It adds at least a usual pair's variance.
    """
    weights: Weights = {}
    sets, cameras = list(map(_by_family, repeats)), (_by_family(one_camera), _by_family(two_cameras))
    for family in sorted(sets[0]):
        seen, lacking = [found for own in sets for found in own[family]], [0.0]
        for own in (own for own in sets if own[family]):
            others = [found for other in sets if other is not own for found in other[family]] or seen
            lacking.append(_unexplained(own[family], _most_likely(others)))
        terms = _most_likely(seen)
        terms["floor"] += max(lacking) / 2  # each of the two photographs has it
        one, two = (_unexplained(own[family], terms) for own in cameras)
        terms["other_camera"] = max(two - one, float(np.median(_variances(seen, terms))))
        terms["blur_unknown"] = _BLUR_UNKNOWN.get(family, 0) ** 2
        weights[family] = {name: float(f"{weight:.3g}") for name, weight in terms.items() if weight}
    return weights


def _most_likely(seen: Seen) -> dict[str, float]:
    return most_likely([weight for weight, _ in seen], _squares(seen), [found.terms for _, found in seen])


def _squares(seen: Seen) -> np.ndarray:
    return np.array([found.log_ratio**2 for _, found in seen])


def _variances(seen: Seen, weights: dict[str, float]) -> np.ndarray:
    return np.array([sum(weight * found.terms.get(name, 0) for name, weight in weights.items()) for _, found in seen])


def _unexplained(seen: Seen, weights: dict[str, float]) -> float:
    """The least variance to add, so that the changes' mean square is no more than theirs. Outliers are cut short."""
    squares, variances = _squares(seen), _variances(seen, weights)
    added = np.linspace(0, squares.mean(), 200)
    sizes = np.average(np.minimum(squares / (variances + added[:, None]), 9), axis=1, weights=[w for w, _ in seen])
    return float(added[sizes > 1].max(initial=0))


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


def _repeats(analyses: list[Analysis], random: np.random.Generator) -> Seen:
    """The changes among an eye's photographs, and from its first to a spoilt copy of its last."""
    seen = [found for _, changes in _pairs(analyses) for found in changes]
    if (last := analyses[-1]).status == "ok" and last.landmarks.disc:
        copy = analyze(spoilt(last, random))
        seen += [(_COPY_WEIGHT, found) for _, changes in _pairs([analyses[0], copy]) for _, found in changes]
    return seen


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
