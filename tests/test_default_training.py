"""The default recipe: its loop, its targets, its file, and adapting it."""

from dataclasses import replace
from functools import partial

import cv2
import drawn_sets
import numpy as np
import pytest
import torch

from retivas import Label, UsageError
from retivas.datasets import Example, open_dataset
from retivas.fundus import prepare
from retivas.model import load_model
from retivas.segment.network import network_input, segment_network
from retivas.training.checkpoints import Checkpoint
from retivas.training.default import corpus, stored
from retivas.training.default.adapt import adapt
from retivas.training.default.augment import of_close_ups, of_overviews, of_vessels
from retivas.training.default.crops import Views, cut, turned
from retivas.training.default.curriculum import Curriculum
from retivas.training.default.degrade import Degrader
from retivas.training.default.fit import Stage, fit
from retivas.training.default.network import Shape, UNet
from retivas.training.default.pseudo_labels import self_labelled_square
from retivas.training.default.recipe import SETTINGS, train_default
from retivas.training.default.sampler import Sampler
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS, landmark_square, vessel_square
from retivas.training.default.teacher import segment_by_teacher

TINY = Shape((8, 8), (0, 1), (1,), 24)
VIEWS = Views(64, (0.8, 1.2), 0.3)
STAGE = Stage("tiny", 70, 2, VIEWS, of_vessels, (1, 1, 1), (0.02, 0), harshness=0.3, repeats=5, fresh=10)
torch.set_num_threads(1)


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def squares():
    pixels, av, field = drawn_sets.draw(0)
    vessels = av.any(axis=2)
    maps = np.stack([field, vessels, av[..., 0] > 0, vessels & False, field, vessels, vessels]) * np.uint8(255)
    return torch.from_numpy(np.concatenate([np.moveaxis(pixels, 2, 0), maps])[None].copy())


def trained(squares, path, progress=quiet):
    torch.manual_seed(0)
    network = UNet(TINY)
    fit(network, squares, np.ones(1), STAGE, Checkpoint(path, "key"), 0, progress)
    return network


def test_training_learns_and_a_resumed_run_equals_an_unbroken_one(tmp_path, squares):
    def killed(_, done, total):
        if done == 60:
            raise KeyboardInterrupt

    whole = trained(squares, tmp_path / "a")
    with pytest.raises(KeyboardInterrupt):
        trained(squares, tmp_path / "b", killed)
    steps = []
    resumed = trained(squares, tmp_path / "b", lambda _, done, total: steps.append(done))
    assert steps[0] == 51
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    found, true = whole(squares[:, INPUT] / 255)[0, 0] > 0, squares[0, 4] > 0
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.7


def test_a_checkpoint_serves_only_the_labels_that_it_learnt_from(tmp_path):
    pixels, av, _ = drawn_sets.draw(0)
    image, label = drawn_sets.save(tmp_path / "a.png", pixels), drawn_sets.save(tmp_path / "b.png", av.any(axis=2))

    def steps_taken(square):
        stages = []
        curriculum = Curriculum(tmp_path / "model.onnx", 0, 2 / STAGE.steps, lambda stage, *_: stages.append(stage))
        curriculum.train(UNet(TINY), STAGE, [Example("a", image, label)], square)
        return stages.count(STAGE.name)

    assert steps_taken(vessel_square) == 2
    # Another processor's model labels differ in their last bit, which must not cost the user the run.
    assert steps_taken(lambda *given: vessel_square(*given) ^ 1) == 0
    drawn_sets.save(label, av[..., 0] > 0)
    with pytest.raises(UsageError, match="other data"):
        steps_taken(vessel_square)


@pytest.mark.parametrize("augment", [of_vessels, of_overviews, of_close_ups])
def test_labels_move_with_the_photograph(squares, augment):
    torch.manual_seed(0)
    sampler = Sampler(8, torch.device("cpu"))
    for crop in augment(cut([squares[0]] * 8, VIEWS, sampler), Degrader(sampler, VIEWS.size, 0.1, clean=0.3)):
        assert crop[1][crop[4] > 0.9].median() < 0.8 * crop[1][(crop[4] == 0) & (crop[3] > 0)].median()


