"""The command that fits the probabilities and the error models."""

from copy import deepcopy

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.special import expit

from retivas.core.fitted import fitted
from retivas.datasets import Example
from retivas.training.errors.__main__ import fit_errors
from retivas.training.errors.causes import fit_causes
from retivas.training.errors.eyes import eye_of
from retivas.training.errors.logistic import most_likely_weights, yes_or_no
from retivas.training.errors.probabilities import fit_probabilities
from retivas.training.errors.variance import most_likely


def test_variances_are_recovered():
    random = np.random.default_rng(0)
    blur = random.uniform(0, 4, 6000)
    squares = random.normal(0, np.sqrt(1e-4 + 3e-4 * blur)) ** 2
    found = most_likely(np.ones(len(blur)), squares, [{"floor": 1, "blur": value} for value in blur])
    assert found == pytest.approx({"floor": 1e-4, "blur": 3e-4}, rel=0.2)


def test_logistic_weights_are_recovered():
    random = np.random.default_rng(0)
    signs = {"any": np.ones(5000), "length": random.normal(size=5000)}
    yes = random.random(5000) < expit(2 * signs["length"] - 1)
    assert most_likely_weights([yes_or_no(signs, 1.0 * yes, 1.0 * ~yes)]) == pytest.approx(
        {"any": -1, "length": 2}, abs=0.15
    )


def test_causes_are_recovered():
    causes = ["blur", "grain", "haze", "few_vessels"]
    weights = fit_causes([(cause, {name: float(name == cause) for name in causes}) for cause in causes * 5])
    assert [max(weights[f"cause_{cause}"].items(), key=lambda item: item[1])[0] for cause in causes] == causes


def test_every_model_is_fitted_from_the_repeats_and_copies_of_an_eye(retina, tmp_path):
    small = cv2.resize(retina, (700, 700), interpolation=cv2.INTER_AREA)
    turned = cv2.warpAffine(small, cv2.getRotationMatrix2D((350, 350), 6, 1), (700, 700), flags=cv2.INTER_CUBIC)
    for name, pixels in (("first", small), ("second", turned)):
        Image.fromarray(pixels).save(tmp_path / f"{name}.bmp")
    eye = eye_of([Example(path.stem, path) for path in sorted(tmp_path.iterdir())], np.random.default_rng(0))
    assert len({sight.kind for sight in eye.matches}) == 4
    assert all((matches[0].partner >= 0).mean() > 0.8 for s, matches in eye.matches.items() if s.kind == "photograph")
    bundled = deepcopy(fitted())
    try:
        fit_probabilities([eye])
        fit_errors([eye])
        found = deepcopy(fitted())
    finally:
        fitted().update(bundled)
    assert all(found[model].keys() == bundled[model].keys() for model in bundled)
    assert all(found["variance"][family].keys() == terms.keys() for family, terms in bundled["variance"].items())
    assert found["segment"] != bundled["segment"] and found["segment"]["network"] > 0.2
    assert found["parent"]["attached"] > 0 > found["parent"]["round_the_disc"]
