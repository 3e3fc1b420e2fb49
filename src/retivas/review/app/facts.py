"""What the steps show of an output folder. All of it is read from there, so nothing is lost with the app."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from retivas.cohort.results import Run
from retivas.errors import UsageError
from retivas.io.sheets import column_name
from retivas.review.app.project import Project
from retivas.review.report.listing import live_row
from retivas.store import derived, formats
from retivas.store.runs import read_run

TABLES = {
    formats.TABLE: "A row for each photograph, with your corrections",
    formats.DICTIONARY: "What each column of the results means",
    formats.REGIONS: "The measurements by region",
    formats.PEOPLE: "A row for each subject and visit, for your statistics",
    formats.CHANGES: "Each later photograph against the eye's first",
    "trends.csv": "Each eye's change per year",
    "vessel_changes.csv": "The change of each vessel",
    "unpaired.csv": "Why some photographs were compared with none",
    "summary/groups.csv": "The table of groups",
    "summary/summary.md": "The summary as text",
    "summary/figure.svg": "The figure of groups",
}
_SHOWN_EARLY = 2000
"""Until a run ends, the page shows only so many of its photographs."""


def open_run(project: Project) -> Run | None:
    """Give the run in a project's output folder, finished or not, or None if there is none that can be read."""
    with suppress(UsageError):
        return Run(project.out, unfinished=True)
    return None


def settings_of(project: Project) -> dict[str, Any]:
    """Give the settings of the run so far, as `analyze_cohort` takes them, so that going on changes none."""
    settings = (read_run(project.out) or {}).get("settings", {})
    names = ("microns_per_pixel", "model", "av", "protocol", "probability", "tables_only", "regions")
    return {name: settings[name] for name in names if name in settings}


def current_tables(run: Run) -> list[str]:
    """Give the names of the files that are true of the run, or that `refresh` makes so."""
    kept = [name for name in derived.GATHERED if derived.is_ours(run.out, name) or name == formats.TABLE]
    return list(dict.fromkeys([*kept, formats.DICTIONARY, *filter(run.is_current, derived.study_files(run.out))]))


def describe(project: Project, count: int) -> dict[str, Any] | None:
    """Say how far the run has come. It is `behind` if the manifest or the number of photographs has changed since."""
    if (run := open_run(project)) is None:
        return None
    if not run.finished:
        return {"finished": False, "total": run.total, "allShown": run.total <= _SHOWN_EARLY}
    tables, manifest = current_tables(run), project.manifest_checksum()
    return {
        "finished": True,
        "total": run.total,
        "behind": count not in (0, run.total) or bool(manifest and manifest + run.roster.digest != project.analysed),
        "subjects": "subject" in map(column_name, run.carried),
        "columns": [name for name in run.carried if column_name(name) not in ("subject", "date")],
        "tables": {name: words for name, words in TABLES.items() if name in tables},
    }


def finished_rows(project: Project, known: set[str]) -> Iterator[dict[str, Any]]:
    """Give the rows of an unfinished run that are ready, less those whose ids are `known`."""
    if (run := open_run(project)) and not run.finished:
        with suppress(UsageError, OSError):  # the run has just ended
            for listed in itertools.islice(run.roster, _SHOWN_EARLY):
                if listed.id not in known and (found := run.read(listed)):
                    yield live_row(found[0])
