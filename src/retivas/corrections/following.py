"""Whose correction it is.

An edit belongs to the row that it was made in, for as long as that row has the very same pixels. Then it moves to the
one new row that has them. It never reaches a row that stood beside its own. Where two rows could be the one, or where
pixels only look alike, it is offered, and a person decides.
"""

import heapq
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from retivas.corrections.alike import Alike, code, read_alike, write_alike
from retivas.corrections.log import Edit, read_log, write_log
from retivas.corrections.upgrade import identify_old_edits
from retivas.errors import InputError
from retivas.images.identities import Identity, Lookalikes
from retivas.store import derived, read_result
from retivas.store.formats import CORRECTIONS
from retivas.store.roster import Listed

Pixels = Mapping[str, str]
"""The digest of each analysed row's pixels, by its folder."""
_NOT_OF_THE_EDIT = {"undone", "undone_by", "agreed", "agreed_by"}
_OF_EARLIER_RELEASES = ("row.json", "regions.json", "unpublished")


def follow_photographs(out: Path, before: Pixels, now: Pixels, photographs: Mapping[str, str]) -> list[str]:
    """Move and offer edits as a run's rows go from `before` to `now`, and give notes for the user.

    `photographs` has the path of each row's file. The caller holds the lock of the corrections.
    """
    logs, notes = sorted(derived.log_files(out)), []
    stored = read_alike(out)
    alike = Alike(deepcopy(stored.twins), deepcopy(stored.apart))
    for pixels in (before, now):
        _note_twins(alike, pixels)

    earlier = set(before.values())
    new = {folder: photographs[folder] for folder, digest in now.items() if digest not in earlier} if logs else {}
    parted: list[tuple[str, str, Identity]] = []
    for name in logs:
        folder, path = name.rpartition("/")[0], out / CORRECTIONS / name
        try:
            edits = read_log(path)
        except InputError as error:
            notes += [str(error)] * (folder not in now)  # else it fails its own row
            continue
        if identify_old_edits(out, edits, ({folder: photographs[folder]} if folder in now else {}), new):
            write_log(out, path, edits)
        parted += [(folder, path.name, photograph) for photograph in _others(edits, now.get(folder))]

    homes = _rows_by_digest(now, {photograph["digest"] for *_, photograph in parted})
    homeless = []
    for folder, name, photograph in parted:
        if (digest := photograph["digest"]) not in homes:
            homeless.append((folder, photograph))
            continue
        if not stored.format:  # who stood beside whom is lost, so a person must say
            alike.twins.setdefault(digest, []).insert(0, [code(folder), "unknown"])
        heirs, sure = _heirs(folder, homes[digest], alike.twins.get(digest, []))
        if sure:
            with suppress(InputError):  # a damaged log is never replaced
                _move(out, out / CORRECTIONS / folder / name, out / CORRECTIONS / heirs[0] / name, digest)
        for heir in () if sure else heirs:
            alike.offers.setdefault(heir, []).append(folder)
    _offer_to_lookalikes(out, alike, homeless, earlier, now)

    alike.offers = {folder: sorted(set(others)) for folder, others in alike.offers.items()}
    if alike != stored:
        write_alike(out, alike)
    return notes


def is_settled(out: Path, rows: Iterable[Listed]) -> bool:
    """Say whether every edit is with its row. It is not if corrections were restored from before an id changed."""
    if not (logs := [name.rpartition("/") for name in derived.log_files(out)]):
        return True
    folders, twins = {folder for folder, _, _ in logs}, read_alike(out).twins
    own = {row.folder: row.pixels for row in rows if row.folder in folders}
    parted = defaultdict(list)
    for folder, _, name in logs:
        with suppress(InputError):
            for photograph in _others(read_log(out / CORRECTIONS / folder / name), own.get(folder)):
                parted[photograph["digest"]].append((folder, name))
    pixels = {row.folder: row.pixels for row in rows if row.pixels in parted} if parted else {}
    for digest, homes in _rows_by_digest(pixels, set(parted)).items():
        for folder, name in parted[digest]:
            heirs, sure = _heirs(folder, homes, twins.get(digest, []))
            with suppress(InputError):
                there = read_log(out / CORRECTIONS / heirs[0] / name) if sure else []
                if sure and _joined(there, read_log(out / CORRECTIONS / folder / name), digest) != there:
                    return False
    return True


