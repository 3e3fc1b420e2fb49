"""The field is found under any framing, and the working frame maps both ways."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retivas.core.flags import Flag
from retivas.core.frame import Frame, shrink
from retivas.datasets import open_dataset
from retivas.fundus import fingerprint, prepare, same_photograph
from retivas.fundus.field import find_field
from retivas.images import read_mask, read_photograph

RADIUS = 290


@pytest.fixture(scope="module")
def eye(retina):
    """A real retina under a field whose edge is known."""
    field = np.hypot(*(np.indices((640, 640)) - 319.5)) < RADIUS
    return cv2.resize(retina, (640, 640), interpolation=cv2.INTER_AREA) * field[..., None], field


def on(colour, pixels, field):
    return np.where(field[..., None], pixels, np.uint8(colour))


def padded(pixels, field):
    return np.pad(pixels, ((30, 500), (700, 10), (0, 0))), np.pad(field, ((30, 500), (700, 10)))


def slide(pixels, field):
    pixels, field = pixels.copy(), field & (np.abs(np.arange(640) - 320) < 250)[:, None]
    pixels = on((24, 34, 28), pixels, field)
    pixels[:, 622:] = 255
    return pixels, field


def named(pixels, field):
    return cv2.putText(pixels.copy(), "DOE 1970", (4, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 3), field


def turned(pixels, field):
    turn = cv2.getRotationMatrix2D((320, 230), 25, 1) + np.array([[0, 0, 0], [0, 0, 90]])
    return cv2.warpAffine(pixels[90:550], turn, (640, 640)), cv2.warpAffine(
        field[90:550].view(np.uint8), turn, (640, 640)
    ) > 0


FRAMINGS = {
    "plain": lambda p, f: (p, f),
    "padded": padded,
    "cut": lambda p, f: (p[110:530], f[110:530]),
    "cut and padded": lambda p, f: padded(p[110:530], f[110:530]),
    "cut and turned": turned,
    "corners only": lambda p, f: (p[85:555, 85:555], f[85:555, 85:555]),
    "white": lambda p, f: (on(255, p, f), f),
    "grey": lambda p, f: (on(128, p, f), f),
    "white and padded": lambda p, f: padded(on(255, p, f), f),
    "slide": slide,
    "slide and padded": lambda p, f: padded(*slide(p, f)),
    "named": named,
    "dark": lambda p, f: (p // 8, f),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_field_is_tight(eye, framing):
    pixels, truth = FRAMINGS[framing](*eye)
    field, circle, several, oval = vars(find_field(np.ascontiguousarray(pixels))).values()
    assert not several and oval == pytest.approx(1, abs=0.01)
    assert circle.radius == pytest.approx(RADIUS, abs=2)
    assert (field & ~truth).sum() < 0.004 * truth.sum()
    assert (truth & ~field).sum() < 0.012 * truth.sum()


@pytest.mark.parametrize("pad", [0, 120])
def test_no_border_is_all_field(eye, pad):
    pixels = np.pad(eye[0][130:510, 130:510], ((pad, pad), (pad, pad), (0, 0)))
    field, circle, several, oval = vars(find_field(pixels)).values()
    assert field.sum() == pytest.approx(380**2, rel=0.002)
    assert not several and oval == 1
    assert circle.radius == pytest.approx(190 * 2**0.5, abs=2)


def montage(pixels, *circles):
    y, x = np.indices(pixels.shape[:2])
    return pixels * np.any([np.hypot(x - column, y - row) < radius for column, row, radius in circles], 0)[..., None]


def side_by_side(pixels, rows=1, trim=0):
    return np.tile(pixels[:, trim : pixels.shape[1] - trim], (rows, 2, 1))


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        (side_by_side, Flag.SEVERAL_FIELDS),
        (lambda pixels: np.maximum(side_by_side(pixels, trim=50), np.uint8([25, 35, 10])), Flag.SEVERAL_FIELDS),
        (lambda pixels: side_by_side(pixels, trim=50), Flag.SEVERAL_FIELDS),
        (lambda pixels: side_by_side(pixels, rows=2), Flag.SEVERAL_FIELDS),
        (lambda pixels: np.rot90(side_by_side(pixels[90:-90])), Flag.SEVERAL_FIELDS),
        (lambda pixels: montage(pixels, (180, 310, 175), (385, 200, 175), (385, 435, 175)), Flag.SEVERAL_FIELDS),
        (lambda pixels: montage(pixels, (230, 320, 190), (410, 320, 190)), Flag.SEVERAL_FIELDS),
        (lambda pixels: pixels * ~montage(pixels + 1, (320, -120, 300)).any(axis=2, keepdims=True), None),  # an eyelid
        (lambda pixels: cv2.resize(pixels, None, fx=2.4, fy=1), Flag.SQUEEZED),
        (lambda pixels: cv2.resize(pixels, (224, 224)), Flag.TOO_SMALL),
        (lambda pixels: cv2.resize(pixels, None, fx=1.03, fy=1), None),
        (lambda pixels: pixels * (np.abs(np.arange(640) - 320) > 25)[:, None].astype(np.uint8), None),
    ],
)
def test_a_frame_that_is_not_one_round_field_is_named(eye, change, flag):
    fault = prepare(change(eye[0])).fault
    assert (fault and fault.flag) == flag


@pytest.mark.parametrize(("cut", "size"), [(0, (430, 640)), (90, (640, 640)), (0, (736, 640)), (50, (512, 512))])
def test_an_oval_field_is_made_round(eye, cut, size):
    whole = eye[0][cut : 640 - cut]
    fundus = prepare(cv2.resize(whole, size, interpolation=cv2.INTER_AREA))
    height, width = fundus.field.shape
    assert fundus.fault is None and [note.flag for note in fundus.notes] == [Flag.UNSQUEEZED]
    assert height / width == pytest.approx(len(whole) / 640, rel=0.01)
    assert fundus.frame.side == pytest.approx(2 * RADIUS * width / 640, rel=0.01)
    assert fundus.frame.to_file(fundus.field).shape == size[::-1]


@given(st.integers(3, 60), st.integers(0, 60))
def test_a_stretched_map_is_squeezed_back_exactly(width, more):
    frame, labels = Frame((4, width + more), 0, 0, 4, 4, file_shape=(4, width)), np.arange(4 * width).reshape(4, -1)
    assert np.array_equal(frame.to_file(frame.from_file(labels)), labels)
    place = frame.points_from_file(np.array([2.0, width // 2]))
    assert frame.from_file(labels)[tuple(place.round().astype(int))] == labels[2, width // 2]
    assert frame.points_to_file(place) == pytest.approx([2, width // 2])


@given(st.integers(130, 900), st.integers(16, 128))
def test_shrinking_keeps_the_mean_and_the_place(side, size):
    ramp = np.tile((np.arange(side, dtype=np.float32) + 0.5) / side, (side, 1))
    assert shrink(ramp, size, size)[0] == pytest.approx((np.arange(size) + 0.5) / size, abs=0.1 / size)


def test_mirror_images_share_a_working_frame(eye):
    pixels = np.ascontiguousarray(padded(*eye)[0])
    assert np.array_equal(prepare(pixels).working_pixels, prepare(pixels[:, ::-1]).working_pixels)


def test_kinds_of_colour(eye):
    pixels = eye[0]
    assert not prepare(pixels).grey
    assert prepare(pixels[..., [1, 1, 1]]).grey
    red_free = prepare(pixels * np.uint8([0, 1, 0]))
    assert red_free.grey and np.array_equal(red_free.pixels[..., 0], pixels[..., 1])
    swapped = prepare(pixels[..., ::-1])
    assert np.array_equal(swapped.pixels, pixels) and swapped.notes[0].flag is Flag.CHANNELS_SWAPPED


def test_fingerprint_survives_resizing_and_tells_photographs_apart(eye):
    mark = fingerprint(prepare(eye[0]))
    assert same_photograph(mark, fingerprint(prepare(cv2.resize(eye[0], (400, 400), interpolation=cv2.INTER_AREA))))
    assert not same_photograph(mark, fingerprint(prepare(eye[0][::-1])))


@given(st.integers(-30, 30), st.integers(-30, 30), st.integers(120, 260), st.booleans())
def test_frame_moves_points_with_pixels(top, left, side, mirrored):
    frame = Frame((150, 170), top, left, side, 192, mirrored)
    spot = np.array([60.0, 105 if mirrored else 64])
    image = np.exp(-((np.indices((150, 170)) - spot[:, None, None]) ** 2).sum(axis=0) / 40).astype(np.float32)

    def centre(picture):
        return (np.indices(picture.shape) * picture).sum(axis=(1, 2)) / picture.sum()

    working = frame.to_working(image)
    assert centre(working) == pytest.approx(frame.points_to_working(spot), abs=0.05)
    assert centre(frame.to_source(working)) == pytest.approx(spot, abs=0.05)
    assert frame.points_to_source(frame.points_to_working(spot)) == pytest.approx(spot)


@pytest.mark.parametrize("name", ["DRIVE", "STARE", "CHASE_DB1", "HRF"])
def test_published_fields(data, name):
    for example in open_dataset(data / name).examples[::7]:
        field, truth = prepare(read_photograph(example.image).pixels).field, read_mask(example.field)
        assert (field & ~truth).sum() < 0.008 * truth.sum()
        assert (truth & ~field).sum() < 0.02 * truth.sum()


@pytest.mark.parametrize(("gains", "gammas"), [((1, 1.5, 1.15), 1), ((1.2, 2.2, 0.7), 1), (1.2, (0.85, 1, 1.15))])
def test_a_tinted_red_free_frame_is_grey_though_clipped_and_compressed(eye, gains, gammas):
    tinted = (255 * np.multiply((eye[0][..., 1:2] / 255) ** gammas, gains)).clip(0, 255).astype(np.uint8)
    fundus = prepare(cv2.imdecode(cv2.imencode(".jpg", tinted, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], cv2.IMREAD_COLOR))
    assert fundus.grey and not fundus.notes
