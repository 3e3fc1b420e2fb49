"""Opening an output folder: its run.json and its list of photographs, whichever release wrote it."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.core.columns import COLUMNS
from retivas.errors import InputError, UsageError
from retivas.io.atomic import write_atomically
from retivas.store import derived, formats, migrations
from retivas.store.formats import RESULT, ROSTER, RUN, RUN_FORMAT, STATE, TABLE, UNFINISHED
from retivas.store.locks import lock
from retivas.store.result import read_result
from retivas.store.roster import AGAIN, Listed, Roster, read_roster, roster_lines, write_roster
from retivas.store.run_migrations import current_run, earlier_correction
from retivas.store.table import as_text, read_rows

_OLD_TABLES = (*derived.GATHERED, "changes.csv", "vessel_changes.csv", "people.csv")


def read_run(out: str | Path) -> dict[str, Any] | None:
    """Give the content of run.json, if retivas wrote one here."""
    try:
        run = json.loads((Path(out) / RUN).read_bytes())
    except (OSError, ValueError):
        return None
    return current_run(run) if isinstance(run, dict) and {"format", "retivas_version", "key"} <= run.keys() else None


def write_run(out: Path, run: dict[str, Any]) -> None:
    write_atomically(out / RUN, json.dumps(run, ensure_ascii=False, indent=1).encode())


def is_output(folder: Path) -> bool:
    """Say whether `retivas analyze` has written to a folder."""
    return (folder / STATE).is_dir() or (folder / formats.STAMPS[0]).is_file() or read_run(folder) is not None


def open_run(out: Path) -> tuple[dict[str, Any], Roster, derived.Records | None]:
    """Give a run's description and its list, which is the unfinished one if there is such.

    A run of an earlier release also gives what its tables.json would hold. Raises `UsageError` with the cause.
    """
    if (about := read_run(out)) is None:
        if is_output(out):
            raise UsageError(f"{out / RUN} is missing or damaged: {AGAIN}, which repairs it")
        raise UsageError(f"{out} is not an output folder of 'retivas analyze'")
    if about["format"] > RUN_FORMAT:
        raise UsageError(f"{out} has run format {about['format']}, which needs a newer retivas")
    if (out / UNFINISHED).exists():
        with suppress(UsageError):  # unless it has just ended
            return about, read_roster(out / UNFINISHED), None
        if (out / UNFINISHED).exists():
            raise unfinished(out)
    if about["format"] < 3 and not (out / ROSTER).exists():
        return about, *_earlier_run(out, about["key"])
    if (roster := read_roster(out / ROSTER)).key != about["key"]:
        raise UsageError(f"{RUN} and {ROSTER} in {out} are of different runs: {AGAIN}")
    return about, roster, None


def unfinished(out: Path) -> UsageError:
    return UsageError(f"the run in {out} is unfinished: {AGAIN} to its end, without --shard")


def upgrade(out: Path) -> None:
    """Store the list of an earlier release's run. Call this before anything in its folder is changed."""
    if (out / ROSTER).exists() or (about := read_run(out)) is None or about["format"] >= 3:
        return
    with lock(out, "table", wait=True):
        _, roster, records = open_run(out)
        if roster.content and records is not None:
            derived.write_records(out, records)
            write_roster(out / ROSTER, [roster.content])


def _earlier_run(out: Path, key: str) -> tuple[Roster, derived.Records]:
    """Releases 0.5.0 and 0.6.0 kept the list only in results.csv, so that is read, and checked against the results."""
    if not (out / TABLE).is_file():
        raise unfinished(out)
    if (unchanged := _is_unchanged(out, TABLE)) is False:
        raise UsageError(f"another program changed {TABLE}, an earlier release's only list of {out}: {AGAIN}")
    theirs = [row["name"] for row in read_rows(out, formats.DICTIONARY) if row["definition"] == "From the manifest"]
    restored = False

    def rows() -> Iterator[Listed]:
        nonlocal restored
        for row in read_rows(out):
            carried, name, folder = [row.pop(header, "") for header in theirs], row.pop("id"), row.pop("folder")
            if not folder:
                cells = {column: cell for column, cell in migrations.current_row(row).items() if cell}
                yield Listed(name, "", carried, 0, failure=cells)
                continue
            result, log = read_result(out / folder), out / formats.CORRECTIONS / folder / formats.CORRECTION
            corrected = earlier_correction(out, folder)
            automatic, agrees = _agrees(row, result["values"]), _agrees(row, corrected or {})
            if result["id"] != name or not (automatic or agrees or (log.is_file() and unchanged)):
                raise UsageError(f"{TABLE} and the results in {out} disagree, as after an unfinished run: {AGAIN}")
            if log.is_file() and not agrees:
                # An edit from Python reached the other tables before results.csv. An older log is from a backup.
                restored |= not (corrected and (automatic or log.stat().st_mtime > (out / TABLE).stat().st_mtime))
            pixels = result["provenance"].get("photograph", {}).get("digest", "")
            yield Listed(name, folder, carried, zlib.crc32((out / folder / RESULT).read_bytes()), pixels)

    try:
        listed = list(rows())
    except InputError as error:
        raise UsageError(f"{error}: {AGAIN}, which repairs it") from error
    headers = [f"manifest_{name}" if name in COLUMNS else name for name in theirs]
    roster = read_roster(out / ROSTER, b"".join(roster_lines(key, headers, len(listed), listed)))
    state = "" if restored else derived.sources(out, roster.digest).digest()
    # Those releases moved a table away as they outdated it, if they had its checksum.
    known = [name for name in _OLD_TABLES if name == TABLE or _is_unchanged(out, name)]
    # results.csv lacks today's columns, so it is written anew before any row of it changes.
    return roster, {name: {derived.checksum(out / name): state * (name != TABLE)} for name in known}


def _agrees(row: dict[str, str], values: dict[str, Any]) -> bool:
    return all(as_text(values.get(column)) == cell for column, cell in row.items())


def _is_unchanged(out: Path, name: str) -> bool | None:
    """Say whether a table has the checksum that an earlier release kept for it, or give None if that is lost."""
    try:
        return zlib.crc32((out / name).read_bytes()) in json.loads((out / STATE / f"{name}.crc32").read_bytes())
    except (OSError, ValueError, TypeError):
        return None
