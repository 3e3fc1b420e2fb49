"""`retivas evaluate`."""

import json
import sys
from pathlib import Path
from typing import Literal

import click

from retivas.cli import options
from retivas.core.choices import AvMethod
from retivas.errors import UsageError


@click.command()
@click.argument("data", type=options.PATH)
@click.option("--model", help="Score this model: default, dae or a file.")
@click.option(
    "--predictions", type=options.PATH, help="Score this folder of masks, probability maps or 'analyze' output."
)
@click.option("--images", type=options.PATH, help="Where the photographs are, if not with the labels.")
@click.option(
    "--split", type=click.Choice(["test", "training", "all"]), help="By default the test split, where there is one."
)
@click.option("--av", type=options.AV_METHODS, help="How --model tells arteries from veins; network by default.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
def evaluate(
    data: Path,
    model: str | None,
    predictions: Path | None,
    images: Path | None,
    split: Literal["test", "training", "all"] | None,
    av: AvMethod | None,
    as_json: bool,
) -> None:
    """Score a model, or anyone's predictions, against labels, or by how well it repeats on photographs of one eye.

    DATA is a public data set, a folder with images/ and labels/, or a manifest of labels or of repeats.
    """
    if (model is None) == (predictions is None):
        raise UsageError("give either --model or --predictions")
    if av and predictions:
        raise UsageError("--av goes with --model: saved predictions are scored as they are")

    from retivas.cli.stages import showing_stages
    from retivas.datasets import open_dataset
    from retivas.evaluation import scoring, tables
    from retivas.evaluation.predictions import from_folder, from_model
    from retivas.model import load_model
    from retivas.study import repeats

    dataset = open_dataset(data, images)
    result: repeats.RepeatScores | scoring.Evaluation
    with showing_stages() as progress:
        if repeats.is_repeats(dataset):
            chosen, examples = repeats.repeated(dataset, split)
            if predictions is not None:
                rows = repeats.stored_rows(examples, dataset, predictions)
            else:
                rows = repeats.analysed_rows(examples, str(model), av or "network", progress)
            result = repeats.score_repeats(dataset, chosen, examples, rows)
            shown = [result.table()]
        else:
            chosen, examples = scoring.choose(dataset, split)
            if predictions is not None:
                predict = from_folder(predictions, dataset, examples)
            else:
                predict = from_model(load_model(str(model)), av or "network")
            result = scoring.evaluate(dataset, predict, chosen, progress)
            shown = tables.evaluation_tables(result)
    for note in result.notes:
        print(f"retivas: {note}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        print(f"# {dataset.name}, split: {chosen}\n")
        print(*(table.markdown() for table in shown), sep="\n", end="")