def test_a_crop_is_the_squares_own_pixels_or_black_beyond_it():
    torch.manual_seed(0)
    square = torch.arange(1, 145, dtype=torch.uint8).view(1, 12, 12)
    for crop in cut([square] * 40, Views(4, (1, 1), shift=3, exact=1), Sampler(40, torch.device("cpu"))) * 255:
        inside = crop[crop > 0.5]
        assert torch.allclose(crop, crop.round(), atol=0.01) and len(inside.round().unique()) == len(inside)
    whole = cut([square], Views(12, (1, 1), shift=0, exact=1), Sampler(1, torch.device("cpu")))[0] * 255
    assert any(torch.allclose(whole, turned(square, position).float(), atol=0.01) for position in range(8))


def test_a_model_fills_in_only_what_is_unlabelled(tmp_path, retina_analysis):
    fundus, label = retina_analysis.fundus, retina_analysis.av == Label.ARTERY
    example = Example("a", tmp_path, drawn_sets.save(tmp_path / "label.png", label))
    given, filled = (
        vessel_square(example, fundus),
        self_labelled_square(example, fundus, partial(segment_network, model=load_model())),
    )
    assert np.array_equal(filled[[4, 7]], given[[4, 7]]) and not given[8].any()
    sure = filled[8] > 127
    assert sure.mean() > 0.02 and ((filled[5] > 127) == (given[4] > 64))[sure].mean() > 0.9


def test_the_teachers_views_are_turned_back(retina_analysis):
    fundus, single = retina_analysis.fundus, retina_analysis.segmentation
    found = segment_by_teacher(fundus, stored.read(load_model()).vessels, single.threshold)
    both = found.mask & single.mask
    assert 2 * both.sum() / (found.mask.sum() + single.mask.sum()) > 0.85
    ours, theirs = (one.frame.to_source(one.artery)[both] > 0.5 for one in (found, single))
    assert (ours == theirs).mean() > 0.9


def test_green_is_a_crossing_only_beside_an_artery_and_a_vein(tmp_path, retina):
    label = np.zeros_like(retina)
    label[400:410, 300:900], label[200:700, 600:610] = (255, 0, 0), (0, 0, 255)
    label[400:410, 600:610] = label[1000:1010, 300:900] = (0, 255, 0)
    fundus = prepare(retina)
    square = vessel_square(Example("a", tmp_path, av=drawn_sets.save(tmp_path / "av.png", label)), fundus)
    frame = fundus.frame.resized(square.shape[-1])
    crossing, unclassed = (square[:, *at] for at in frame.points_to_working([(405, 605), (1005, 605)]).astype(int))
    assert crossing[TARGETS][2] == crossing[WEIGHTS][2] == 255
    assert unclassed[TARGETS][0] == 255 and unclassed[WEIGHTS].tolist() == [255, 0, 0]


@pytest.mark.parametrize(("width", "diameter"), [(700, 1024), (1400, 1024), (2600, 1472)])
def test_a_photograph_is_learnt_and_analysed_at_one_size(tmp_path, retina, width, diameter):
    fundus, model = prepare(cv2.resize(retina, (width, width))), load_model()
    found = segment_network(fundus, replace(model, card=replace(model.card, settings=SETTINGS)))
    assert found.vessel.shape == found.artery.shape == (diameter, diameter) == (found.frame.size,) * 2
    assert vessel_square(Example("a", tmp_path), fundus).shape[1:] == (diameter, diameter)


def test_a_miss_costs_more_than_a_false_alarm_in_a_detailed_photograph(tmp_path, retina_analysis):
    label = cv2.resize(retina_analysis.vessels.view(np.uint8), (1600, 1600)) > 0
    fundus = prepare(cv2.resize(retina_analysis.fundus.pixels, (1600, 1600)))
    square = vessel_square(Example("a", tmp_path, drawn_sets.save(tmp_path / "label.png", label)), fundus)
    target, weight = square[TARGETS][0], square[WEIGHTS][0]
    assert weight[target == 255].min() == 255 and weight[target == 0].mean() == pytest.approx(0.62 * 255, abs=1)


