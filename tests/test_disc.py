"""The disc, its cup and the fovea, and training the network that outlines them."""

import alterations
import cv2
import diseased
import drawn_sets
import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from retivas import InputError, UsageError
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc
from retivas.datasets import Example, open_dataset
from retivas.fundus import prepare
from retivas.images import read_photograph
from retivas.landmarks import find_landmarks
from retivas.landmarks.disc import find_disc
from retivas.landmarks.given import cup_of_mask, disc_of_mask
from retivas.model import load_model
from retivas.model.adapter import networks_of
from retivas.model.views import CLOSE_UP_DISCS, CLOSE_UP_SIZE, OVERVIEW_SIZE
from retivas.segment import first_look
from retivas.training.default import corpus, stored
from retivas.training.default.adapt import adapt
from retivas.training.default.guesses import Teacher
from retivas.training.default.landmark_squares import close_up_square
from retivas.training.default.recipe import train_default
from retivas.training.default.resnet import Encoder, read_encoder, without_batch_norm

torch.set_num_threads(1)


def circle(shape, centre, diameter):
    return np.hypot(*(np.indices(shape[:2]) - np.reshape(centre, (2, 1, 1)))) < diameter / 2


def hinted(fundus, centre, diameter):
    """The disc that is found when the landmark network is sure of this one."""
    frame = fundus.frame.resized(OVERVIEW_SIZE)
    rough = circle((OVERVIEW_SIZE,) * 2, frame.points_to_working(centre), diameter / frame.scale)
    found = find_disc(
        first_look(fundus, load_model()).working, fundus.frame, networks_of(load_model()), np.float32(rough)
    )
    return found and found[0]


@pytest.fixture(scope="module")
def teacher():
    networks = stored.read(load_model())
    return Teacher(load_model(), networks.landmarks, networks.outliner)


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
    landmarks = find_landmarks(prepare(retina[:, left:]), load_model())
    found = landmarks.disc
    assert found.diameter_px == pytest.approx(disc.diameter_px, rel=0.1)
    assert found.column + left == pytest.approx(disc.column, abs=0.1 * disc.diameter_px)
    assert landmarks.cup is None


@pytest.mark.parametrize("bearing", [0, 2])
def test_atrophy_beside_a_dark_disc_is_left_out(retina, retina_analysis, bearing):
    disc = retina_analysis.landmarks.disc
    found = find_landmarks(prepare(diseased.myopic(retina, disc, bearing)), load_model()).disc
    assert found.diameter_px == pytest.approx(disc.diameter_px, rel=0.08)
    assert found.centre == pytest.approx(disc.centre, abs=0.08 * disc.diameter_px)


@pytest.mark.parametrize("place", [(675, 1080), (400, 900)])
def test_a_pupils_shadow_is_not_the_fovea(retina, retina_analysis, place):
    fovea = retina_analysis.landmarks.fovea
    found = find_landmarks(prepare(diseased.with_pupil_shadow(retina, place)), load_model()).fovea
    assert (found.row, found.column) == pytest.approx((fovea.row, fovea.column), abs=30)


def test_a_fovea_too_far_from_the_disc_is_blank(retina_analysis):
    disc = retina_analysis.landmarks.disc
    small = Disc(disc.row, disc.column, 0.68 * disc.diameter_px)
    assert find_landmarks(retina_analysis.fundus, load_model(), disc=small).fovea is None


def test_the_cup_lies_in_the_disc_and_is_the_same_in_a_changed_photograph(retina, retina_analysis):
    disc, cup = retina_analysis.landmarks.disc, retina_analysis.landmarks.cup
    assert cup.ratio == pytest.approx(np.ptp(cup.outline[:, 0]) / np.ptp(disc.outline[:, 0]))
    assert np.linalg.norm(cup.outline - disc.centre, axis=1).max() < disc.radius_px
    for changed in (alterations.resized(retina, 600), alterations.compressed(retina), retina // 2):
        assert find_landmarks(prepare(changed), load_model()).cup.ratio == pytest.approx(cup.ratio, abs=cup.ratio_sd)
    given = find_landmarks(retina_analysis.fundus, load_model(), disc=Disc(disc.row, disc.column, disc.diameter_px))
    assert given.cup.ratio == pytest.approx(cup.ratio, abs=0.02)


def test_the_cup_follows_the_experts(data):
    ours, theirs = [], []
    for example in open_dataset(data / "Drishti-GS/cups.csv").test:
        ours.append(find_landmarks(prepare(read_photograph(example.image).pixels), load_model()).cup.ratio)
        heights = [(cv2.imread(mask) > 128).any((1, 2)).sum() for mask in (example.cup_mask, example.disc_mask)]
        theirs.append(heights[0] / heights[1])
    assert np.abs(np.subtract(ours, theirs)).mean() < 0.1 and np.corrcoef(ours, theirs)[0, 1] > 0.8


@settings(derandomize=True, max_examples=25)
@given(st.integers(20, 60), st.floats(0.1, 0.9), st.floats(0.75, 1.3))
def test_given_masks_give_the_ratio_of_their_heights(half_height, ratio, width):
    disc, cup = (
        cv2.ellipse(np.zeros((200, 200), np.uint8), (100, 100), (round(width * half), round(half)), 0, 0, 360, 1, -1)
        > 0
        for half in (half_height, ratio * half_height)
    )
    found = cup_of_mask(cup, disc_of_mask(disc, Frame((200, 200), 0, 0, 200, 1024)))
    assert found.ratio == pytest.approx(cup.any(axis=1).sum() / disc.any(axis=1).sum()) and found.ratio_sd is None


def test_a_given_cup_outside_the_disc_is_refused_and_an_empty_one_is_zero():
    cup = circle((200, 200), (50, 50), 20)
    with pytest.raises(InputError, match="within the disc"):
        cup_of_mask(cup, Disc(120, 120, 60))
    assert cup_of_mask(cup & False, Disc(120, 120, 60)).ratio == 0 and cup_of_mask(cup, None) is None


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("label", ["mask", "diameter", "centre"])
def test_the_outliner_learns_from_the_scale_that_it_is_shown(tmp_path, retina, teacher, mirrored, label):
    column = 1186 if mirrored else 224
    given = {"disc_x": column, "disc_y": 640, "disc_diameter_px": 200 if label == "diameter" else None}
    if label == "mask":
        given = {"disc_mask": drawn_sets.save(tmp_path / "disc.png", circle(retina.shape, (640, column), 200))}
    image = drawn_sets.save(tmp_path / "a.bmp", retina[:, ::-1] if mirrored else retina)
    square = close_up_square(*corpus.load([Example("a", image, **given)], lambda *_: None), teacher)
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
    found = find_landmarks(retina_analysis.fundus, load_model(tmp_path / "ours.onnx"))
    assert 0.7 < found.disc.diameter_px / disc.diameter_px < 0.92 and found.eye == "left"
    heights = [np.ptp(landmarks.cup.outline[:, 0]) for landmarks in (found, retina_analysis.landmarks)]
    assert heights[0] == pytest.approx(heights[1], rel=0.25)
