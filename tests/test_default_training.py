"""The default recipe: its loop, its targets, its file, and adapting it."""

from dataclasses import replace
from functools import partial

import cv2
import drawn_sets
import numpy as np
import pytest
import torch

from retivas import Label, UsageError
from retivas.core.flags import Flag
from retivas.datasets import Example, open_dataset
from retivas.model import load_model
from retivas.model.card import REFUSED_KINDS
from retivas.segment import segment
from retivas.segment.inputs import GATE_SIZE, OVERVIEW_SIZE, reduced, with_margin
from retivas.segment.network import gate_logits, upside_down_logit
from retivas.training.checkpoints import Checkpoint
from retivas.training.default import corpus, stored
from retivas.training.default.adapt import adapt
from retivas.training.default.augment import close_up_crop, overview_crop, vessel_crop
from retivas.training.default.crops import Cropping, cut
from retivas.training.default.curriculum import Curriculum, crops_of
from retivas.training.default.degrade import Degrader
from retivas.training.default.fit import Stage, as_tensor, fit
from retivas.training.default.losses import map_loss
from retivas.training.default.network import Shape, UNet
from retivas.training.default.other_kinds import gate_example
from retivas.training.default.pseudo_labels import Prediction, predict, vessel_square
from retivas.training.default.recipe import train_default
from retivas.training.default.repeats import pooled
from retivas.training.default.squares import ARTERY, CROSSING, VESSEL, VISIBLE, Square, landmark_square, vessel_labels
from retivas.training.default.surroundings import disc_surroundings, upright_example

TINY = Shape((8, 8), (0, 1), (1,), 24)
CROPPING = Cropping(64, (0.8, 1.2), 0.3)
STAGE = Stage("tiny", 130, 2, (0.005, 0))
LOSS = partial(map_loss, emphasis=(1, 1, 1))
torch.set_num_threads(1)


def quiet(*_):
    pass


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def photo_of(path, pixels, **labels):
    return corpus.load([Example("a", drawn_sets.save(path, pixels), **labels)], quiet)[0]


@pytest.fixture(scope="module")
def square():
    pixels, av, field = (cv2.resize(part.view(np.uint8), (128, 128), interpolation=0) for part in drawn_sets.draw(0))
    vessels = av.any(axis=2)
    targets = np.float32([vessels, av[..., 0] > 0, vessels & False, field])
    return Square.of(np.dstack([pixels, field * np.uint8(255)]), targets, np.float32([field, vessels, vessels, field]))


@pytest.fixture(scope="module")
def draw(square):
    return crops_of([square], CROPPING, overview_crop, harshness=0.3)


@pytest.fixture(scope="module")
def networks():
    return stored.read(load_model())


@pytest.fixture(scope="module")
def photo(tmp_path_factory, retina):
    return photo_of(tmp_path_factory.mktemp("photo") / "a.bmp", retina)


@pytest.fixture(scope="module")
def prediction(photo, networks):
    return predict(photo.picture, networks.vessels)


def test_training_learns_and_a_resumed_run_equals_an_unbroken_one(tmp_path, square, draw):
    def trained(name, progress=quiet):
        torch.manual_seed(0)
        network = UNet(TINY)
        fit(network, draw, LOSS, STAGE, Checkpoint(tmp_path / name, "key"), 0, progress)
        return network

    def killed(_, done, total):
        if done == 110:
            raise KeyboardInterrupt

    whole = trained("a")
    with pytest.raises(KeyboardInterrupt):
        trained("b", killed)
    steps = []
    resumed = trained("b", lambda _, done, total: steps.append(done))
    assert steps[0] == 97
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    logits = whole(*(as_tensor(part)[None] for part in whole.inputs(square.picture)))[0]
    assert dice(logits[0, 0].detach().numpy() > 0, square.targets[..., VESSEL] > 0) > 0.7


