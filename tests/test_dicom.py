import logging
import traceback

import imagecodecs
import numpy as np
import pydicom
import pytest
from dicom_files import MARKERS, STORAGE, jpeg, lossless_jpeg, write_dicom
from PIL import Image
from pydicom import uid

import retivas
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.errors import InputError
from retivas.fundus.scale import stated_scale
from retivas.images import is_dicom, read_photograph

LOSSLESS = [
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless),
    *(uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless),
]


@pytest.fixture
def rgb(retina):
    return np.ascontiguousarray(retina[600:680, 700:796])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "IM0001"


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_lossless_files_give_the_very_pixels(path, rgb, syntax):
    assert np.array_equal(read_photograph(write_dicom(path, rgb, syntax)).pixels, rgb)
    green = rgb[..., 1].copy()
    assert np.array_equal(read_photograph(write_dicom(path, green, syntax)).pixels, np.dstack([green] * 3))


@pytest.mark.parametrize(
    ("syntax", "colours"),
    [
        (uid.ExplicitVRLittleEndian, "YBR_FULL"),
        (uid.ExplicitVRLittleEndian, "YBR_FULL_422"),
        (uid.RLELossless, "YBR_FULL"),
        (uid.JPEGBaseline8Bit, "YBR_FULL_422"),
        (uid.JPEGBaseline8Bit, "RGB"),  # a common mislabelling: the stream says that it is YCbCr
        (uid.JPEGLosslessSV1, "YBR_FULL"),
        (uid.JPEGLSLossless, "YBR_FULL"),
        (uid.JPEG2000Lossless, "YBR_RCT"),
        (uid.JPEG2000Lossless, "YBR_FULL"),
    ],
)
def test_colours_are_converted_exactly_once(path, rgb, syntax, colours):
    read = read_photograph(write_dicom(path, rgb, syntax, colours)).pixels
    assert np.abs(read.astype(int) - rgb).mean() < 2


@pytest.mark.parametrize("syntax", [uid.JPEGBaseline8Bit, uid.JPEGLosslessSV1])
def test_an_rgb_jpeg_without_markers_follows_the_header(path, rgb, syntax):
    stream = jpeg(rgb, keep_rgb=True) if syntax == uid.JPEGBaseline8Bit else lossless_jpeg(rgb)
    assert stream[6:11] == b"Adobe"
    frame = bytearray(stream[:2] + stream[18:])
    start, scan = frame.index(b"\x03R\x11"), frame.index(b"\xff\xda")
    frame[start + 1 : start + 10 : 3] = frame[scan + 5 : scan + 11 : 2] = b"\1\2\3"
    read = read_photograph(write_dicom(path, rgb, syntax, frame=bytes(frame))).pixels
    assert np.abs(read.astype(int) - rgb).mean() < 2


def test_planes_depth_and_inversion(path, rgb):
    assert np.array_equal(read_photograph(write_dicom(path, rgb, PlanarConfiguration=1)).pixels, rgb)
    twelve = (rgb / 255 * 4095).round().astype(np.uint16)
    for syntax in (uid.ExplicitVRLittleEndian, uid.JPEGLSLossless, uid.JPEG2000Lossless):
        assert np.array_equal(read_photograph(write_dicom(path, twelve, syntax, BitsStored=12)).pixels, rgb)
    inverted = write_dicom(path, 255 - rgb[..., 1], colours="MONOCHROME1")
    assert np.array_equal(read_photograph(inverted).pixels[..., 0], rgb[..., 1])


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_ybr(path, rgb, bits):
    ybr = pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL").astype(np.uint16) << (bits - 8)
    write_dicom(path, ybr, PhotometricInterpretation="YBR_FULL", BitsStored=bits, HighBit=bits - 1)
    assert np.abs(read_photograph(path).pixels.astype(int) - rgb).max() <= 2


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
@pytest.mark.parametrize(("scale", "black"), [(257, -32768), (1, 0)])
def test_signed_pixels(path, rgb, syntax, scale, black):
    rgb[0] = 0
    signed = (rgb[..., 0].astype(int) * scale + black).astype(np.int16).view(np.uint16)
    read = read_photograph(write_dicom(path, signed, syntax, PixelRepresentation=1))
    assert np.array_equal(read.pixels[..., 0], rgb[..., 0])


def test_a_palette(path, rgb):
    reduced = Image.fromarray(rgb).quantize(256)
    tags = {}
    for colour, table in zip(("Red", "Green", "Blue"), np.reshape(reduced.getpalette(), (-1, 3)).T, strict=True):
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [len(table), 0, 16]
        tags[f"{colour}PaletteColorLookupTableData"] = (table * 257).astype("<u2").tobytes()
    read = read_photograph(write_dicom(path, np.asarray(reduced), colours="PALETTE COLOR", **tags))
    assert np.array_equal(read.pixels, reduced.convert("RGB"))


