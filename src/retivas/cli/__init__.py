"""The `retivas` command: arguments, progress and exit status. Commands import their work lazily, to start fast."""

import os
import sys

import click

from retivas.cli.analyze import analyze
from retivas.cli.app import open_app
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


@click.group(
    commands=[open_app, demo, analyze, review, compare, summarize, evaluate, train, reproduce, models],
    context_settings={"show_default": True},
)
@click.version_option(__version__, message="retivas %(version)s")
def commands() -> None:
    """Vessel maps, artery/vein maps and vessel measurements from colour fundus photographs. For research only."""


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        sys.exit(commands(standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (RetivasError, OSError) as error:
        print(f"retivas: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
