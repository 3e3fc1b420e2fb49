"""The default recipe: its loop, its targets, its file, and adapting it."""

import drawn_sets
import numpy as np
import pytest
import torch

from retivas import Label, UsageError
from retivas.benchmark.datasets import Example, open_dataset
from retivas.fundus import prepare
from retivas.model import load_model
from retivas.segment.network import network_input
from retivas.training.checkpoints import Checkpoint
from retivas.training.default import corpus, stored
from retivas.training.default.adapt import adapt
from retivas.training.default.augment import Augmenter, Views
from retivas.training.default.fit import Stage, fit
from retivas.training.default.network import Shape, UNet
from retivas.training.default.self_labels import self_labelled_square
from retivas.training.default.squares import INPUT, TARGETS, WEIGHTS, landmark_square, vessel_square

TINY = Shape((8, 8), (0, 1), (1,), 24)
STAGE = Stage("tiny", 70, 2, Views(64, (0.8, 1.2), 0.3), (1, 1, 1), (0.02, 0), harshness=0.3, echoes=5, fresh=10)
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
    assert all(torch.equal(value, resumed.state_dict()[name]) for name, value in whole.state_dict().items())
    found, true = whole(squares[:, INPUT] / 255)[0, 0] > 0, squares[0, 4] > 0
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.7


def test_labels_move_with_the_photograph(squares):
    torch.manual_seed(0)
    crops = Augmenter(STAGE.views, 8, torch.device("cpu"), harshness=0.1)(squares, torch.zeros(8).long())
    for crop in crops:
        assert crop[1][crop[4] > 0.9].median() < 0.8 * crop[1][(crop[4] == 0) & (crop[3] > 0)].median()


def test_a_model_fills_in_only_what_is_unlabelled(tmp_path, retina_analysis):
    fundus, label = retina_analysis.fundus, retina_analysis.av == Label.ARTERY
    example = Example("a", tmp_path, drawn_sets.save(tmp_path / "label.png", label))
    given, filled = vessel_square(example, fundus), self_labelled_square(example, fundus, load_model())
    assert np.array_equal(filled[[4, 7]], given[[4, 7]]) and not given[8].any()
    sure = filled[8] > 127
    assert sure.mean() > 0.02 and ((filled[5] > 127) == (given[4] > 64))[sure].mean() > 0.9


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
    outputs = model.run({"photograph": image, "overview": image})
    for network, name in zip(stored.read(model), ("vessels", "landmarks"), strict=True):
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
