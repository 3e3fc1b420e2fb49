"""The whole analysis of a real photograph, however it is framed, and of things that are no photograph."""

import csv
import io
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data
import threadpoolctl
from PIL import Image

import retivas
from retivas import Label, store
from retivas.evaluation.scores import confusion_scores
from retivas.model import BUNDLED, load_model


def numbers(analysis, *names):
    row = store.values(analysis)
    return [row[name] for name in names]


def inside(analysis, pixels):
    return np.where(analysis.findings.field[..., None], np.clip(pixels, 0, 255), 0).astype(np.uint8)


def test_demo_photograph(retina_analysis):
    status, eye, disc_x, disc_y, fovea_x, fovea_y = numbers(
        retina_analysis, "status", "eye", "disc_x", "disc_y", "fovea_x", "fovea_y"
    )
    assert (status, eye) == ("ok", "left")
    assert [disc_x, disc_y, fovea_x, fovea_y] == pytest.approx([225, 640, 700, 700], abs=25)
    assert 0.07 < retina_analysis["vessel_density"] < 0.13
    assert 0.68 < retina_analysis["avr"] < 0.84
    assert not retina_analysis.vessels[~retina_analysis.findings.field].any()


def test_mirrored_photograph_gives_the_mirrored_result(retina, retina_analysis):
    mirrored = retivas.analyze(retina[:, ::-1])
    assert np.array_equal(mirrored.av[:, ::-1], retina_analysis.av)
    names = "avr", "crae_px", "tortuosity_artery", "fractal_dimension", "branching_angle_deg", "disc_y"
    assert numbers(mirrored, *names) == pytest.approx(numbers(retina_analysis, *names), rel=0.002)
    assert mirrored.landmarks.disc.column == pytest.approx(retina.shape[1] - 1 - retina_analysis.landmarks.disc.column)
    assert mirrored.landmarks.eye == "right"


@pytest.mark.parametrize(
    "change", [lambda p: np.pad(p, ((40, 301), (517, 9), (0, 0))), lambda p: p[..., ::-1]], ids=["padded", "swapped"]
)
def test_framing_and_channel_order_change_nothing(retina, retina_analysis, change):
    names = "avr", "crae_px", "vessel_density", "disc_diameter_px"
    assert numbers(retivas.analyze(change(retina)), *names) == pytest.approx(
        numbers(retina_analysis, *names), rel=0.005
    )


@pytest.mark.parametrize("gain", [(0.2, 0.2, 0.2), (1.8, 1, 1)], ids=["dark", "saturated red"])
def test_poorly_exposed_but_sharp_is_measured(retina, retina_analysis, gain):
    analysis = retivas.analyze(inside(retina_analysis, retina * gain + 0.5))
    assert analysis.status == "ok"
    assert confusion_scores(analysis.vessels, retina_analysis.vessels)["dice"] > 0.85


def test_no_border(retina, retina_analysis):
    middle = np.s_[230:1180, 230:1180]
    analysis = retivas.analyze(retina[middle])
    assert analysis.status == "ok"
    assert confusion_scores(analysis.vessels, retina_analysis.vessels[middle])["dice"] > 0.88


def test_grey_has_widths_but_no_classes(retina, retina_analysis):
    analysis = retivas.analyze(retina[..., 1])
    assert set(np.unique(analysis.av)) == {Label.BACKGROUND, Label.UNCLASSIFIED}
    assert not analysis.graph.colour_votes.any()
    assert numbers(analysis, "avr", "tortuosity_artery", "vessel_density_vein") == [None] * 3
    assert numbers(analysis, "width_px") == pytest.approx(numbers(retina_analysis, "width_px"), rel=0.08)
    assert "no colour" in numbers(analysis, "notes")[0]


def screenshot():
    page = np.full((700, 1100, 3), 245, np.uint8)
    page[:60] = 40, 60, 120
    for row in range(100, 680, 32):
        cv2.putText(page, f"Visit {row}: please see the attached table", (30, row), 0, 0.9, (20, 20, 20), 2)
    return page


