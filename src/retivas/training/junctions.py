"""Fit how likely two segments that meet are to be of one class, from eyes whose arteries and veins are labelled.

python -m retivas.training.junctions DATA... -o junctions.json
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.special import expit

from retivas.artery_vein import classify_by_vote_of_map, with_given_classes
from retivas.artery_vein.consensus import crossing_at_ends
from retivas.artery_vein.ties import WAYS, meetings
from retivas.core.vessels import Label
from retivas.datasets import Example, open_dataset
from retivas.images import read_av
from retivas.pipeline import analyze

_DAMPING = 0.8
"""Neighbouring ties are not independent, so each is believed a little less than the regression says."""
_NEWTON_STEPS = 12


def labelled_meetings(example: Example) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the model's segments that meet and that the label classes: the way, the signs, and whether they agree."""
    analysis = analyze(example.image)
    found, graph = analysis.segmentation, analysis.graph
    assert found is not None and example.av is not None
    truth = with_given_classes(found, read_av(example.av))
    assert truth.artery is not None
    segments, ways, signs = meetings(graph, crossing_at_ends(graph, found.crossing, found.frame))
    classes = classify_by_vote_of_map(graph, truth.artery, found.frame).label[segments]
    known = (classes != Label.UNCLASSIFIED).all(axis=1)
    return ways[known], signs[known], classes[known, 0] == classes[known, 1]


def logistic_regression(signs: np.ndarray, same: np.ndarray) -> np.ndarray:
    """The weights of (N, M) signs, with a unit ridge."""
    weights = np.zeros(signs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = expit(signs @ weights)
        curvature = signs.T * (chance * (1 - chance)) @ signs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, signs.T @ (same - chance) - weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    examples = [example for path in options.data for example in open_dataset(path).training if example.av]
    ways, signs, same = map(np.concatenate, zip(*map(labelled_meetings, examples), strict=True))
    fitted = {
        name: _DAMPING * logistic_regression(signs[ways == way], same[ways == way]) for way, name in enumerate(WAYS)
    }
    options.output.write_text(json.dumps({name: row.round(2).tolist() for name, row in fitted.items()}) + "\n")


if __name__ == "__main__":
    main()
