"""Files as people really save them give the clean file's pixels, or a cause."""

import gzip
import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from dicom_files import jpeg
from PIL import Image, ImageCms

from retivas import InputError
from retivas.images import Lookalikes, as_photograph, as_rgb, identity, is_image_name, looks_the_same, read_photograph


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


def test_a_pil_image_is_taken_as_a_viewer_shows_it(tmp_path, clean):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(clean)).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as opened:
        for picture in (opened, Image.fromarray(clean).convert("CMYK"), clean, str(tmp_path / "a.png")):
            assert np.array_equal(as_photograph(picture).pixels, clean)


def test_a_strip_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.ppm").write_bytes(b"P6 30000 64 255\n")
    with pytest.raises(InputError, match="30000 x 64, a shape that no fundus camera gives"):
        read(tmp_path / "a.ppm")


def test_white_text_does_not_cut_twelve_bits_to_sixteen_levels(clean):
    samples = np.round(clean * (4095 / 255)).astype(np.uint16)
    samples[0, :20] = 65535
    assert np.array_equal(as_rgb(samples)[1:], clean[1:])


def write_pages(path, *pages):
    with tifffile.TiffWriter(path) as file:
        for samples, options in pages:
            file.write(samples, **options)
    return path


def resized(pixels, side):
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("options", [{"subfiletype": 1}, {}, {"subfiletype": 1, "subifds": 1}])
def test_a_preview_is_passed_over(tmp_path, retina, options):
    whole, preview = resized(retina, 500), resized(retina, 250)
    assert np.array_equal(read(write_pages(tmp_path / "a.tif", (preview, options), (whole, {}))), whole)
    assert np.array_equal(read(write_pages(tmp_path / "b.tif", (whole, {}), (preview, {}))), whole)


def test_a_preview_alone_is_not_measured(tmp_path, clean):
    with pytest.raises(InputError, match="only a preview"):
        read(write_pages(tmp_path / "a.tif", (clean, {"subfiletype": 1})))


def test_odd_tiffs_give_the_clean_pixels(tmp_path, clean):
    planes, extra = np.moveaxis(clean, 2, 0), np.dstack([clean, np.eye(*clean.shape[:2], dtype=np.uint8)])
    overshoot = (clean / 255).astype(np.float32)
    overshoot[clean == 0], overshoot[clean == 255] = -0.01, 1.01
    overshoot[0][clean[0] == 0] = np.nan
    forms = [
        (planes, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (planes, {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}),
        (planes, {"photometric": "minisblack"}),
        (overshoot, {"photometric": "rgb"}),
        (clean.astype(np.float64), {"photometric": "rgb"}),
        (extra, {"photometric": "rgb", "extrasamples": ["unspecified"]}),
        (clean, {"bigtiff": True, "byteorder": ">", "tile": (64, 64), "compression": "zlib"}),
    ]
    for samples, options in forms:
        tifffile.imwrite(tmp_path / "a.tif", samples, **options)
        assert np.array_equal(read(tmp_path / "a.tif"), clean), options
    tifffile.imwrite(tmp_path / "a.tif", 65535 - clean[..., 0].astype(np.uint16) * 257, photometric="miniswhite")
    assert np.array_equal(read(tmp_path / "a.tif"), clean[..., [0, 0, 0]])
    tifffile.imwrite(tmp_path / "a.tif", clean.astype(np.uint16) * 257)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(16)
    assert np.array_equal(read(tmp_path / "a.tif"), clean)


@pytest.mark.parametrize(
    ("name", "side", "mode"),
    [
        *(("a.tif", 400, "RGB"), ("a.tif", 250, "RGB"), ("a.tif", 400, "L"), ("a.mpo", 400, "RGB")),
        *(("a.gif", 400, "RGB"), ("a.webp", 400, "RGB"), ("a.png", 400, "RGB")),
    ],
)
def test_several_photographs_in_one_file_are_refused(tmp_path, retina, name, side, mode):
    first, *others = (
        Image.fromarray(resized(pixels, size)).convert(mode)
        for pixels, size in ((retina, 400), (retina[:, ::-1], side), (retina[::-1], side))
    )
    first.save(tmp_path / name, save_all=True, append_images=others)
    with pytest.raises(InputError, match=r"(3|several) pictures"):
        read(tmp_path / name)


def test_a_jpeg_with_a_preview_after_it(tmp_path, retina):
    whole, preview = (Image.fromarray(resized(retina, side)) for side in (500, 250))
    whole.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[preview])
    whole.save(tmp_path / "b.jpg")
    assert np.array_equal(read(tmp_path / "a.jpg"), read(tmp_path / "b.jpg"))


JPEGS = [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]


