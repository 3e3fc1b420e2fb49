"""Pictures of corrected eyes for the report. Those in an image's own folder always show the automatic result."""

import base64
from pathlib import Path

from retivas.corrections.remembered import sources
from retivas.review.report import signed


def corrected_pictures(out: Path, folder: str) -> Path:
    """The data file with an eye's corrected `av` and `overlay`. It is named by what it was drawn from."""
    path = out / "report" / "data" / f"eye-{sources(out, folder)}.js"
    if signed.is_ours(path):
        return path

    from retivas.corrections.eye import ReviewedEye
    from retivas.images import read_photograph
    from retivas.store.pictures import av_png, jpeg, overlay

    analysis = ReviewedEye(out, folder).reviewed().analysis
    drawn = overlay(analysis, read_photograph(out / folder / "photo.jpg").pixels)
    pictures = {"av": data_url(av_png(analysis.av), "png"), "overlay": data_url(jpeg(drawn), "jpeg")}
    return signed.write(path, signed.as_script(pictures))


def data_url(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
