"""Forgetting a photograph's file name once a manifest gives it an id, because that name is often a patient's."""

import csv
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from retivas.cohort.jobs import Entry
from retivas.errors import InputError
from retivas.images import is_image_name
from retivas.io.atomic import replacing
from retivas.io.escaping import escape
from retivas.store import derived, records
from retivas.store.formats import CORRECTIONS, EARLIER, IMAGES, REPORT, REPORT_SIGNATURE, STATE
from retivas.store.result import read_result
from retivas.store.roster import Roster

_FORMER = "_former"
"""What a folder is called in place of a name. No id gives a folder that begins so."""


def forget_file_names(
    out: Path, before: Roster | None, entries: Sequence[Entry], pixels: Mapping[str, str]
) -> list[str]:
    """Take out of `out` each id that was the path of a photograph which now has another. Gives a note.

    `before` is the last run's list, and `pixels` has the digest of each analysed row by its folder.
    """
    if not (new_ids := _new_ids(out, before, entries, pixels)):
        return []
    derived.outdate(out)
    cells = {escape(old): escape(new) for old, new in new_ids.items()}
    cells |= {Entry(old, {}).folder: Entry(new, {}).folder for old, new in new_ids.items()}
    for path in [path for path in (out / EARLIER).rglob("*") if path.is_file()]:
        if path.suffix == ".csv":
            _replace_cells(path, cells)
        elif path.suffix == ".parquet" or (path.parent.name == "summary" and _mentions(path, new_ids)):
            path.unlink()  # the CSV files beside it hold the same
    for cache in (out / STATE).glob("*/"):
        shutil.rmtree(cache)
    for path in [path for path in (out / REPORT).rglob("*") if path.is_file()]:
        with path.open("rb") as file:
            ours = REPORT_SIGNATURE.encode() in file.readline(200)
        if ours:
            path.unlink()

    for folder in (Entry(old, {}).folder for old in new_ids):
        records.clear(out / folder)
        for path in (out / folder).glob("result*.json"):
            path.unlink()
        with suppress(OSError):
            (out / folder).rmdir()
        # A person's own files stay, and so do the corrections, which go on to follow their photograph.
        for place in (out / folder, out / CORRECTIONS / folder):
            if place.is_dir():
                _rename(place)
    exports = ", but not from exported labels" * any((out / CORRECTIONS).glob("labels-*"))
    return [f"{len(new_ids)} file name(s) that were ids are gone from this folder and its earlier tables{exports}"]


def _new_ids(out: Path, before: Roster | None, entries: Sequence[Entry], pixels: Mapping[str, str]) -> dict[str, str]:
    """Give the new id for each name that is to be forgotten."""
    if not (named := [entry for entry in entries if not _path(entry).endswith(_tail(entry.id))]):
        return {}
    ids = {entry.id for entry in entries}
    gone = {row.id: row.pixels for row in before or () if row.id not in ids}
    others = _folders(out) | _folders(out / CORRECTIONS)
    others.difference_update(entry.folder for entry in entries)
    for folder in list(others):
        with suppress(InputError, KeyError, TypeError):
            result = read_result(out / folder)
            gone[result["id"]] = result["provenance"].get("photograph", {}).get("digest", "")
            others.remove(folder)
    if not (gone or others):
        return {}

    known, tails = {row.id for row in before or ()}, {_tail(name) for name in gone}
    by_tail, by_pixels = defaultdict(list), defaultdict(list)
    for entry in named:
        parts = _path(entry).split("/")
        for name in ("/".join(parts[first:]) for first in range(1, len(parts))):
            if others and Entry(name, {}).folder in others:  # its folder has no result that would name it
                tails.add(_tail(name))
                gone.setdefault(name, "")
            if f"/{name}" in tails:
                by_tail[f"/{name}"].append(entry.id)
        if entry.id not in known and entry.folder in pixels:
            by_pixels[pixels[entry.folder]].append(entry.id)
    found = {
        name: by_tail.get(_tail(name)) or (by_pixels.get(digest, []) if is_image_name(Path(name)) else [])
        for name, digest in gone.items()
    }
    return {name: new[0] if len(new) == 1 else "(withheld)" for name, new in found.items() if new}


def _folders(root: Path) -> set[str]:
    folders = (folder for folder in root.glob(f"{IMAGES}/??/*/") if not folder.name.startswith(_FORMER))
    return {f"{IMAGES}/{folder.parent.name}/{folder.name}" for folder in folders}


def _path(entry: Entry) -> str:
    return "/" + entry.files["photograph"].replace("\\", "/")


def _tail(name: str) -> str:
    """Give how the path of a photograph ends, if `name` is the id that it got for want of another."""
    return "/" + re.sub(r"^(\.{0,2}/)+", "", name)


def _mentions(path: Path, names: Iterable[str]) -> bool:
    text = path.read_text("utf-8", "replace")
    return any(name in text or json.dumps(name)[1:-1] in text for name in names)


def _replace_cells(path: Path, cells: Mapping[str, str]) -> None:
    """Replace cells of a table that a spreadsheet may have saved, and the same words elsewhere in their rows."""
    with (
        replacing(path) as temporary,
        path.open(encoding="utf-8", errors="surrogateescape", newline="") as old,
        temporary.open("w", encoding="utf-8", errors="surrogateescape", newline="") as new,
    ):
        delimiter = max(",;\t", key=old.readline().count)
        old.seek(0)
        writer = csv.writer(new, delimiter=delimiter)
        for row in csv.reader((line.replace("\0", "") for line in old), delimiter=delimiter):
            for name in sorted(cells.keys() & set(row), key=len, reverse=True):
                whole = re.compile(rf"(?<![^\s'\"(]){re.escape(name)}(?![^\s'\",;:)])")
                row = [whole.sub(cells[name].replace("\\", r"\\"), cell) for cell in row]
            writer.writerow(row)


def _rename(place: Path) -> None:
    """Keep the hash that ends the name, by which a row's corrections know who stood beside it."""
    names = (place.with_name(f"{_FORMER}{count}{place.name[-13:]}") for count in range(100))
    place.rename(next(name for name in names if not name.exists()))
