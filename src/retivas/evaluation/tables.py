"""Tables of scores."""

from retivas.evaluation.av_scores import QUARTERS
from retivas.evaluation.scoring import Evaluation
from retivas.evaluation.table import Cell, Table

HEADINGS = {"se": "SE", "sp": "SP", "acc": "ACC", "dice": "Dice", "mcc": "MCC", "auc": "AUC", "cldice": "clDice"}
_AV_HEADINGS = {"dice_artery": "Artery Dice", "dice_vein": "Vein Dice"}
_TITLES = {
    "field": "Vessels inside the field",
    "frame": "Vessels over the whole frame",
    "av": "Arteries and veins inside the field",
}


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
