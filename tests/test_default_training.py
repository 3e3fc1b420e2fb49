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
from retivas.fundus import prepare
from retivas.landmarks import find_landmarks
from retivas.model import load_model
from retivas.model.adapter import networks_of
from retivas.model.card import REFUSED_KINDS
from retivas.model.views import GATE_SIZE, OVERVIEW_SIZE, with_margin
from retivas.segment import segment
from retivas.training.checkpoints import Checkpoint
from retivas.training.default import corpus, disease, stored
from retivas.training.default.adapt import adapt
from retivas.training.default.augment import vessel_crop
from retivas.training.default.crops import Cropping, cut
from retivas.training.default.curriculum import Curriculum, crops_of
from retivas.training.default.degrade import Degrader
from retivas.training.default.fit import Stage, as_tensor, fit
from retivas.training.default.guesses import Teacher
from retivas.training.default.landmark_crops import close_up_crop, overview_crop
from retivas.training.default.landmark_squares import CUP, DISC, FOVEA, UPPER, close_up_square, landmark_square
from retivas.training.default.losses import map_loss, outline_loss
from retivas.training.default.network import Shape, UNet
from retivas.training.default.other_kinds import gate_sample
from retivas.training.default.pseudo_labels import predict, vessel_square
from retivas.training.default.recipe import train_default
from retivas.training.default.squares import ARTERY, CROSSING, VESSEL, VISIBLE, Square, vessel_labels
from retivas.training.default.visibility import visibility_labels

TINY = Shape((8, 8), (0, 1), (1,), 24)
CROPPING = Cropping(64, (0.8, 1.2), 0.3)
STAGE = Stage("tiny", 130, 2, (0.005, 0))
NO_LANDMARKS = np.zeros((8, 8), bool)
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
    def plain(square, rng):
        crop = cut(square, CROPPING, rng)
        return crop.picture, [crop.targets, crop.weights]

    return lambda: crops_of([square], plain, [1])


@pytest.fixture(scope="module")
def networks():
    return stored.read(load_model())


@pytest.fixture(scope="module")
def photo(tmp_path_factory, retina):
    return photo_of(tmp_path_factory.mktemp("photo") / "a.bmp", retina)


@pytest.fixture(scope="module")
def prediction(photo, networks):
    return predict(photo.picture, networks.vessels)


@pytest.fixture(scope="module")
def teacher(networks):
    return Teacher(load_model(), networks.landmarks, networks.outliner)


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
        curriculum = Curriculum(tmp_path / "model.onnx", 0, 2 / STAGE.steps, lambda stage, *_: stages.append(stage), "")
        curriculum.train(UNet(TINY), STAGE, photos, draw, LOSS)
        return len(stages)

    assert [steps_taken(), steps_taken()] == [2, 0]
    drawn_sets.save(label, av[..., 0] > 0)
    with pytest.raises(UsageError, match="other data"):
        steps_taken()


def test_vessel_labels_move_with_the_photograph(photo, prediction):
    square, rng, darker = vessel_square(photo, prediction, NO_LANDMARKS), np.random.default_rng(0), []
    for _ in range(16):
        picture, (targets, weights) = vessel_crop(square, rng)
        green, vessel, known = np.float32(picture[..., 1]), targets[..., VESSEL], weights[..., VESSEL] > 0.5
        darker.append(np.median((green / (cv2.blur(green, (31, 31)) + 1))[known & (vessel > 0.9)]))
    assert np.median(darker) < 0.94


@pytest.mark.parametrize("crop", [overview_crop, close_up_crop])
def test_the_disc_and_the_vessels_move_with_the_photograph(photo, teacher, crop):
    overview = crop is overview_crop
    square = landmark_square(photo, teacher.guess(photo)) if overview else close_up_square(photo, teacher)
    rng, brighter, darker = np.random.default_rng(0), [], []
    for _ in range(24):
        view, (targets, _) = crop(square, rng)
        green, disc = np.float32(view.picture[..., 1]), view.field & (targets[..., DISC] > 0.5)
        if disc.any() and (view.vessels > 150).any():
            brighter.append(green[disc].mean() / green[view.field].mean())
            darker.append(np.median((green / (cv2.blur(green, (9, 9)) + 1))[view.vessels > 150]))
    assert len(brighter) > 12 and np.median(brighter) > 1.2 and np.median(darker) < 0.96


def test_cups_of_every_size_are_made_from_one_and_the_pallor_follows(photo, teacher):
    square, rng = close_up_square(photo, teacher, trust_edge=True, keep_cup=True), np.random.default_rng(0)
    from_centre = np.hypot(*(np.indices(square.vessels.shape) - len(square.vessels) / 2))
    square.picture[from_centre < 29, :3], square.picture[from_centre < 18, :3] = (200, 100, 50), (240, 190, 130)
    square.targets[..., DISC], square.targets[..., CUP] = 255 * (from_centre < 29), 255 * (from_centre < 18)
    ratios, paler = [], []
    for _ in range(40):
        view, (targets, weights) = close_up_crop(square, rng)
        disc, cup = (view.field & (targets[..., target] > 0.5) for target in (DISC, CUP))
        if weights[..., UPPER].any() and cup.any():
            ratios.append(np.sqrt(cup.sum() / disc.sum()))
            paler.append(np.median(view.picture[cup, 1]) / np.median(view.picture[disc & ~cup, 1]))
    assert min(ratios) < 0.35 and max(ratios) > 0.72 and np.percentile(paler, 20) > 1.25


