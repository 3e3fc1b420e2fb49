"""The shipped model: its scores against labels, what it refuses, what it cannot see, and the files it opens."""

import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import alterations
import cv2
import diseased
import drawn_sets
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
from retivas.model.adapter import borrowed
from retivas.model.networks import Networks
from retivas.model.normalise import VESSEL_BACKGROUND, normalised
from retivas.model.views import window
from retivas.segment import segment
from retivas.training.default import stored
from retivas.training.default.adapt import adapt

RELEASE_0_5, RELEASE_0_6 = "80a0234:src/retivas/models/default.onnx", "73cd013:src/retivas/model/weights/default.onnx"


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
    for table, step in (("GRAPE/repeats.csv", 12), ("PALM/discs.csv", 4)):
        assert not any(refused([example.image for example in open_dataset(data / table).test[::step]]))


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


@pytest.mark.parametrize("paint", [(150, 45, 30), (70, 20, 15), (250, 225, 170), (245, 215, 70)], ids=str)
def test_blood_a_scar_or_a_plaque_is_neither_seen_retina_nor_vessel(eye, clean, paint):
    patch = diseased.oval(eye.shape, (290, 420), (70, 100))
    found = segment(prepare(diseased.covered(eye, patch, paint)), load_model())
    visible = found.frame.resized(len(found.visible)).to_source(found.visible) > 0.5
    assert visible[patch > 0.9].mean() < 0.1 and visible[clean.fundus.field & (patch == 0)].mean() > 0.93
    beside_vessels = cv2.dilate(clean.mask.view(np.uint8), np.ones((5, 5))) > 0
    assert found.mask[(patch > 0.05) & ~beside_vessels].mean() < 0.01


def test_a_thin_haemorrhage_hides_nothing(eye, clean):
    patch = diseased.oval(eye.shape, (290, 420), (70, 100))
    found = segment(prepare(alterations.as_bytes(eye * (1 - patch[..., None] * (0.1, 0.3, 0.25)))), load_model())
    assert (found.frame.resized(len(found.visible)).to_source(found.visible) > 0.5)[patch > 0.9].mean() > 0.9
    assert dice(found.mask[patch > 0.5], clean.mask[patch > 0.5]) > 0.85


def test_pale_arteries_are_found(eye, clean):
    arteries = clean.mask & (clean.frame.to_source(clean.artery) > 0.5)
    found = segment(prepare(diseased.with_pale(eye, arteries, clean.mask)), load_model())
    wide = cv2.erode(arteries.view(np.uint8), np.ones((4, 4))) > 0
    assert found.mask[wide].mean() > 0.85


def test_the_stages_share_one_run_of_the_vessel_network_and_let_go_of_it(eye, monkeypatch):
    runs, vessels = [], Networks.vessels
    monkeypatch.setattr(Networks, "vessels", lambda *given: runs.append(1) or vessels(*given))
    fundus = prepare(eye)
    find_landmarks(fundus, load_model()), refusal(fundus, load_model())
    kept = weakref.ref(segment(fundus, load_model()).vessel)
    del fundus
    assert len(runs) == 1 and kept() is None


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


def released(folder, where):
    shown = subprocess.run(["git", "show", where], cwd=Path(__file__).parent, capture_output=True, check=False)
    if shown.returncode:
        pytest.skip("the repository's history is not at hand")
    (folder / "old.onnx").write_bytes(shown.stdout)
    return load_model(folder / "old.onnx")


@pytest.mark.parametrize("where", [RELEASE_0_5, RELEASE_0_6])
def test_a_model_of_an_earlier_release_keeps_its_vessels_and_gains_what_it_lacks(tmp_path, eye, clean, where):
    old, today = released(tmp_path, where), find_landmarks(clean.fundus, load_model())
    analysis = retivas.analyze(eye, model=old)
    assert analysis.status == "ok" and analysis.landmarks.eye == "left"
    assert 0.82 < dice(analysis.vessels, clean.mask) < 0.99
    assert np.array_equal(analysis.segmentation.visible, clean.visible)
    assert analysis.landmarks.disc.diameter_px == pytest.approx(today.disc.diameter_px, rel=0.06)
    assert analysis.landmarks.cup.ratio == pytest.approx(today.cup.ratio, abs=0.06)
    assert refusal(prepare(alterations.graham(eye)), old).flag is Flag.PROCESSED
    assert stored.read(old).vessels.shape == replace(
        stored.read(load_model()).vessels.shape, visibility=old.card.format > 2
    )


def test_an_earlier_model_keeps_the_outliner_that_its_owner_taught_also_when_adapted_again(tmp_path, clean):
    model = onnx.load(released(tmp_path, RELEASE_0_6).path)
    card = load_model(tmp_path / "old.onnx").card
    assert load_model().card.training["init"] == load_model(tmp_path / "old.onnx").sha256
    assert borrowed(card)[:2] == ["landmarks", "outlines"]
    branches = [part.g for node in model.graph.node for part in node.attribute]
    (bias,) = (t for branch in branches for t in branch.initializer if t.name == "close_up/network.head.bias")
    bias.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(bias) - 1, bias.name))  # smaller discs
    taught = replace(card, training={"from": load_model().card.training["init"], "outlines": "150 steps of 8"})
    onnx.helper.set_model_props(model, {CARD_KEY: taught.to_json()})
    onnx.save(model, tmp_path / "theirs.onnx")
    clinic = drawn_sets.lay_out(tmp_path / "clinic", list("ab"), "images/{}.png", "labels/{}.png")
    again = adapt([open_dataset(clinic)], load_model(tmp_path / "theirs.onnx"), tmp_path / "again.onnx", steps=1)
    assert again.settings["borrowed"] == ["cup", "visibility"]
    ours, theirs, adapted = (
        find_landmarks(clean.fundus, load_model(name))
        for name in ("default", tmp_path / "theirs.onnx", tmp_path / "again.onnx")
    )
    assert max(theirs.disc.diameter_px, adapted.disc.diameter_px) < 0.95 * ours.disc.diameter_px
    assert adapted.disc.diameter_px == pytest.approx(theirs.disc.diameter_px, rel=0.06) and adapted.cup is not None
