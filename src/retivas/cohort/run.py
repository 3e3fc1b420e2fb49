"""A run: find the inputs, skip what is finished, spread the rest over workers, and gather the table."""

import itertools
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from retivas.cohort.gather import Tally, gather, listed
from retivas.cohort.inputs.manifest import read_manifest
from retivas.cohort.inputs.search import find_photographs
from retivas.cohort.jobs import Entry, Job, Outcome, Settings, Stage, digest
from retivas.cohort.output import claiming
from retivas.cohort.results import Run
from retivas.cohort.task import analysis_stage, crashed, finished, method_of, perform
from retivas.cohort.workers.pool import Crash, Pool, open_pool
from retivas.core.choices import AvMethod, Progress, Protocol
from retivas.core.columns import COLUMNS
from retivas.errors import UsageError, import_extra, require_choice, require_plausible
from retivas.model import BUNDLED, load_model
from retivas.store import derived
from retivas.store.formats import IMAGES, PARQUET, REGIONS, RUN_FORMAT
from retivas.store.roster import Listed, roster_lines
from retivas.version import __version__

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Summary:
    """What a run did, or with `shard` what that shard did."""

    tally: Tally
    """Images by status and reason."""
    reused: int
    """Results that an earlier run had finished."""
    replaced: int
    """Results that a changed input or setting had outdated."""
    notes: tuple[str, ...]
    measured_again: int = 0
    """Results whose stored vessels were measured again, for a new scale or protocol."""

    def count(self, status: Literal["ok", "ungradable", "failed"]) -> int:
        return sum(count for (found, _), count in self.tally.items() if found == status)


def analyze_cohort(
    inputs: str | Path | Iterable[str | Path] = (),
    *,
    out: str | Path,
    manifest: "str | Path | pandas.DataFrame | None" = None,
    model: str | Path = "default",
    av: AvMethod = "network",
    microns_per_pixel: float | Literal["disc"] | None = None,
    protocol: Protocol = "default",
    probability: bool = False,
    tables_only: bool = False,
    parquet: bool = False,
    regions: bool = False,
    workers: int | Executor | Pool | None = None,
    shard: tuple[int, int] | None = None,
    timeout: float = 300,
    progress: Progress = lambda stage, done, total: None,
    stage: Stage = analysis_stage,
) -> Summary:
    """Analyse files, folders and a manifest's rows into `out`, as `retivas analyze` does, less the report.

    A bad image is a failed row. A wrong call raises `UsageError` before any work. The same call takes up a run that was
    stopped, and does only what is missing or outdated.

    Args:
        inputs: Photographs, or folders to search at every depth.
        out: The output folder.
        manifest: A CSV, TSV or xlsx file, or a DataFrame whose paths are relative to the working folder.
        model, av, microns_per_pixel, protocol: As for `retivas.analyze`. A manifest's scale comes before this one.
        probability, regions, parquet: Whether to write probability.png, regions.csv and results.parquet too.
        tables_only: Whether to leave out the masks, pictures and vessel graphs.
        workers: A number of processes, by default one for each allowed core, or any executor that sees the same paths.
        shard: (I, N) takes every Nth image, and leaves the run unfinished until a call without it.
        timeout: The seconds that one image may take.
        progress: Told a stage's name, how much of it is done, and its total. An exception from it stops the run.
        stage: Stands in for the analysis in tests.

    Returns:
        How many images have each status, how many needed no analysis, and notes for the user.

    >>> import importlib.resources, tempfile, retivas
    >>> photograph = importlib.resources.files("skimage.data") / "retina.jpg"
    >>> with tempfile.TemporaryDirectory() as out:
    ...     first = retivas.analyze_cohort(photograph, out=out, workers=1)
    ...     scaled = retivas.analyze_cohort(photograph, out=out, workers=1, microns_per_pixel=9)
    >>> first.count("ok"), scaled.measured_again
    (1, 1)
    """
    out = Path(out).absolute()
    _check(av, microns_per_pixel, shard, timeout)
    require_choice("protocol", protocol, Protocol)
    parquet = parquet or derived.is_ours(out, PARQUET)  # or it would disagree with results.csv
    for name in (*[PARQUET] * parquet, *[REGIONS] * regions):
        if (out / name).exists() and not derived.is_ours(out, name):
            raise UsageError(f"{out} holds {name}, which retivas did not write: move that file away")
    if parquet:
        import_extra("pyarrow", "parquet")
    model = str(model if model in BUNDLED else Path(model).absolute())
    scale = float(microns_per_pixel) if microns_per_pixel not in (None, "disc") else microns_per_pixel
    settings = Settings(model, av, scale, not tables_only, probability, method_of(model), regions, protocol)
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]
    entries, carried, notes = list_entries(paths, manifest, out)

    def job(entry: Entry) -> Job:
        return Job(entry, settings, out, stage)

    about, own, number, split = _description(settings), entries, None, ""
    if shard is not None:
        number, split = (shard[0] - 1) % shard[1], digest([shard[1], [entry.id for entry in entries]])
        own = entries[number :: shard[1]]
    planned = (Listed(entry.id, entry.folder, json.loads(entry.carried), job(entry).terms) for entry in entries)
    plan = roster_lines(about["key"], carried, len(entries), planned)
    studied = derived.study_files(out)
    with ExitStack() as stack:
        with open_pool(workers) as pool:
            if earlier := stack.enter_context(claiming(out, about, plan, number, split)):
                notes.append(f"the settings, model or version changed; the earlier table is kept in {earlier}")
            outcomes = _work(own, job, out, pool, timeout, progress)
        if shard is None:
            tally, losses = gather(
                out, about, entries, outcomes, carried, lambda done: progress("Gathering", done, len(own)), parquet
            )
            notes += losses
        else:
            run = Run(out, unfinished=True)
            results = filter(None, (run.read(listed(entry, outcomes[entry.id])) for entry in own))
            tally = Tally((row["status"], row["reason"]) for row, _ in results)
    if moved := [name for name in studied if not (out / name).exists()]:
        notes.append(
            f"{', '.join(moved)} no longer held, and went to earlier/: run 'retivas compare' or 'summarize' again"
        )
    states = Counter(outcome.state for outcome in outcomes.values())
    return Summary(tally, states["reused"], states["replaced"], tuple(notes), states["measured again"])


