"""Which models a reproduction needs, and what each is trained and tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from retivas.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.training.dae.recipe import Recipe

_CROSS_VALIDATED = ("STARE", "CHASE_DB1")


@dataclass(frozen=True)
class Fold:
    name: str
    dataset: Dataset
    """With this fold's own splits."""
    recipe: Recipe

    def model_path(self, output: Path) -> Path:
        return output / "models" / f"{self.name}.onnx"


@dataclass(frozen=True)
class Experiment:
    """Folds that between them test each photograph once."""

    dataset: Dataset
    protocol: str
    recipe: Recipe
    folds: tuple[Fold, ...]


def plan(datasets: Sequence[Dataset], folds: int | None, recipe: Recipe) -> list[Experiment]:
    """An experiment per data set; then DRIVE's, or else the first, once more from random weights."""
    names = [_file_name(dataset) for dataset in datasets]
    if not names or len(set(names)) < len(names):
        raise UsageError(f"give each data set once, got {', '.join(names) or 'none'}")
    compared = datasets[names.index("DRIVE") if "DRIVE" in names else 0]
    return [
        *(_experiment(dataset, folds, recipe) for dataset in datasets),
        _experiment(compared, folds, replace(recipe, pretrain=False)),
    ]


def _experiment(dataset: Dataset, folds: int | None, recipe: Recipe) -> Experiment:
    labelled = replace(dataset, examples=tuple(example for example in dataset.examples if example.has_vessels))
    name = _file_name(dataset) + ("" if recipe.pretrain else "-random")
    if dataset.name not in _CROSS_VALIDATED and labelled.training and labelled.test:
        return Experiment(dataset, "its own training and test sets", recipe, (Fold(name, labelled, recipe),))
    if dataset.name == "DRIVE":
        raise UsageError("the paper uses both of DRIVE's splits: give the folder that holds training/ and test/")
    subjects = sorted({example.subject for example in labelled.examples})
    count = len(subjects) if folds is None else folds
    if not 2 <= count <= len(subjects):
        raise UsageError(f"{dataset.name} has {len(subjects)} labelled subjects, which cannot make {count} folds")

    def fold(index: int) -> Fold:
        def placed(example: Example) -> Example:
            return replace(example, split="test" if example.subject in subjects[index::count] else "training")

        split = replace(labelled, examples=tuple(map(placed, labelled.examples)))
        return Fold(f"{name}-fold-{index + 1}-of-{count}", split, recipe)

    protocol = "leaving out one subject at a time" if count == len(subjects) else f"{count} folds by subject"
    return Experiment(dataset, protocol, recipe, tuple(map(fold, range(count))))


def _file_name(dataset: Dataset) -> str:
    return "".join(letter if letter.isalnum() or letter in "-_" else "-" for letter in dataset.name)
