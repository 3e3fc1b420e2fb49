import json
import sys

import cv2
import numpy as np
import pytest
import visits
from drawn_sets import draw, drive, lay_out, save
from reviewing import row_of

import retivas
from retivas.cli import main
from retivas.cohort.table import read_rows
from retivas.errors import InputError
from retivas.evaluation.predictions import read_prediction
from retivas.evaluation.repeatability import repeatability


@pytest.fixture
def evaluate(monkeypatch, capsys):
    """Runs the command, and gives its exit status, its output and its messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["retivas", "evaluate", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        output, messages = capsys.readouterr()
        return stop.value.code, json.loads(output) if output and "--json" in arguments else output, messages

    return run


def test_saved_masks_on_the_test_split(evaluate, tmp_path):
    data = drive(tmp_path / "DRIVE")
    save(tmp_path / "p/01_pred.png", draw(1)[1].any(axis=2))
    save(tmp_path / "p/02_test.png", ~draw(2)[2])
    _, result, _ = evaluate(data, "--predictions", tmp_path / "p", "--json")
    assert [image["field"]["dice"] for image in result["images"]] == [1, 0]
    assert result["images"][1]["field"]["sp"] == 1 > result["images"][1]["frame"]["sp"]
    assert result["summary"]["field"]["dice"] == {"mean": 0.5, "low": 0, "high": 1, "n": 2}
    assert result["summary"]["field"]["auc"]["mean"] is None
    assert "| Mean     | 0.5000 | 1.0000 |" in evaluate(data, "--predictions", tmp_path / "p")[1]

    status, output, messages = evaluate(data, "--predictions", tmp_path / "p", "--split", "all")
    assert (status, output) == (2, "")
    assert "no prediction for 3 of 5 photographs: 21_training" in messages
    save(tmp_path / "p/02_test.png", draw(2)[2][:100])
    status, output, messages = evaluate(data, "--predictions", tmp_path / "p")
    assert (status, output) == (1, "")
    assert "02_test: the prediction is 128 x 100, but the label is 128 x 128" in messages


def test_the_output_of_analyze_with_arteries_and_veins_swapped(evaluate, tmp_path):
    data = lay_out(tmp_path / "own", ["a"], "images/{}.png", "", av="labels/{}.png")
    colours, out = draw(0)[1], tmp_path / "out"
    # These are not the data set's pixels, so rows can only be paired by their names.
    for name, seed in (("images/a.png", 1), ("labels/a.png", 2), ("b.png", 3)):
        save(tmp_path / "photos" / name, draw(seed)[0])
    retivas.analyze_cohort(tmp_path / "photos", out=out, workers=1)
    assert "more than one file fits a" in evaluate(data, "--predictions", out)[2]
    (tmp_path / "photos/labels/a.png").unlink()
    retivas.analyze_cohort(tmp_path / "photos", out=out, workers=1)
    folder = out / next(row["folder"] for row in read_rows(out) if row["id"] == "images/a.png")
    save(folder / "vessels.png", colours.any(axis=2))
    save(folder / "av.png", colours[..., ::-1])
    save(folder / "probability.png", colours.max(axis=2) // 4)
    _, result, messages = evaluate(data, "--predictions", out, "--json")
    (image,) = result["images"]
    assert (image["frame"]["dice"], image["frame"]["auc"]) == (1, 1)
    assert image["av"] == {"accuracy": 0, "detected": 1, "classified": 1, "dice_artery": 0, "dice_vein": 0}
    assert "found by retivas in 1 of 1" in messages
    assert "| widest " in evaluate(data, "--predictions", out)[1]


def test_each_kind_of_prediction_is_told_apart(tmp_path):
    pixels, colours, _ = draw(0)
    mask = colours.any(axis=2)
    for name, array in {
        "a.png": mask,
        "b.png": mask.view(np.uint8),
        "c.jpg": mask,
        "d.png": colours[..., [0] * 3] | colours[..., [2] * 3],
    }.items():
        prediction = read_prediction(save(tmp_path / name, array))
        assert np.array_equal(prediction.vessels, mask)
        assert prediction.probability is None and prediction.av is None
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1) * 0.7
    for name, array in {
        "e.png": (soft * 255).astype(np.uint8),
        "f.png": (soft * 65535).astype(np.uint16),
        "g.tif": soft,
    }.items():
        prediction = read_prediction(save(tmp_path / name, array))
        assert prediction.probability == pytest.approx(soft, abs=1 / 255)
        assert np.array_equal(prediction.vessels, prediction.probability >= 0.5)
    assert set(np.unique(read_prediction(save(tmp_path / "h.png", colours)).av)) == {0, 1, 2}
    with pytest.raises(InputError, match="looks like a photograph"):
        read_prediction(save(tmp_path / "i.png", pixels))
    with pytest.raises(InputError, match="class numbers"):
        read_prediction(save(tmp_path / "j.png", colours[..., 0] // 255 + colours[..., 2] // 127))


def test_a_model_is_scored_and_its_training_photographs_are_named(evaluate, tmp_path):
    dae = pytest.importorskip("retivas.training.dae")
    from retivas.datasets import open_dataset

    data = drive(tmp_path / "DRIVE")
    recipe = dae.Recipe(steps=300, field_diameter=116, patch=8, hidden=(32, 32, 32), batch=32)
    dae.train_dae([open_dataset(data)], tmp_path / "m.onnx", recipe=recipe)
    _, result, messages = evaluate(data, "--model", tmp_path / "m.onnx", "--split", "all", "--json")
    assert [image["in_training"] for image in result["images"]] == [False, False, True, True, True]
    assert "3 of 5 photographs were in the model's training data" in messages
    assert result["summary"]["field"]["auc"]["mean"] > 0.95


def test_wrong_calls(evaluate, tmp_path):
    assert evaluate(tmp_path)[::2] == (2, "retivas: give either --model or --predictions\n")
    save(tmp_path / "a.png", draw(0)[0])
    assert "no vessel labels" in evaluate(tmp_path, "--predictions", tmp_path)[2]


def test_drives_second_observer(evaluate, data):
    _, result, _ = evaluate(data / "DRIVE", "--predictions", data / "DRIVE/test/2nd_manual", "--json")
    assert result["summary"]["field"]["dice"]["mean"] == pytest.approx(0.788, abs=0.0005)


def test_a_run_with_ids_of_its_own_is_matched_by_its_photographs(evaluate, tmp_path, tmp_path_factory):
    out = visits.fresh_run(tmp_path, tmp_path_factory)
    # The name of each photograph is the id of another in the run.
    (out.parent / "labels.csv").write_text("id,image,av_mask\nfellow,0.png,0-av.png\nfirst,5.png,5-av.png\n")
    status, result, _ = evaluate(out.parent / "labels.csv", "--predictions", out, "--json")
    assert status == 0 and result["summary"]["av"]["accuracy"]["mean"] == 1
    assert result["summary"]["frame"]["dice"]["mean"] > 0.99


def test_a_manifest_of_repeats_is_scored_for_repeatability(evaluate, tmp_path, tmp_path_factory):
    out = visits.fresh_run(tmp_path, tmp_path_factory)
    manifest = out.parent / "repeats.csv"
    manifest.write_text("id,image,subject,eye\na,0.png,s,L\nb,1.png,s,L\nbroken,4.png,s,L\nc,5.png,s,R\n")
    _, result, _ = evaluate(manifest, "--predictions", out, "--json")
    first, wider = (float(row_of(out, id)["crae_px"]) for id in ("first", "wider"))
    found = result["repeatability"]["crae_px"]
    assert (found["photographs"], found["eyes"], found["icc"]) == (3, 1, None)
    assert found["share_with_value"] == pytest.approx(2 / 3)
    assert found["within_eye_sd_pct"] == pytest.approx(100 * (wider - first) / (wider + first) * 2**0.5)


def test_a_model_is_scored_on_repeats(evaluate, tmp_path, retina):
    for name, size in (("a", 700), ("b", 900)):
        save(tmp_path / f"{name}.png", cv2.resize(retina, (size, size), interpolation=cv2.INTER_AREA))
    (tmp_path / "repeats.csv").write_text("image,subject\na.png,s\nb.png,s\n")
    status, output, messages = evaluate(tmp_path / "repeats.csv", "--model", "default")
    assert status == 0 and "| tortuosity_vein " in output
    assert "crae_px" not in output and "pixels of several sizes" in messages


def test_the_one_way_icc_is_that_of_shrout_and_fleiss():
    ratings = [(9, 2, 5, 8), (6, 1, 3, 2), (8, 4, 6, 8), (7, 1, 2, 6), (10, 5, 6, 9), (6, 2, 4, 7)]
    found = repeatability((target, value, None) for target, row in enumerate(ratings) for value in row)
    assert (round(found.icc, 2), found.within_two) == (0.17, None)