def test_the_outliner_is_taught_which_way_up_a_close_up_is(photo, teacher):
    square, rng = close_up_square(photo, teacher, trust_edge=True), np.random.default_rng(1)
    samples = [close_up_crop(square, rng)[1] for _ in range(8)]
    targets, weights = (torch.stack([as_tensor(sample[part]) for sample in samples]) for part in (0, 1))
    upright = weights[:, UPPER].amax((1, 2)) > 0
    assert 3 <= upright.sum() < 8 and (targets[upright, UPPER, 10, 80] == 1).all()
    right = 8 * targets[:, :3] - 4
    wrong = right * torch.tensor([1, 1, -1]).view(3, 1, 1)
    assert outline_loss([wrong], [targets, weights]) > outline_loss([right], [targets, weights]) + 0.05


def test_thick_lesions_hide_the_vessels_and_thin_ones_do_not():
    vessels = np.zeros((256, 256), bool)
    vessels[np.arange(256) % 16 < 4] = True
    pixels, field = np.float32([0.8, 0.4, 0.2]) * np.float32(1 - 0.3 * vessels)[..., None], np.ones_like(vessels)

    def contrast(painted, where):
        return 1 - np.median(painted[where & vessels, 1]) / np.median(painted[where & ~vessels, 1])

    thick, thin = [], []
    for rng in map(np.random.default_rng, range(10)):
        painted, hidden = disease.opaque_lesion(pixels, field, rng)
        thick.append(contrast(painted, hidden > 0.95))
        painted = disease.thin_haemorrhage(pixels, rng)
        thin.append(contrast(painted, painted[..., 1] < 0.92 * pixels[..., 1]))
    assert np.median(np.abs(thick)) < 0.03 and np.median(thin) > 0.28


def test_a_real_patch_without_vessels_is_labelled_hidden_unless_it_is_a_landmark(photo, prediction):
    patch = np.hypot(*(np.indices((1024, 1024)) - np.array([300, 600])[:, None, None])) < 45
    picture, vessels = photo.picture.copy(), (prediction.vessel > 0.4) & ~patch
    picture[patch, :3] = (120, 35, 25)
    target, weight = visibility_labels(picture, vessels, NO_LANDMARKS)
    assert target[patch].mean() < 0.3 and weight[patch].mean() > 0.7 and target[vessels].mean() > 0.97
    assert visibility_labels(picture, vessels, patch)[0][patch].min() == 1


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
    given, filled = (vessel_square(labelled, found, NO_LANDMARKS) for found in (None, prediction))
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
    unlabelled, square = (vessel_square(p, prediction, NO_LANDMARKS) for p in (photo, replace(photo, example=example)))
    assert np.array_equal(square.targets[..., VESSEL], unlabelled.targets[..., VESSEL])
    assert (square.targets[square.weights[..., ARTERY] > 90, ARTERY] > 127).mean() > 0.98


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
def test_landmark_targets(tmp_path, retina, teacher, mirrored):
    disc, fovea = (1186, 700) if mirrored else (224, 710)
    marks = {"disc_x": disc, "disc_y": 640, "fovea_x": fovea, "fovea_y": 700}
    photo = photo_of(tmp_path / "a.bmp", retina[:, ::-1] if mirrored else retina, **marks)
    square, frame = landmark_square(photo, teacher.guess(photo)), photo.frame.resized(OVERVIEW_SIZE)
    centres = [frame.points_to_source(np.argwhere(square.targets[..., k] > 127).mean(axis=0)) for k in (0, 1)]
    assert np.array(centres) == pytest.approx(np.array([(640, disc), (700, fovea)]), abs=3)
    toward, away = (
        frame.points_to_working(np.array([640, disc + (fovea - disc) * k])).astype(int) for k in (0.3, -0.3)
    )
    assert square.targets[*toward, 2] == 255 and square.targets[*away, 2] == 0 and square.weights[*toward, 2] == 255


def test_a_fovea_that_is_not_known_is_ruled_out_only_where_anatomy_allows_none(photo, teacher):
    guess = teacher.guess(photo)
    square, toward = landmark_square(photo, replace(guess, fovea=None)), guess.fovea - guess.disc
    at_disc, at_fovea, beyond = (((guess.disc + k * toward) * OVERVIEW_SIZE / 1024).astype(int) for k in (0, 1, 2))
    assert [square.weights[*place, FOVEA] for place in (at_disc, at_fovea, beyond)] == [255, 0, 255]
    assert not square.targets[..., FOVEA].any()


