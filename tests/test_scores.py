import numpy as np
import pytest
from scipy import stats

from retivas.core.vessels import Label
from retivas.evaluation.av_scores import av_scores
from retivas.evaluation.scores import auc, confusion_scores, rates_at, summarise, vessel_scores


def test_confusion_scores_by_hand():
    label = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], bool)
    mask = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool)
    expected = {"se": 3 / 4, "sp": 4 / 6, "acc": 0.7, "dice": 6 / 9, "mcc": np.corrcoef(mask, label)[0, 1]}
    assert confusion_scores(mask, label) == pytest.approx(expected)


def test_an_empty_prediction_scores_zero_and_an_empty_label_is_undefined():
    label, empty = np.eye(9, dtype=bool), np.zeros((9, 9), bool)
    missed = vessel_scores(empty, label, ~empty)["field"]
    assert [missed[name] for name in ("se", "dice", "mcc", "cldice", "auc")] == [0, 0, 0, 0, None]
    nothing = vessel_scores(empty, empty, ~empty, np.zeros((9, 9)))["field"]
    assert [name for name, value in nothing.items() if value is not None] == ["sp", "acc"]


def test_auc_and_the_sweep_agree_with_their_definitions():
    random = np.random.default_rng(0)
    label = random.random(5000) < 0.2
    probability = (np.round(np.clip(random.normal(0.3 + 0.3 * label, 0.2), 0, 1) * 20) / 20).astype(np.float32)
    pairs = stats.mannwhitneyu(probability[label], probability[~label]).statistic
    assert auc(probability, label) == pytest.approx(pairs / label.sum() / (~label).sum())
    for threshold, rates in zip((0.25, 0.35), rates_at(probability, label, np.array([0.25, 0.35])).T, strict=True):
        assert rates == pytest.approx(list(confusion_scores(probability >= threshold, label).values())[:3])


def test_cldice_forgives_width_but_not_a_gap_and_the_field_limits_what_counts():
    label, mask, field = np.zeros((3, 20, 100), bool)
    label[9:12], mask[10], field[:, :50] = True, True, True
    assert vessel_scores(mask, label, field)["frame"]["dice"] == 0.5
    assert vessel_scores(mask, label, field)["frame"]["cldice"] > 0.98
    mask[:, 50:] = False
    scores = vessel_scores(mask, label, field)
    assert scores["frame"]["cldice"] == pytest.approx(2 / 3, abs=0.02)
    assert scores["field"]["cldice"] > 0.98


def test_the_interval_matches_theory_and_resamples_subjects():
    values = np.random.default_rng(1).normal(0.8, 0.05, 100).tolist()
    subjects = [f"{index:03}" for index in range(100)]
    once = summarise(values, subjects)
    assert once.high - once.low == pytest.approx(2 * 1.96 * np.std(values) / 10, rel=0.1)
    both_eyes = summarise([*values, *values, None], [*subjects, *subjects, "other"])
    assert (both_eyes.low, both_eyes.high, both_eyes.n) == pytest.approx((once.low, once.high, 200))
    assert summarise([0.5], ["a"]).low is None


def test_artery_vein_scores_by_hand():
    none, artery, vein, crossing, unclassified = Label
    label = np.array([[artery] * 5 + [vein] * 3 + [crossing, unclassified, none, artery]], np.uint8)
    called = [artery, artery, vein, unclassified, none, vein, vein, crossing, artery, vein, artery, vein]
    field = np.arange(12)[None] < 11
    assert av_scores(np.array([called], np.uint8), label, field)["av"] == pytest.approx(
        {"accuracy": 4 / 7, "detected": 7 / 8, "classified": 5 / 8, "dice_artery": 4 / 8, "dice_vein": 4 / 6}
    )


def test_the_widest_quarter_includes_ties_and_counts_only_classified_pixels():
    label = np.zeros((80, 400), np.uint8)
    label[5:8], label[15:20], label[30:39], label[50:59] = Label.ARTERY, Label.ARTERY, Label.VEIN, Label.VEIN
    predicted = label.copy()
    predicted[5:8], predicted[50:59] = Label.VEIN, Label.UNCLASSIFIED
    scores = av_scores(predicted, label, np.ones(label.shape, bool))
    assert scores["centreline_widest"] == pytest.approx({"accuracy": 1, "detected": 1, "classified": 0.5}, abs=0.01)
    assert scores["centreline_thinnest"]["accuracy"] == 0
