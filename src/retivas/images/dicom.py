"""Photographs in DICOM files. No message here quotes a tag, nor what pydicom says of one: tags name patients."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from retivas.core.choices import Eye
from retivas.core.flags import Flag, Note
from retivas.core.photograph import Photograph
from retivas.errors import InputError
from retivas.images.dicom_pixels import holds_three_samples, stored_samples
from retivas.images.limits import require_within_limit

_STORAGE = "1.2.840.10008.5.1.4.1.1."
_ACCEPTED = {_STORAGE + suffix for suffix in ("77.1.5.1", "77.1.5.2", "77.1.4", "7", "7.4")}
_OCT = _STORAGE + "77.1.5.4"
_WIDE_FIELD = {_STORAGE + "77.1.5.5", _STORAGE + "77.1.5.6"}
_REFUSED = {_OCT: "an OCT scan", _STORAGE + "104.1": "a PDF document"}
_ANGIOGRAMS = {"FA": "a fluorescein angiogram (FA)", "ICG": "an indocyanine green angiogram (ICG)"}
_CAMERA = {"manufacturer": "Manufacturer", "model": "ManufacturerModelName", "field_angle": "HorizontalFieldOfView"}
_EYES: dict[str, Eye] = {"L": "left", "R": "right"}
_SQUARE_WITHIN = 0.01
_MAX_FIELD_DEGREES = 70


def read_dicom(path: Path) -> tuple[Photograph, bytes | None]:
    """Return the photograph, with its samples at their stored depth, and its ICC profile."""
    import pydicom

    try:
        with warnings.catch_warnings(), _unlogged():
            warnings.simplefilter("ignore")
            data = pydicom.dcmread(path, defer_size="1 MB", force=True)
            _require_photograph(data)
            microns, notes = _spacing(data)
            if data.get("SamplesPerPixelUsed") == 2:
                notes += (Note(Flag.TWO_COLOURS),)
            camera = {name: str(data.get(tag)) for name, tag in _CAMERA.items() if data.get(tag)}
            side = str(data.get("ImageLaterality") or data.get("Laterality")).strip().upper()
            return Photograph(_samples(data), _EYES.get(side), microns, camera, notes, _is_turned(data)), data.get(
                "ICCProfile"
            )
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
    if kind in _WIDE_FIELD or (data.get("HorizontalFieldOfView") or 0) > _MAX_FIELD_DEGREES:
        raise InputError("the DICOM file is a wide-field image, not a standard fundus photograph", Flag.WIDE_FIELD)
    # OCT-Converter writes fundus photographs with the class of an OCT scan.
    converted = kind == _OCT and data.get("Modality") == "OP" and holds_three_samples(data)
    if kind and kind not in _ACCEPTED and not converted:
        what = _REFUSED.get(kind) or (f"of the class {kind.name}" if kind.keyword else "of a private class")
        raise InputError(f"the DICOM file is {what}, not a standard fundus photograph")
    if "PixelData" not in data:
        raise InputError("the DICOM file has no pixels, or is truncated")
    for value in _image_type(data):
        if value in _ANGIOGRAMS:
            raise InputError(f"the DICOM file is {_ANGIOGRAMS[value]}, not a photograph", Flag.ANGIOGRAM)
        if value == "MONTAGE":
            raise InputError("the DICOM file is a montage of several fields, not one photograph", Flag.SEVERAL_FIELDS)
    if (frames := int(data.get("NumberOfFrames") or 1)) != 1:
        raise InputError(f"the DICOM file has {frames} frames: save the photograph as a file of its own")
    require_within_limit(data.Columns, data.Rows)


def _is_turned(data: Any) -> bool:
    """Say whether the rows run other than to the patient's left, or the columns other than to the feet."""
    directions = [direction.strip().upper()[:1] for direction in data.get("PatientOrientation") or ()]
    return len(directions) == 2 and all(directions) and directions != ["L", "F"]


def _samples(data: Any) -> np.ndarray:
    samples = stored_samples(data)
    return samples[..., 1] if samples.ndim == 3 and "REDFREE" in _image_type(data) else samples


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
