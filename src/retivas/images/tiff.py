"""TIFF files, which may hold previews, a page for each colour, and samples of any type."""

import itertools
import logging
from functools import partial
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from retivas.errors import InputError
from retivas.images.limits import require_within_limit
from retivas.images.orientation import ORIENTATION_TAG, upright, upright_samples
from retivas.images.pages import MAX_PAGES, Page, only_picture

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_RAW = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_NEXT_COLOUR = 0.9
"""In a fundus photograph, green is at most this share of red, and blue of green."""

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # or Python prints its remarks on odd tags


def decode_tiff(file: IO[bytes]) -> tuple[np.ndarray, bytes | None]:
    """Give the upright samples of the one picture in an open TIFF file, and its ICC profile."""
    with tifffile.TiffFile(file, name="photograph.tif") as tiff:
        pages: list[Any] = [page.aspage() for page in itertools.islice(tiff.pages, MAX_PAGES + 1)]
        pages += [below.aspage() for page in pages for below in itertools.islice(page.pages or (), MAX_PAGES)]
        if not (pages := [page for page in pages if not page.is_mask]):
            raise ValueError("it has no page")
        full = [page for page in pages if not page.is_reduced]
        if len(full) == 3 and all(page.shape == full[0].shape[:2] and page.photometric in _GREY for page in full):
            require_within_limit(full[0].imagewidth, full[0].imagelength)
            samples = np.dstack([_samples(file, page) for page in full])
            red, green, blue = samples[::8, ::8].mean(axis=(0, 1))
            if tiff.series[0].axes in ("CYX", "SYX") or (green < _NEXT_COLOUR * red and blue < _NEXT_COLOUR * green):
                return samples, None
        samples = only_picture(
            [Page(page.imagewidth, page.imagelength, partial(_samples, file, page), page.is_reduced) for page in pages]
        )
        return samples, max(pages, key=lambda page: page.size).iccprofile


def _samples(file: IO[bytes], page: Any) -> np.ndarray:
    if page.photometric in _RAW:
        raise InputError("the file is a camera's raw file: export it as TIFF, PNG or JPEG")
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > page.parent.filehandle.size:
        raise ValueError("its pixel data end early")
    converted = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if not (converted or page.photometric in (*_GREY, PHOTOMETRIC.RGB)) or page.compression == COMPRESSION.OJPEG:
        with Image.open(file, formats=["TIFF"]) as image:  # Pillow knows palettes, CMYK, YCbCr and Lab
            image.seek(page.index)
            return upright_samples(image)
    samples = page.asarray(maxworkers=1)
    if samples.dtype == bool:
        samples = samples.view(np.uint8)
    if "S" in page.axes:
        # Three samples under a grey header are colours too: some writers know no other header.
        colours = 3 if page.samplesperpixel >= 3 else 1
        alpha = page.samplesperpixel > colours and any(extra in _ALPHA for extra in page.extrasamples[:1])
        samples = np.moveaxis(samples, page.axes.index("S"), -1)[..., : colours + alpha]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples = (1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1) - samples
    return upright(samples, page.tags.valueof(ORIENTATION_TAG, 1))
