"""Masks and labels as people save them give the same mask, or a cause that names the mask."""

import cv2
import numpy as np
import pytest
from PIL import Image

from retivas import InputError, Label
from retivas.core.flags import Flag
from retivas.images import AV_COLOURS, read_av, read_given_masks, read_mask, read_vessels


@pytest.fixture
def mask():
    return cv2.line(np.zeros((80, 90), np.uint8), (5, 8), (80, 70), 1, 5)


def test_mask_forms(tmp_path, mask):
    palette = Image.fromarray(mask)
    palette.putpalette([0, 0, 0, 255, 255, 255])
    forms = {
        "palette.gif": palette,
        "bits.png": Image.fromarray(mask > 0),
        "ones.png": Image.fromarray(mask),
        "full.png": Image.fromarray(mask * 255),
        "deep.png": Image.fromarray(mask.astype(np.uint16) * 65535),
        "rgb.tif": Image.fromarray(mask * 255).convert("RGB"),
        "layer.png": Image.fromarray(np.dstack([np.full((80, 90, 3), 255, np.uint8), mask * 255])),
        "lossy.jpg": Image.fromarray(mask * 255),
    }
    for name, image in forms.items():
        image.save(tmp_path / name)
        assert np.array_equal(read_mask(tmp_path / name), mask > 0), name
    assert np.array_equal(read_mask(mask > 0), mask > 0)


def test_artery_vein_colours_are_thresholded():
    assert read_av(AV_COLOURS[None]).tolist() == [list(Label)]
    off_palette = np.array([[(250, 20, 9), (30, 8, 200), (12, 3, 0)]], np.uint8)
    assert read_av(off_palette).tolist() == [[Label.ARTERY, Label.VEIN, Label.BACKGROUND]]


def test_grey_is_no_artery_vein_map(mask):
    with pytest.raises(InputError, match="grey"):
        read_av(mask)


@pytest.fixture
def labels():
    """An artery and a vein that cross."""
    artery = cv2.line(np.zeros((200, 200), np.uint8), (10, 20), (190, 150), 1, 5)
    return artery + cv2.line(np.zeros_like(artery), (10, 170), (190, 30), 2, 7)


def painted(labels, *colours):
    return np.array(colours, np.uint8)[labels]


@pytest.mark.parametrize("values", [(0, 1, 2, 3), (0, 76, 29, 150), (0, 128, 255, 255), (3, 100, 252, 252)])
def test_every_class_of_a_label_picture_is_in_the_mask(labels, values):
    picture = painted(labels, *values)
    for form in (picture, picture.astype(np.int64), np.dstack([picture] * 3), Image.fromarray(picture)):
        assert np.array_equal(read_mask(form), labels > 0)


def test_a_rare_class_number_is_kept(labels):
    numbers = (labels > 0) * 2
    numbers[0, 0] = 1
    assert np.array_equal(read_mask(numbers), numbers > 0)


def test_a_soft_edge_is_cut_at_half(labels):
    soft = cv2.resize((labels > 0) * np.uint8(255), (100, 100), interpolation=cv2.INTER_AREA)
    assert np.array_equal(read_mask(soft), soft > 127)


BLACK, RED, BLUE, GREEN, WHITE = map(tuple, AV_COLOURS)
MAGENTA, CYAN, YELLOW = (255, 0, 255), (0, 255, 255), (255, 255, 0)


@pytest.mark.parametrize(
    "colours",
    [
        (WHITE, RED, BLUE, GREEN),
        (BLACK, MAGENTA, CYAN, WHITE),
        (BLACK, RED, BLUE, MAGENTA),
        (BLACK, (100, 0, 0), BLUE, GREEN),
        (BLACK, (1, 0, 0), (0, 0, 1), (0, 1, 0)),
    ],
)
def test_other_colour_codes_are_decoded(labels, colours):
    assert np.array_equal(read_av(painted(labels, *colours)), labels)
    assert np.array_equal(read_vessels(painted(labels, *colours)), labels > 0)


