"""Reviewed eyes as a label manifest, which `retivas train` and `retivas evaluate` read."""

import csv
import hashlib
import io
import itertools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from retivas.analysis.pictures import av_png, grey_png
from retivas.analysis.result import Analysis
from retivas.cohort.results import Run
from retivas.core.choices import Progress
from retivas.core.flags import Flag
from retivas.core.vessels import Label
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import logged_folders
from retivas.corrections.reviewed import Reviewed
from retivas.errors import InputError
from retivas.images import read_photograph
from retivas.io.atomic import write_atomically
from retivas.store import formats

_COLUMNS = (
    *("image", "av_mask", "field_mask", "eye", "disc_x", "disc_y", "disc_diameter_px", "fovea_x", "fovea_y"),
    *("source", "credit"),
)
_CREDIT = "Model labels from retivas, corrected or accepted by the user"


@dataclass(frozen=True)
class Export:
    """What an export wrote, and what it left out."""

    manifest: Path | None
    """None if no eye could be exported."""
    count: int
    left_out: dict[str, str]
    """By id: why a reviewed eye needs another look. Rejected eyes are not listed."""

    def summary(self, relative_to: Path | None = None) -> str:
        """In one or two sentences."""
        if self.manifest is None:
            words = "There is nothing to export" + ("." if self.left_out else ": accept or correct an eye first.")
        else:
            place = self.manifest.relative_to(relative_to) if relative_to else self.manifest
            words = f"Exported {self.count:,} eye{'s' * (self.count > 1)} to {place}."
        count = len(self.left_out)
        return words + f" {count:,} {'eyes need' if count > 1 else 'eye needs'} another look:" * bool(count)


def export_labels(out: Path, progress: Progress = lambda stage, done, total: None) -> Export:
    """Write each accepted or corrected eye to a new folder."""
    ids = Run(out).folders()
    # Under corrections/, where a search for photographs does not look.
    places = (out / formats.CORRECTIONS / f"labels-{count}" for count in itertools.count(1))
    target = next(place for place in places if not place.exists())
    folders, rows, left_out = sorted(logged_folders(out) & ids.keys(), key=ids.__getitem__), [], {}
    for done, folder in enumerate(folders):
        progress("Exporting", done, len(folders))
        try:
            reviewed = ReviewedEye(out, folder).reviewed()
            if why := _needs_a_look(reviewed):
                left_out[ids[folder]] = why
            elif reviewed.analysis.status == "ok" and (reviewed.analysis.corrected or reviewed.verdict):
                rows.append(_write_eye(reviewed.analysis, out / folder / formats.PHOTO, target, _name(folder)))
        except InputError as error:
            left_out[ids[folder]] = str(error)
    progress("Exporting", len(folders), len(folders))
    if not rows:
        return Export(None, 0, left_out)
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS)
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(target / "labels.csv", text.getvalue().encode())
    return Export(target / "labels.csv", len(rows), left_out)


def _needs_a_look(reviewed: Reviewed) -> str:
    """Why an eye's labels may not be what the person meant. Accepting it as it is now settles any doubt."""
    analysis = reviewed.analysis
    if reviewed.verdict:
        return ""
    if waiting := [str(note) for note in analysis.findings.notes if note.flag == Flag.CORRECTION_WAITING]:
        return "; ".join(waiting)
    if reviewed.edits and not reviewed.current:
        return "it was analysed again, with another result, after its last edit"
    return "it is corrected but ungradable: accept it" if analysis.corrected and analysis.status != "ok" else ""


def _name(folder: str) -> str:
    """Safe in any file system and spreadsheet, and the same in every export."""
    plain = "".join(letter if letter.isalnum() else "_" for letter in Path(folder).name)[:40]
    return f"{plain}-{hashlib.sha256(folder.encode()).hexdigest()[:10]}"


def _write_eye(analysis: Analysis, photograph: Path, target: Path, name: str) -> dict[str, object]:
    height, width = read_photograph(photograph).pixels.shape[:2]

    def cover(mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask.view(np.uint8) * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA)

    covers = np.array([cover(analysis.findings.av == label) for label in Label if label != Label.BACKGROUND])
    labels = np.where(cover(analysis.findings.av > 0) > 127, covers.argmax(axis=0) + 1, 0).astype(np.uint8)
    row: dict[str, object] = {"eye": analysis.landmarks.eye, "source": "retivas review", "credit": _CREDIT}
    for column, path, content in (
        ("image", f"images/{name}.jpg", photograph.read_bytes()),
        ("av_mask", f"labels/{name}.png", av_png(labels)),
        ("field_mask", f"fields/{name}.png", grey_png(cover(analysis.findings.field) > 127)),
    ):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target / path, content)
        row[column] = path
    zoom = np.array([height, width]) / analysis.findings.av.shape
    if (fovea := analysis.landmarks.fovea) and fovea.confidence is None:
        row["fovea_y"], row["fovea_x"] = ((np.array([fovea.row, fovea.column]) + 0.5) * zoom - 0.5).round(2)
    if disc := analysis.landmarks.disc:
        y, x = ((disc.centre + 0.5) * zoom - 0.5).round(2)
        row |= {"disc_x": x, "disc_y": y, "disc_diameter_px": round(disc.diameter_px * zoom.mean(), 2)}
    return row
