"""Finding a data set's photographs among the rows of a run, whatever ids the run gave them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from retivas.cohort.results import Run
from retivas.core.words import listing
from retivas.datasets import Dataset, Example
from retivas.datasets.pairing import pair
from retivas.errors import InputError, UsageError
from retivas.images import identity, read_photograph


def rows_of(out: Path, dataset: Dataset, examples: Sequence[Example]) -> dict[str, dict[str, str]]:
    """The run's row for each example that has one, by the example's name.

    A row belongs to the photograph whose pixels it was made from. Failing that, as for a copy that was saved again or
    a file that failed, its id must hold the photograph's name.
    """
    every, by_digest = set(), defaultdict(list)
    for listed in (run := Run(out)).roster:
        every.add(listed.id)
        if listed.pixels:
            by_digest[listed.pixels].append(listed.id)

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
    rows = {row["id"]: row for row in run.rows() if row["id"] in chosen}
    return {name: rows[id] for name, id in ids.items()}


def _digest(image: Path) -> str:
    try:
        return str(identity(read_photograph(image).file_pixels)["digest"])
    except InputError:
        return ""