def test_a_checkpoint_serves_only_the_labels_that_it_learnt_from(tmp_path, draw):
    pixels, av, _ = drawn_sets.draw(0)
    label = drawn_sets.save(tmp_path / "b.png", av.any(axis=2))
    photos = [photo_of(tmp_path / "a.png", pixels, vessels=label)]

    def steps_taken():
        stages = []
        curriculum = Curriculum(tmp_path / "model.onnx", 0, 2 / STAGE.steps, lambda stage, *_: stages.append(stage))
        curriculum.train(UNet(TINY), STAGE, photos, draw, LOSS)
        return len(stages)

    assert [steps_taken(), steps_taken()] == [2, 0]
    drawn_sets.save(label, av[..., 0] > 0)
    with pytest.raises(UsageError, match="other data"):
        steps_taken()


@pytest.mark.parametrize("augment", [partial(vessel_crop, choroids=()), overview_crop, close_up_crop])
def test_labels_move_with_the_photograph(square, augment):
    rng, darker = np.random.default_rng(0), []
    for _ in range(30):
        picture, targets, weights = augment(cut(square, CROPPING, rng), rng, 0.3)
        green, vessel, known = picture[..., 1], targets[..., VESSEL], weights[..., VESSEL] > 0.9
        if (known & (vessel > 0.9)).any():
            darker.append(np.median(green[known & (vessel > 0.9)]) / np.median(green[known & (vessel == 0)]))
    assert len(darker) > 20 and np.median(darker) < 0.85


def test_a_crop_on_the_grid_is_the_squares_own_pixels_or_black_beyond_it():
    numbered = np.dstack([np.arange(1, 145, dtype=np.uint8).reshape(12, 12)] * 4)
    square, rng = Square(numbered, numbered, numbered), np.random.default_rng(0)
    assert np.array_equal(cut(square, Cropping(12, (1, 1), shift=0, on_grid=1), rng).picture, numbered)
    for _ in range(40):
        crop = cut(square, Cropping(4, (1, 1), shift=3, on_grid=1), rng)
        inside = crop.picture[..., 0][crop.picture[..., 0] > 0]
        assert len(set(inside)) == len(inside) and np.array_equal(crop.picture, crop.weights)


def test_only_a_deep_shadow_is_taught_as_hidden(photo):
    hidden = []
    for seed in range(8):
        degrade = Degrader(photo.picture[384:640, 384:640], np.random.default_rng(seed), 0.5, clean_share=0)
        assert degrade.visible().min() == 1
        degrade.obscure()
        degrade.record()
        hidden.append(degrade.transmission[degrade.visible() < 0.5])
    assert len(np.concatenate(hidden)) > 10_000 and np.concatenate(hidden).max() < 0.45


def test_the_exported_network_agrees_with_the_one_that_is_read_back(retina_analysis, photo, prediction):
    found = segment(retina_analysis.fundus, load_model())
    ours, theirs = prediction.vessel > found.threshold, found.vessel > found.threshold
    assert dice(ours, theirs) > 0.9
    assert ((prediction.artery_odds > 0) == (found.artery > 0.5))[ours & theirs].mean() > 0.93
    assert not prediction.vessel[with_margin(photo.picture)[..., 3] == 0].any()


def test_a_prediction_fills_in_only_what_is_unlabelled(tmp_path, retina_analysis, photo, prediction):
    label = drawn_sets.save(tmp_path / "label.png", retina_analysis.av == Label.ARTERY)
    labelled = replace(photo, example=replace(photo.example, vessels=label))
    given, filled = vessel_square(labelled, None), vessel_square(labelled, prediction)
    assert np.array_equal(filled.targets[..., VESSEL], given.targets[..., VESSEL])
    assert not given.weights[..., ARTERY].any()
    sure = filled.weights[..., ARTERY] > 127
    assert sure.mean() > 0.01 and (filled.targets[sure, ARTERY] > 127).mean() > 0.9
    assert (filled.targets[..., VISIBLE] > 127).mean() > 0.6


def test_labels_that_are_unfit_for_width_teach_classes_alone(tmp_path, retina, retina_analysis, photo, prediction):
    strokes = np.zeros_like(retina)
    strokes[cv2.dilate(retina_analysis.vessels.view(np.uint8), np.ones((9, 9))) > 0] = (255, 0, 0)
    strokes[0, 0] = (0, 0, 255)
    example = replace(photo.example, av=drawn_sets.save(tmp_path / "av.png", strokes), fit_for_width=False)
    unlabelled, square = vessel_square(photo, prediction), vessel_square(replace(photo, example=example), prediction)
    assert np.array_equal(square.targets[..., VESSEL], unlabelled.targets[..., VESSEL])
    assert (square.targets[square.weights[..., ARTERY] > 90, ARTERY] > 127).mean() > 0.98


