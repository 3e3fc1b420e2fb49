"""Exporting reviewed eyes as labels."""

import subprocess
import sys

import pytest
from PIL import Image
from reviewing import (
    DISC,
    IMAGES,
    ODD_ID,
    SIZE,
    STROKES,
    analyse,
    at,
    flip_widest_artery,
    fresh_run,
    open_eye,
    write_eye,
    xy,
)

from retivas.core.vessels import Label
from retivas.datasets import open_dataset
from retivas.images import read_av, read_mask, read_photograph
from retivas.review.editor.export import export_labels as export


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def test_it_gives_a_data_set_of_the_reviewed_eyes_at_the_size_of_their_pictures(out, monkeypatch):
    assert "nothing to export" in export(out).summary()
    eye = flip_widest_artery(out)
    eye.set_aside(xy(60, 2.2), xy(60, 2.8))
    open_eye(out, ODD_ID).reject()
    monkeypatch.setattr("retivas.store.folder.require_intact", lambda *_: None)
    with Image.open(out / eye.folder / "photo.jpg") as photograph:
        photograph.resize((SIZE // 2, SIZE // 2)).save(out / eye.folder / "photo.jpg")
    manifest = export(out).manifest
    dataset = open_dataset(manifest)
    (example,) = dataset.examples

    labels = read_av(example.av)
    assert "Model labels" in dataset.credit
    assert labels.shape == read_photograph(example.image).pixels.shape[:2] == read_mask(example.field).shape
    assert [labels[tuple((at(turn, 2.5) / 2).astype(int))] for turn in (0, 30, 60)] == [
        Label.VEIN,
        Label.VEIN,
        Label.ARTERY,
    ]
    assert (example.disc_x, example.disc_diameter_px) == pytest.approx(((SIZE // 2 - 1) / 2, DISC[2] / 2), abs=0.2)

    open_eye(out, ODD_ID).accept()
    second = export(out)
    assert second.count == len(open_dataset(second.manifest).examples) == 2
    assert len(open_dataset(manifest).examples) == 1


def test_a_damaged_correction_is_skipped_and_named(out):
    open_eye(out, ODD_ID).accept()
    flip_widest_artery(out).log.path.write_text("{")
    steps = []
    done = export(out, lambda *step: steps.append(step[1:]))
    assert done.count == 1 and list(done.left_out) == ["plain"] and "damaged" in done.left_out["plain"]
    assert steps == [(0, 2), (1, 2), (2, 2)]

    command = [sys.executable, "-c", "from retivas.cli import main; main()", "review", out, "--export"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and "Exported 1 eye" in run.stderr and "  plain: " in run.stderr


@pytest.mark.parametrize(("lost", "why"), [(0, "not found"), (5, "analysed again")])
def test_an_eye_whose_result_has_changed_needs_another_look_until_it_is_accepted(out, lost, why):
    flip_widest_artery(out)
    write_eye(out.parent, "plain", labelled=STROKES[:lost] + STROKES[lost + 1 :])
    done = export(analyse(out.parent, IMAGES))
    assert done.manifest is None and why in done.left_out["plain"] and "1 eye needs another look" in done.summary()
    open_eye(out).accept()
    done = export(out)
    assert (done.count, done.left_out) == (1, {})
