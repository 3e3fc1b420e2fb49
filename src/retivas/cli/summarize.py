"""`retivas summarize`."""

import sys
from pathlib import Path

import click

from retivas.cli import options


@click.command()
@click.argument("out", type=options.PATH)
@click.option("--by", metavar="COLUMN", help="A column of the manifest whose values are the groups.")
def summarize(out: Path, by: str | None) -> None:
    """Combine photographs and eyes into a row for each subject and visit, and describe the study.

    OUT is the output folder of 'retivas analyze'.
    """
    from retivas.store.formats import PEOPLE
    from retivas.study import summary

    overview = summary.summarize(out, by)
    print(overview, flush=True)
    print(*(f"Note: {note}" for note in overview.notes), f"Table: {out / PEOPLE}", sep="\n", file=sys.stderr)
