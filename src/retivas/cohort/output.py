"""Claiming an output folder for a run."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from retivas.errors import UsageError
from retivas.io.atomic import write_atomically
from retivas.store import formats, table
from retivas.store.formats import RUN, RUN_FORMAT, STATE
from retivas.store.locks import Busy, lock
from retivas.store.run_migrations import current_run

FOLDERS = (formats.IMAGES, formats.REPORT, formats.CORRECTIONS, formats.EARLIER)
_FILES = (RUN, formats.TABLE, formats.PARQUET, formats.DICTIONARY, formats.REGIONS)


def read_run(out: str | Path) -> dict[str, Any] | None:
    """Give the content of run.json in today's format, if retivas wrote one here."""
    try:
        run = json.loads((Path(out) / RUN).read_bytes())
    except (OSError, ValueError):
        return None
    return current_run(run) if isinstance(run, dict) and {"format", "retivas_version"} <= run.keys() else None


def write_run(out: Path, run: dict[str, Any]) -> None:
    write_atomically(out / RUN, json.dumps(run, ensure_ascii=False, indent=1).encode())


def is_output(folder: Path) -> bool:
    return (folder / STATE).is_dir() or read_run(folder) is not None


@contextmanager
def claiming(out: Path, run: dict[str, Any], shard: int | None, split: str) -> Iterator[Path | None]:
    """Hold `out` against other runs, and write run.json. Gives where a table made otherwise was put aside, if any.

    Shards share the folder when they have the same `run` and the same `split` of the same inputs.
    """
    _create(out)
    with ExitStack() as held:
        with lock(out, "claim", wait=True):
            terms = json.dumps([run, split]).encode()
            try:
                with lock(out, "run"):
                    earlier = _start(out, run)
                    write_atomically(out / STATE / "terms", terms)
            except Busy:
                if shard is None:
                    raise
                if (out / STATE / "terms").read_bytes() != terms:
                    raise Busy(
                        f"another run is writing to {out}, with other settings, inputs or number of shards"
                    ) from None
                earlier = None
            held.enter_context(lock(out, "run", shared=shard is not None))
            if shard is not None:
                held.enter_context(lock(out, f"shard-{shard}"))
        yield earlier


def _create(out: Path) -> None:
    # In this order, so that a shard which starts a moment after another does not take its files for a stranger's.
    present = [name for name in (*_FILES, *FOLDERS) if (out / name).exists()]
    if present and not is_output(out):
        raise UsageError(f"{out} holds {present[0]}, which retivas did not write: choose another output folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / STATE).mkdir(exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the output folder {out}: {error.strerror}") from error


def _start(out: Path, run: dict[str, Any]) -> Path | None:
    before, earlier = read_run(out), None
    if before and before["format"] > RUN_FORMAT:
        raise UsageError(f"{out} has run format {before['format']}, which needs a newer retivas")
    with lock(out, "table", wait=True):
        for name in _FILES:
            for leftover in out.glob(f".{name}.*.part"):
                leftover.unlink()
        if before and before.get("key") != run["key"]:
            earlier = table.retire(out)
        # The libraries are those of the results in the table, so they hold until it is gathered again.
        write_run(out, run | {"libraries": before.get("libraries", {}) if before and not earlier else {}})
    return earlier