def test_a_repeat_lends_the_vessels_and_classes_that_a_poor_photograph_lacks(photo, prediction):
    move = cv2.getRotationMatrix2D((480, 530), 4, 1.02)
    vessel, odds = (
        cv2.warpAffine(np.float32(m), move, (1024, 1024)) for m in (prediction.vessel, prediction.artery_odds)
    )
    lost = vessel.copy()
    lost[150:330, 300:600] = 0
    poor = Prediction(lost, -0.2 * odds, prediction.crossing)
    helped, _ = pooled([photo, photo], [poor, prediction])
    wide = cv2.erode(vessel, np.ones((3, 3))) > 0.8
    assert (helped.vessel > 0.5)[wide & (lost == 0)].mean() > 0.8
    assert ((helped.artery_odds > 0) == (odds > 0))[wide].mean() > 0.95
    another_eye = Prediction(prediction.vessel[::-1], prediction.artery_odds[::-1], prediction.crossing)
    assert np.array_equal(pooled([photo, photo], [poor, another_eye])[0].vessel, np.float16(lost))


def test_green_is_a_crossing_only_beside_an_artery_and_a_vein(tmp_path, retina, photo):
    label = np.zeros_like(retina)
    label[400:410, 300:900], label[200:700, 600:610] = (255, 0, 0), (0, 0, 255)
    label[400:410, 600:610] = label[1000:1010, 560:650] = (0, 255, 0)
    example = replace(photo.example, av=drawn_sets.save(tmp_path / "av.png", label))
    targets, weights = vessel_labels(replace(photo, example=example))
    crossing, unclassed = map(tuple, photo.frame.points_to_working([(405, 605), (1005, 605)]).astype(int))
    assert targets[CROSSING][crossing] == pytest.approx(1) and weights[CROSSING][crossing] == 1
    assert targets[VESSEL][unclassed] == 1 and weights[:3, *unclassed].tolist() == [1, 0, 0]
    assert not vessel_labels(photo)[1].any()


@pytest.mark.parametrize("mirrored", [False, True])
def test_landmark_targets(tmp_path, retina, mirrored):
    disc, fovea = (1186, 700) if mirrored else (224, 710)
    marks = {"disc_x": disc, "disc_y": 640, "fovea_x": fovea, "fovea_y": 700}
    photo = photo_of(tmp_path / "a.bmp", retina[:, ::-1] if mirrored else retina, **marks)
    square, frame = landmark_square(photo), photo.frame.resized(OVERVIEW_SIZE)
    centres = [frame.points_to_source(np.argwhere(square.targets[..., k] > 127).mean(axis=0)) for k in (0, 1)]
    assert np.array(centres) == pytest.approx(np.array([(640, disc), (700, fovea)]), abs=3)
    toward, away = (
        frame.points_to_working(np.array([640, disc + (fovea - disc) * k])).astype(int) for k in (0.3, -0.3)
    )
    assert square.targets[*toward, 2] == 255 and square.targets[*away, 2] == 0 and square.weights[*toward, 2] == 255


def test_every_kind_is_made_from_ordinary_photographs(photo):
    overview = reduced(photo.picture, OVERVIEW_SIZE)
    disc = cv2.circle(
        np.zeros_like(overview[..., 0]), np.unravel_index(overview[..., 1].T.argmax(), (320, 320)), 22, 255, -1
    )
    rng, kinds = np.random.default_rng(0), set()
    for _ in range(150):
        picture, index = gate_example({None: [np.dstack([overview, disc])]}, rng)
        assert picture.shape == (GATE_SIZE, GATE_SIZE, 4) and picture.dtype == np.uint8
        kinds.add(int(index))
    assert kinds == set(range(len(REFUSED_KINDS) + 1))


