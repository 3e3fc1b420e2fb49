"""Reviewed eyes as a label manifest, which `retivas train` and `retivas evaluate` read."""

import csv
import hashlib
import io
import itertools
from pathlib import Path

import cv2
import numpy as np

from retivas.core.types import Analysis, Label
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import logged_folders
from retivas.errors import UsageError
from retivas.images import read_photograph
from retivas.io.atomic import write_atomically
from retivas.store.pictures import av_png, grey_png

_COLUMNS = ("image", "av_mask", "field_mask", "eye", "disc_x", "disc_y", "disc_diameter_px", "source", "credit")
_CREDIT = "Model labels from retivas, corrected or accepted by the user"


def export_labels(out: Path, folders: set[str]) -> tuple[Path, int]:
    """Write each accepted or corrected eye among `folders` to a new folder. Returns its manifest and size."""
    # Under corrections/, where a search for photographs does not look.
    places = (out / "corrections" / f"labels-{count}" for count in itertools.count(1))
    target = next(place for place in places if not place.exists())
    rows = []
    for folder in sorted(logged_folders(out) & folders):
        if (out / folder / "graph.npz").is_file():
            reviewed = ReviewedEye(out, folder).reviewed()
            analysis = reviewed.analysis
            if analysis.status == "ok" and reviewed.current and (analysis.corrected or reviewed.verdict):
                rows.append(_write_eye(analysis, out / folder / "photo.jpg", target, _name(folder)))
    if not rows:
        raise UsageError("there is nothing to export: accept or correct an eye first")
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS)
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(target / "labels.csv", text.getvalue().encode())
    return target / "labels.csv", len(rows)


def _name(folder: str) -> str:
    """Safe in any file system and spreadsheet, and the same in every export."""
    plain = "".join(letter if letter.isalnum() else "_" for letter in Path(folder).name)[:40]
    return f"{plain}-{hashlib.sha256(folder.encode()).hexdigest()[:10]}"


def _write_eye(analysis: Analysis, photograph: Path, target: Path, name: str) -> dict[str, object]:
    height, width = read_photograph(photograph).pixels.shape[:2]

    def cover(mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask.view(np.uint8) * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA)

    covers = np.array([cover(analysis.av == label) for label in Label if label != Label.BACKGROUND])
    labels = np.where(cover(analysis.vessels) > 127, covers.argmax(axis=0) + 1, 0).astype(np.uint8)
    row: dict[str, object] = {"eye": analysis.landmarks.eye, "source": "retivas review", "credit": _CREDIT}
    for column, path, content in (
        ("image", f"images/{name}.jpg", photograph.read_bytes()),
        ("av_mask", f"labels/{name}.png", av_png(labels)),
        ("field_mask", f"fields/{name}.png", grey_png(cover(analysis.findings.field) > 127)),
    ):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target / path, content)
        row[column] = path
    if disc := analysis.landmarks.disc:
        zoom = np.array([height, width]) / analysis.av.shape
        y, x = ((disc.centre + 0.5) * zoom - 0.5).round(2)
        row |= {"disc_x": x, "disc_y": y, "disc_diameter_px": round(disc.diameter_px * zoom.mean(), 2)}
    return row