def _check(av: str, microns: Any, shard: tuple[int, int] | None, timeout: float) -> None:
    require_choice("av", av, AvMethod)
    if microns not in (None, "disc"):
        require_plausible(microns)
    if shard is not None and not (shard[1] > 0 and 0 <= shard[0] <= shard[1]):
        raise UsageError(f"there is no shard {shard[0]}/{shard[1]}: in I/N, I runs from 1 to N")
    if not 0 < timeout <= 1e6:
        raise UsageError(f"the timeout must be above 0 and at most a million seconds, got {timeout:g}")


def list_entries(inputs: list[Path], manifest: object, out: Path) -> tuple[list[Entry], list[str], list[str]]:
    """Give a run's entries by id, the headers of the columns that they carry, and notes. Raises `UsageError`."""
    if not inputs and manifest is None:
        raise UsageError("give photographs, folders or a manifest")
    entries, carried = read_manifest(manifest, COLUMNS) if manifest is not None else ([], [])
    found, passed_over = find_photographs(inputs, entries)
    entries = sorted(entries + found, key=lambda entry: entry.id)
    if not entries:
        raise UsageError(f"there are no photographs in {', '.join(map(str, inputs[:3]))}")
    for first, second in itertools.pairwise(entries):
        if first.id == second.id:
            raise UsageError(f"two inputs would have the id {first.id!r}: give each its own in a manifest")
    ours = tuple(_plain(os.path.join(root, IMAGES)) + os.sep for root in (out, os.path.realpath(out)))  # noqa: PTH118
    for entry in entries:
        if any(_plain(path).startswith(ours) for path in entry.files.values()):
            raise UsageError(f"{entry.id} is read from {out / IMAGES}, where results go: choose another output folder")
    kinds = ", ".join(f"{count} {kind}" for kind, count in passed_over.most_common(6))
    return entries, carried, [f"passed over files that are not photographs: {kinds}"] if kinds else []


def _plain(path: str) -> str:
    return os.path.normcase(os.path.normpath(path))


def _description(settings: Settings) -> dict[str, Any]:
    """The content of run.json."""
    model = load_model(settings.model)
    return {
        "format": RUN_FORMAT,
        "retivas_version": __version__,
        "key": digest([settings.method, settings.av, settings.microns_per_pixel, settings.protocol]),
        "settings": {
            "model": model.card.name,
            "av": settings.av,
            "microns_per_pixel": settings.microns_per_pixel,
            "protocol": settings.protocol,
            "probability": settings.probability,
            "tables_only": not settings.pictures,
            "regions": settings.regions,
        },
        "model": {"name": model.card.name, "recipe": model.card.recipe, "sha256": model.sha256},
    }


def _work(
    entries: Sequence[Entry], job: Callable[[Entry], Job], out: Path, pool: Pool, timeout: float, progress: Progress
) -> dict[str, Outcome]:
    """Images without a folder go first, so that a short job is not spent checking what earlier jobs did."""
    outcomes: dict[str, Outcome] = {}

    def analyse(stage: str, waiting: list[Entry]) -> None:
        changed = False
        if waiting:
            progress(stage, 0, len(waiting))
        with closing(pool.map(perform, map(job, waiting), timeout)) as results:
            for done, (ended, outcome) in enumerate(results, 1):
                outcomes[ended.entry.id] = crashed(ended, outcome.reason) if isinstance(outcome, Crash) else outcome
                if not changed and outcomes[ended.entry.id].state not in ("reused", "failed"):
                    changed = True
                    derived.outdate(out)  # now, because a shard or a run that is killed never gathers the table
                progress(stage, done, len(waiting))

    groups = out.glob(f"{IMAGES}/??/")
    begun = {f"{IMAGES}/{group.name}/{path.name}" for group in groups for path in group.iterdir()}
    analyse("Analysing", [entry for entry in entries if entry.folder not in begun])
    rest = [entry for entry in entries if entry.id not in outcomes]
    for done, entry in enumerate(rest, 1):
        if outcome := finished(job(entry)):
            outcomes[entry.id] = outcome
        progress("Checking earlier results", done, len(rest))
    analyse("Bringing up to date", [entry for entry in rest if entry.id not in outcomes])
    return outcomes
