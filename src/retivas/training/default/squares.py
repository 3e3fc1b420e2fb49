"""Labelled photographs as the 8-bit squares that training cuts its crops from."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.core.frame import Frame
from retivas.core.vessels import Label
from retivas.datasets import Example
from retivas.errors import InputError
from retivas.images import read_av, read_mask
from retivas.model.views import View
from retivas.training.default.corpus import Photo

VESSEL, ARTERY, CROSSING, VISIBLE = range(4)
"""The vessel network's targets. `ARTERY` is artery rather than vein."""
_BESIDE = np.ones((25, 25), np.uint8)


@dataclass(frozen=True, eq=False)
class Square:
    """A picture, four targets, and each target's weight, which is zero wherever the labels are silent.

    All are (S, S, 4) `uint8`.
    """

    picture: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    vessels: np.ndarray | None = None
    """The (S, S) vessels that were found in the picture, for the networks that see them."""

    @classmethod
    def of(cls, shown: np.ndarray | View, targets: np.ndarray, weights: np.ndarray) -> "Square":
        """Make a square from (4, S, S) targets and weights that run from 0 to 1."""
        planes = ([cv2.convertScaleAbs(plane.clip(0), alpha=255) for plane in maps] for maps in (targets, weights))
        merged_targets, merged_weights = map(cv2.merge, planes)
        picture, vessels = (shown.picture, shown.vessels) if isinstance(shown, View) else (shown, None)
        return cls(picture, merged_targets, merged_weights, vessels)


def has_disc(example: Example) -> bool:
    return example.disc_mask is not None or example.disc_x is not None


def has_disc_size(example: Example) -> bool:
    return has_disc(example) and (example.disc_mask is not None or example.disc_diameter_px is not None)


def has_landmarks(example: Example) -> bool:
    return has_disc(example) or example.fovea_x is not None


def has_widths(example: Example) -> bool:
    return example.has_vessels and example.fit_for_width


def vessel_labels(photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    """Return the (4, S, S) targets and weights that a photograph's own labels give the vessel network."""
    example, frame = photo.example, photo.frame
    targets, weights = np.zeros((2, 4, frame.size, frame.size), np.float32)
    if example.av is not None:
        labels = _sized(read_av(example.av), "artery/vein label", photo)
        artery, vein, crossing = (
            frame.to_working(labels == label) for label in (Label.ARTERY, Label.VEIN, Label.CROSSING)
        )
        # HRF-AV also draws green the vessels that its observers could not class, which cross nothing.
        crossing *= cv2.dilate(artery, _BESIDE) * cv2.dilate(vein, _BESIDE) > 0.1
        targets[ARTERY], weights[ARTERY] = _share(artery, artery + vein), artery + vein
        if example.fit_for_width:
            targets[VESSEL] = frame.to_working(labels > 0)
            targets[CROSSING], weights[CROSSING] = _share(crossing, artery + vein + crossing), artery + vein + crossing
    if example.vessels is not None and example.fit_for_width:
        targets[VESSEL] = in_frame(read_mask(example.vessels), "vessel label", photo, frame)
    weights[VESSEL] = has_widths(example)
    if frame.scale < 1:
        # Enlarging a label blurs it, and its thin vessels would fade below the threshold that suits other cameras.
        targets[VESSEL] = (0.5 + (targets[VESSEL] - 0.5) / frame.scale + 0.12 * min(1 / frame.scale - 1, 1)).clip(0, 1)
    else:
        # Shrinking one spreads its finest vessels over pixels that they half fill, so that they fade likewise.
        targets[VESSEL] = (targets[VESSEL] * min(frame.scale**0.2, 1.25)).clip(0, 1)
    return targets, weights


def in_frame(mask: np.ndarray, what: str, photo: Photo, frame: Frame) -> np.ndarray:
    """Return the share of each of a frame's pixels that a label's boolean mask covers."""
    return frame.to_working(_sized(mask, what, photo))


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Return `part / whole`, spread just past the vessel so that resampling does not dilute it."""
    spread = cv2.blur(part, (7, 7)) / (cv2.blur(whole, (7, 7)) + 1e-6)
    return np.where(whole > 0.02, part / (whole + 1e-6), spread)


def _sized(label: np.ndarray, what: str, photo: Photo) -> np.ndarray:
    """Return a label as it lies over the photograph, which may have been made round again."""
    shape = photo.frame.file_shape or photo.frame.source_shape
    if label.shape != shape:
        sizes = ("{1} x {0}".format(*size) for size in (label.shape, shape))
        raise InputError("{}: the {} is {}, but the photograph is {}".format(photo.example.name, what, *sizes))
    return photo.frame.from_file(label)
