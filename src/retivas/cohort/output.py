"""Claiming an output folder for a run."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from retivas.cohort.jobs import digest
from retivas.errors import UsageError
from retivas.io.atomic import copy_atomically, write_atomically
from retivas.store import derived, formats
from retivas.store.formats import CORRECTIONS, RUN, RUN_FORMAT, STATE, TABLE, UNFINISHED
from retivas.store.locks import Busy, lock
from retivas.store.roster import write_roster
from retivas.store.runs import is_output, read_run, upgrade, write_run

FOLDERS = (formats.IMAGES, formats.REPORT, CORRECTIONS, formats.EARLIER)
_FILES = (RUN, formats.ROSTER, UNFINISHED, formats.MADE_FROM, *derived.GATHERED)


@contextmanager
def claiming(
    out: Path, run: dict[str, Any], plan: Iterable[bytes], shard: int | None, split: str
) -> Iterator[Path | None]:
    """Hold `out` against other runs, and mark it unfinished. Gives where a table made otherwise was put aside, if any.

    `plan` gives the lines of unfinished.jsonl. Shards share the folder when they have the same `run` and the same
    `split` of the same inputs. Where locks hold for one node only, each may take itself for the first, without harm.
    """
    _create(out)
    with ExitStack() as held:
        with lock(out, "claim", wait=True):
            terms = digest([run, split]).encode()
            try:
                with lock(out, "run"):
                    earlier = _start(out, run, plan, alone=shard is None)
                    write_atomically(out / STATE / "terms", terms)
            except Busy:
                if shard is None:
                    raise
                if not (out / STATE / "terms").is_file() or (out / STATE / "terms").read_bytes() != terms:
                    raise Busy(
                        f"another run is writing to {out}, with other settings, inputs or number of shards"
                    ) from None
                earlier = None
            held.enter_context(lock(out, "run", shared=shard is not None))
            if shard is not None:
                held.enter_context(lock(out, f"shard-{shard}"))
        yield earlier


def keep_copy(out: Path, names: Iterable[str]) -> Path:
    """Copy tables, and what explains them, to a new folder under earlier/."""
    folder = derived.new_earlier(out)
    for name in {*names, formats.DICTIONARY, RUN}:
        with suppress(FileNotFoundError):
            copy_atomically(out / name, folder / name)
    return folder


def _create(out: Path) -> None:
    # In this order, so that a shard which starts a moment after another does not take its files for a stranger's.
    present = [name for name in (*_FILES, *FOLDERS) if (out / name).exists()]
    if present == [CORRECTIONS] and derived.sources(out, "").logs:
        present = []  # from a backup
    if present and not is_output(out):
        raise UsageError(f"{out} holds {present[0]}, which retivas did not write: choose another output folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / STATE).mkdir(exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the output folder {out}: {error.strerror}") from error


def _start(out: Path, run: dict[str, Any], plan: Iterable[bytes], alone: bool) -> Path | None:
    before, earlier = read_run(out), None
    if before and before["format"] > RUN_FORMAT:
        raise UsageError(f"{out} has run format {before['format']}, which needs a newer retivas")
    with suppress(UsageError):  # then its list is lost, and this run makes a new one
        upgrade(out)
    with lock(out, "table", wait=True):
        for leftover in out.glob(f".*.{'?' * 12}.part") if alone else ():
            leftover.unlink(missing_ok=True)
        write_roster(out / UNFINISHED, plan)
        derived.stamp(out, formats.STAMPS[0])
        if before and before["key"] != run["key"]:
            if (out / TABLE).is_file():
                ours = [name for name in (formats.REGIONS, formats.PARQUET) if derived.is_ours(out, name)]
                earlier = derived.move_to_earlier(out, [TABLE, *ours], keep_copy(out, ()))
            derived.outdate(out, to=earlier)
        write_run(out, run)
    return earlier
