"""The end of a run: corrections follow their photographs, the list is stored, and the tables are written."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.cohort.file_names import forget_file_names
from retivas.cohort.jobs import Entry, Outcome
from retivas.cohort.output import keep_copy
from retivas.cohort.results import Row, Run
from retivas.cohort.table import changed_by_others, write_tables
from retivas.core.flags import Flag
from retivas.core.words import listing
from retivas.corrections.following import follow_photographs
from retivas.errors import UsageError
from retivas.io.sheets import column_name
from retivas.store import derived, formats
from retivas.store.formats import REGIONS, ROSTER, TABLE, UNFINISHED
from retivas.store.locks import lock
from retivas.store.roster import Listed, Roster, read_roster, roster_lines, write_roster
from retivas.store.runs import write_run

Tally = Counter[tuple[str, str]]
"""Images by status and reason."""
_NAMED = 3


def gather(
    out: Path,
    about: dict[str, Any],
    entries: Sequence[Entry],
    outcomes: Mapping[str, Outcome],
    carried: list[str],
    progress: Callable[[int], None],
    parquet: bool,
) -> tuple[Tally, list[str]]:
    """Finish the run that `about` describes. Gives the rows' tally, and notes for the user."""
    pixels = {entry.folder: outcomes[entry.id].pixels for entry in entries if outcomes[entry.id].state != "failed"}
    duplicates, notes = _duplicates(entries, outcomes, carried)
    rows = (listed(entry, outcomes[entry.id], entry.id in duplicates) for entry in entries)
    with lock(out, "table", wait=True):
        before = None
        with suppress(UsageError):
            before = read_roster(out / ROSTER)
        notes += _keep_what_is_lost(out, before, entries, outcomes, carried)
        if not about["settings"]["regions"] and derived.is_ours(out, REGIONS):
            place = derived.move_to_earlier(out, [REGIONS])
            notes.append(f"this run was made without --regions, so the earlier {REGIONS} was moved to {place}")
        with lock(out, "corrections", wait=True):
            notes += forget_file_names(out, before, entries, pixels)
            earlier = {row.folder: row.pixels for row in before or () if row.pixels}
            paths = (entry.files["photograph"] for entry in entries if outcomes[entry.id].state != "failed")
            notes += follow_photographs(out, earlier, pixels, dict(zip(pixels, paths, strict=True)))
            write_roster(out / ROSTER, roster_lines(about["key"], carried, len(entries), rows))
            (out / UNFINISHED).unlink(missing_ok=True)
        run = Run(out)
        derived.stamp(out, formats.STAMPS[0], run.roster.digest)
        derived.outdate(out, run.sources)

        tally, waiting, libraries = Tally(), [], defaultdict[str, set[str]](set)

        def counted() -> Iterator[tuple[Row, Any]]:
            for done, (row, result) in enumerate(run.results(), 1):
                tally[row["status"], row["reason"]] += 1
                waiting.extend([row["id"]] * (Flag.CORRECTION_WAITING in row["flags"]))
                for name, version in result.get("libraries", {}).items():
                    libraries[name].add(version)
                progress(done)
                yield row, result

        write_tables(run, parquet=parquet, results=counted())
        versions = {name: ", ".join(sorted(found)) for name, found in sorted(libraries.items())}
        write_run(out, about | {"libraries": versions})
    if waiting:
        notes.append(f"corrections are kept but not applied for {listing(waiting, _NAMED)}: see 'retivas review'")
    if mixed := [f"{name} {versions[name]}" for name in versions if len(libraries[name]) > 1]:
        notes.append(
            f"the results were made with several versions of a library ({'; '.join(mixed)}), which can move values by "
            "up to 1%: analyse into a new folder for one version throughout"
        )
    return tally, notes


def listed(entry: Entry, outcome: Outcome, duplicate: bool = False) -> Listed:
    """Give an entry's line of the run's list."""
    if outcome.state != "failed":
        result = outcome.checksum, outcome.pixels, outcome.graph
        return Listed(entry.id, entry.folder, json.loads(entry.carried), *result, duplicate=duplicate)
    failure = {"status": "failed", "reason": outcome.cause, "flags": outcome.flag.value, "corrected": False}
    return Listed(entry.id, "", json.loads(entry.carried), 0, failure=failure | {"eye": entry.options.get("eye")})


def _duplicates(
    entries: Sequence[Entry], outcomes: Mapping[str, Outcome], carried: list[str]
) -> tuple[set[str], list[str]]:
    """Give the ids whose pixels another subject has too, and a note on all rows that share their pixels."""
    counts = Counter(outcome.pixels for outcome in outcomes.values() if outcome.pixels)
    twins = [(entry, outcomes[entry.id].pixels) for entry in entries if counts[outcomes[entry.id].pixels] > 1]
    columns = [number for number, name in enumerate(carried) if column_name(name) == "subject"]
    subjects = defaultdict[str, set[str]](set)
    for entry, pixels in twins:
        subjects[pixels] |= {cells[number].strip() for number in columns if (cells := json.loads(entry.carried))}
    flagged = {entry.id for entry, pixels in twins if len(subjects[pixels] - {""}) > 1}
    named = listing([entry.id for entry, _ in twins], _NAMED)
    return flagged, [f"the very same pixels are listed more than once: {named}"] * bool(twins)


def _keep_what_is_lost(
    out: Path, before: Roster | None, entries: Sequence[Entry], outcomes: Mapping[str, Outcome], carried: list[str]
) -> list[str]:
    """Copy the tables to earlier/ if new ones would lose something of them, and say what."""
    if edited := changed_by_others(out):
        loss = f"another program had changed {edited[0]}"
    elif before is None or not (out / TABLE).is_file():
        return []
    else:
        cells, left_out, changed, altered = {entry.id: entry.carried for entry in entries}, 0, 0, set()
        for row in before:
            left_out += bool(row.folder) and row.id not in outcomes
            changed += bool(row.folder) and row.id in outcomes and outcomes[row.id].checksum != row.proof
            now = dict(zip(carried, json.loads(cells.get(row.id, "[]")), strict=False))
            altered |= {
                name for name, cell in zip(before.carried, row.carried, strict=False) if cell not in ("", now.get(name))
            }
        losses = {
            f"{left_out} earlier result(s) are not among this run's inputs, and left the table": left_out,
            f"{changed} earlier result(s) no longer hold": changed,
            f"this run drops or changes cells of the carried column(s) {', '.join(sorted(altered))}": altered,
        }
        if not (loss := next(filter(losses.get, losses), "")):
            return []
    return [f"{loss}; the earlier table is kept in {keep_copy(out, [TABLE, *edited])}"]
