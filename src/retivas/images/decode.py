"""From an image file to upright samples at their stored depth."""

import gzip
import io
import warnings
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from retivas.errors import InputError

MAX_MEGAPIXELS = 100
_MAX_BYTES = MAX_MEGAPIXELS * 8 * 10**6
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "JPEG2000", "WEBP", "GIF")
_ORIENTATION = 0x0112


def require_within_limit(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise InputError(f"the image is {width} x {height}, over the limit of {MAX_MEGAPIXELS} megapixels")


def decode(path: Path) -> np.ndarray:
    """Samples of shape (H, W) or (H, W, 2 to 4), with any EXIF orientation applied. Errors never name the path."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of odd metadata, and of sizes that we check ourselves
            if not file.read(1):
                raise InputError("the file is empty")
            file.seek(0)
            with Image.open(file, formats=_FORMATS) as image:  # type: ignore[arg-type]
                require_within_limit(*image.size)
                if _is_deep_colour(image):
                    orientation = image.getexif().get(_ORIENTATION, 1)
                    file.seek(0)
                    return _upright(_decode_deep(file.read(_MAX_BYTES), image.format), orientation)
                return upright_samples(image)
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except UnidentifiedImageError as error:
        raise InputError("the file is not an image in a known format, or its header is damaged") from error
    except (OSError, EOFError, SyntaxError, ValueError, RuntimeError, zlib.error) as error:
        if isinstance(error, OSError) and error.filename is not None:
            raise InputError(f"the file cannot be opened: {error.strerror}") from error
        raise InputError(f"the image is truncated or damaged: {error}") from error


def upright_samples(image: Image.Image) -> np.ndarray:
    """Give a PIL image's samples, with any EXIF orientation applied."""
    image.load()  # turns a TIFF upright by itself, and drops the tag
    return _upright(_samples(image), image.getexif().get(_ORIENTATION, 1))


def _is_deep_colour(image: Image.Image) -> bool:
    """Whether Pillow would cut this image's samples to 8 bits."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return False
    if image.format == "TIFF":
        return max(image.getexif().get(258, (8,))) > 8
    arguments = getattr(image, "tile", None) and image.tile[0].args  # type: ignore[attr-defined]
    if image.format == "PPM":
        return isinstance(arguments, tuple) and arguments[-1] > 255
    return image.format == "JPEG2000" or (image.format == "PNG" and "16" in str(arguments))


def _decode_deep(content: bytes, kind: str | None) -> np.ndarray:
    if kind == "TIFF":
        import tifffile

        with tifffile.TiffFile(io.BytesIO(content)) as tiff:
            page = tiff.pages.first
            return np.moveaxis(page.asarray(maxworkers=1), page.axes.index("S"), -1)
    if kind == "PPM":
        import cv2

        samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        if samples is None:
            raise ValueError("its pixel data end early")
        return samples[..., ::-1]
    import imagecodecs

    return np.asarray(imagecodecs.png_decode(content) if kind == "PNG" else imagecodecs.jpeg2k_decode(content))


def _samples(image: Image.Image) -> np.ndarray:
    if image.mode in ("L", "LA", "RGB", "RGBA", "I", "F") or image.mode.startswith("I;16"):
        return np.asarray(image)
    return np.asarray(image.convert("L" if image.mode == "1" else "RGB"))


def _upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return samples
