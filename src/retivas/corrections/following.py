"""Making corrections follow their photographs, whatever ids those have now and whatever runs came between.

A log is kept under the id that its photograph had when it was edited. Before a table is gathered, the edits of all logs
are pooled, and each goes into the log of every id that now has its photograph.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from retivas.corrections.log import Edit, logged_folders, read_edits, remove_log, write_edits
from retivas.corrections.upgrade import OldEdits
from retivas.errors import InputError
from retivas.images.identities import Lookalikes

Results = Callable[[], Iterable[tuple[str, dict[str, Any], str]]]
"""Gives the folder, the content of result.json and the photograph's path, for each analysed row of a run."""
_Log = dict[tuple[str, int], Edit]
"""Edits in order, each under a key that is the same in every log that holds a copy of it."""


def follow_photographs(out: Path, results: Results) -> list[str]:
    """Bring each analysed row's log up to date with the edits of its photograph. Gives notes for the user."""
    logs, damaged = _read_logs(out)
    if not logs and not damaged:
        return []
    stored = {folder: [dict(edit) for edit in log.values()] for folder, log in logs.items()}
    if old := OldEdits((folder, e) for folder, log in logs.items() for e in log.values() if "photograph" not in e):
        for folder, result, photograph in results():
            old.offer(folder, result, photograph)
    pooled = _pooled(logs.values())
    by_digest: dict[str, _Log] = defaultdict(dict)
    for key, edit in pooled.items():
        if "photograph" in edit:
            by_digest[edit["photograph"]["digest"]][key] = edit
    homes, present = _homes(by_digest, logs, results)

    wanted: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for digest, folders in homes.items():
        for folder in folders - damaged:
            wanted[folder].update(by_digest[digest])
    placed, order = set().union(*wanted.values()), {key: number for number, key in enumerate(pooled)}
    # Edits are copied to their new logs before they leave the old, so that a kill loses none.
    for leaving in (set(), placed):
        for folder in sorted(wanted.keys() | (present & logs.keys())):
            keys = wanted[folder] | (logs.get(folder, {}).keys() - leaving)
            edits = [pooled[key] for key in sorted(keys, key=order.__getitem__)]
            if edits and edits != stored.get(folder):
                write_edits(out, folder, edits)
            elif not edits and stored.get(folder):
                remove_log(out, folder)
            stored[folder] = edits
    return [
        f"the file in corrections/{name} is damaged, and follows no photograph" for name in sorted(damaged - present)
    ]


def _read_logs(out: Path) -> tuple[dict[str, _Log], set[str]]:
    logs: dict[str, _Log] = {}
    damaged = set()
    for folder in sorted(logged_folders(out)):
        try:
            edits = read_edits(out, folder)
        except InputError:
            damaged.add(folder)  # it fails its own row, and must not be replaced
            continue
        logs[folder], repeats = {}, Counter[str]()
        for edit in edits:
            made = json.dumps({name: edit[name] for name in sorted(edit.keys() - {"undone", "photograph"})})
            repeats[made] += 1
            logs[folder][made, repeats[made]] = edit
    return logs, damaged


def _pooled(logs: Iterable[_Log]) -> _Log:
    """Give every edit once, in the order in which they were made. One that was undone anywhere is undone."""
    pooled: _Log = {}
    times: dict[tuple[str, int], str] = {}
    for log in sorted(logs, key=len, reverse=True):
        latest = ""
        for key, edit in log.items():
            latest = times.setdefault(key, max(latest, edit["time"]))  # a log's order holds if the clock was put back
            pooled[key] = edit | pooled.get(key, {})
    return {key: pooled[key] for key in sorted(pooled, key=times.__getitem__)}


def _homes(by_digest: dict[str, _Log], logs: dict[str, _Log], results: Results) -> tuple[dict[str, set[str]], set[str]]:
    """Give the folders that have each edited photograph, by its digest, and the folders of all analysed rows.

    These are the folders with its very pixels. Failing any, they are those that look the same, because it may have been
    saved again: first those whose logs hold its edits, then any other.
    """
    edited_photographs = Lookalikes(next(iter(log.values()))["photograph"] for log in by_digest.values())
    exact, kept, alike = (defaultdict[str, set[str]](set) for _ in range(3))
    present = set()
    for folder, result, _ in results():
        present.add(folder)
        photograph = result["provenance"]["photograph"]
        for digest in (edited["digest"] for edited in edited_photographs.of(photograph)):
            if digest == photograph["digest"]:
                exact[digest].add(folder)
            else:
                (kept if by_digest[digest].keys() & logs.get(folder, {}).keys() else alike)[digest].add(folder)
    return {**alike, **kept, **exact}, present
