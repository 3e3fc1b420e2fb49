"""Photographs in DICOM files. No message here quotes a tag, nor what pydicom says of one: tags name patients."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from retivas.core.flags import Flag, Note
from retivas.core.types import Eye, Photograph
from retivas.errors import InputError
from retivas.images.decode import require_within_limit

_STORAGE = "1.2.840.10008.5.1.4.1.1."
_ACCEPTED = {_STORAGE + suffix for suffix in ("77.1.5.1", "77.1.5.2", "77.1.4", "7", "7.4")}
_REFUSED = {
    _STORAGE + "77.1.5.4": "an OCT scan",
    _STORAGE + "77.1.5.5": "a wide-field image",
    _STORAGE + "77.1.5.6": "a wide-field image",
    _STORAGE + "104.1": "a PDF document",
}
_ANGIOGRAMS = {"FA": "a fluorescein angiogram (FA)", "ICG": "an indocyanine green angiogram (ICG)"}
_CAMERA = {"manufacturer": "Manufacturer", "model": "ManufacturerModelName", "field_angle": "HorizontalFieldOfView"}
_EYES: dict[str, Eye] = {"L": "left", "R": "right"}
_JPEG = {f"1.2.840.10008.1.2.4.{number}" for number in (50, 51, 57, 70)}
_JPEG_LS = {"1.2.840.10008.1.2.4.80", "1.2.840.10008.1.2.4.81"}
_JPEG_2000 = {f"1.2.840.10008.1.2.4.{number}" for number in (90, 91, 201, 202, 203)}
_SQUARE_WITHIN = 0.01


def read_dicom(path: Path) -> Photograph:
    """The photograph with its samples at their stored depth, its eye, its pixel spacing and its camera."""
    import pydicom

    try:
        with warnings.catch_warnings(), _unlogged():
            warnings.simplefilter("ignore")
            data = pydicom.dcmread(path, defer_size="1 MB", force=True)
            _require_photograph(data)
            microns, notes = _spacing(data)
            camera = {name: str(data.get(tag)) for name, tag in _CAMERA.items() if data.get(tag)}
            side = str(data.get("ImageLaterality") or data.get("Laterality")).strip().upper()
            return Photograph(_samples(data), _EYES.get(side), microns, camera, notes)
    except (InputError, MemoryError):
        raise
    except Exception:  # pydicom raises a dozen kinds over a damaged file
        raise InputError("the DICOM file is truncated or damaged") from None


@contextmanager
def _unlogged() -> Iterator[None]:
    logger = logging.getLogger("pydicom")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


def _require_photograph(data: Any) -> None:
    from pydicom.uid import UID

    kind = UID(data.get("SOPClassUID") or data.file_meta.get("MediaStorageSOPClassUID") or "")
    if kind and kind not in _ACCEPTED:
        what = _REFUSED.get(kind) or (f"of the class {kind.name}" if kind.keyword else "of a private class")
        raise InputError(f"the DICOM file is {what}, not a standard fundus photograph")
    if "PixelData" not in data:
        raise InputError("the DICOM file has no pixels, or is truncated")
    for value in _image_type(data):
        if value in _ANGIOGRAMS:
            raise InputError(f"the DICOM file is {_ANGIOGRAMS[value]}, whose vessels are bright, not a photograph")
    if (frames := int(data.get("NumberOfFrames") or 1)) != 1:
        raise InputError(f"the DICOM file has {frames} frames: save the photograph as a file of its own")
    require_within_limit(data.Columns, data.Rows)


def _image_type(data: Any) -> list[str]:
    values = data.get("ImageType") or []
    return [] if isinstance(values, str) else [value.strip().upper() for value in values[2:]]


def _spacing(data: Any) -> tuple[float | None, tuple[Note, ...]]:
    """Microns per pixel as stated. Whether they give a plausible eye is judged once the field is known."""
    try:
        if not data.get("PixelSpacing"):
            return None, ()
        down, across = (1000 * float(value) for value in data.PixelSpacing)
    except (TypeError, ValueError):
        return None, (Note(Flag.SPACING_IGNORED, "the file's pixel spacing is not two numbers, and was not used"),)
    if not math.isclose(down, across, rel_tol=_SQUARE_WITHIN):
        words = "the file's pixel spacing differs between rows and columns, and was not used"
        return None, (Note(Flag.SPACING_IGNORED, words),)
    return round((down + across) / 2, 6), ()


def _samples(data: Any) -> np.ndarray:
    from pydicom import pixels, uid

    syntax = data.file_meta.get("TransferSyntaxUID")
    if syntax is None:
        syntax = uid.ImplicitVRLittleEndian if data.original_encoding[0] else uid.ExplicitVRLittleEndian
        data.file_meta.TransferSyntaxUID = syntax
    colours = data.PhotometricInterpretation
    if colours not in ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT", "MONOCHROME1", "MONOCHROME2"):
        raise InputError("the DICOM file's pixels are neither RGB, full-range YBR nor monochrome")
    if syntax in _JPEG | _JPEG_LS | _JPEG_2000:
        samples = _decompressed(data, syntax)
    elif syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        samples = pixels.pixel_array(data)
    else:
        name = syntax.name if syntax.keyword else "a private scheme"
        raise InputError(f"the DICOM file is compressed with {name}, which cannot be read")
    if samples.shape[:2] != (data.Rows, data.Columns):
        raise InputError("the DICOM file's pixel data do not have the size or number of frames that it states")
    if colours == "MONOCHROME1":
        samples = 2**data.BitsStored - 1 - samples
    if samples.ndim == 3 and "REDFREE" in _image_type(data):
        samples = samples[..., 1]
    return samples


def _decompressed(data: Any, syntax: str) -> np.ndarray:
    """pydicom's own decoders for lossless JPEG are GPL, so every JPEG goes to Pillow or imagecodecs."""
    import imagecodecs
    from pydicom import encaps, pixels

    frame, *others = encaps.generate_frames(data.PixelData, number_of_frames=1)
    if others:
        raise InputError("the DICOM file has several frames: save the photograph as a file of its own")
    if syntax in _JPEG_2000:
        samples = imagecodecs.jpeg2k_decode(frame)  # undoes YBR_ICT and YBR_RCT itself
    elif frame.rfind(b"\xff\xd9") < frame.rfind(b"\xff\xda"):
        raise ValueError("no end of image")  # libjpeg would fill in the rest with grey
    elif syntax in _JPEG_LS:
        samples = imagecodecs.jpegls_decode(frame)
        if samples.shape == (3, data.Rows, data.Columns):
            samples = np.moveaxis(samples, 0, -1)
    elif syntax.endswith((".50", ".51")):
        return _lossy_jpeg(frame, data.PhotometricInterpretation)
    else:
        stored = "RGB" if data.SamplesPerPixel == 3 else None  # the same space in and out: no conversion
        samples = imagecodecs.jpeg8_decode(frame, colorspace=stored, outcolorspace=stored)
    if data.PhotometricInterpretation.startswith("YBR_FULL"):
        samples = pixels.convert_color_space(samples, "YBR_FULL", "RGB")
    return np.asarray(samples)


def _lossy_jpeg(frame: bytes, colours: str) -> np.ndarray:
    """The stream's own markers say what its colours are, and where it has none, the DICOM header does."""
    import imagecodecs

    header = frame[: frame.find(b"\xff\xda")]
    unmarked_rgb = colours == "RGB" and b"JFIF\0" not in header and b"Adobe" not in header
    return np.asarray(imagecodecs.jpeg8_decode(frame, colorspace="RGB" if unmarked_rgb else None))
