"""Outlining the optic disc, and training the network that does it."""

import cv2
import drawn_sets
import numpy as np
import pytest
import safetensors.torch
import torch

from retivas import InputError, UsageError
from retivas.datasets import Example, open_dataset
from retivas.fundus import prepare
from retivas.landmarks import find_landmarks
from retivas.landmarks.disc import find_disc
from retivas.model import load_model
from retivas.segment.inputs import CLOSE_UP_DISCS, CLOSE_UP_SIZE, OVERVIEW_SIZE, working_picture
from retivas.training.default import corpus
from retivas.training.default.adapt import adapt
from retivas.training.default.recipe import train_default
from retivas.training.default.resnet import Encoder, read_encoder, without_batch_norm
from retivas.training.default.squares import close_up_square

torch.set_num_threads(1)


def circle(shape, centre, diameter):
    return np.hypot(*(np.indices(shape[:2]) - np.reshape(centre, (2, 1, 1)))) < diameter / 2


def hinted(fundus, centre, diameter):
    """The disc that is found when the landmark network is sure of this one."""
    frame = fundus.frame.resized(OVERVIEW_SIZE)
    rough = circle((OVERVIEW_SIZE,) * 2, frame.points_to_working(centre), diameter / frame.scale)
    return find_disc(working_picture(fundus), fundus.frame, load_model(), rough.astype(np.float32))


@pytest.mark.parametrize(("aside", "size"), [(0, 0.6), (0, 1.5), (0.3, 1)])
def test_the_disc_does_not_depend_on_the_first_guess(retina_analysis, aside, size):
    disc = retina_analysis.landmarks.disc
    found = hinted(retina_analysis.fundus, disc.centre + aside * disc.diameter_px, size * disc.diameter_px)
    assert found.diameter_px == pytest.approx(disc.diameter_px, rel=0.04)
    assert found.centre == pytest.approx(disc.centre, abs=0.04 * disc.diameter_px)


@pytest.mark.parametrize("place", [(700, 700), (300, 500), (1000, 1000)])
def test_a_wrong_guess_is_blank(retina_analysis, place):
    assert hinted(retina_analysis.fundus, place, 220) is None


def test_a_bright_round_patch_is_no_disc(retina):
    patch = cv2.GaussianBlur(circle(retina.shape, (700, 950), 220).astype(np.float32), (0, 0), 8)[..., None]
    painted = (retina + patch * (40, 90, 50)).clip(0, 255).astype(np.uint8)
    assert hinted(prepare(painted), (700, 950), 220) is None


def test_a_disc_whose_red_is_burnt_out_keeps_its_size(retina, retina_analysis):
    burnt = (retina * (1.5, 1.3, 0.5)).clip(0, 255).astype(np.uint8)
    found = find_landmarks(prepare(burnt), load_model()).disc
    assert found.diameter_px == pytest.approx(retina_analysis.landmarks.disc.diameter_px, rel=0.06)


def test_a_disc_that_the_edge_cuts_keeps_its_size(retina, retina_analysis):
    disc = retina_analysis.landmarks.disc
    left = round(disc.column - 0.6 * disc.radius_px)
    found = find_landmarks(prepare(retina[:, left:]), load_model()).disc
    assert found.diameter_px == pytest.approx(disc.diameter_px, rel=0.1)
    assert found.column + left == pytest.approx(disc.column, abs=0.1 * disc.diameter_px)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("label", ["mask", "diameter", "centre"])
def test_the_outliner_learns_from_the_scale_that_it_is_shown(tmp_path, retina, mirrored, label):
    column = 1186 if mirrored else 224
    given = {"disc_x": column, "disc_y": 640, "disc_diameter_px": 200 if label == "diameter" else None}
    if label == "mask":
        given = {"disc_mask": drawn_sets.save(tmp_path / "disc.png", circle(retina.shape, (640, column), 200))}
    image = drawn_sets.save(tmp_path / "a.bmp", retina[:, ::-1] if mirrored else retina)
    square = close_up_square(*corpus.load([Example("a", image, **given)], lambda *_: None))
    disc, green = square.targets[..., 0] > 127, square.picture[..., 1]
    assert np.argwhere(disc).mean(axis=0) == pytest.approx((np.array(disc.shape) - 1) / 2, abs=1)
    assert 2 * np.sqrt(disc.sum() / np.pi) == pytest.approx(CLOSE_UP_SIZE / CLOSE_UP_DISCS, abs=1)
    assert green[disc].mean() > 1.3 * green[square.picture[..., 3] > 0].mean()
    edge = cv2.morphologyEx(disc.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert set(square.weights[edge, 0]) == {0 if label == "centre" else 255}


def test_the_encoder_is_read_from_a_whole_resnet(tmp_path):
    weights = Encoder().state_dict()
    safetensors.torch.save_file(weights | {"fc.weight": torch.zeros(1000, 512)}, tmp_path / "resnet")
    torch.testing.assert_close(read_encoder(tmp_path / "resnet").state_dict(), weights)


def test_folding_batch_normalisation_changes_nothing():
    torch.manual_seed(0)
    layers = torch.nn.ModuleDict({"conv1": torch.nn.Conv2d(2, 3, 3, bias=False), "bn1": torch.nn.BatchNorm2d(3)}).eval()
    for tensor in (layers.bn1.weight, layers.bn1.bias, layers.bn1.running_mean, layers.bn1.running_var):
        torch.nn.init.uniform_(tensor, 0.5, 2)
    folded, pixels = without_batch_norm(layers.state_dict()), torch.randn(1, 2, 5, 5)
    plain = torch.nn.functional.conv2d(pixels, folded["conv1.weight"], folded["conv1.bias"])
    torch.testing.assert_close(plain, layers.bn1(layers.conv1(pixels)))


@pytest.mark.parametrize("fault", ["missing", "no tensors", "other names", "other sizes"])
def test_another_file_is_refused_as_an_encoder(tmp_path, fault):
    path = tmp_path / "resnet"
    if fault == "no tensors":
        path.write_text("<html>Not found</html>")
    elif fault != "missing":
        others = Encoder().state_dict() if fault == "other sizes" else {}
        safetensors.torch.save_file(others | {"conv1.weight": torch.zeros(2)}, path)
    with pytest.raises(InputError, match="ResNet-18"):
        read_encoder(path)


def test_an_encoder_needs_outlines_to_learn_from(tmp_path):
    clinic = drawn_sets.lay_out(tmp_path / "clinic", ["a"], "images/{}.png", "", av="labels/{}.png")
    with pytest.raises(UsageError, match="disc masks or diameters"):
        train_default([open_dataset(clinic)], tmp_path / "ours.onnx", encoder=tmp_path / "resnet", steps=2)


def test_adapting_moves_the_disc_toward_the_users_outlines(tmp_path, retina, retina_analysis):
    disc = retina_analysis.landmarks.disc
    rows = ["image,split,disc_x,disc_y,disc_diameter_px"]
    for split, gain in (("training", 1), ("test", 0.8)):
        drawn_sets.save(tmp_path / f"{split}.jpg", (retina * gain).astype(np.uint8))
        rows.append(f"{split}.jpg,{split},{disc.column},{disc.row},{0.8 * disc.diameter_px}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    adapt([open_dataset(tmp_path / "labels.csv")], load_model(), tmp_path / "ours.onnx", steps=120)
    found = find_landmarks(retina_analysis.fundus, load_model(tmp_path / "ours.onnx")).disc
    assert 0.7 < found.diameter_px / disc.diameter_px < 0.95
