"""The commands that fit the width model, the junction weights and the error models."""

import numpy as np
import pytest
from scipy.special import expit

from retivas.graph import width_model
from retivas.training.errors.framing import cut_copies, fit_framing, losses
from retivas.training.errors.variance import Pair, fit_variances, most_likely, observe
from retivas.training.junctions import logistic_regression
from retivas.training.widths.drawn import drawing
from retivas.training.widths.fit import fit
from retivas.training.widths.real import eye_views


def mean_errors(weights, drawings):
    errors = []
    for one in drawings:
        seen = np.isfinite(one.view.log_width)
        correction = width_model.run(weights, one.view.features[seen], np.full((1, seen.sum()), 1 / seen.sum()))[0]
        errors.append(np.median((one.view.log_width - one.true_log_width)[seen] + correction))
    return np.abs(errors)


@pytest.fixture(scope="module")
def drawings():
    """Their seeds are beyond those that the bundled weights were fitted on."""
    return [one for one in map(drawing, range(10**6, 10**6 + 40)) if np.isfinite(one.view.log_width).sum() > 20]


def test_the_bundled_weights_beat_the_apparent_width_on_new_drawings(drawings):
    apparent = np.abs([np.nanmedian(one.view.log_width - one.true_log_width) for one in drawings])
    assert mean_errors(width_model.bundled_weights(), drawings).mean() < min(0.6 * apparent.mean(), 0.035)


def test_the_width_model_learns(drawings, retina, retina_analysis):
    eyes = [eye_views([(retina, retina_analysis.findings)], 0)]
    first, later = (fit(drawings, eyes, steps, 0, lambda *_: None) for steps in (5, 300))
    assert mean_errors(later, drawings).mean() < 0.5 * mean_errors(first, drawings).mean()


def test_variances_are_recovered():
    random = np.random.default_rng(0)
    blur = random.uniform(0, 4, 6000)
    squares = random.normal(0, np.sqrt(1e-4 + 3e-4 * blur)) ** 2
    found = most_likely(np.ones(len(blur)), squares, [{"floor": 1, "blur": value} for value in blur])
    assert found == pytest.approx({"floor": 1e-4, "blur": 3e-4}, rel=0.2)


def test_framing_and_variances_are_fitted_from_cut_copies(retina_analysis):
    whole = retina_analysis.findings
    copies = list(cut_copies(whole, np.random.default_rng(0)))
    framing = fit_framing(losses(whole, copies))
    assert min(framing["vein"]) >= 0 and sum(framing["vein"]) > 0.02
    variances = fit_variances(Pair(observe(whole), observe(copy), 0, 1) for copy in copies[:3])
    assert variances["crve"]["framing"] > 0 and "shadow" not in variances["crve"] and "shadow" in variances["density"]


def test_junction_weights_are_recovered():
    random = np.random.default_rng(0)
    signs = np.column_stack([np.ones(5000), random.normal(size=(5000, 2))])
    same = random.random(5000) < expit(signs @ (-1, 2, 0.5))
    assert logistic_regression(signs, same) == pytest.approx([-1, 2, 0.5], abs=0.15)
