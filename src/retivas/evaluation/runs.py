"""Finding a data set's photographs among the rows of a run, whatever ids the run gave them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from retivas.datasets import Dataset, Example
from retivas.datasets.pairing import listing, pair
from retivas.errors import InputError, UsageError
from retivas.images import identity, read_photograph
from retivas.store import read_result
from retivas.store.formats import RUN, TABLE
from retivas.store.table import read_rows


def is_run(folder: Path) -> bool:
    """Whether `retivas analyze` wrote a folder."""
    if (folder / RUN).is_file() and (folder / TABLE).is_file():
        return True
    try:
        return next(read_rows(folder), None) is not None
    except UsageError:
        return False


def rows_of(out: Path, dataset: Dataset, examples: Sequence[Example]) -> dict[str, dict[str, str]]:
    """The row of results.csv for each example that has one, by the example's name.

    A row belongs to the photograph whose pixels it was made from. Failing that, as for a copy that was saved again or
    a file that failed, its id must hold the photograph's name.
    """
    every, by_digest = set(), defaultdict(list)
    for row in read_rows(out):
        every.add(row["id"])
        if digest := _stored_digest(out, row["folder"]):
            by_digest[digest].append(row["id"])

    ids: dict[str, str] = {}
    for example in examples if by_digest else ():
        same = by_digest.get(_digest(example.image), [])
        if len(same) > 1:
            if not (named := pair([example.name], {id: id for id in same})):
                raise UsageError(f"{out} has {example.name} under several ids: {listing(same)}")
            same = [named[example.name]]
        if same:
            ids[example.name] = same[0]

    if wanted := [example.name for example in examples if example.name not in ids]:
        free = {id: id for id in sorted(every.difference(ids.values()))}
        ids |= pair((example.name for example in dataset.examples), free, wanted=wanted)
    chosen = set(ids.values())
    rows = {row["id"]: row for row in read_rows(out) if row["id"] in chosen}
    return {name: rows[id] for name, id in ids.items()}


def _stored_digest(out: Path, folder: str) -> str | None:
    try:
        return read_result(out / folder)["provenance"].get("photograph", {}).get("digest") if folder else None
    except InputError:
        return None


def _digest(image: Path) -> str:
    try:
        return str(identity(read_photograph(image).pixels)["digest"])
    except InputError:
        return ""