@pytest.mark.parametrize("options", JPEGS, ids=str)
def test_a_jpeg_that_ends_early_or_has_a_zeroed_block_is_refused(tmp_path, retina, options):
    whole = jpeg(resized(retina, 500), **options)
    damaged = [whole[: whole.rindex(b"\xff\xda")] + b"\xff\xd9"]
    for at in (len(whole) * share // 100 for share in (30, 50, 67, 80, 95)):
        damaged += [whole[:at] + b"\xff\xd9", whole[:at] + bytes(512) + whole[at + 512 :]]
        damaged += [whole[:at].ljust(len(whole) - 2, b"\0") + end for end in (b"\xff\xd9", b"\0\0")]
    for content in damaged:
        (tmp_path / "a.jpg").write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            read(tmp_path / "a.jpg")


@pytest.mark.parametrize("options", JPEGS, ids=str)
def test_a_whole_jpeg_is_read_despite_a_black_surround_or_spare_bytes(tmp_path, clean, options):
    whole = jpeg(np.pad(clean, ((300, 300), (300, 300), (0, 0))), **options)
    expected, scan = np.asarray(Image.open(io.BytesIO(whole))), whole.index(b"\xff\xda")
    padded = [whole[:-2] + spare + whole[-2:] for spare in (b"", bytes(3000), b"spare bytes")]
    for content in (*padded, whole + b"trailer", whole[:-2], whole[:scan] + b"\0\0" + whole[scan:]):
        (tmp_path / "a.jpg").write_bytes(content)
        assert np.array_equal(read(tmp_path / "a.jpg"), expected)


def test_a_png_with_a_zeroed_block_is_refused(tmp_path, clean):
    Image.fromarray(clean).save(tmp_path / "a.png", compress_level=0)
    whole = (tmp_path / "a.png").read_bytes()
    (tmp_path / "a.png").write_bytes(whole[:9000] + bytes(4096) + whole[9000 + 4096 :])
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "a.png")


def test_a_jpeg_needs_no_other_formats_library(tmp_path, clean):
    Image.fromarray(clean).save(tmp_path / "a.jpg")
    program = "import sys; from retivas.images import *; read_photograph(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.jpg"], text=True).split()
    assert not {"pydicom", "tifffile", "imagecodecs", "openpyxl"} & set(modules)


def test_a_photograph_keeps_its_identity_when_saved_again(retina):
    saved = np.asarray(Image.open(io.BytesIO(jpeg(retina))))
    assert identity(retina) == identity(retina.copy()) != identity(saved)
    assert looks_the_same(identity(retina), identity(saved))
    known = Lookalikes([identity(retina), identity(retina[::-1])])
    for change in range(4):
        assert known.of(identity(cv2.add(retina, (change,) * 3))) == [identity(retina)] * (change < 3)
    for other in (retina[:, ::-1], np.roll(retina, 8, axis=1), retina[:-1]):
        assert not looks_the_same(identity(retina), identity(other))


@pytest.mark.parametrize("kind", ["arithmetic", "arithmetic-progressive", "three-scans", "twelve-bits"])
def test_rare_kinds_of_jpeg_are_read_whole_or_not_at_all(tmp_path, retina, kind):
    """The stored files are the demo photograph at 200 pixels, as libjpeg-turbo's cjpeg writes it."""
    clean, path = resized(retina, 200), tmp_path / "a.jpg"
    if kind == "twelve-bits":
        whole = bytes(imagecodecs.jpeg8_encode(clean.astype(np.uint16) * 16, level=90, bitspersample=12))
    else:
        whole = (Path(__file__).parent / f"jpegs/{kind}.jpg").read_bytes()
    path.write_bytes(whole)
    assert np.abs(read(path) - clean.astype(int)).mean() < 3
    for length in (whole.rindex(b"\xff\xda"), *(len(whole) * share // 100 for share in (40, 70, 95))):
        for end in (b"", b"\xff\xd9"):
            path.write_bytes(whole[:length] + end)
            with pytest.raises(InputError, match="damaged"):
                read(path)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "webp"])
def test_a_colour_profile_gives_the_srgb_pixels_and_keeps_the_files_own(tmp_path, clean, suffix):
    primaries = [0.64, 0.33, 0.03, 0.21, 0.71, 0.08, 0.15, 0.06, 0.6]  # Adobe RGB's
    profile = imagecodecs.cms_profile("rgb", whitepoint=(0.3127, 0.329, 1), primaries=primaries, gamma=2.2)
    wide = ImageCms.profileToProfile(Image.fromarray(clean), ImageCms.createProfile("sRGB"), io.BytesIO(profile))
    wide.save(
        tmp_path / f"a.{suffix}",
        icc_profile=profile,
        **{"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}}.get(suffix, {}),
    )
    for photograph in (read_photograph(tmp_path / f"a.{suffix}"), as_photograph(Image.open(tmp_path / f"a.{suffix}"))):
        assert np.abs(photograph.pixels - clean.astype(int)).mean() < 0.8
        assert np.abs(photograph.file_pixels - clean.astype(int)).mean() > 4


@pytest.mark.parametrize(
    "profile", [ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), b"damaged"], ids=["sRGB", "damaged"]
)
def test_other_profiles_change_no_pixel(tmp_path, clean, profile):
    Image.fromarray(clean).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read(tmp_path / "a.png"), clean)
