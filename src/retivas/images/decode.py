"""From an image file to upright samples at their stored depth."""

import gzip
import warnings
from functools import partial
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from retivas.core.flags import Flag
from retivas.errors import InputError
from retivas.images.jpeg import decode_deep_jpeg, decode_jpeg
from retivas.images.limits import MAX_MEGAPIXELS, require_within_limit
from retivas.images.orientation import ORIENTATION_TAG, upright, upright_samples
from retivas.images.pages import MAX_PAGES, Page, only_picture

_MAX_BYTES = MAX_MEGAPIXELS * 8 * 10**6
_FORMATS = ["JPEG", "PNG", "BMP", "PPM", "GIF", "JPEG2000", "WEBP"]
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MPO_ENTRIES = 0xB002


def decode(path: str | Path) -> np.ndarray:
    """Give a file's upright samples, whatever its colour profile."""
    return decode_with_profile(path)[0]


def decode_with_profile(path: str | Path) -> tuple[np.ndarray, bytes | None]:
    """Give a file's samples, of shape (H, W) or (H, W, 1 to 4), with any EXIF orientation applied, and its ICC profile.

    Raises `InputError` if the file is damaged, too large, or holds several pictures. No message names the path.
    """
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of odd metadata, and of sizes that we check ourselves
            if not (mark := file.read(4)):
                raise InputError("the file is empty")
            file.seek(0)
            if mark in _TIFF_MARKS:
                from retivas.images.tiff import decode_tiff

                return decode_tiff(file)
            try:
                image = Image.open(file, formats=_FORMATS)
            except UnidentifiedImageError:
                if not mark.startswith(b"\xff\xd8"):
                    raise
                file.seek(0)
                return decode_deep_jpeg(file.read(_MAX_BYTES))  # Pillow opens only those of 8 bits
            return _decode_other(file, image), image.info.get("icc_profile")
    except (InputError, MemoryError, ImportError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except UnidentifiedImageError as error:
        raise InputError("the file is not an image in a known format, or its header is damaged") from error
    except Exception as error:  # the decoders raise a dozen kinds over a damaged file
        if isinstance(error, OSError) and error.filename is not None:
            raise InputError(f"the file cannot be opened: {error.strerror}", Flag.MISSING_FILE) from error
        raise InputError(f"the image is truncated or damaged: {error}") from error


def _decode_other(file: IO[bytes], image: Image.Image) -> np.ndarray:
    require_within_limit(*image.size)
    if image.format == "PNG":
        image.verify()  # decoding alone does not compare the checksums
        image = Image.open(file, formats=_FORMATS)
    if not getattr(image, "is_animated", False):
        return _frame(file, image, 0)
    if image.format != "MPO":
        raise InputError("the file is an animation of several pictures: save each as a file of its own")
    pages = []
    for number, entry in enumerate(image.mpinfo[_MPO_ENTRIES][: MAX_PAGES + 1]):  # type: ignore[attr-defined]
        if not entry["Attribute"]["MPType"].startswith("Large Thumbnail"):
            image.seek(number)
            pages.append(Page(*image.size, partial(_frame, file, image, number)))
    return only_picture(pages)


def _frame(file: IO[bytes], image: Image.Image, number: int) -> np.ndarray:
    """Decode with Pillow, except where it would overlook damage or cut the samples to 8 bits."""
    image.seek(number)
    samples = None
    if image.format in ("JPEG", "MPO"):
        file.seek(image.tile[0].offset)  # type: ignore[attr-defined]
        samples = decode_jpeg(file.read(_MAX_BYTES), grey=image.mode == "L")
        samples = None if image.mode == "CMYK" else samples  # Pillow knows which writers invert the inks
    elif _is_deep_colour(image):
        file.seek(0)
        samples = _decode_deep(file.read(_MAX_BYTES), image.format)
    if samples is None:
        return upright_samples(image)
    return upright(samples[..., 0] if image.mode == "L" else samples, image.getexif().get(ORIENTATION_TAG, 1))


def _is_deep_colour(image: Image.Image) -> bool:
    if image.mode not in ("RGB", "RGBA", "LA"):
        return False
    arguments = getattr(image, "tile", None) and image.tile[0].args  # type: ignore[attr-defined]
    if image.format == "PPM":
        return isinstance(arguments, tuple) and arguments[-1] > 255
    return image.format == "JPEG2000" or (image.format == "PNG" and "16" in str(arguments))


def _decode_deep(content: bytes, kind: str | None) -> np.ndarray:
    if kind == "PPM":
        samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        if samples is None:
            raise ValueError("its pixel data end early")
        return samples[..., ::-1]
    import imagecodecs

    return np.asarray(imagecodecs.png_decode(content) if kind == "PNG" else imagecodecs.jpeg2k_decode(content))
