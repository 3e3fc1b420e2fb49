"""`retivas train`."""

import sys
from pathlib import Path

import click

from retivas.cli import options
from retivas.errors import UsageError, import_extra


@click.command()
@click.argument("data", nargs=-1, required=True, type=options.PATH)
@click.option("--output", "-o", type=options.PATH, required=True, help="The model file to write.")
@click.option(
    "--recipe",
    type=click.Choice(["dae", "default"]),
    default="default",
    help="The paper's patch network, or the default U-Nets.",
)
@click.option("--from", "start", help="Adapt this model: default or a file.")
@click.option("--init", "initial", help="Run the whole default recipe, starting from this model's weights.")
@click.option(
    "--encoder", type=options.PATH, help="ResNet-18 weights (safetensors), to train the disc's outliner anew from."
)
@click.option("--classes-only", is_flag=True, help="The labels are unfit for width: learn only artery and vein.")
@click.option("--steps", type=click.IntRange(1), help="Training steps, in place of the recipe's.")
@options.seed
def train(
    data: tuple[Path, ...],
    output: Path,
    recipe: str,
    start: str | None,
    initial: str | None,
    encoder: Path | None,
    classes_only: bool,
    steps: int | None,
    seed: int,
) -> None:
    """Train a model, or adapt one to your camera. Run it again to go on after an interruption.

    DATA are public data sets, folders with images/ and labels/, or manifests.
    """
    starts = [name for name, value in {"--from": start, "--init": initial, "--encoder": encoder}.items() if value]
    if starts and recipe == "dae":
        raise UsageError(f"{starts[0]} goes with --recipe default")
    if len(starts) > 1:
        raise UsageError(f"{starts[1]} goes with --recipe default, without {starts[0]}")
    if output.exists():
        raise UsageError(f"{output} already exists: name a new file for the model, or delete that one")
    kind = "dae" if recipe == "dae" else "default.recipe" if start is None else "default.adapt"
    module = import_extra(f"retivas.training.{kind}", "train")

    from retivas.cli.models import card_text
    from retivas.cli.stages import showing_stages
    from retivas.datasets import open_dataset
    from retivas.model import load_model

    datasets = [open_dataset(path) for path in data]
    if classes_only:
        datasets = [dataset.unfit_for_width() for dataset in datasets]
    for dataset in datasets:
        for note in dataset.notes:
            print(f"retivas: {dataset.name}: {note}", file=sys.stderr)
    with showing_stages() as progress:
        if start is not None:
            module.adapt(datasets, load_model(start), output, seed=seed, steps=steps, progress=progress)
        elif recipe == "dae":
            module.train_dae(datasets, output, seed=seed, steps=steps, progress=progress)
        else:
            first = None if initial is None else load_model(initial)
            module.train_default(
                datasets, output, initial=first, encoder=encoder, seed=seed, steps=steps, progress=progress
            )
    print(card_text(load_model(output)))
