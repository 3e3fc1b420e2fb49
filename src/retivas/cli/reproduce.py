"""`retivas reproduce`."""

import sys
from pathlib import Path

import click

from retivas.cli import options
from retivas.errors import import_extra


@click.command()
@click.argument("data", nargs=-1, required=True, type=options.PATH)
@click.option("--output", "-o", type=options.PATH, required=True, help="The folder for models, tables and figures.")
@click.option("--folds", type=click.IntRange(2), help="Folds for STARE and CHASE_DB1; by default one for each subject.")
@click.option("--steps", type=click.IntRange(1), help="Fine-tuning steps per model, for a quick trial.")
@click.option("--batch", type=click.IntRange(1), help="Patches per step; the rate follows its root.")
@options.seed
def reproduce(
    data: tuple[Path, ...], output: Path, folds: int | None, steps: int | None, batch: int | None, seed: int
) -> None:
    """Repeat the experiments of Fan and Mo (2016). Run it again to go on after an interruption.

    DATA are the DRIVE, STARE and CHASE_DB1 folders, or any of them.
    """
    module = import_extra("retivas.training.dae.reproduce", "train")

    from retivas.cli.stages import showing_stages
    from retivas.datasets import open_dataset
    from retivas.training.dae import Recipe

    datasets = [open_dataset(path) for path in data]
    batch = batch or Recipe.batch
    rate = Recipe.learning_rate * (batch / Recipe.batch) ** 0.5
    recipe = Recipe(seed=seed, steps=steps or Recipe.steps, batch=batch, learning_rate=rate)
    with showing_stages() as progress:
        tables = module.reproduce(datasets, output, folds=folds, recipe=recipe, progress=progress)
    print(tables, end="")
    print(f"retivas: the tables, figures and models are in {output}", file=sys.stderr)