UNGRADABLE = {
    "black": (lambda p: np.zeros_like(p), "black"),
    "blurred": (lambda p: cv2.GaussianBlur(p, (0, 0), 14), "blur"),
    "hazy": (lambda p: (0.07 * p + (170, 130, 110)).astype(np.uint8) * (p[..., :1] > 20), "haz"),
    "cat": (lambda p: skimage.data.chelsea(), "fundus"),
    "astronaut": (lambda p: skimage.data.astronaut(), "fundus"),
    "screenshot": (lambda p: screenshot(), "fundus"),
    "noise": (lambda p: np.random.default_rng(0).integers(256, size=(500, 500, 3), dtype=np.uint8), "fundus"),
}


@pytest.mark.parametrize("name", UNGRADABLE)
def test_ungradable_has_a_cause_and_no_number(retina, name):
    make, cause = UNGRADABLE[name]
    analysis = retivas.analyze(make(retina))
    assert analysis.status == "ungradable"
    assert cause in str(analysis.findings.quality.fault)
    assert all(measurement.value is None for measurement in analysis.measurements.values())
    assert {"vessels.png", "overlay.jpg"} <= store.analysis_files(analysis).keys()


def test_a_soft_photograph_is_measured_with_a_warning(retina, retina_analysis):
    soft = retivas.analyze(cv2.GaussianBlur(retina, (0, 0), 3.8))
    assert soft.status == "ok" and "soft" in numbers(soft, "notes")[0]
    assert "soft" not in numbers(retina_analysis, "notes")[0]


def test_a_low_score_names_its_own_sign(retina):
    hazy = retivas.analyze((0.13 * retina + (148, 104, 88)).astype(np.uint8) * (retina[..., :1] > 20))
    assert hazy.findings.quality.score < 0.75
    assert {"hazy", "low_contrast"} & set(hazy.flags) and not {"blurred", "soft"} & set(hazy.flags)


def test_a_noisy_photograph_is_measured_with_a_warning(retina, retina_analysis):
    grain = np.random.default_rng(0).normal(0, 22, retina.shape) * (retina[..., :1] > 20)
    noisy = retivas.analyze((retina + grain).clip(0, 255).astype(np.uint8))
    assert noisy.status == "ok" and "noisy" in numbers(noisy, "notes")[0]
    assert "noisy" not in numbers(retina_analysis, "notes")[0]


def test_a_given_map_is_measured_whatever_the_quality(retina, retina_analysis):
    given = retivas.images.AV_COLOURS[retina_analysis.av]
    analysis = retivas.analyze(UNGRADABLE["hazy"][0](retina), av_mask=given)
    assert analysis.status == "ok" and analysis.findings.quality.score < 0.5
    assert np.array_equal(analysis.av, retina_analysis.av)


def test_no_disc_in_view_is_blank(retina):
    analysis = retivas.analyze(retina[260:1150, 480:1150])
    assert analysis.landmarks.disc is None
    assert numbers(analysis, "avr", "eye") == [None, None]
    assert analysis.measurements["vessel_density"].value > 0


def test_mask_of_another_size_names_both(retina):
    with pytest.raises(retivas.InputError, match=r"vessel mask is 90 x 80.*1411 x 1411"):
        retivas.analyze(retina, vessel_mask=np.ones((80, 90), bool))


def test_dae_model_finds_the_same_vessels(retina, retina_analysis):
    analysis = retivas.analyze(retina, model="dae")
    assert confusion_scores(analysis.vessels, retina_analysis.vessels)["dice"] > 0.7
    assert analysis["avr"] == pytest.approx(retina_analysis["avr"], rel=0.08)


def test_files_hold_the_analysis(tmp_path, retina_analysis):
    files = store.analysis_files(retina_analysis, probability=True)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert np.array_equal(Image.open(tmp_path / "vessels.png"), retina_analysis.vessels * 255)
    assert (np.asarray(Image.open(tmp_path / "av.png"))[retina_analysis.av == Label.ARTERY] == (255, 0, 0)).all()
    assert np.asarray(Image.open(tmp_path / "probability.png"))[retina_analysis.vessels].mean() > 150
    segments = list(csv.DictReader(io.StringIO(files["segments.csv"].decode())))
    assert [row["class"] == "artery" for row in segments] == (retina_analysis.graph.label == Label.ARTERY).tolist()
    assert json.loads(files["result.json"])["provenance"]["model_sha256"] == load_model().sha256
    assert store.values(store.read_analysis(tmp_path)) == store.values(retina_analysis)


