"""Files as people really save them give the clean file's pixels, or a cause."""

import gzip
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from retivas import InputError, Label
from retivas.images import AV_COLOURS, as_rgb, is_image_name, read_av, read_mask, read_photograph


@pytest.fixture(scope="module")
def clean(retina):
    return cv2.resize(retina, (176, 176), interpolation=cv2.INTER_AREA)[10:150]


def read(path):
    return read_photograph(path).pixels


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "RGB", {}),
        ("a.PNG", "RGBA", {}),
        ("a.tif", "RGB", {}),
        ("a.tiff", "RGB", {"compression": "tiff_lzw"}),
        ("a.tif", "CMYK", {}),
        ("a.bmp", "RGB", {}),
        ("a.ppm", "RGB", {}),
        ("a.jp2", "RGB", {}),
        ("a.webp", "RGB", {"lossless": True}),
    ],
)
def test_lossless_forms(tmp_path, clean, name, mode, options):
    Image.fromarray(clean).convert(mode).save(tmp_path / name, **options)
    assert np.array_equal(read(tmp_path / name), clean)
    assert is_image_name(tmp_path / name)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg(tmp_path, clean, mode):
    Image.fromarray(clean).convert(mode).save(tmp_path / "a.JPG", quality=98, subsampling=0)
    assert np.abs(read(tmp_path / "a.JPG").astype(int) - clean).mean() < 1.5


def test_gzipped_ppm(tmp_path, clean):
    (tmp_path / "a.ppm.gz").write_bytes(gzip.compress(b"P6 176 140 255\n" + clean.tobytes()))
    assert np.array_equal(read(tmp_path / "a.ppm.gz"), clean)


def write_deep(path, samples):
    if path.suffix == ".tif":
        tifffile.imwrite(path, samples, photometric="rgb", compression="lzw")
    elif path.suffix == ".tiff":
        tifffile.imwrite(path, np.moveaxis(samples, 2, 0), photometric="rgb", planarconfig="separate")
    elif path.suffix == ".jp2":
        path.write_bytes(imagecodecs.jpeg2k_encode(samples, reversible=True))
    else:
        cv2.imwrite(str(path), samples[..., ::-1])


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".tiff", ".jp2", ".ppm"])
def test_deep_colour_is_scaled(tmp_path, clean, bits, suffix):
    write_deep(tmp_path / f"a{suffix}", np.round(clean * ((2**bits - 1) / 255)).astype(np.uint16))
    assert np.array_equal(read(tmp_path / f"a{suffix}"), clean)


def test_deep_grey(tmp_path, clean):
    Image.fromarray(clean[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(read(tmp_path / "a.png"), clean[..., [0, 0, 0]])


STORED = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("name", ["a.png", "a.tif", "lzw.tif", "a.jpg", "deep.tif"])
def test_orientation(tmp_path, clean, orientation, name):
    stored = np.ascontiguousarray(STORED[orientation](clean))
    if name == "deep.tif":
        tifffile.imwrite(tmp_path / name, stored.astype(np.uint16) * 257, extratags=[(274, "H", 1, orientation)])
    else:
        exif = Image.Exif()
        exif[274] = orientation
        options = {"lzw.tif": {"compression": "tiff_lzw"}, "a.jpg": {"quality": 98}}.get(name, {})
        Image.fromarray(stored).save(tmp_path / name, exif=exif, **options)
    assert np.abs(read(tmp_path / name).astype(int) - clean).mean() < 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".ppm", ".jp2", ".webp"])
def test_half_a_file_is_refused(tmp_path, clean, suffix):
    path = tmp_path / f"secret{suffix}"
    Image.fromarray(clean).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged") as refusal:
        read(path)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"notes on the clinic", "not an image")])
def test_files_that_are_no_image(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.jpg")


def test_tiny_image(tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="1 x 1"):
        read(tmp_path / "a.png")


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_huge_image_is_refused_from_its_header(tmp_path, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    with pytest.raises(InputError, match="100 megapixels"):
        read(tmp_path / "a.png")


def test_arrays(clean):
    assert np.array_equal(as_rgb(clean / 255), clean)
    assert np.array_equal(as_rgb(clean.astype(int)), clean)
    with pytest.raises(InputError, match=r"\(3, 140, 176\)"):
        as_rgb(np.moveaxis(clean, 2, 0))


@pytest.mark.parametrize("name", ["Thumbs.db", ".DS_Store", "._a.jpg", "notes.txt", "a.tar.gz"])
def test_litter_is_not_an_image(tmp_path, name):
    assert not is_image_name(tmp_path / name)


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
