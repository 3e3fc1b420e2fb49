"""The public data sets, recognised by the names of their files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from retivas.core.choices import Eye
from retivas.core.words import listing
from retivas.datasets.examples import Dataset, Example, Split
from retivas.datasets.pairing import pictures, stem
from retivas.errors import UsageError


@dataclass(frozen=True)
class _Camera:
    """One set of photographs. A pattern matches `folder/stem`, and its group is the key that all files share."""

    name: str
    image: str
    suffix: str
    field: str
    split: Callable[[str], Split]


@dataclass(frozen=True)
class _Layout:
    name: str
    credit: str
    terms: str
    label: str
    camera: _Camera
    av: bool = False


_DRIVE = _Camera(
    "DRIVE",
    r".*/(\d\d)_(?:test|training)",
    ".tif",
    r".*/(\d\d)_(?:test|training)_mask",
    lambda key: "test" if int(key) <= 20 else "training",
)
_STARE = _Camera("STARE", r".*/(im\d{4})", ".ppm", "", lambda key: "test")
_CHASE = _Camera(
    "CHASE_DB1", r".*/image_(\d\d[lr])", ".jpg", "", lambda key: "training" if int(key[:2]) <= 10 else "test"
)
_HRF_KEY = r"(\d\d_(?:dr|g|h))"
_HRF = _Camera(
    "HRF", f".*/{_HRF_KEY}", ".jpg", f".*/{_HRF_KEY}_mask", lambda key: "test" if int(key[:2]) <= 5 else "training"
)
_HRF_AV = _Layout(
    "HRF-AV", "Hemelings et al. 2019; Budai et al. 2013", "Citation asked", f".*/{_HRF_KEY}_avmanual", _HRF, av=True
)
_LAYOUTS = (
    _Layout("DRIVE", "Staal et al. 2004", "Research use", r".*/(\d\d)_manual1", _DRIVE),
    _Layout("STARE", "Hoover et al. 2000", "None stated", r".*/(im\d{4})\.ah", _STARE),
    _Layout("CHASE_DB1", "Fraz et al. 2012", "CC BY 4.0", r".*/image_(\d\d[lr])_1stho", _CHASE),
    _Layout("HRF", "Budai et al. 2013", "CC BY 4.0", f"manual1/{_HRF_KEY}", _HRF),
    _HRF_AV,
    _Layout(
        "RITE", "Hu et al. 2013; Staal et al. 2004", "Research use", r"av/(\d\d)_(?:test|training)", _DRIVE, av=True
    ),
)
_EYES: dict[str, Eye] = {"l": "left", "r": "right"}


def open_published(folder: Path, images: Path | None) -> Dataset | None:
    """The public data set in `folder`, or None if it holds no such labels."""
    files = list(pictures(folder).values())
    layouts = [layout for layout in _LAYOUTS if _matching(layout.label, files)]
    if not layouts:
        return None
    if len(layouts) > 1:
        raise UsageError(f"{folder} holds several data sets ({listing([one.name for one in layouts])}): give one")
    (layout,) = layouts
    camera = layout.camera
    labels = _keyed(layout.label, files)
    others = [file for file in files if not _matching(layout.label, [file])]

    def photographs_among(files: Iterable[Path]) -> dict[str, Path]:
        likely = (f for f in files if "images" in f.parent.name.lower() or camera.suffix in f.name.lower())
        return _keyed(camera.image, likely)

    photographs, notes = photographs_among(others), []
    unlabelled = sorted(photographs.keys() - labels.keys())
    if images is not None or not photographs:
        elsewhere = list(pictures(images).values()) if images else _beside(folder, camera.name)
        photographs = photographs_among(elsewhere) or (_keyed(camera.image, elsewhere) if images else {})
        others += elsewhere if images is None else [*elsewhere, *_beside(images, "mask")]
    if missing := [labels[key].name for key in sorted(labels.keys() - photographs.keys())]:
        raise UsageError(f"{layout.name}: no photograph for {listing(missing)}. Give {camera.name}'s with --images")

    if camera is _HRF and not layout.av and unlabelled:
        spare = _keyed(_HRF_AV.label, _beside(folder, "HRF"))
        if borrowed := [key for key in unlabelled if key in spare and key in photographs]:
            labels |= {key: spare[key] for key in borrowed}
            notes.append(f"the vessel labels of {listing(borrowed)} come from HRF-AV, as manual1 lacks them")
    if left_out := [key for key in unlabelled if key not in labels]:
        notes.append(f"left out for want of a label: {listing(left_out)}")

    if camera.field:
        fields = _keyed(camera.field, others)
    else:
        masks = (file for file in _beside(folder, "field-masks") if file.parent.name.upper() == camera.name)
        fields = _keyed(camera.image, masks)
        if fields:
            notes.append(f"{camera.name} publishes no field masks: those in field-masks/{camera.name} stand in")
    examples = tuple(
        Example(
            stem(photographs[key].name),
            photographs[key],
            vessels=None if layout.av else label,
            av=label if layout.av else None,
            field=fields.get(key),
            split=camera.split(key),
            subject=key[:2] if camera is _CHASE else "",
            eye=_EYES[key[2]] if camera is _CHASE else None,
        )
        for key, label in sorted(labels.items())
    )
    return Dataset(layout.name, layout.credit, layout.terms, examples, tuple(notes))


def _matching(pattern: str, files: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in files:
        if match := re.fullmatch(pattern, f"{file.parent.name}/{stem(file.name)}".lower()):
            found[match[1]].append(file)
    return found


def _keyed(pattern: str, files: Iterable[Path]) -> dict[str, Path]:
    found = _matching(pattern, files)
    for same in found.values():
        if len({str(file.resolve()).removesuffix(".gz") for file in same}) > 1:
            raise UsageError(f"cannot tell which of these belongs to the data set: {listing(list(map(str, same)))}")
    return {key: same[0] for key, same in found.items()}


def _beside(folder: Path, prefix: str) -> list[Path]:
    """The pictures in the folders whose names begin with `prefix`, next to the data set that `folder` is or is in."""
    while folder.name.lower() in ("training", "test", "av"):
        folder = folder.parent
    siblings = (path for path in sorted(folder.parent.iterdir()) if path.name.lower().startswith(prefix.lower()))
    return [file for sibling in siblings if sibling != folder for file in pictures(sibling).values()]
