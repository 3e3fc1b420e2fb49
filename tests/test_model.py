"""The shipped model: its scores against labels, what it refuses, what it cannot see, and the files it opens."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import alterations
import cv2
import numpy as np
import onnx
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

import retivas
from retivas import UsageError
from retivas.core.flags import Flag
from retivas.datasets import open_dataset
from retivas.evaluation import scoring
from retivas.evaluation.predictions import from_model
from retivas.fundus import prepare
from retivas.gate import refusal
from retivas.images import read_photograph
from retivas.landmarks import find_landmarks
from retivas.model import BUNDLED, CARD_KEY, load_model
from retivas.segment import segment
from retivas.segment.inputs import window
from retivas.segment.normalise import VESSEL_BACKGROUND, normalised
from retivas.training.default import stored


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


@pytest.fixture(scope="module")
def eye(retina):
    return alterations.resized(retina, 1000)


@pytest.fixture(scope="module")
def clean(eye):
    return segment(prepare(eye), load_model())


@pytest.mark.parametrize(
    ("name", "group", "score", "floor"),
    [
        ("DRIVE", "field", "dice", 0.80),
        ("CHASE_DB1", "field", "dice", 0.79),
        ("STARE", "field", "dice", 0.78),
        ("HRF-AV", "av", "accuracy", 0.96),
        ("RITE", "av", "accuracy", 0.94),
        ("AVRDB", "av", "accuracy", 0.91),
    ],
)
def test_scores_against_peoples_labels(data, name, group, score, floor):
    dataset = open_dataset(data / name)
    evaluation = scoring.evaluate(replace(dataset, examples=dataset.test[::4]), from_model(load_model()))
    assert not any(image.in_training for image in evaluation.images)
    assert evaluation.means[group][score].mean > floor


def test_real_pictures_of_other_kinds_are_refused_and_clinic_photographs_are_not(data):
    def refused(paths):
        return [refusal(prepare(read_photograph(path).pixels), load_model()) is not None for path in paths]

    assert np.mean(refused(sorted(data.glob("out-of-scope/*/*"))[::3])) > 0.9
    assert not any(refused([example.image for example in open_dataset(data / "GRAPE/repeats.csv").test[::6]]))


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: alterations.blurred(pixels, 1.4),
        lambda pixels: alterations.sharpened(pixels, 2),
        lambda pixels: alterations.resized(pixels, 512),
        alterations.compressed,
        alterations.equalised,
        alterations.with_lashes,
    ],
    ids=["blurred", "sharpened", "small", "compressed", "equalised", "lashes"],
)
def test_the_mask_neither_swells_nor_shrinks(eye, clean, change):
    fundus = prepare(change(eye))
    found = segment(fundus, load_model())
    assert found.mask[fundus.field].mean() == pytest.approx(clean.mask[clean.fundus.field].mean(), rel=0.1)
    assert refusal(fundus, load_model()) is None


def test_lashes_are_not_vessels(eye, clean):
    found = segment(prepare(alterations.with_lashes(eye)), load_model())
    bare = (alterations.lash_shadows(eye.shape) > 0.5) & (cv2.dilate(clean.mask.view(np.uint8), np.ones((7, 7))) == 0)
    assert found.mask[bare & clean.fundus.field].mean() < 0.03


@pytest.mark.parametrize("change", [alterations.shadowed, alterations.flared])
def test_a_shadow_or_flare_is_not_visible_retina(eye, clean, change):
    found, depth = segment(prepare(change(eye)), load_model()), alterations.lower_part(eye.shape)
    visible, field = found.frame.resized(len(found.visible)).to_source(found.visible) > 0.5, clean.fundus.field
    assert visible[field & (depth == 1)].mean() < 0.15
    assert visible[field & (depth == 0)].mean() > 0.9


def test_a_clear_retina_without_vessels_is_visible(eye, clean):
    found = segment(prepare(alterations.without_lower_vessels(eye, clean.mask)), load_model())
    lower = clean.fundus.field & (alterations.lower_part(eye.shape) == 1)
    assert found.mask[lower].mean() < 0.25 * clean.mask[lower].mean()
    assert (found.frame.resized(len(found.visible)).to_source(found.visible) > 0.5)[lower].mean() > 0.8


@pytest.mark.parametrize(
    ("change", "flags"),
    [
        (alterations.red_free, [None]),
        (lambda pixels: pixels[170:-170, 170:-170], [None]),
        (lambda pixels: pixels // 6, [None]),
        (lambda pixels: pixels[::-1], [None]),
        (alterations.graham, [Flag.PROCESSED]),
        (alterations.angiogram, [Flag.ANGIOGRAM]),
        (lambda pixels: np.hstack([pixels, pixels]), [Flag.SEVERAL_FIELDS]),
        (lambda pixels: skimage.data.astronaut(), [Flag.NOT_FUNDUS, Flag.OUTER_EYE]),
    ],
    ids=["red-free", "borderless", "dark", "flipped", "graham", "angiogram", "two", "portrait"],
)
def test_the_gate_names_the_kind(eye, change, flags):
    note = refusal(prepare(change(eye)), load_model())
    assert (note and note.flag) in flags


@pytest.mark.parametrize(
    ("turn", "given_eye", "eye_reported", "doubt"),
    [
        (np.s_[:, :], None, "left", None),
        (np.s_[:, ::-1], None, "right", None),
        (np.s_[::-1, ::-1], None, None, Flag.UPSIDE_DOWN),
        (np.s_[::-1, ::-1], "left", "left", Flag.UPSIDE_DOWN),
        (np.s_[:, :], "right", "right", Flag.EYE_CONTRADICTED),
        (np.s_[:, :], "left", "left", None),
    ],
)
def test_the_eye_is_right_or_blank_and_a_given_one_is_kept(eye, turn, given_eye, eye_reported, doubt):
    found = find_landmarks(prepare(eye[turn]), load_model(), eye=given_eye)
    assert found.eye == eye_reported
    assert [note.flag for note in found.notes if note.flag is not Flag.NO_EYE] == ([doubt] if doubt else [])


def test_real_photographs_without_a_fovea_are_told_upside_down(data):
    told = []
    for example in open_dataset(data / "ORDS").test[::3]:
        pixels = read_photograph(example.image).pixels
        told.append([find_landmarks(prepare(shown), load_model()).eye for shown in (pixels, pixels[::-1, ::-1])])
    upright, turned = np.not_equal(told, None).mean(axis=0)
    assert upright > 0.7 and turned < 0.15


@given(st.integers(0, 500), st.integers(1, 500), st.booleans())
def test_the_window_holds_the_whole_field(start, length, upright):
    field = np.zeros((1024, 1024), bool)
    field[start : start + length, 3:] = True
    field = field if upright else field.T
    part = field[window(field)]
    assert part.sum() == field.sum() and part.shape[0] % 64 == part.shape[1] % 64 == 0
    assert min(part.shape) < length + 64


@pytest.mark.parametrize("turns", [0, 1])
def test_vessels_stay_in_place_in_a_field_that_is_cut(eye, clean, turns):
    found = segment(prepare(np.rot90(eye[130:-110], turns)), load_model())
    probability = np.rot90(found.probability, -turns)
    assert dice(probability > found.threshold, clean.mask[130:-110]) > 0.88
    assert np.hypot(*cv2.phaseCorrelate(clean.probability[130:-110], probability.copy())[0]) < 0.3


def test_normalising_removes_exposure_and_whatever_lies_outside_the_field(eye):
    field = np.hypot(*(np.indices((320, 320)) - 160)) < 150
    picture = np.dstack([eye[300:620, 400:720], field * np.uint8(255)])
    darker = np.where(field[..., None], picture * (0.7, 0.7, 0.7, 1), (255, 9, 0, 0)).round().astype(np.uint8)
    first, second = (normalised(one, VESSEL_BACKGROUND)[0] for one in (picture, darker))
    assert not second[~field].any() and np.allclose(first[field, 3], 1)
    assert np.abs(first - second)[field, 1].mean() < 0.2 * np.abs(first[field, 1]).mean()


def test_the_weights_are_small_and_cannot_saturate_a_processor_without_vnni():
    assert sum(load_model(name).path.stat().st_size for name in BUNDLED) < 10e6
    branches = [part.g for node in onnx.load(load_model().path).graph.node for part in node.attribute]
    stored_integers = [t for branch in branches for t in branch.initializer if t.data_type == onnx.TensorProto.INT8]
    assert len(stored_integers) > 80
    assert 2 * 255 * max(np.abs(onnx.numpy_helper.to_array(t).astype(int)).max() for t in stored_integers) < 2**15


def test_opening_a_model_imports_nothing_heavy():
    code = "import sys, retivas.model as m; m.load_model().card; print({'numpy', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("number", "message"), [(1, "adapt the bundled model again"), (99, "newer retivas")])
def test_a_card_of_another_format_is_refused(tmp_path, number, message):
    model = onnx.ModelProto()
    onnx.helper.set_model_props(model, {CARD_KEY: replace(load_model().card, format=number).to_json()})
    onnx.save(model, tmp_path / "old.onnx")
    with pytest.raises(UsageError, match=message):
        load_model(tmp_path / "old.onnx")


@pytest.mark.parametrize("kept", [slice(0, 0), slice(0, 100_000), slice(0, -50), slice(100_000, None)])
def test_a_damaged_model_file_is_refused(tmp_path, eye, kept):
    (tmp_path / "cut.onnx").write_bytes(load_model().path.read_bytes()[kept])
    with pytest.raises(UsageError, match=r"cut\.onnx"):
        retivas.analyze(eye, model=tmp_path / "cut.onnx")


def test_the_model_of_release_0_5_still_runs_and_can_be_read_for_adapting(tmp_path, eye, clean):
    show = ["git", "show", "80a0234:src/retivas/models/default.onnx"]
    shown = subprocess.run(show, cwd=Path(__file__).parent, capture_output=True, check=False)
    if shown.returncode:
        pytest.skip("the repository's history is not at hand")
    (tmp_path / "old.onnx").write_bytes(shown.stdout)
    old = load_model(tmp_path / "old.onnx")
    analysis = retivas.analyze(eye, model=old)
    assert old.card.format == 2 and load_model().card.training["init"] == old.sha256
    assert analysis.status == "ok" and analysis.landmarks.eye == "left" and analysis.segmentation.visible is None
    assert dice(analysis.vessels, clean.mask) > 0.8
    assert refusal(prepare(alterations.graham(eye)), old).flag is Flag.PROCESSED
    theirs, ours = stored.read(old), stored.read(load_model())
    assert theirs.gate is None and theirs.vessels.shape == replace(ours.vessels.shape, visibility=False)
    exact, rounded = (networks.outliner.encoder.conv1.weight for networks in (theirs, ours))
    assert (exact - rounded).abs().max() < exact.abs().max() / 120
