"""`retivas analyze`."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retivas.errors import UsageError

if TYPE_CHECKING:
    from retivas.cohort.run import Summary

_CAUSES_SHOWN = 10


class AvMethod(StrEnum):
    network = "network"
    colour = "colour"
    colour_plain = "colour-plain"


def analyze(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The folder for the results.")],
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="[INPUT]...", help="Photographs, or folders to search.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV, TSV or xlsx file with a row per image.")
    ] = None,
    model: Annotated[str, typer.Option(metavar="default|dae|FILE", help="The model that finds vessels.")] = "default",
    av: Annotated[AvMethod, typer.Option(help="How arteries are told from veins.")] = AvMethod.network,
    microns_per_pixel: Annotated[
        str | None, typer.Option(metavar="X|disc", help="The scale, or 'disc' to estimate it from the optic disc.")
    ] = None,
    probability: Annotated[bool, typer.Option("--probability", help="Also write probability.png.")] = False,
    tables_only: Annotated[bool, typer.Option("--tables-only", help="Write no masks or overlays.")] = False,
    parquet: Annotated[bool, typer.Option("--parquet", help="Also write results.parquet.")] = False,
    regions: Annotated[
        bool, typer.Option("--regions", help="Also write regions.csv: hemifields and the ETDRS grid.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes of one thread; by default one per allowed core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on the cluster of this Dask scheduler.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Do part I of N. A last run without it gathers the table.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Give up on an image after this long.")] = 300,
) -> None:
    """Map and measure the vessels in photographs. Run it again to go on after an interruption."""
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
                inputs or (),
                out=output,
                manifest=manifest,
                model=model,
                av=av.value,
                microns_per_pixel=scale,
                probability=probability,
                tables_only=tables_only,
                parquet=parquet,
                regions=regions,
                workers=pool,
                shard=part,
                timeout=timeout,
                progress=_progress(stack),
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
        raise typer.Exit(130) from None
    if summary.count("failed"):
        raise typer.Exit(1)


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
    for note in summary.notes:
        _say(f"Note: {note}")


def _say(text: str) -> None:
    print(text, file=sys.stderr)
