"""The tables of a reproduction: the paper's, with our rows beside its own, and two that it lacks."""

from collections.abc import Sequence

from retivas.evaluation import paper
from retivas.evaluation.scores import summarise
from retivas.evaluation.scoring import means_of
from retivas.evaluation.tables import HEADINGS, Cell, Table
from retivas.training.dae.folds import Experiment
from retivas.training.dae.outcomes import Outcome, at_specificity, mean_sweep

Result = tuple[Experiment, Sequence[Outcome]]

_RATES = ("se", "sp", "acc")
_REGIONS = {"frame": "whole frame", "field": "inside the field"}


def tables(results: Sequence[Result], twins: tuple[Result, Result]) -> dict[str, Table]:
    """Tables by file name. `twins` is one experiment from auto-encoders and from random weights."""
    made = {}
    for experiment, outcomes in results:
        name = experiment.dataset.name
        if name == "DRIVE":
            made["table2"] = _drive_images(outcomes)
        if name in paper.THEIRS:
            made[f"table{paper.TABLE_NUMBER[name]}"] = _comparison(experiment, outcomes)
    return {**dict(sorted(made.items())), "initialisation": _initialisation(*twins), "scores": _all_scores(results)}


def _mean_rates(outcomes: Sequence[Outcome], region: str) -> list[Cell]:
    means = means_of([outcome.scores for outcome in outcomes])[region]
    return [means[rate].mean for rate in _RATES]


def _drive_images(outcomes: Sequence[Outcome]) -> Table:
    rows: list[list[Cell]] = []
    for image in (outcome.scores for outcome in outcomes):
        ours = [image.groups[region][rate] for region in _REGIONS for rate in _RATES]
        rows.append([image.example.name, *paper.DRIVE_IMAGES.get(image.example.name, (None,) * 3), *ours])
    rows.append(["Mean", *paper.THEIRS["DRIVE"], *_mean_rates(outcomes, "frame"), *_mean_rates(outcomes, "field")])
    header = [f"{side} {HEADINGS[rate]}" for side in ("Paper", "Frame", "Field") for rate in _RATES]
    title = "Table 2. DRIVE's test set: the paper, and retivas over the whole frame and inside the field"
    return Table(title, ["Image", *header], rows)


def _comparison(experiment: Experiment, outcomes: Sequence[Outcome]) -> Table:
    name = experiment.dataset.name
    matched = at_specificity(mean_sweep(outcomes, "frame"), paper.THEIRS[name][1])
    rows: list[list[Cell]] = [
        ["retivas, at the paper's SP", _REGIONS["frame"], *matched],
        *(["retivas, at the trained t", text, *_mean_rates(outcomes, region)] for region, text in _REGIONS.items()),
        ["Fan and Mo 2016", _REGIONS["frame"], *paper.THEIRS[name]],
    ]
    for method, rates in paper.QUOTED[name].items():
        rows.append([method, "as the paper quotes it", *rates])
    title = f"Table {paper.TABLE_NUMBER[name]}. {name}, {experiment.protocol}: {len(outcomes)} photographs tested"
    return Table(title, ["Method", "Scored over", "SE", "SP", "ACC"], rows)


def _initialisation(pretrained: Result, random: Result) -> Table:
    experiment, recipe = pretrained[0], pretrained[0].recipe
    subjects = [outcome.scores.example.subject for outcome in pretrained[1]]
    rows: list[list[Cell]] = []
    for score, heading in HEADINGS.items():
        first, second = ([one.scores.groups["field"][score] for one in result[1]] for result in (pretrained, random))
        gain = summarise(
            [None if a is None or b is None else a - b for a, b in zip(first, second, strict=True)], subjects
        )
        means = (summarise(values, subjects).mean for values in (first, second))
        rows.append([f"{heading}, inside the field", *means, gain.mean, gain.low, gain.high])
    if theirs := paper.THEIRS.get(experiment.dataset.name):
        a, b = (at_specificity(mean_sweep(result[1], "frame"), theirs[1])[0] for result in (pretrained, random))
        rows.append([f"SE at SP {theirs[1]}, whole frame", a, b, None if a is None or b is None else a - b, None, None])
    steps = recipe.steps + len(recipe.hidden) * recipe.auto_encoder_steps
    return Table(
        f"Auto-encoder against random initialisation on {experiment.dataset.name}: {steps} steps each, one seed",
        ["Score", "Auto-encoders", "Random", "Difference", "95% from", "95% to"],
        rows,
    )


def _all_scores(results: Sequence[Result]) -> Table:
    rows: list[list[Cell]] = []
    for experiment, outcomes in results:
        means = means_of([outcome.scores for outcome in outcomes])
        for region, text in _REGIONS.items():
            scores = (means[region][score].mean for score in HEADINGS)
            rows.append([experiment.dataset.name, text, len(outcomes), *scores])
    return Table("Every score at the trained t", ["Data set", "Scored over", "Images", *HEADINGS.values()], rows)