@pytest.mark.parametrize("kind", ["77.1.5.4", "77.1.5.2"])
@pytest.mark.parametrize("colours", ["RGB", "MONOCHROME2"])
def test_a_converters_colour_under_one_sample_is_read(path, rgb, kind, colours):
    tags = {"SOPClassUID": STORAGE + kind, "Modality": "OP", "NumberOfFrames": 1, "PlanarConfiguration": None}
    write_dicom(path, rgb.astype(np.uint16), colours=colours, SamplesPerPixel=1, **tags)
    assert np.array_equal(read_photograph(path).pixels, rgb)


def test_a_two_colour_camera_is_flagged(path, rgb):
    assert read_photograph(write_dicom(path, rgb, SamplesPerPixelUsed=2)).notes == (Note(Flag.TWO_COLOURS),)


def test_a_file_without_its_preamble(path, rgb):
    path.write_bytes(write_dicom(path, rgb, uid.JPEG2000Lossless).read_bytes()[132:])
    assert np.array_equal(read_photograph(path).pixels, rgb)


def test_a_red_free_photograph_has_no_colour(path, rgb):
    read = read_photograph(write_dicom(path, rgb, ImageType=["ORIGINAL", "PRIMARY", "", "REDFREE"]))
    assert np.array_equal(read.pixels, rgb[..., [1, 1, 1]])


def test_content_decides_and_not_the_name(tmp_path, path, rgb):
    assert np.array_equal(read_photograph(write_dicom(tmp_path / "a.jpg", rgb)).pixels, rgb)
    (tmp_path / "b.dcm").write_bytes(jpeg(rgb))
    assert not is_dicom(tmp_path / "b.dcm")
    bare = pydicom.dcmread(write_dicom(path, rgb, uid.ImplicitVRLittleEndian))
    bare.preamble = None
    del bare.file_meta
    bare.save_as(path, implicit_vr=True)
    assert np.array_equal(read_photograph(path).pixels, rgb)


@pytest.mark.parametrize("kind", ["77.1.5.1", "77.1.5.2", "77.1.4", "7", "7.4"])
def test_photographic_classes_are_accepted(path, rgb, kind):
    assert (
        read_photograph(write_dicom(path, rgb, SOPClassUID=STORAGE + kind, NumberOfFrames=1)).pixels.shape == rgb.shape
    )


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({"SOPClassUID": STORAGE + "77.1.5.5"}, "wide-field"),
        ({"SOPClassUID": STORAGE + "77.1.5.6"}, "wide-field"),
        ({"SOPClassUID": STORAGE + "7", "HorizontalFieldOfView": 133}, "wide-field"),
        ({"SOPClassUID": STORAGE + "77.1.5.4"}, "OCT"),
        ({"SOPClassUID": STORAGE + "77.1.5.4", "Modality": "OP", "SamplesPerPixel": 1, "NumberOfFrames": 3}, "OCT"),
        ({"SOPClassUID": STORAGE + "104.1", "PixelData": None}, "PDF"),
        ({"SOPClassUID": STORAGE + "2"}, "CT Image"),
        ({"SOPClassUID": MARKERS[2]}, "private class"),
        ({"PixelData": None}, "no pixels"),
        ({"NumberOfFrames": 3}, "3 frames"),
        ({"Rows": 40}, "size or number of frames"),
        ({"Rows": 20000, "Columns": 20000}, "100 megapixels"),
        ({"Rows": None}, "damaged"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "FA"]}, "fluorescein"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "ICG"]}, "indocyanine"),
        ({"colours": MARKERS[0]}, "neither RGB"),
        ({"syntax": uid.MPEG2MPML, "frame": b"1234"}, "MPEG2"),
    ],
)
def test_what_is_no_photograph_is_named_and_refused(path, rgb, tags, message):
    with pytest.raises(InputError, match=message) as raised:
        read_photograph(write_dicom(path, rgb, **tags))
    assert not any(marker in str(raised.value) for marker in MARKERS)


