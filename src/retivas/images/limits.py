"""The sizes of picture that are refused from a file's header, before any decoding."""

from retivas.errors import InputError

MAX_MEGAPIXELS = 100
MAX_ASPECT = 5
"""The longer side over the shorter. No camera gives over two, and a row of a few photographs is refused later."""


def require_within_limit(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise InputError(f"the image is {width} x {height}, over the limit of {MAX_MEGAPIXELS} megapixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise InputError(f"the image is {width} x {height}, a shape that no fundus camera gives")
