"""Opening a data set: a public one as published, a folder of a user's own, or a label manifest."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from retivas.core.flags import Flag
from retivas.core.vessels import Label
from retivas.core.words import listing
from retivas.datasets.examples import UNSTATED, Dataset, Example, Split
from retivas.datasets.pairing import pair, pictures, stem
from retivas.datasets.published import open_published
from retivas.errors import InputError, UsageError
from retivas.images import read_av
from retivas.io.sheets import Row, read_sheet
from retivas.model.card import REFUSED_KINDS

_SPLITS: dict[str, Split] = {"training": "training", "train": "training", "test": "test", "testing": "test"}
_ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def open_dataset(path: Path, images: Path | None = None) -> Dataset:
    """List the examples in a folder or a manifest. `images` is where the photographs are, if not with the labels."""
    if not path.exists():
        raise UsageError(f"there is no folder or manifest {path}")
    if images is not None and not images.is_dir():
        raise UsageError(f"there is no folder of photographs {images}")
    path, images = Path(os.path.normpath(path.absolute())), images and Path(os.path.normpath(images.absolute()))
    dataset = (
        _open_manifest(path, images) if path.is_file() else open_published(path, images) or _open_own(path, images)
    )
    if not dataset.examples:
        raise UsageError(f"there are no photographs in {path}")
    return dataset


def _open_own(folder: Path, images: Path | None) -> Dataset:
    parts = {child: _SPLITS[child.name.lower()] for child in sorted(folder.iterdir()) if child.name.lower() in _SPLITS}
    found: list[tuple[str, Path, Path | None, Split | None]] = []
    notes = []
    for part, split in parts.items() or [(folder, _SPLITS.get(folder.name.lower()))]:
        children = {child.name.lower(): child for child in part.iterdir() if child.is_dir()}
        if "labels" in children and "images" not in children and images is None:
            raise UsageError(f"{part} has labels/ but no images/: give the photographs with --images")
        source = images / part.name if images and parts and (images / part.name).is_dir() else images
        files = pictures(source or children.get("images", part))
        photographs = dict(zip(_distinct_names(files), files.values(), strict=True))
        label_folder = children.get("labels", part if images and "images" not in children else None)
        label_files = pictures(label_folder) if label_folder else {}
        labels = pair(photographs, label_files)
        used = set(labels.values())
        if strays := [name for name, file in label_files.items() if file not in used]:
            notes.append(f"these labels were paired with no photograph: {listing(strays)}")
        # One folder of photographs may serve both splits, so there only a label makes one a member.
        members = [name for name in photographs if name in labels or not (parts and images and source == images)]
        found += [(name, photographs[name], labels.get(name), split) for name in members]

    uses = Counter(name for name, *_ in found)
    examples = []
    for name, image, label, split in found:
        vessels, av = (None, label) if label and _is_artery_vein(label) else (label, None)
        examples.append(Example(name if uses[name] == 1 else f"{split}/{name}", image, vessels, av, split=split))
    name = f"{folder.parent.name}/{folder.name}" if folder.name.lower() in _SPLITS else folder.name
    return Dataset(name, UNSTATED, UNSTATED, tuple(examples), tuple(notes))


def _distinct_names(files: Iterable[str]) -> list[str]:
    """Stems, but whole names for files such as `a.jpg` and `a.png`."""
    uses = Counter(map(stem, files))
    return [stem(file) if uses[stem(file)] == 1 else file for file in files]


def _is_artery_vein(label: Path) -> bool:
    try:
        labels = read_av(label)
    except InputError:  # grey; or damaged, which is reported when the label is used
        return False
    return bool(np.any(labels == Label.ARTERY) and np.any(labels == Label.VEIN))


def _open_manifest(path: Path, images: Path | None) -> Dataset:
    rows = list(read_sheet(path)[1])
    written = [row.text("image").replace("\\", "/") for row in rows]
    # The file's own name, unless only its folders tell it from another.
    uses = Counter(Path(text).name for text in written)
    names = _distinct_names([Path(text).name if uses[Path(text).name] == 1 else text for text in written])
    examples: dict[str, Example] = {}
    first_row: dict[str | Path, int] = {}
    for row, text, name in zip(rows, written, names, strict=True):
        places = [images / text] if images else [path.parent / text, path.parent / "images" / text]
        image = next(filter(Path.is_file, places), None)
        if image is None:
            raise row.error("image", f"there is no file {places[0]}" if text else "it is blank")
        name = row.text("id") or name
        for column, key in (("image", image), ("id", name)):
            if first_row.setdefault(key, row.position) != row.position:
                raise row.error(column, f"{row.text(column) or name} is also in row {first_row[key]}")
        examples[name] = _example(row, name, image)

    def stated(column: str) -> str:
        return "; ".join(dict.fromkeys(filter(None, (row.text(column) for row in rows))))

    name = stated("source") or f"{path.parent.name}/{path.name}"
    return Dataset(name, stated("credit") or UNSTATED, stated("terms") or UNSTATED, tuple(examples.values()))


def _example(row: Row, name: str, image: Path) -> Example:
    def file(column: str) -> Path | None:
        path = row.path(column)
        if path is not None and not path.is_file():
            raise row.error(column, f"there is no file {path}")
        return path

    split = row.text("split").lower()
    if split and split not in _SPLITS:
        raise row.error("split", f"{row.text('split')!r} is not a split: write training or test")
    for x, y in (("disc_x", "disc_y"), ("fovea_x", "fovea_y")):
        if (row.number(x) is None) != (row.number(y) is None):
            raise row.error(x if row.number(x) is None else y, f"give both {x} and {y}, or neither")
    diameter = row.number("disc_diameter_px")
    if diameter is not None and diameter <= 0:
        raise row.error("disc_diameter_px", f"{diameter:g} is not a diameter")
    fit_for_width = row.text("fit_for_width").lower() or "yes"
    if fit_for_width not in _ANSWERS:
        raise row.error("fit_for_width", f"{row.text('fit_for_width')!r} is neither yes nor no")
    kind = row.text("kind").lower()
    if kind and kind not in REFUSED_KINDS:
        raise row.error("kind", f"{row.text('kind')!r} is not one of {', '.join(REFUSED_KINDS)}")
    return Example(
        name,
        image,
        vessels=file("vessel_mask"),
        av=file("av_mask"),
        field=file("field_mask"),
        split=_SPLITS.get(split),
        subject=row.text("subject"),
        eye=row.eye(),
        disc_mask=file("disc_mask"),
        cup_mask=file("cup_mask"),
        disc_x=row.number("disc_x"),
        disc_y=row.number("disc_y"),
        disc_diameter_px=diameter,
        fovea_x=row.number("fovea_x"),
        fovea_y=row.number("fovea_y"),
        fit_for_width=_ANSWERS[fit_for_width],
        kind=Flag(kind) if kind else None,
    )