def test_the_shipped_gate_names_the_kinds_that_are_made_from_a_new_photograph(photo, teacher):
    guess, rng = teacher.guess(photo), np.random.default_rng(0)
    view = guess.view.reduced(OVERVIEW_SIZE)
    overviews = {None: [np.dstack([view.picture, np.uint8(255 * guess.maps[DISC]), view.vessels])]}
    views, kinds = zip(*(gate_sample(overviews, rng) for _ in range(150)), strict=True)
    assert set(np.ravel(kinds)) == set(range(len(REFUSED_KINDS) + 1))
    named = np.array([networks_of(load_model()).kind(view).argmax() for view in views])
    assert np.mean((named == 0) == (np.ravel(kinds) == 0)) > 0.9


def test_lashes_hide_faint_vessels_and_not_strong_ones():
    vessels = np.zeros((384, 384), np.float32)
    vessels[np.arange(384) % 40 < 5] = 1

    def visible(contrast, seed):
        grey = np.uint8(150 * (1 - contrast * vessels))
        degrade = Degrader(np.dstack([grey, grey, grey, np.full_like(grey, 255)]), np.random.default_rng(seed), 1, 0)
        degrade.lashes(vessels)
        return (degrade.visible() > 0.5).mean()

    faint, strong = (np.mean([visible(contrast, seed) for seed in range(10)]) for contrast in (0.02, 0.3))
    assert faint < 0.8 and strong > 0.9


def test_the_recipe_trains_every_network_from_a_named_model_and_its_card_tells_all(tmp_path, retina, retina_analysis):
    clinic, disc, av = tmp_path / "clinic", retina_analysis.landmarks.disc, retina_analysis.av
    for name, gain in (("a", 1), ("b", 0.8), ("plain", 0.9)):
        drawn_sets.save(clinic / f"{name}.bmp", np.uint8(retina * gain))
    drawn_sets.save(clinic / "wide.png", drawn_sets.draw(0)[0])
    drawn_sets.save(clinic / "av.bmp", np.dstack([av == Label.ARTERY, av == Label.CROSSING, av == Label.VEIN]))
    labels = f"av.bmp,{disc.column},{disc.row},{disc.diameter_px}"
    header = "image,av_mask,disc_x,disc_y,disc_diameter_px"
    (clinic / "labelled.csv").write_text(f"{header}\na.bmp,{labels}\nb.bmp,{labels}\n")
    (clinic / "plain.csv").write_text("image\nplain.bmp\n")
    (clinic / "refused.csv").write_text("image,kind\nwide.png,wide_field\n")
    datasets = list(map(open_dataset, sorted(clinic.glob("*.csv"))))
    assert datasets[2].examples[0].kind is Flag.WIDE_FIELD
    card = train_default(datasets, tmp_path / "ours.onnx", initial=load_model(), seed=3, steps=4)
    assert list(card.training) == ["init", "seed", "vessels", "landmarks", "outlines", "gate"]
    assert (card.training["init"], card.training["seed"]) == (load_model().sha256, 3)
    assert set(card.fingerprints) > set(load_model().card.fingerprints)
    (scores,) = card.scores.values()
    assert scores["dice"] > 0.9 and scores["artery_vein_accuracy"] > 0.95
    assert scores["disc_hit"] == 1 and scores["refused"] == 0
    ours = load_model(tmp_path / "ours.onnx")
    assert ours.card == card
    upright, turned = (find_landmarks(prepare(shown), ours) for shown in (retina, retina[::-1, ::-1]))
    assert (upright.eye, turned.eye) == ("left", None)
    assert upright.cup.ratio == pytest.approx(retina_analysis.landmarks.cup.ratio, abs=0.12)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic", "ours.onnx"]
    assert b"site-packages" not in (tmp_path / "ours.onnx").read_bytes()


def test_holding_out_keeps_subjects_together(tmp_path):
    examples = [Example(str(index), tmp_path, subject=str(index // 2)) for index in range(16)]
    kept, held = corpus.hold_out(examples, 0.25, 0)
    assert len(held) == 4 and not {e.subject for e in kept} & {e.subject for e in held}


def test_adapting_reports_held_out_scores_and_leaves_the_other_networks_alone(tmp_path, photo, teacher):
    clinic = drawn_sets.lay_out(tmp_path / "clinic", list("abc"), "images/{}.png", "labels/{}.png")
    card = adapt([open_dataset(clinic)], load_model(), tmp_path / "ours.onnx", steps=20)
    before, after = card.scores.values()
    assert after["dice"] > before["dice"] + 0.03
    assert len(card.fingerprints) == len(set(load_model().card.fingerprints)) + 2
    ours = load_model(tmp_path / "ours.onnx")
    assert ours.card == card
    thumbnail = teacher.guess(photo).view.reduced(GATE_SIZE)
    assert np.array_equal(networks_of(ours).kind(thumbnail), networks_of(load_model()).kind(thumbnail))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic", "ours.onnx"]


def test_only_the_default_recipe_adapts(tmp_path):
    with pytest.raises(UsageError, match="default recipe"):
        adapt([], load_model("dae"), tmp_path / "ours.onnx")
