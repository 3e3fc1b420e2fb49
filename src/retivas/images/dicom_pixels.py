"""The pixels of a DICOM data set, as RGB or grey samples in which zero is black."""

from typing import Any

import cv2
import numpy as np

from retivas.errors import InputError
from retivas.images.jpeg import decode_jpeg

_COLOURS = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT", "PALETTE COLOR", "MONOCHROME1", "MONOCHROME2")
_LOSSY_JPEG = {f"1.2.840.10008.1.2.4.{number}" for number in (50, 51)}
_LOSSLESS_JPEG = {f"1.2.840.10008.1.2.4.{number}" for number in (57, 70)}
_JPEG_LS = {f"1.2.840.10008.1.2.4.{number}" for number in (80, 81)}
_JPEG_2000 = {f"1.2.840.10008.1.2.4.{number}" for number in (90, 91, 201, 202, 203)}
_BLACK_READ_AS_YBR, _BLACK_WITHIN, _MIN_SURROUND = (0, 135, 0), 16, 0.03
_ADOBE_RGB_MARKER = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0"


def holds_three_samples(data: Any) -> bool:
    """Say whether a data set is one frame of three samples a pixel, as its header states or its size settles."""
    if "PixelData" not in data or int(data.get("NumberOfFrames") or 1) != 1:
        return False
    size = 3 * data.Rows * data.Columns * data.BitsAllocated // 8
    one_frame = "NumberOfFrames" in data or data.PhotometricInterpretation == "RGB"
    return bool(data.SamplesPerPixel == 3 or (one_frame and len(data.PixelData) == size + size % 2))


def stored_samples(data: Any) -> np.ndarray:
    """Decode the one frame of a pydicom data set to unsigned samples of shape (H, W) or (H, W, 3)."""
    from pydicom import pixels, uid

    syntax = data.file_meta.get("TransferSyntaxUID")
    if syntax is None:
        syntax = uid.ImplicitVRLittleEndian if data.original_encoding[0] else uid.ExplicitVRLittleEndian
        data.file_meta.TransferSyntaxUID = syntax
    if data.PhotometricInterpretation not in _COLOURS:
        raise InputError("the DICOM file's pixels are neither RGB, full-range YBR, a palette nor monochrome")
    if syntax in uid.UncompressedTransferSyntaxes and holds_three_samples(data):
        if data.SamplesPerPixel == 1:
            data.SamplesPerPixel, data.PhotometricInterpretation = 3, "RGB"
        data.PlanarConfiguration = data.get("PlanarConfiguration") or 0
    if syntax in _LOSSY_JPEG | _LOSSLESS_JPEG | _JPEG_LS | _JPEG_2000:
        samples = _decompressed(data, syntax)
    elif syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        samples = pixels.pixel_array(data, raw=True)
    else:
        name = syntax.name if syntax.keyword else "a private scheme"
        raise InputError(f"the DICOM file is compressed with {name}, which cannot be read")
    if samples.shape[:2] != (data.Rows, data.Columns):
        raise InputError("the DICOM file's pixel data do not have the size or number of frames that it states")

    colours = data.PhotometricInterpretation
    if colours == "PALETTE COLOR":
        return np.asarray(pixels.apply_color_lut(samples, data))
    if data.get("PixelRepresentation") == 1:
        samples = _unsigned(samples, data.BitsStored)
    if colours == "MONOCHROME1":
        return 2**data.BitsStored - 1 - samples
    if samples.ndim == 3 and _is_ybr(
        samples, data.BitsStored, colours.startswith("YBR_FULL") and syntax not in _LOSSY_JPEG
    ):
        return _from_ybr(samples, data.BitsStored)
    return samples


def _is_ybr(samples: np.ndarray, bits: int, stated: bool) -> bool:
    """Say whether colour samples are luma and chroma. Writers get the tag wrong, and the black surround tells."""
    few = samples[::8, ::8].reshape(-1, 3) * (255 / (2**bits - 1))

    def share_near(colour: tuple[int, int, int]) -> float:
        return float(np.mean(np.abs(few - colour).max(axis=1) < _BLACK_WITHIN))

    if share_near(_BLACK_READ_AS_YBR) > _MIN_SURROUND:
        raise InputError("the DICOM file's colours are wrong: its RGB pixels are marked as YBR. Export it again")
    if stated:
        # Without a surround, the retina tells: its red chroma is above the middle, and its blue light is below it.
        return share_near((0, 0, 0)) <= _MIN_SURROUND and np.median(few[:, 2]) > 128 - _BLACK_WITHIN
    return share_near((0, 128, 128)) > _MIN_SURROUND


def _unsigned(samples: np.ndarray, bits: int) -> np.ndarray:
    """Where there are negative values, black is the power of two at or below the least of them."""
    values = samples.astype(np.int32)
    values[values >= 2 ** (bits - 1)] -= 2**bits  # JPEG decoders know no sign
    if (least := int(values.min())) < 0:
        values += 1 << (-least - 1).bit_length()
    return values


def _from_ybr(samples: np.ndarray, bits: int) -> np.ndarray:
    """OpenCV puts the zero of chroma in the middle of its type's range, so deeper samples are shifted to fill it."""
    depth, kind = (8, np.uint8) if bits <= 8 else (16, np.uint16)
    shifted = np.left_shift(samples[..., [0, 2, 1]].astype(kind, copy=False), depth - bits)
    return cv2.cvtColor(np.ascontiguousarray(shifted), cv2.COLOR_YCrCb2RGB) >> (depth - bits)


def _decompressed(data: Any, syntax: str) -> np.ndarray:
    """pydicom's own decoders for lossless JPEG are GPL, so every JPEG goes to libjpeg-turbo or imagecodecs."""
    import imagecodecs
    from pydicom import encaps

    frame, *others = encaps.generate_frames(data.PixelData, number_of_frames=1)
    if others:
        raise InputError("the DICOM file has several frames: save the photograph as a file of its own")
    if syntax in _JPEG_2000:
        return np.asarray(imagecodecs.jpeg2k_decode(frame))  # undoes YBR_ICT and YBR_RCT itself
    if frame.rfind(b"\xff\xd9") < frame.rfind(b"\xff\xda"):
        raise ValueError("no end of image")
    if syntax in _JPEG_LS:
        samples = np.asarray(imagecodecs.jpegls_decode(frame))
        return np.moveaxis(samples, 0, -1) if samples.shape == (3, data.Rows, data.Columns) else samples
    grey, lossless = data.SamplesPerPixel == 1, syntax in _LOSSLESS_JPEG
    # A stream's own markers say what its colours are, and where it has none, the DICOM header does.
    header = frame[: frame.find(b"\xff\xda")]
    if data.PhotometricInterpretation == "RGB" and b"JFIF\0" not in header and b"Adobe" not in header:
        frame = frame[:2] + _ADOBE_RGB_MARKER + frame[2:]
    checked = decode_jpeg(frame, grey)
    if checked is not None and not lossless:
        return checked[..., 0] if grey else checked
    stored = "RGB" if lossless and not grey else None  # the same space in and out: no conversion
    return np.asarray(imagecodecs.jpeg8_decode(frame, colorspace=stored, outcolorspace=stored))
