"""Writing a derived table so that it is never in place unless it is true of the results and corrections."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from retivas.cohort.output import read_run
from retivas.corrections.log import log_path, logged_folders
from retivas.errors import RetivasError, UsageError
from retivas.store import derived, table
from retivas.store.formats import TABLE
from retivas.store.locks import lock

Made = TypeVar("Made")
_ATTEMPTS = 4


@contextmanager
def holding(out: Path, names: tuple[str, ...]) -> Iterator[None]:
    """Keep `retivas analyze`, and a second writer of these tables, out of a run's folder."""
    if read_run(out) is None:
        raise UsageError(f"{out} is not an output folder of 'retivas analyze'")
    for name in names:
        if (out / name).exists() and not derived.is_current(out, name):
            raise UsageError(f"{out} holds {name}, which retivas did not write: move that file away")
    with lock(out, "run", shared=True), lock(out, names[0]):
        yield


def until_current(out: Path, names: tuple[str, ...], make: Callable[[], Made]) -> Made:
    """Call `make`, which writes the tables, and again if an editor saved a correction meanwhile."""
    for _ in range(_ATTEMPTS):
        before = _sources(out)
        made = make()
        if _sources(out) == before:
            return made
        derived.outdate(out, names)
    raise RetivasError(f"corrections keep changing in {out}: close the editor, then run the same command again")


def write_tables(out: Path, tables: Mapping[str, Iterable[Iterable[object]]]) -> None:
    """Replace tables. One that somebody has edited is kept under earlier/."""
    with lock(out, "table", wait=True):
        derived.outdate(out, tuple(name for name in tables if not table.is_ours(out, name)))
        for name, rows in tables.items():
            table.write_rows(out, name, rows)


def _sources(out: Path) -> list[tuple[int, int, int]]:
    paths = [out / TABLE, *(log_path(out, folder) for folder in sorted(logged_folders(out)))]
    return [(found.st_size, found.st_mtime_ns, found.st_ino) for found in map(Path.stat, filter(Path.exists, paths))]
