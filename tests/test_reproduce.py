import csv

import numpy as np
import pytest
from drawn_sets import chase, drive
from PIL import Image

from retivas.datasets import open_dataset
from retivas.errors import UsageError
from retivas.training.dae import Recipe
from retivas.training.dae.folds import plan
from retivas.training.dae.outcomes import at_specificity
from retivas.training.dae.reproduce import reproduce

TINY = Recipe(steps=300, field_diameter=116, patch=8, hidden=(24, 16, 16), batch=32)


def test_a_childs_eyes_are_left_out_together(tmp_path):
    dataset = open_dataset(chase(tmp_path))
    experiment, random = plan([dataset], None, TINY)
    left_out = [[example.name[6:] for example in fold.dataset.test] for fold in experiment.folds]
    assert left_out == [["01L", "01R"], ["02L", "02R"], ["11L", "11R"]]
    assert [len(fold.dataset.training) for fold in experiment.folds] == [4, 4, 4]
    assert not random.recipe.pretrain
    with pytest.raises(UsageError, match="3 labelled subjects, which cannot make 4 folds"):
        plan([dataset], 4, TINY)


def test_sensitivity_at_a_specificity_is_interpolated_but_never_extrapolated():
    sweep = np.array([[0.9, 0.7], [0.96, 0.98], [0.95, 0.97]])
    assert at_specificity(sweep, 0.97) == pytest.approx([0.8, 0.97, 0.96])
    assert at_specificity(sweep, 0.99) == [None] * 3


def test_reproduce_writes_everything_and_trains_only_what_is_missing(tmp_path):
    datasets, out = [open_dataset(drive(tmp_path / "a")), open_dataset(chase(tmp_path / "b"))], tmp_path / "out"
    steps = {}
    text = reproduce(datasets, out, folds=2, recipe=TINY, progress=lambda stage, done, _: steps.update({stage: done}))
    assert text == (out / "tables.md").read_text()
    assert steps["DRIVE-random: fine-tuning"] == steps["DRIVE: fine-tuning"] + 3 * steps["DRIVE: auto-encoder 3"]

    def table(name):
        return list(csv.DictReader((out / f"{name}.csv").read_text().splitlines()))

    first, second, mean = table("table2")
    assert (first["Paper SE"], mean["Paper SE"]) == ("0.8560", "0.7814")
    assert float(mean["Frame SE"]) == pytest.approx(
        (float(first["Frame SE"]) + float(second["Frame SE"])) / 2, abs=1e-4
    )
    matched, trained, inside, *_ = table("table3")
    assert (matched["SP"], trained["SE"], inside["SP"]) == ("0.9788", mean["Frame SE"], mean["Field SP"])
    assert float(matched["SE"]) > 0.7
    assert table("table5")[3]["SE"] == "0.7656"
    assert [row["Images"] for row in table("scores")] == ["2", "2", "6", "6"]
    dice = table("initialisation")[3]
    assert float(dice["Difference"]) == pytest.approx(float(dice["Auto-encoders"]) - float(dice["Random"]), abs=2e-4)
    for name in ("channels", "weights", "sweep", "best", "worst"):
        assert np.asarray(Image.open(out / f"{name}.png").convert("L")).std() > 10

    (out / "models/CHASE_DB1-fold-2-of-2.onnx").unlink()
    stages = set()
    assert reproduce(datasets, out, folds=2, recipe=TINY, progress=lambda stage, *_: stages.add(stage)) == text
    assert [stage for stage in stages if "fine-tuning" in stage] == ["CHASE_DB1-fold-2-of-2: fine-tuning"]
    with pytest.raises(UsageError, match=r"DRIVE\.onnx was trained on other examples or with other settings"):
        reproduce(datasets, out, folds=2)