def _others(edits: list[Edit], own: str | None) -> list[Identity]:
    """Give the photographs that edits were made on, but for the one whose digest is `own`."""
    made_on = {edit["photograph"]["digest"]: edit["photograph"] for edit in edits if "photograph" in edit}
    return [photograph for digest, photograph in made_on.items() if digest != own]


def _rows_by_digest(pixels: Pixels, wanted: set[str]) -> dict[str, list[str]]:
    rows = defaultdict(list)
    for folder, digest in pixels.items():
        if digest in wanted:
            rows[digest].append(folder)
    return rows


def _note_twins(alike: Alike, pixels: Pixels) -> None:
    twice = {digest for digest, count in Counter(pixels.values()).items() if digest and count > 1}
    for digest, folders in _rows_by_digest(pixels, twice | alike.twins.keys()).items():
        history, rows = alike.twins.setdefault(digest, []), sorted(map(code, folders))
        if rows not in history[-1:]:
            history.append(rows)


def _heirs(folder: str, homes: list[str], history: list[list[str]]) -> tuple[list[str], bool]:
    """Give the rows that may be this one under a new id, and whether there is one that is no other row's successor."""
    last_seen = {row: number for number, rows in enumerate(history) for row in rows}
    beside = {row for rows in history if code(folder) in rows for row in rows} - {code(folder)}
    heirs = [home for home in homes if code(home) not in beside]
    rivals = [row for row in beside.difference(map(code, homes)) if last_seen[row] >= last_seen[code(folder)]]
    return heirs, len(heirs) == 1 and not rivals


def _move(out: Path, source: Path, target: Path, digest: str) -> None:
    """Edits reach the new log before they leave the old, so that a kill loses none."""
    edits = read_log(source)
    write_log(out, target, _joined(read_log(target), edits, digest))
    if staying := [edit for edit in edits if not _is_of(edit, digest)]:
        write_log(out, source, staying)
        return
    for name in (source.name, *_OF_EARLIER_RELEASES):
        source.with_name(name).unlink(missing_ok=True)
    with suppress(OSError):
        os.removedirs(source.parent)


def _is_of(edit: Edit, digest: str) -> bool:
    return "photograph" in edit and edit["photograph"]["digest"] == digest


def _joined(log: list[Edit], others: list[Edit], digest: str) -> list[Edit]:
    """Give a log with those of the `others` that were made on these pixels. One that is undone in either is undone."""
    there, arriving = dict(_keyed(log)), []
    for key, edit in _keyed([edit for edit in others if _is_of(edit, digest)]):
        if key in there:
            there[key] = edit | there[key]
        else:
            arriving.append(edit)
    return list(heapq.merge(there.values(), arriving, key=lambda edit: edit["time"]))


def _keyed(edits: list[Edit]) -> Iterator[tuple[tuple[str, int], Edit]]:
    """Give each edit with a key that is the same in every log that holds a copy of it."""
    repeats = Counter[str]()
    for edit in edits:
        made = json.dumps({name: edit[name] for name in edit.keys() - _NOT_OF_THE_EDIT}, sort_keys=True)
        repeats[made] += 1
        yield (made, repeats[made]), edit


def _offer_to_lookalikes(
    out: Path, alike: Alike, homeless: list[tuple[str, Identity]], earlier: set[str], now: Pixels
) -> None:
    """A photograph may have been saved again. One that was in the run together with the edited one is a retake."""
    logs = defaultdict(list)
    for folder, photograph in homeless:
        logs[photograph["digest"]].append(folder)
    edited = Lookalikes(photograph for _, photograph in homeless)
    for folder, own in now.items() if homeless else ():
        for digest in {other["digest"] for other in edited.of(read_result(out / folder)["provenance"]["photograph"])}:
            if {digest, own} <= earlier and own not in alike.apart.setdefault(digest, []):
                alike.apart[digest].append(own)
            if own not in alike.apart.get(digest, ()) and (others := set(logs[digest]) - {folder}):
                alike.offers.setdefault(folder, []).extend(others)
