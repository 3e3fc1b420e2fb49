"""The steps themselves. Each calls what its command calls."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import retivas
from retivas.cohort.results import Run
from retivas.cohort.run import analyze_cohort, list_entries
from retivas.cohort.workers.pool import Pool
from retivas.core.choices import Progress
from retivas.errors import RetivasError, UsageError, require_plausible
from retivas.review import write_report
from retivas.review.app import facts
from retivas.review.app.commands import command
from retivas.review.app.project import Project, remember, typed_path
from retivas.review.app.work import Task, Work
from retivas.review.editor.desk import Desk

_CAUSES_SHOWN = 5
_PRELOAD = ("retivas.review.app.preload",)


class Steps:
    """One project at a time, on the editor's desk. The page's requests come on several threads."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.work, self._lock = desk, Work(_PRELOAD), threading.RLock()
        self.project: Project | None = None
        self._count, self._problem = 0, ""
        self._rows: dict[str, dict[str, Any]] = {}
        """By id, the results of an unfinished run, in the order in which they were seen."""
        self._showing = 0
        """Counts the times that the page's rows were replaced."""

    def state(self, showing: int, have: int) -> dict[str, Any]:
        """Give all that the page shows. It has the first `have` rows of that `showing`."""
        with self._lock:
            news, project = self.work.news, self.project
            run = facts.describe(project, self._count) if project and not news.get("running") else None
            if run and run["finished"] and self.desk.watching and not self._problem:  # a command has finished it
                self._show_run()
            if project and not (news.get("running") and news["stage"] == "Starting"):
                # A page that has just loaded gets every row afresh, as some may have been edited.
                known = set(self._rows) if showing == self._showing else set()
                self._rows |= {row["id"]: row for row in facts.finished_rows(project, known)}
            return {
                "project": project and asdict(project) | {"source": project.source, "count": self._count},
                "problem": self._problem,
                "scale": project and facts.settings_of(project).get("microns_per_pixel"),
                "run": run,
                "work": news,
                "showing": self._showing,
                "rows": list(self._rows.values())[have if showing == self._showing else 0 :],
            }

    def commands(self, form: dict[str, Any]) -> dict[str, str]:
        """Give each step's command, for what is filled in on the page."""
        options = _options(project := self.chosen(), form)
        return {
            "analyze": command("analyze", project.inputs, options),
            **{name: command(name, [options["out"]], {}) for name in ("review", "compare")},
            "summarize": command("summarize", [options["out"]], _question(form)),
        }

    def chosen(self) -> Project:
        if self.project is None:
            raise UsageError("choose a folder or a manifest first")
        return self.project

    def choose(self, project: Project) -> None:
        """Take up a project. What `analyze` would say against it becomes its problem, which the person may mend."""
        count, problem = _survey(project)
        with self.idle():
            before, self.project, self._count, self._problem = self.project, project, count, problem
            if not problem or project.saved:
                remember(project)
            if self.work.news:
                self.work = Work(_PRELOAD)
            if before is None or before.out != project.out or self.desk.watching:
                self._show_run()

    def analyze(self, form: dict[str, Any]) -> None:
        with self.idle():
            options = _options(self.chosen(), form)
            if isinstance(scale := options["microns_per_pixel"], float):
                require_plausible(scale)
            elif scale not in (None, "disc"):
                raise UsageError(f"the scale is a number such as 6.5, got {scale!r}")
            before, self.project = self.chosen(), replace(self.chosen(), out=options["out"])
            remember(self.project)
            with suppress(RetivasError):  # of a table that is in use, which the analysis will name
                self._watch()
            self._start("analyze", partial(self._analyze, before, options))

    def compare(self, _form: dict[str, Any]) -> None:
        def task(pool: Pool, progress: Progress) -> Iterable[str]:
            done = retivas.compare(out := self.settled(), workers=pool, progress=progress)
            write_report(out)
            counts = ", ".join(f"{done.counts[status]} {status}" for status in ("ok", "unmatched", "ungradable"))
            return [f"{done.counts.total()} pair(s): {counts}", *done.notes]

        self._start("compare", task)

    def summarize(self, form: dict[str, Any]) -> None:
        def task(_pool: Pool, _progress: Progress) -> Iterable[str]:
            overview = retivas.summarize(out := self.settled(), **_question(form))
            write_report(out)
            return overview.notes

        self._start("summarize", task)

    def settled(self) -> Path:
        """Give the output folder, once it holds every edit."""
        self.desk.settle()
        return Path(self.chosen().out)

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Keep any step from starting during the block, and refuse if one is running."""
        with self._lock:
            if self.work.news.get("running"):
                raise UsageError("a step is still running: wait for it, or stop it")
            yield

    def _start(self, step: str, task: Task) -> None:
        with self.idle():
            if self.work.news:
                self.work = Work()
            self.work.start(step, task)

    def _analyze(self, before: Project, options: dict[str, Any], pool: Pool, progress: Progress) -> Iterable[str]:
        project = self.chosen()
        try:
            manifest = project.manifest_checksum()
            summary = analyze_cohort(project.inputs, workers=pool, progress=progress, **options)
            project = replace(project, analysed=manifest + Run(project.out).roster.digest)
            self._count, self._problem = summary.tally.total(), ""
            causes = [f"{n} {status}: {why}" for (status, why), n in summary.tally.most_common() if status != "ok"]
            return [*causes[:_CAUSES_SHOWN], *summary.notes]
        finally:
            with self._lock:
                # An output folder that could not be made does not take the place of the one before.
                self.project = project if (run := facts.open_run(project)) else before
                remember(self.project)
                if run is None or run.finished:
                    self._show_run()

    def _show_run(self) -> None:
        try:
            self._watch()
        finally:
            if (run := facts.open_run(self.chosen())) and run.finished:
                try:
                    self.desk.open(run.out)
                except RetivasError as error:
                    self._problem = self._problem or str(error)

    def _watch(self) -> None:
        """Raises `RetivasError`, in the end, if the tables of the run that was open cannot be brought up to date."""
        self._rows, self._showing = {}, self._showing + 1
        try:
            self.desk.close()
        finally:
            self.desk.watch(Path(self.chosen().out), {"showing": self._showing, "unfinished": self._count})


def _options(project: Project, form: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `analyze_cohort`. A scale that is no number stays text."""
    project = replace(project, out=str(typed_path(form["out"])) if form["out"].strip() else project.out)
    try:
        scale: float | str | None = float(form["scale"].replace(",", "."))
    except ValueError:
        scale = form["scale"] or None
    given = {"manifest": project.manifest or None, "out": project.out}
    return given | facts.settings_of(project) | {"microns_per_pixel": scale}


def _question(form: dict[str, Any]) -> dict[str, Any]:
    return {"by": form["by"] or None, "adjust": form["adjust"], "reference": form["reference"] or None}


def _survey(project: Project) -> tuple[int, str]:
    """Give the number of photographs, or else what is wrong."""
    try:
        if project.source == project.out:
            return Run(project.out).total, ""
        return len(list_entries(project.inputs, project.manifest or None, Path(project.out))[0]), ""
    except (RetivasError, OSError) as error:
        return 0, str(error)