def test_burnt_in_text_is_in_no_picture(retina):
    named = cv2.putText(retina.copy(), "DOE", (10, 90), 0, 3, (255, 255, 255), 8)
    files = store.analysis_files(retivas.analyze(named))
    for name in ("vessels.png", "photo.jpg", "overlay.jpg"):
        assert np.asarray(Image.open(io.BytesIO(files[name])))[:110, :220].max() < 8


def test_analysing_imports_neither_torch_nor_dask_nor_scipy():
    script = "import sys, retivas; retivas.analyze(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", script, f"{skimage.data.data_dir}/retina.jpg"], text=True
    ).split()
    assert "onnxruntime" in modules and not {"torch", "dask", "distributed", "scipy"} & set(modules)


def test_the_callers_threads_change_no_digit_and_are_given_back(retina, retina_analysis):
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = threadpoolctl.threadpool_info()
        widths = retivas.analyze(retina).graph.width_px
        assert threadpoolctl.threadpool_info() == before
    assert np.array_equal(widths, retina_analysis.graph.width_px, equal_nan=True)


def test_bundled_models_are_small_and_credit_their_data():
    models = [load_model(name) for name in BUNDLED]
    assert sum(model.path.stat().st_size for model in models) < 15e6
    for model in models:
        assert model.card.data and all(row["credit"] and row["terms"] for row in model.card.data)
        assert "STARE" not in {row["name"] for row in model.card.data}


def test_a_squeezed_frame_is_measured_round_and_reported_in_its_own_pixels(tmp_path, retina, retina_analysis):
    squeezed = cv2.resize(retina, (1000, 1411), interpolation=cv2.INTER_AREA)
    analysis = retivas.analyze(squeezed)
    assert analysis.status == "ok" and "unsqueezed" in analysis.flags
    names = "avr", "crae_px", "crve_px", "disc_diameter_px", "disc_y", "fovea_y"
    assert numbers(analysis, *names) == pytest.approx(numbers(retina_analysis, *names), rel=0.03)
    assert analysis["fovea_x"] == pytest.approx(retina_analysis["fovea_x"] * 1000 / 1411, abs=10)
    narrow = cv2.resize(retina_analysis.av, (1000, 1411), interpolation=cv2.INTER_NEAREST_EXACT) > 0
    assert confusion_scores(analysis.vessels, narrow)["dice"] > 0.9
    for name, content in store.analysis_files(analysis, probability=True).items():
        (tmp_path / name).write_bytes(content)
    assert {Image.open(path).size for path in tmp_path.glob("*.png")} == {(1000, 1411)}
    assert np.array_equal(store.read_analysis(tmp_path).findings.av, analysis.findings.av)

    given = retivas.analyze(squeezed, vessel_mask=narrow, disc=(160, 640, 200), fovea=(500, 700))
    assert numbers(given, "disc_x", "disc_y", "fovea_x") == [160, 640, 500]
    assert confusion_scores(given.vessels, narrow)["dice"] > 0.999


def test_a_given_cup_gives_its_height_over_the_discs_and_is_stored(tmp_path, retina):
    disc, cup = (
        cv2.ellipse(np.zeros_like(retina), (225, 640), axes, 0, 0, 360, (255,) * 3, -1)
        for axes in [(90, 100), (60, 40)]
    )
    analysis = retivas.analyze(retina, disc_mask=disc, cup_mask=cup)
    assert numbers(analysis, "cup_disc_ratio", "cup_disc_ratio_sd") == [pytest.approx(0.4, abs=0.01), None]
    for name, content in store.analysis_files(analysis).items():
        (tmp_path / name).write_bytes(content)
    assert dict(store.read_analysis(tmp_path)) == dict(analysis)
    with pytest.raises(retivas.InputError, match="cup"):
        retivas.analyze(retina, disc_mask=disc, cup_mask=np.roll(cup, 500, axis=1))