def test_a_disc_is_learnt_with_its_temporal_side_on_the_right_whichever_eye_it_is_of(photo, networks):
    landmarks, rng = networks.landmarks, np.random.default_rng(0)
    mirrored = replace(photo, picture=cv2.flip(photo.picture, 1))
    first, second = (disc_surroundings(eye, landmarks) for eye in (photo, mirrored))
    assert np.abs(first.astype(int) - second).mean() < 0.2 * np.abs(first.astype(int) - second[:, ::-1]).mean()
    odds = [upside_down_logit(upright_example([first], rng)[0], load_model()) for _ in range(15)]
    assert np.median(odds) < 0
    assert disc_surroundings(replace(photo, picture=np.full_like(photo.picture, 255)), landmarks) is None


def test_lashes_hide_faint_vessels_and_not_strong_ones():
    vessels = np.zeros((384, 384), np.float32)
    vessels[np.arange(384) % 40 < 5] = 1

    def visible(contrast, seed):
        grey = np.uint8(150 * (1 - contrast * vessels))
        degrade = Degrader(np.dstack([grey, grey, grey, np.full_like(grey, 255)]), np.random.default_rng(seed), 1, 0)
        degrade.lashes(vessels)
        return (degrade.visible() > 0.5).mean()

    faint, strong = (np.mean([visible(contrast, seed) for seed in range(10)]) for contrast in (0.02, 0.3))
    assert faint < 0.8 and strong > 0.98


def test_the_recipe_starts_from_a_named_model_and_its_card_tells_all(tmp_path):
    clinic = drawn_sets.lay_out(tmp_path / "clinic", ["a", "b"], "images/{}.png", "", av="labels/{}.png")
    drawn_sets.lay_out(clinic, ["plain", "wide"], "images/{}.png", "", seed=5)
    (clinic / "labelled.csv").write_text("image,av_mask\na.png,labels/a.png\nb.png,labels/b.png\n")
    (clinic / "plain.csv").write_text("image\nplain.png\n")
    (clinic / "refused.csv").write_text("image,kind\nwide.png,wide_field\n")
    datasets = list(map(open_dataset, sorted(clinic.glob("*.csv"))))
    assert datasets[2].examples[0].kind is Flag.WIDE_FIELD
    card = train_default(datasets, tmp_path / "ours.onnx", initial=load_model(), seed=3, steps=2)
    assert list(card.training) == ["init", "seed", "vessels", "pseudo-labelled vessels", "last vessels", "gate"]
    assert (card.training["init"], card.training["seed"]) == (load_model().sha256, 3)
    assert len(set(card.fingerprints) - set(load_model().card.fingerprints)) == 3
    (scores,) = card.scores.values()
    assert set(scores) == {"refused", "dice", "cldice", "artery_vein_accuracy"} and scores["dice"] > 0
    assert load_model(tmp_path / "ours.onnx").card == card
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic", "ours.onnx"]
    assert b"site-packages" not in (tmp_path / "ours.onnx").read_bytes()


def test_holding_out_keeps_subjects_together(tmp_path):
    examples = [Example(str(index), tmp_path, subject=str(index // 2)) for index in range(16)]
    kept, held = corpus.hold_out(examples, 0.25, 0)
    assert len(held) == 4 and not {e.subject for e in kept} & {e.subject for e in held}


def test_adapting_reports_held_out_scores_and_leaves_the_other_networks_alone(tmp_path, photo):
    clinic = drawn_sets.lay_out(tmp_path / "clinic", list("abc"), "images/{}.png", "labels/{}.png")
    card = adapt([open_dataset(clinic)], load_model(), tmp_path / "ours.onnx", steps=20)
    before, after = card.scores.values()
    assert after["dice"] > before["dice"]
    assert len(card.fingerprints) == len(set(load_model().card.fingerprints)) + 2
    ours = load_model(tmp_path / "ours.onnx")
    assert ours.card == card
    assert np.array_equal(gate_logits(photo.picture, ours), gate_logits(photo.picture, load_model()))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic", "ours.onnx"]


def test_only_the_default_recipe_adapts(tmp_path):
    with pytest.raises(UsageError, match="default recipe"):
        adapt([], load_model("dae"), tmp_path / "ours.onnx")
