"""The `retivas` command: arguments, progress and exit status. Commands import their work lazily, to start fast."""

import os
import sys
from typing import Annotated

import typer

from retivas.cli.analyze import analyze
from retivas.cli.compare import compare
from retivas.cli.demo import demo
from retivas.cli.evaluate import evaluate
from retivas.cli.models import models
from retivas.cli.reproduce import reproduce
from retivas.cli.review import review
from retivas.cli.summarize import summarize
from retivas.cli.train import train
from retivas.errors import RetivasError, UsageError
from retivas.version import __version__

app = typer.Typer(
    help="Vessel maps, artery/vein maps and vessel measurements from colour fundus photographs. For research only.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo)
app.command()(analyze)
app.command()(review)
app.command()(compare)
app.command()(summarize)
app.command()(evaluate)
app.command()(train)
app.command()(reproduce)
app.command()(models)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"retivas {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version, and stop.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        app()
    except (RetivasError, OSError) as error:
        print(f"retivas: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
