"""`retivas reproduce`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from retivas.errors import import_extra


def reproduce(
    data: Annotated[list[Path], typer.Argument(help="DRIVE, STARE and CHASE_DB1 folders, or any of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for models, tables and figures.")],
    folds: Annotated[
        int | None, typer.Option(min=2, help="Folds for STARE and CHASE_DB1; by default one for each subject.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Fine-tuning steps per model, for a quick trial.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Patches per step; the rate follows its root.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the weights and the patches.")] = 0,
) -> None:
    """Repeat the experiments of Fan and Mo (2016). Run it again to go on after an interruption."""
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
