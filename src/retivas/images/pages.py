"""Choosing the one picture in a file that has several pages or frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retivas.errors import InputError
from retivas.images.limits import require_within_limit

MAX_PAGES = 16
_ICON_SIDE = 200
_PREVIEW_AREA = 0.8
_PREVIEW_CORRELATION = 0.9


@dataclass(frozen=True, eq=False)
class Page:
    width: int
    height: int
    read: Callable[[], np.ndarray]
    """Decodes its upright samples."""
    preview: bool = False
    """Whether the file says that it is a reduced copy of another page."""


def only_picture(pages: Sequence[Page]) -> np.ndarray:
    """Decode the largest page. Raises `InputError` unless every other is an icon or a reduced copy of it."""
    if len(pages) > MAX_PAGES:
        raise _several(f"over {MAX_PAGES}")
    largest = max(pages, key=lambda page: (page.width * page.height, not page.preview))
    if largest.preview:
        raise InputError("the file holds only a preview: it is truncated, or is a camera's raw file")
    require_within_limit(largest.width, largest.height)
    samples, area = largest.read(), largest.width * largest.height
    others = [
        page
        for page in pages
        if not (page is largest or page.preview)
        and not (
            page.width * page.height < _PREVIEW_AREA * area
            and (max(page.width, page.height) <= _ICON_SIDE or _look_alike(page.read(), samples))
        )
    ]
    if others:
        raise _several(str(len(others) + 1))
    return samples


def _several(count: str) -> InputError:
    return InputError(f"the file holds {count} pictures: save each as a file of its own")


def _look_alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Compare coarse detail, with its strongest edges clipped, because any two fundus photographs share a rim."""
    details = []
    for samples in (np.atleast_3d(first), np.atleast_3d(second)):
        green = samples[..., int(samples.shape[2] >= 3)].astype(np.float32)
        detail = cv2.Laplacian(cv2.resize(green, (48, 48), interpolation=cv2.INTER_AREA), cv2.CV_32F).ravel()
        limit = np.percentile(np.abs(detail), 80)
        details.append(detail.clip(-limit, limit))
    return bool(np.corrcoef(details)[0, 1] > _PREVIEW_CORRELATION)
