"""`retivas analyze`."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from retivas.cli import options
from retivas.errors import UsageError

if TYPE_CHECKING:
    from retivas.cohort.run import Summary

_CAUSES_SHOWN = 10


@click.command()
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="[INPUT]...")
@click.option("--output", "-o", type=options.PATH, required=True, metavar="OUT", help="The folder for the results.")
@click.option("--manifest", type=options.PATH, metavar="FILE", help="A CSV, TSV or xlsx file with a row per image.")
@click.option("--model", default="default", metavar="default|dae|FILE", help="The model that finds vessels.")
@click.option("--av", type=options.AV_METHODS, default="network", help="How arteries are told from veins.")
@click.option("--microns-per-pixel", metavar="X|disc", help="The scale, or 'disc' to estimate it from the optic disc.")
@click.option(
    "--protocol",
    type=click.Choice(["default", "strict"]),
    default="default",
    help="'strict' measures calibre as the graders' protocol does.",
)
@click.option("--probability", is_flag=True, help="Also write probability.png.")
@click.option("--tables-only", is_flag=True, help="Write no masks or overlays.")
@click.option("--parquet", is_flag=True, help="Also write results.parquet.")
@click.option("--regions", is_flag=True, help="Also write regions.csv: hemifields and the ETDRS grid.")
@options.workers
@options.scheduler
@click.option("--shard", metavar="I/N", help="Do part I of N. A last run without it gathers the table.")
@click.option("--timeout", default=300.0, metavar="SECONDS", help="Give up on an image after this long.")
def analyze(
    inputs: tuple[Path, ...],
    output: Path,
    microns_per_pixel: str | None,
    workers: int | None,
    scheduler: str | None,
    shard: str | None,
    **settings: Any,
) -> None:
    """Map and measure the vessels in photographs. Run it again to go on after an interruption.

    Each INPUT is a photograph, or a folder to search.
    """
    if workers is not None and scheduler is not None:
        raise UsageError("give either --workers or --scheduler: a cluster has its own workers")
    scale, part = _scale(microns_per_pixel), _shard(shard)
    try:
        from retivas.cohort.workers.cluster import dask_executor
        from retivas.cohort.workers.pool import open_pool
        from retivas.cohort.workers.worker import ONE_THREAD
        from retivas.store.formats import IMAGES, TABLE

        os.environ.update(ONE_THREAD)  # before numpy is imported
        with ExitStack() as stack:
            # Where there is sure to be work, a worker imports its libraries while this process imports its own.
            preload = () if (output / IMAGES).exists() else ("retivas.pipeline", "retivas.store.folder")
            executor = workers if scheduler is None else stack.enter_context(dask_executor(scheduler))
            pool = stack.enter_context(open_pool(executor, preload=preload))

            from retivas.cohort.run import analyze_cohort

            summary = analyze_cohort(
                inputs,
                out=output,
                microns_per_pixel=scale,
                workers=pool,
                shard=part,
                progress=_progress(stack),
                **settings,
            )
        _show(summary)
        if part is None:
            from retivas.review import write_report

            _say(f"Table:  {output / TABLE}")
            _say(f"Report: {write_report(output)}")
        else:
            _say("When every shard has ended, run the same command without --shard to gather the table.")
    except KeyboardInterrupt:
        _say("retivas: interrupted. Finished images are kept: run the same command to go on")
        raise SystemExit(130) from None
    if summary.count("failed"):
        raise SystemExit(1)


def _scale(text: str | None) -> float | Literal["disc"] | None:
    if text is None:
        return None
    try:
        return "disc" if text == "disc" else float(text)
    except ValueError:
        raise UsageError(f"--microns-per-pixel takes a number such as 6.5, or 'disc', got {text!r}") from None


def _shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise UsageError(f"--shard takes I/N, such as 3/10, got {text!r}")
    return int(match[1]), int(match[2])


def _progress(stack: ExitStack) -> Callable[[str, int, int], None]:
    """The bar opens at its first news, so that a wrong call shows its message alone."""
    from retivas.cli.stages import showing_stages

    show = None

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal show
        show = show or stack.enter_context(showing_stages())
        show(stage, done, total)

    return progress


def _show(summary: "Summary") -> None:
    counts = ", ".join(f"{summary.count(status)} {status}" for status in ("ok", "ungradable", "failed"))
    _say(f"{summary.tally.total()} image(s): {counts}")
    for status in ("ungradable", "failed"):
        causes = Counter({reason: count for (found, reason), count in summary.tally.items() if found == status})
        for reason, count in causes.most_common(_CAUSES_SHOWN):
            _say(f"  {count} {status}: {reason}")
        if rest := sum(count for _, count in causes.most_common()[_CAUSES_SHOWN:]):
            _say(f"  {rest} {status} for other causes")
    if summary.reused:
        _say(f"{summary.reused} already done by an earlier run, and skipped")
    if summary.replaced:
        _say(f"{summary.replaced} analysed again, as an input or a setting had changed")
    if summary.measured_again:
        _say(f"{summary.measured_again} measured again from their stored vessels")
    for note in summary.notes:
        _say(f"Note: {note}")


def _say(text: str) -> None:
    print(text, file=sys.stderr)
