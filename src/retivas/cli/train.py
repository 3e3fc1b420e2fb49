"""`retivas train`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from retivas.errors import UsageError, import_extra


class Recipe(StrEnum):
    dae = "dae"
    default = "default"


def train(
    data: Annotated[
        list[Path], typer.Argument(help="Public data sets, folders with images/ and labels/, or manifests.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    recipe: Annotated[Recipe, typer.Option(help="The paper's patch network, or the default U-Nets.")] = Recipe.default,
    start: Annotated[str | None, typer.Option("--from", help="Adapt this model: default or a file.")] = None,
    initial: Annotated[
        str | None, typer.Option("--init", help="Run the whole default recipe, starting from this model's weights.")
    ] = None,
    encoder: Annotated[
        Path | None, typer.Option(help="ResNet-18 weights (safetensors), to train the disc's outliner anew from.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Training steps, in place of the recipe's.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the weights and the samples.")] = 0,
) -> None:
    """Train a model, or adapt one to your camera. Run it again to go on after an interruption."""
    starts = [name for name, value in {"--from": start, "--init": initial, "--encoder": encoder}.items() if value]
    if starts and recipe == Recipe.dae:
        raise UsageError(f"{starts[0]} goes with --recipe default")
    if len(starts) > 1:
        raise UsageError(f"{starts[1]} goes with --recipe default, without {starts[0]}")
    if output.exists():
        raise UsageError(f"{output} already exists: name a new file for the model, or delete that one")
    kind = "dae" if recipe == Recipe.dae else "default.recipe" if start is None else "default.adapt"
    module = import_extra(f"retivas.training.{kind}", "train")

    from retivas.cli.models import card_text
    from retivas.cli.stages import showing_stages
    from retivas.datasets import open_dataset
    from retivas.model import load_model

    datasets = [open_dataset(path) for path in data]
    for dataset in datasets:
        for note in dataset.notes:
            print(f"retivas: {dataset.name}: {note}", file=sys.stderr)
    with showing_stages() as progress:
        if start is not None:
            module.adapt(datasets, load_model(start), output, seed=seed, steps=steps, progress=progress)
        elif recipe == Recipe.dae:
            module.train_dae(datasets, output, seed=seed, steps=steps, progress=progress)
        else:
            first = None if initial is None else load_model(initial)
            module.train_default(
                datasets, output, initial=first, encoder=encoder, seed=seed, steps=steps, progress=progress
            )
    print(card_text(load_model(output)))
