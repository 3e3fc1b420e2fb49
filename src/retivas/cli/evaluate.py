"""`retivas evaluate`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from retivas.cli.analyze import AvMethod
from retivas.errors import UsageError


class Split(StrEnum):
    test = "test"
    training = "training"
    all = "all"


def evaluate(
    data: Annotated[
        Path,
        typer.Argument(
            help="A public data set, a folder with images/ and labels/, or a manifest of labels or of repeats."
        ),
    ],
    model: Annotated[str | None, typer.Option(help="Score this model: default, dae or a file.")] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="Score this folder of masks, probability maps or 'analyze' output.")
    ] = None,
    images: Annotated[Path | None, typer.Option(help="Where the photographs are, if not with the labels.")] = None,
    split: Annotated[Split | None, typer.Option(help="By default the test split, where there is one.")] = None,
    av: Annotated[
        AvMethod | None, typer.Option(help="How --model tells arteries from veins; network by default.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Score a model, or anyone's predictions, against labels, or by how well it repeats on photographs of one eye."""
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
            chosen, examples = repeats.repeated(dataset, split.value if split else None)
            if predictions is not None:
                rows = repeats.stored_rows(examples, dataset, predictions)
            else:
                rows = repeats.analysed_rows(examples, str(model), (av or AvMethod.network).value, progress)
            result = repeats.score_repeats(dataset, chosen, examples, rows)
            shown = [result.table()]
        else:
            chosen, examples = scoring.choose(dataset, split.value if split else None)
            if predictions is not None:
                predict = from_folder(predictions, dataset, examples)
            else:
                predict = from_model(load_model(str(model)), (av or AvMethod.network).value)
            result = scoring.evaluate(dataset, predict, chosen, progress)
            shown = tables.evaluation_tables(result)
    for note in result.notes:
        print(f"retivas: {note}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        print(f"# {dataset.name}, split: {chosen}\n")
        print(*(table.markdown() for table in shown), sep="\n", end="")