@pytest.mark.parametrize("syntax", [*LOSSLESS, uid.JPEGBaseline8Bit], ids=lambda syntax: syntax.keyword)
def test_half_a_file_is_refused(path, rgb, syntax):
    content = write_dicom(path, rgb, syntax).read_bytes()
    for length in (140, 600, len(content) * 3 // 4):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="truncated"):
            read_photograph(path)


@pytest.mark.parametrize("syntax", [uid.JPEGBaseline8Bit, *LOSSLESS[-3:]], ids=lambda syntax: syntax.keyword)
def test_half_a_frame_in_a_whole_file_is_refused(path, rgb, syntax):
    (frame,) = pydicom.encaps.generate_frames(
        pydicom.dcmread(write_dicom(path, rgb, syntax)).PixelData, number_of_frames=1
    )
    for end in (b"", b"\xff\xd9"):
        with pytest.raises(InputError, match="truncated"):
            read_photograph(write_dicom(path, rgb, syntax, frame=frame[: len(frame) * 3 // 4] + end))


@pytest.mark.parametrize(
    ("tags", "eye"),
    [
        ({"ImageLaterality": "L", "Laterality": "R"}, "left"),
        ({"ImageLaterality": "", "Laterality": "R"}, "right"),
        ({"ImageLaterality": "B"}, None),
        ({}, None),
    ],
)
def test_the_eye(path, rgb, tags, eye):
    assert read_photograph(write_dicom(path, rgb, **tags)).eye == eye


@pytest.mark.parametrize(
    ("spacing", "microns"),
    [([0.0065, 0.0065], 6.5), ([1, 1], None), ([0, 0], None), ([0.006, 0.009], None), (0.006, None)],
)
def test_spacing_is_used_only_if_it_can_be_true(path, rgb, spacing, microns):
    read = read_photograph(write_dicom(path, rgb, PixelSpacing=spacing))
    scale = stated_scale(read, Frame((2000, 2000), 0, 0, 2000, 1024), Landmarks())
    assert scale.microns_per_pixel == microns
    assert len(read.notes + scale.notes) == (microns is None)


@pytest.mark.parametrize("spacing", [0.0065, 0.00325, 0.012])
@pytest.mark.parametrize("witness", ["angle", "fovea"])
def test_a_spacing_that_the_angle_or_the_eye_contradicts_is_not_used(path, rgb, spacing, witness):
    tags = {"HorizontalFieldOfView": 45} if witness == "angle" else {}
    landmarks = Landmarks(Disc(1000, 300, 280), Fovea(1000, 1030, 1)) if witness == "fovea" else Landmarks()
    read = read_photograph(write_dicom(path, rgb, PixelSpacing=[spacing] * 2, **tags))
    scale = stated_scale(read, Frame((2000, 2000), 0, 0, 2000, 1024), landmarks)
    expected = (6.5, ()) if spacing == 0.0065 else (None, (Note(Flag.SPACING_IGNORED),))
    assert (scale.microns_per_pixel, scale.notes) == expected


def test_only_the_camera_is_copied(path, rgb):
    read = read_photograph(
        write_dicom(path, rgb, Manufacturer="Acme", ManufacturerModelName="F1", HorizontalFieldOfView=45)
    )
    assert read.camera == {"manufacturer": "Acme", "model": "F1", "field_angle": "45.0"}


@pytest.mark.parametrize("tags", [{"NumberOfFrames": "123456"}, {"SpecificCharacterSet": "ISO_IR 100"}])
def test_a_marker_in_a_faulty_tag_reaches_no_message_warning_or_log(path, rgb, tags, caplog, recwarn):
    (value,) = tags.values()
    content = write_dicom(path, rgb, Manufacturer="Acme", **tags).read_bytes()
    path.write_bytes(content.replace(value.encode(), MARKERS[0].ljust(len(value)).encode()))
    with caplog.at_level(logging.DEBUG):
        try:
            said = repr(read_photograph(path))
        except InputError as error:
            said = "".join(traceback.format_exception(error))
    assert MARKERS[0] not in f"{said} {caplog.text} {[str(warning.message) for warning in recwarn]}"


@pytest.mark.parametrize("part", [np.s_[:], np.s_[300:1100, 300:1100]], ids=["with a surround", "without"])
def test_rgb_under_a_ybr_tag_is_read_as_rgb(path, retina, part):
    write_dicom(path, retina[part], PhotometricInterpretation="YBR_FULL")
    assert np.array_equal(read_photograph(path).pixels, retina[part])


def test_ybr_under_an_rgb_tag_is_converted(path, retina):
    write_dicom(path, retina, colours="YBR_FULL", PhotometricInterpretation="RGB")
    assert np.abs(read_photograph(path).pixels - retina.astype(int)).max() <= 2


def test_a_compressed_frame_with_the_wrong_colours_is_refused_for_them(path, retina):
    frame = imagecodecs.jpeg8_encode(retina, colorspace="YCbCr", outcolorspace="YCbCr")
    with pytest.raises(InputError, match="colours are wrong"):
        read_photograph(write_dicom(path, retina, uid.JPEGBaseline8Bit, "YBR_FULL_422", frame))


def test_a_montage_is_refused(path, rgb):
    with pytest.raises(InputError, match="montage") as raised:
        read_photograph(write_dicom(path, rgb, ImageType=["DERIVED", "PRIMARY", "MONTAGE", "COLOR"]))
    assert raised.value.flag == Flag.SEVERAL_FIELDS


@pytest.mark.parametrize(
    ("tags", "eye"),
    [
        ({"PatientOrientation": ["R", "F"]}, None),
        ({"PatientOrientation": ["R", "F"], "ImageLaterality": "L"}, "left"),
        ({"PatientOrientation": ["L", "F"]}, "right"),
    ],
)
def test_a_mirrored_picture_is_not_taken_for_the_other_eye(path, retina, tags, eye):
    analysis = retivas.analyze(write_dicom(path, retina[::2, ::-2], **tags))
    assert analysis["eye"] == eye and Flag.EYE_CONTRADICTED not in analysis.flags
    assert (Flag.NO_EYE in analysis.flags) == (eye is None)
