"""`retivas summarize`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def summarize(
    out: Annotated[Path, typer.Argument(help="The output folder of 'retivas analyze'.")],
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A column of the manifest whose values are the groups.")
    ] = None,
) -> None:
    """Combine photographs and eyes into a row for each subject and visit, and describe the study."""
    from retivas.store.formats import PEOPLE
    from retivas.study import summary

    overview = summary.summarize(out, by)
    print(overview, flush=True)
    print(*(f"Note: {note}" for note in overview.notes), f"Table: {out / PEOPLE}", sep="\n", file=sys.stderr)
