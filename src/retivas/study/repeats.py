"""Scoring a camera and a model by how well the measurements repeat between photographs of one eye."""

import csv
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from retivas.cohort.results import Run
from retivas.cohort.run import analyze_cohort
from retivas.core.choices import AvMethod, Progress
from retivas.core.columns import COLUMNS
from retivas.core.words import listing
from retivas.datasets import Dataset, Example
from retivas.errors import UsageError
from retivas.evaluation.repeatability import Repeatability, repeatability
from retivas.evaluation.runs import rows_of
from retivas.evaluation.scoring import SplitChoice, members
from retivas.evaluation.table import Cell, Table
from retivas.store.runs import is_output
from retivas.study.subjects import Row
from retivas.study.summary.people import MAIN, number, pixels_differ


@dataclass(frozen=True)
class RepeatScores:
    """The repeatability of each main measurement."""

    dataset: str
    split: str
    measurements: dict[str, Repeatability]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        scores = {name: asdict(found) for name, found in self.measurements.items()}
        return {"dataset": self.dataset, "split": self.split, "notes": list(self.notes), "repeatability": scores}

    def table(self) -> Table:
        header = ["Measurement", "Photographs", "With a value", "Eyes", "Within-eye SD, %", "ICC"]
        rows: list[list[Cell]] = [[name, *asdict(found).values()] for name, found in self.measurements.items()]
        return Table("Repeatability", [*header, "Within 1 uncertainty", "Within 2"], rows)


def is_repeats(dataset: Dataset) -> bool:
    """Whether a data set has no vessel labels, and several photographs of some subject."""
    examples = dataset.examples
    return not any(example.has_vessels for example in examples) and len({e.subject for e in examples}) < len(examples)


def repeated(dataset: Dataset, split: SplitChoice | None = None) -> tuple[SplitChoice, list[Example]]:
    """A split, by default the test split where there is one, and its photographs that may repeat another's eye."""
    split = split or ("test" if dataset.test else "all")
    subjects = Counter(example.subject for example in members(dataset, split))
    if not (examples := [example for example in members(dataset, split) if subjects[example.subject] > 1]):
        raise UsageError(f"the {split} split of {dataset.name} has no subject with two photographs")
    return split, examples


def analysed_rows(examples: Sequence[Example], model: str, av: AvMethod, progress: Progress) -> dict[str, Row]:
    """Analyse photographs as `retivas analyze` would, keeping only each one's row, by its example's name."""
    with tempfile.TemporaryDirectory() as folder:
        manifest, out = Path(folder, "repeats.csv"), Path(folder, "out")
        with manifest.open("w", encoding="utf-8", newline="") as file:
            rows = ([place, example.image, example.eye] for place, example in enumerate(examples))
            csv.writer(file).writerows([["id", "image", "eye"], *rows])
        analyze_cohort(out=out, manifest=manifest, model=model, av=av, tables_only=True, progress=progress)
        return {examples[int(row["id"])].name: row for row in Run(out).rows()}


def stored_rows(examples: Sequence[Example], dataset: Dataset, out: Path) -> dict[str, Row]:
    """Each photograph's row in a finished run, corrections included, by its example's name."""
    if not is_output(out):
        raise UsageError(f"repeatability is scored on an output folder of 'retivas analyze', and {out} is none")
    rows = rows_of(out, dataset, examples)
    if missing := [example.name for example in examples if example.name not in rows]:
        raise UsageError(f"{out} has no row for {len(missing)} of {len(examples)} photographs: {listing(missing)}")
    return rows


def score_repeats(dataset: Dataset, split: str, examples: Sequence[Example], rows: dict[str, Row]) -> RepeatScores:
    """Group the rows by subject and eye, and score each measurement. A failed photograph counts as having no value."""
    sides = {example.name: example.eye or rows[example.name]["eye"] for example in examples}
    known = {example.subject: sides[example.name] for example in examples if sides[example.name]}
    eyes: dict[tuple[str, str], list[Row]] = defaultdict(list)
    unsided = []
    for example in examples:
        row = defaultdict(str, rows[example.name])
        if not sides[example.name] and row["status"] == "ok":
            # Its value may be the other eye's.
            unsided.append(example.name)
            row = defaultdict(str)
        eyes[example.subject, sides[example.name] or known.get(example.subject, "")].append(row)
    mixed = {eye for eye, own in eyes.items() if pixels_differ(own)}
    scores = {
        name: repeatability(
            (eye, number(row, name), number(row, f"{name}_sd"))
            for eye, own in eyes.items()
            if not (eye in mixed and COLUMNS[name].unit == "px")
            for row in own
        )
        for name in MAIN
    }
    if not scores["avr"].photographs:
        raise UsageError(f"{dataset.name} has no vessel labels, and no eye that was photographed more than once")
    notes = [f"{len(mixed)} eye(s) were photographed with pixels of several sizes, and are in no row in pixels"]
    notes = notes * bool(mixed) + [f"the side is unknown, so no value counts, for {listing(unsided)}"] * bool(unsided)
    shown = {name: found for name, found in scores.items() if found.share_with_value or name == "avr"}
    return RepeatScores(dataset.name, split, shown, tuple(notes))
