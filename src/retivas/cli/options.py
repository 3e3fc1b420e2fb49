"""The options and types that several commands share."""

from pathlib import Path
from typing import get_args

import click

from retivas.core.choices import AvMethod

PATH = click.Path(path_type=Path, readable=False)
"""Any path. Each command says in its own words why one cannot be used."""
AV_METHODS = click.Choice(get_args(AvMethod))

workers = click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Processes of one thread; by default one per allowed core."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Work on the cluster of this Dask scheduler.")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the weights and the samples.")