def test_a_model_of_an_earlier_release_keeps_its_shape_and_its_views(tmp_path, retina_analysis):
    shapes = (
        Shape((16, 32, 48, 64, 96, 128), (0, 1, 2, 2, 2, 2), (1, 1, 1, 1, 1), 24),
        Shape((8, 16, 32, 48, 64, 96), (0, 1, 2, 2, 2, 2), (1, 1, 1, 1, 1), 40),
    )
    networks, settings = stored.Networks(*map(UNet, shapes), None), {"field_diameters": [1024, 1024], "threshold": 0.43}
    stored.write(networks, replace(load_model().card, settings=settings, format=1), tmp_path / "old.onnx")
    old = load_model(tmp_path / "old.onnx")
    torch.testing.assert_close(stored.read(old).state_dict(), networks.state_dict(), rtol=0, atol=0)
    assert segment_network(retina_analysis.fundus, old).frame == retina_analysis.fundus.frame


def test_the_recipe_also_learns_from_photographs_without_labels(tmp_path):
    clinic = drawn_sets.lay_out(tmp_path / "clinic", ["a"], "images/{}.png", "", av="labels/{}.png")
    drawn_sets.lay_out(clinic, ["unlabelled"], "images/{}.png", "", seed=5)
    card = train_default([open_dataset(clinic)], tmp_path / "ours.onnx", steps=2)
    assert list(card.training) == ["seed", "vessels", "self-taught vessels"] and len(card.fingerprints) == 2
    assert load_model(tmp_path / "ours.onnx").card == card
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic", "ours.onnx"]


@pytest.mark.parametrize("mirrored", [False, True])
def test_landmark_targets(tmp_path, retina, mirrored):
    fundus = prepare(retina[:, ::-1] if mirrored else retina)
    disc, fovea = (1186, 700) if mirrored else (224, 710)
    example = Example("a", tmp_path, disc_x=disc, disc_y=640, fovea_x=fovea, fovea_y=700)
    square = landmark_square(example, fundus)
    frame = fundus.frame.resized(square.shape[-1])
    centres = [frame.points_to_source(np.argwhere(target > 127).mean(axis=0)) for target in square[TARGETS][:2]]
    assert np.array(centres) == pytest.approx(np.array([(640, disc), (700, fovea)]), abs=3)
    toward, away = (
        frame.points_to_working(np.array([640, disc + (fovea - disc) * k])).astype(int) for k in (0.3, -0.3)
    )
    assert square[6][tuple(toward)] == 255 and square[6][tuple(away)] == 0 and square[9][tuple(toward)] == 255


def test_unlabelled_photograph_has_no_weight(tmp_path, retina):
    assert not vessel_square(Example("a", tmp_path), prepare(retina))[WEIGHTS].any()


def test_onnx_equals_torch(retina_analysis):
    model = load_model()
    image = network_input(retina_analysis.fundus, 256)[None]
    outputs = model.run(dict.fromkeys(model.inputs, image))
    for network, name in zip(stored.read(model).eval().children(), ("vessels", "landmarks", "outline"), strict=True):
        expected = network(torch.from_numpy(image) / 255).sigmoid().detach().numpy()
        assert np.abs(outputs[name] - expected).max() < 1e-3


def test_holding_out_keeps_subjects_together(tmp_path):
    examples = [Example(str(index), tmp_path, subject=str(index // 2)) for index in range(16)]
    kept, held = corpus.hold_out(examples, 0.25, 0)
    assert len(held) == 4 and not {e.subject for e in kept} & {e.subject for e in held}


def test_adapting_reports_held_out_scores_and_never_sees_them(tmp_path):
    clinic = drawn_sets.lay_out(tmp_path / "clinic", list("abc"), "images/{}.png", "labels/{}.png")
    card = adapt([open_dataset(clinic)], load_model(), tmp_path / "ours.onnx", steps=20)
    before, after = card.scores.values()
    assert after["dice"] > before["dice"]
    assert len(card.fingerprints) == len(set(load_model().card.fingerprints)) + 2
    assert load_model(tmp_path / "ours.onnx").card == card
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic", "ours.onnx"]


def test_only_the_default_recipe_adapts(tmp_path):
    with pytest.raises(UsageError, match="default recipe"):
        adapt([], load_model("dae"), tmp_path / "ours.onnx")
