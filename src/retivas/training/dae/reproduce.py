"""Repeating the paper's experiments: train what is missing, test, and write the tables and figures."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from retivas.core.choices import Progress
from retivas.datasets import Dataset
from retivas.errors import UsageError
from retivas.evaluation.scoring import field_note
from retivas.io.atomic import replacing, write_atomically
from retivas.model import load_model
from retivas.training.dae import figures
from retivas.training.dae.folds import Fold, plan
from retivas.training.dae.outcomes import Outcome, outcome_of
from retivas.training.dae.recipe import Recipe
from retivas.training.dae.report import Result, tables
from retivas.training.dae.train import quiet, train_dae, training_key

_HOW_TO_READ = (
    "The rows at the trained t use nothing from the test photographs. The rows at the paper's SP move t until the mean "
    "specificity of the test photographs is the paper's, so that sensitivities can be compared."
)


def reproduce(
    datasets: Sequence[Dataset],
    output: Path,
    *,
    folds: int | None = None,
    recipe: Recipe | None = None,
    progress: Progress = quiet,
) -> str:
    """Fill `output` with models, tables and figures, and return the tables as Markdown. Finished models are kept."""
    experiments = plan(datasets, folds, recipe or Recipe())
    if output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, not a folder")
    for fold in [fold for experiment in experiments for fold in experiment.folds if not _is_trained(fold, output)]:
        train_dae([fold.dataset], fold.model_path(output), recipe=fold.recipe, progress=_within(fold, progress))
    *results, random = [
        (experiment, [outcome for fold in experiment.folds for outcome in _test(fold, output, progress)])
        for experiment in experiments
    ]
    pretrained = next(result for result in results if result[0].dataset is random[0].dataset)

    made = tables(results, (pretrained, random))
    for name, table in made.items():
        write_atomically(output / f"{name}.csv", table.csv().encode())
    notes = [f"- {one.name}: {note}.\n" for one in datasets for note in (*one.notes, field_note(one.examples))]
    parts = ["# Fan and Mo (2016), repeated\n", f"{_HOW_TO_READ}\n", "".join(notes)]
    text = "\n".join([*parts, *(table.markdown() for table in made.values())])
    write_atomically(output / "tables.md", text.encode())
    for name, figure in _figures(pretrained, random).items():
        with replacing(output / f"{name}.png") as temporary:
            figure.savefig(temporary, format="png", dpi=120)
    return text


def _is_trained(fold: Fold, output: Path) -> bool:
    path = fold.model_path(output)
    if path.exists() and load_model(path).card.training.get("key") != training_key([fold.dataset], fold.recipe):
        raise UsageError(f"{path} was trained on other examples or with other settings: delete it, or use another OUT")
    return path.exists()


def _within(fold: Fold, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{fold.name}: {stage}", done, total)


def _test(fold: Fold, output: Path, progress: Progress) -> list[Outcome]:
    model, outcomes = load_model(fold.model_path(output)), []
    for example in fold.dataset.test:
        outcomes.append(outcome_of(example, model))
        _within(fold, progress)("testing", len(outcomes), len(fold.dataset.test))
    return outcomes


def _figures(pretrained: Result, random: Result) -> dict[str, Figure]:
    experiment, outcomes = pretrained
    model = outcomes[0].model
    ranked = sorted(outcomes, key=lambda outcome: outcome.scores.groups["frame"]["acc"] or 0)
    return {
        "channels": figures.channels(outcomes[0].scores.example),
        "weights": figures.weights({"From auto-encoders": model, "From random weights": random[1][0].model}),
        "sweep": figures.sweep([outcome_of(example, model) for example in experiment.folds[0].dataset.training]),
        "worst": figures.case("Lowest accuracy", ranked[0]),
        "best": figures.case("Highest accuracy", ranked[-1]),
    }