@pytest.mark.parametrize(
    ("colours", "message"),
    [
        ((BLACK, RED, GREEN, BLUE), "red, green"),
        ((BLACK, YELLOW, BLUE, GREEN), "yellow, blue"),
        ((0, 1, 2, 3), "grey, with the values 0, 1, 2, 3"),
        ([(value,) * 3 for value in range(4)], "grey, with the values 0, 1, 2, 3"),
    ],
)
def test_an_unknown_colour_code_is_named(labels, colours, message):
    with pytest.raises(InputError, match=message):
        read_av(painted(labels, *colours))


@pytest.fixture(scope="module")
def eye(retina):
    """A photograph, and masks that are true of it."""
    pixels = cv2.resize(retina, (700, 700), interpolation=cv2.INTER_AREA)
    field = pixels[..., 0] > 40
    dark = cv2.morphologyEx(pixels[..., 1], cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
    disc = cv2.circle(np.zeros((700, 700), np.uint8), (107, 322), 45, 1, -1) > 0
    return pixels, field, (dark > 14) & field, disc


def test_true_masks_are_taken_even_with_a_ruined_photograph(eye):
    pixels, field, vessels, disc = eye
    noise = np.random.default_rng(0).integers(0, 255, pixels.shape, np.uint8)
    for photograph in (pixels, cv2.GaussianBlur(pixels, (0, 0), 8), pixels * 0, pixels // 8, noise):
        given = read_given_masks(photograph, field_mask=field, av_mask=AV_COLOURS[vessels * 1], disc_mask=disc)
        assert np.array_equal([given.field, given.vessels, given.av, given.disc], [field, vessels, vessels, disc])
    assert read_given_masks(pixels[200:500, 200:500], field_mask=np.ones((300, 300))).field.all()


def test_a_mask_that_cannot_be_true_is_named(eye):
    pixels, field, vessels, disc = eye
    cases = [
        ("vessel_mask", ~vessels, "the vessel mask marks .* inverted"),
        ("vessel_mask", ~vessels & field, "the vessel mask marks .* inverted"),
        ("vessel_mask", pixels, "the vessel mask marks"),
        ("vessel_mask", vessels * 0, "the vessel mask is blank"),
        ("vessel_mask", vessels[:, ::-1], "the vessel mask .* another photograph's"),
        ("vessel_mask", vessels[1:], "the vessel mask is 700 x 699, but the photograph is 700 x 700"),
        ("av_mask", AV_COLOURS[vessels[::-1] * 1], "the artery/vein mask .* another photograph's"),
        ("av_mask", 255 - AV_COLOURS[vessels * 1], "the artery/vein mask: its colours are cyan"),
        ("field_mask", ~field, "the field mask is inverted"),
        ("field_mask", field * 0, "the field mask is blank"),
        ("field_mask", field | True, "the field mask covers the black surround"),
        ("field_mask", vessels, "the field mask holds only lines"),
        ("disc_mask", ~disc, "the disc mask marks .* inverted"),
        ("disc_mask", vessels, "the disc mask is not one filled disc"),
    ]
    for name, wrong, message in cases:
        with pytest.raises(InputError, match=message) as refusal:
            read_given_masks(pixels, **{name: wrong})
        assert refusal.value.flag == Flag.UNUSABLE_MASK
    with pytest.raises(InputError, match="inverted"):
        read_vessels(~vessels)


@pytest.mark.parametrize(
    ("levels", "disc", "cup"),
    [
        ((255, 255, 255, 255), 60, 60),
        ((1, 1, 2, 2), 60, 40),
        ((128, 128, 128, 255), 60, 30),
        ((64, 128, 191, 255), 50, 50),
    ],
)
def test_a_disc_and_its_cup_from_one_mask_or_from_votes(eye, levels, disc, cup):
    mask = np.zeros((700, 700), np.uint8)
    for radius, level in zip((60, 50, 40, 30), levels, strict=True):
        cv2.circle(mask, (107, 322), radius, level, -1)
    given = read_given_masks(eye[0], disc_mask=mask, cup_mask=mask)
    assert np.sqrt([given.disc.sum() / np.pi, given.cup.sum() / np.pi]) == pytest.approx([disc, cup], abs=0.5)
