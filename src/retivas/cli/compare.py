"""`retivas compare`."""

import sys
from contextlib import ExitStack
from pathlib import Path

import click

from retivas.cli import options
from retivas.errors import UsageError


@click.command()
@click.argument("out", type=options.PATH)
@options.workers
@options.scheduler
def compare(out: Path, workers: int | None, scheduler: str | None) -> None:
    """Follow each subject's eyes through their visits, and give their changes and their trends.

    OUT is the output folder of 'retivas analyze', run with a manifest.
    """
    if workers is not None and scheduler is not None:
        raise UsageError("give either --workers or --scheduler: a cluster has its own workers")
    from retivas.cli.stages import showing_stages
    from retivas.cohort.workers.cluster import dask_executor
    from retivas.review import write_report
    from retivas.study import change
    from retivas.study.change.tables import CHANGES, TRENDS

    try:
        with ExitStack() as stack:
            executor = workers if scheduler is None else stack.enter_context(dask_executor(scheduler))
            done = change.compare(out, workers=executor, progress=stack.enter_context(showing_stages()))
        counts = ", ".join(f"{done.counts[status]} {status}" for status in ("ok", "unmatched", "ungradable"))
        lines = [f"{done.counts.total()} pair(s): {counts}"]
        lines += [f"{done.failed} photograph(s) could not be read or compared: see their reasons"] * bool(done.failed)
        lines += [f"{done.reused} already done by an earlier run, and skipped"] * bool(done.reused)
        lines += [*(f"Note: {note}" for note in done.notes), f"Table:  {out / CHANGES}"]
        print(*lines, *[f"Trends: {out / TRENDS}"] * bool(done.trends), sep="\n", file=sys.stderr)
        print(f"Report: {write_report(out)}", file=sys.stderr)
    except KeyboardInterrupt:
        print("retivas: interrupted. Finished subjects are kept: run the same command to go on", file=sys.stderr)
        raise SystemExit(130) from None
    if done.failed:
        raise SystemExit(1)
