"""Tables of scores as Markdown and CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

from retivas.evaluation.av_scores import QUARTERS
from retivas.evaluation.scoring import Evaluation

Cell = str | int | float | None

HEADINGS = {"se": "SE", "sp": "SP", "acc": "ACC", "dice": "Dice", "mcc": "MCC", "auc": "AUC", "cldice": "clDice"}
_AV_HEADINGS = {"dice_artery": "Artery Dice", "dice_vein": "Vein Dice"}
_TITLES = {
    "field": "Vessels inside the field",
    "frame": "Vessels over the whole frame",
    "av": "Arteries and veins inside the field",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def markdown(self) -> str:
        lines = [[_text(cell).replace("|", r"\|") for cell in row] for row in (self.header, *self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        body = "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
        return f"## {self.title}\n\n{body}"

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_text, row) for row in (self.header, *self.rows))
        return text.getvalue()


def evaluation_tables(evaluation: Evaluation) -> list[Table]:
    """A table of images and their means for each group of scores, and one of the centreline's means by width."""
    tables = []
    for group, title in _TITLES.items():
        if means := evaluation.means.get(group):
            rows: list[list[Cell]] = [
                [
                    image.example.name + (" (trained on)" if image.in_training else ""),
                    *(image.groups.get(group, {}).get(name) for name in means),
                ]
                for image in evaluation.images
            ]
            for heading, part in (("Mean", "mean"), ("95% from", "low"), ("95% to", "high"), ("Images", "n")):
                rows.append([heading, *(getattr(summary, part) for summary in means.values())])
            header = [(HEADINGS | _AV_HEADINGS).get(name, name.capitalize()) for name in means]
            tables.append(Table(title, ["Image", *header], rows))
    if "av" in evaluation.means:
        rows = []
        for quarter in QUARTERS:
            accuracy, detected, classified = evaluation.means[f"centreline_{quarter}"].values()
            rows.append(
                [quarter, accuracy.mean, accuracy.low, accuracy.high, detected.mean, classified.mean, accuracy.n]
            )
        header = ["Quarter", "Accuracy", "95% from", "95% to", "Detected", "Classified", "Images"]
        tables.append(Table("Arteries and veins on the labelled centreline, by width", header, rows))
    return tables


def _text(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.4f}" if isinstance(cell, float) else str(cell)
