"""The pictures of an analysis. Nothing outside the field is shown, so burnt-in names stay out of them."""

from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
import simplejpeg

from retivas.core.photograph import Fundus
from retivas.core.quantities import ZONES
from retivas.core.vessels import Label
from retivas.errors import InputError
from retivas.images import AV_COLOURS
from retivas.io.png import mask_png

if TYPE_CHECKING:
    from retivas.analysis.result import Analysis

PREVIEW_SIDE = 1600
"""The longest side of photo.jpg and overlay.jpg. Smaller photographs keep their size."""
_FULL_COLOUR_SIDE = 1100
# Amber and sky blue differ in lightness and along the blue-yellow axis, which nearly all colour-blind readers keep.
# Unclassified vessels are mint, because most are those of grey photographs.
OVERLAY_COLOURS = np.array([(0, 0, 0), (255, 214, 10), (20, 110, 255), (255, 255, 255), (0, 235, 170)], np.uint8)
_WHITE, _BLACK, _CUP, _HATCH = (255, 255, 255), (0, 0, 0), (0, 90, 70), (175, 175, 175)


def grey_png(levels: np.ndarray) -> bytes:
    """An 8-bit grey picture; a boolean mask becomes 0 and 255."""
    if levels.dtype == bool:
        return mask_png(levels.view(np.uint8), np.array([[0], [255]], np.uint8))
    return bytes(cv2.imencode(".png", levels)[1])


def av_png(labels: np.ndarray) -> bytes:
    """A map of `Label` in the artery/vein colours."""
    return mask_png(labels, AV_COLOURS)


def read_grey_png(path: Path) -> np.ndarray:
    """The levels of a picture that `grey_png` made."""
    return _read_png(path, cv2.IMREAD_GRAYSCALE)


def read_av_png(path: Path) -> np.ndarray:
    """The map of `Label` that `av_png` drew. Each of its colours has a grey level of its own."""
    levels = cv2.cvtColor(AV_COLOURS[None], cv2.COLOR_RGB2GRAY)[0].astype(int)
    nearest = np.abs(np.arange(256)[:, None] - levels).argmin(axis=1).astype(np.uint8)
    return cv2.LUT(cv2.cvtColor(_read_png(path, cv2.IMREAD_COLOR), cv2.COLOR_BGR2GRAY), nearest)


def _read_png(path: Path, mode: int) -> np.ndarray:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), mode) if path.is_file() and path.stat().st_size else None
    if picture is None:
        raise InputError(f"{path.name} in {path.parent.name} is missing or damaged: analyse the photograph again")
    return picture


def jpeg(pixels: np.ndarray) -> bytes:
    """A JPEG file. Only in a small picture are vessels so thin that each pixel needs a colour of its own."""
    colours = "444" if max(pixels.shape) <= _FULL_COLOUR_SIDE else "420"
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 88, colorsubsampling=colours))


def preview(fundus: Fundus) -> np.ndarray:
    """The photograph, black outside its field, at no more than `PREVIEW_SIDE`."""
    height, width = fundus.field.shape
    shrink = max(height, width, PREVIEW_SIDE) / PREVIEW_SIDE
    size = max(round(width / shrink), 1), max(round(height / shrink), 1)
    field = cv2.resize(fundus.field.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = cv2.resize(fundus.pixels, size, interpolation=cv2.INTER_AREA if shrink > 2.5 else cv2.INTER_LINEAR)
    return cv2.copyTo(pixels, field)


def overlay(analysis: "Analysis", photograph: np.ndarray) -> np.ndarray:
    """Vessels, disc, cup, zones and the vessels measured, drawn on the `preview` of the photograph."""
    picture = photograph.copy()
    zoom = picture.shape[1] / analysis.findings.av.shape[1]
    labels = cv2.resize(analysis.findings.av, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    hidden = _hatch_hidden(picture, analysis, zoom)
    on = np.flatnonzero(labels != 0)
    flat, shown = picture.reshape(-1, 3), labels.ravel()[on]
    blended = flat.take(on, axis=0) // 4 + (OVERLAY_COLOURS // 4 * 3).take(shown, axis=0)
    flat.view("V3")[:, 0].put(on, blended.view("V3")[:, 0])  # each pixel is moved as one item
    pen = max(round(analysis.findings.frame.side * zoom / 700), 1)

    def place(points: np.ndarray) -> np.ndarray:
        """(row, column) in the photograph as (x, y) in sixteenths of the picture's pixels."""
        return (((points[..., ::-1] + 0.5) * zoom - 0.5) * 16).round().astype(np.int32)

    disc, fovea = analysis.landmarks.disc, analysis.landmarks.fovea
    if disc is not None:
        centre = tuple(place(disc.centre).tolist())
        for radii in sorted({1, *ZONES["zone_b"], *ZONES["zone_c"]}):
            radius = round(radii * disc.radius_px * zoom * 16)
            cv2.circle(picture, centre, radius, _WHITE, pen + (radii == 1), cv2.LINE_AA, 4)
    if (cup := analysis.landmarks.cup) is not None and len(cup.outline):
        cv2.polylines(picture, [place(cup.outline)], True, _CUP, pen, cv2.LINE_AA, 4)
    if fovea is not None:
        x, y = (place(np.array([fovea.row, fovea.column])) // 16).tolist()
        cv2.drawMarker(picture, (x, y), _WHITE, cv2.MARKER_CROSS, 14 * pen, pen + 1)
    for vessel in (vessel for vessel in analysis.measured_vessels if len(vessel.points)):
        line = [cv2.approxPolyDP(place(analysis.graph.points[vessel.points]), 8, False)]
        thickness = max(round(vessel.width_px * zoom), 1)
        cv2.polylines(picture, line, False, _BLACK, thickness + 3 * pen, cv2.LINE_AA, 4)
        cv2.polylines(picture, line, False, OVERLAY_COLOURS[vessel.label].tolist(), thickness, cv2.LINE_AA, 4)
    _legend(picture, shown, ["outlined: measured"] * bool(analysis.measured_vessels) + ["hatched: not seen"] * hidden)
    return picture


def _hatch_hidden(picture: np.ndarray, analysis: "Analysis", zoom: float) -> bool:
    """Hatch the retina where vessels could not be seen, and say whether there is any."""
    findings = analysis.findings
    if findings.visible is None:
        return False
    grid = findings.frame.resized(len(findings.visible))
    origin, corner = (grid.points_to_source(np.array([[0, 0], [1, 1]])) + 0.5) * zoom - 0.5
    step = corner - origin
    to_picture = np.array([[step[1], 0, origin[1]], [0, step[0], origin[0]]])
    rows = np.arange(0, len(picture), max(len(picture) // 130, 4))
    to_picture[1] /= rows[1]
    hidden = cv2.warpAffine(
        (~findings.visible).view(np.uint8), to_picture, (picture.shape[1], len(rows)), flags=cv2.INTER_NEAREST
    )
    line, column = np.nonzero(hidden)
    row = rows[line]
    inside = findings.field[(row / zoom).astype(int), (column / zoom).astype(int)]
    picture[row[inside], column[inside]] = _HATCH
    return bool(inside.any())


def _legend(picture: np.ndarray, labels: np.ndarray, remarks: list[str]) -> None:
    size = max(min(picture.shape[:2]) / 1500, 0.33)
    present = np.bincount(labels, minlength=len(Label)) > 0
    named = {Label.ARTERY: "artery", Label.VEIN: "vein", Label.UNCLASSIFIED: "unclassified"}
    lines = [(name, OVERLAY_COLOURS[label].tolist()) for label, name in named.items() if present[label]]
    for row, (text, colour) in enumerate(reversed([*lines, *((remark, _WHITE) for remark in remarks)])):
        origin = round(14 * size), len(picture) - round((16 + 34 * row) * size)
        cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, colour, max(round(size), 1), cv2.LINE_AA)
