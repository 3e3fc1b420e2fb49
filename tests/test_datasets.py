import shutil
from pathlib import Path

import numpy as np
import pytest
from drawn_sets import chase, draw, drive, lay_out, save

from retivas.datasets import open_dataset, vessel_mask
from retivas.datasets.pairing import pair
from retivas.errors import UsageError


def names(examples):
    return [example.name for example in examples]


def test_drive_is_known_by_its_files_and_by_either_split(tmp_path):
    dataset = open_dataset(drive(tmp_path / "anything"))
    assert (dataset.name, names(dataset.test), len(dataset.training)) == ("DRIVE", ["01_test", "02_test"], 3)
    assert (dataset.test[1].vessels.name, dataset.test[1].field.name) == ("02_manual1.gif", "02_test_mask.gif")
    assert open_dataset(tmp_path / "anything/test").examples == dataset.test


def test_rite_finds_its_photographs_beside_it_or_where_told(tmp_path):
    rite = lay_out(tmp_path / "RITE", ["01", "02"], "", "", av="test/av/{}_test.png", seed=1)
    with pytest.raises(UsageError, match=r"no photograph for 01_test\.png, 02_test\.png.*--images"):
        open_dataset(rite)
    told = open_dataset(rite, drive(tmp_path / "elsewhere") / "test/images")
    assert told.test[0].field == tmp_path / "elsewhere/test/mask/01_test_mask.gif"
    drive(tmp_path / "DRIVE")
    save(tmp_path / "DRIVE-disc/01_test.png", draw(0)[2])
    example = open_dataset(rite / "test").test[0]
    assert example.image == tmp_path / "DRIVE/test/images/01_test.tif"
    assert np.array_equal(vessel_mask(example), draw(1)[1].any(axis=2))


def test_chase_pairs_a_childs_eyes_and_takes_the_first_observer(tmp_path):
    dataset = open_dataset(chase(tmp_path / "set"))
    assert [(e.subject, e.eye, e.vessels.name, e.field) for e in dataset.test] == [
        ("11", "left", "Image_11L_1stHO.png", None),
        ("11", "right", "Image_11R_1stHO.png", None),
    ]


def test_stare_is_all_test_and_says_whose_field_masks_it_uses(tmp_path):
    patterns = "set/stare-images/{}.ppm.gz", "set/labels-ah/{}.ah.ppm.gz", "field-masks/STARE/{}.gif"
    dataset = open_dataset(lay_out(tmp_path, ["im0001", "im0044"], *patterns) / "set")
    assert (dataset.name, dataset.training, dataset.test[1].field.name) == ("STARE", (), "im0044.gif")
    assert "field-masks/STARE" in dataset.notes[0]


def test_missing_hrf_labels_are_borrowed_or_reported(tmp_path):
    patterns = "HRF/images/{}.JPG", "HRF/manual1/{}.tif", "HRF/mask/{}_mask.tif", "HRF-AV/{}_AVmanual.png"
    lay_out(tmp_path, ["01_dr", "11_h"], *patterns)
    (tmp_path / "HRF/manual1/11_h.tif").unlink()
    dataset = open_dataset(tmp_path / "HRF")
    assert np.array_equal(vessel_mask(dataset.training[0]), draw(1)[1].any(axis=2))
    assert "11_h come from HRF-AV" in dataset.notes[0]
    assert open_dataset(tmp_path / "HRF-AV").test[0].field.name == "01_dr_mask.tif"
    with pytest.raises(UsageError, match="several data sets"):
        open_dataset(tmp_path)
    shutil.rmtree(tmp_path / "HRF-AV")
    dataset = open_dataset(tmp_path / "HRF")
    assert (names(dataset.examples), dataset.notes) == (["01_dr"], ("left out for want of a label: 11_h",))


def test_own_folders(tmp_path):
    lay_out(tmp_path / "training", ["1.2.3", "1.2.4"], "images/{}.jpg", "labels/{}_vessels.png")
    lay_out(tmp_path / "test", ["é b"], "images/{}.png", "", av="labels/{}.png")
    save(tmp_path / "test/labels/stray.png", draw(0)[2])
    dataset = open_dataset(tmp_path)
    assert [example.vessels.name for example in dataset.training] == ["1.2.3_vessels.png", "1.2.4_vessels.png"]
    assert (dataset.test[0].vessels, dataset.test[0].av.name) == (None, "é b.png")
    assert "stray.png" in dataset.notes[0]
    assert [example.has_vessels for example in open_dataset(tmp_path / "training/images").training] == [False, False]
    apart = open_dataset(tmp_path / "training/labels", images=tmp_path / "training/images")
    assert [example.vessels for example in apart.examples] == [example.vessels for example in dataset.training]


def test_manifest(tmp_path):
    lay_out(tmp_path, ["a", "b"], "images/{}.png", "labels/{}.png")
    (tmp_path / "m.csv").write_text(
        "image;vessel_mask;split;subject;eye;disc_x;disc_y;source;terms\n"
        "a.png;labels\\a.png;Train;007;OD;10,5;20;Clinic;CC0\nimages/b.png;;test;007;;;;Clinic;\n"
    )
    dataset = open_dataset(tmp_path / "m.csv")
    (a,), (b,) = dataset.training, dataset.test
    assert (dataset.name, dataset.terms, a.subject, a.eye, a.disc_x) == ("Clinic", "CC0", "007", "right", 10.5)
    assert (a.vessels, b.image, b.vessels) == (tmp_path / "labels/a.png", tmp_path / "images/b.png", None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image\nc.png", "row 2, column image: there is no file"),
        ("image\na.png\nimages/a.png", "row 3, column image: .* also in row 2"),
        ("image,split\na.png,holdout", "row 2, column split"),
        ("image,disc_x,disc_y\na.png,3,", "row 2, column disc_y"),
        ("image,av_mask\na.png,x.png", "row 2, column av_mask: there is no file"),
    ],
)
def test_manifest_faults_name_the_cell(tmp_path, text, message):
    save(tmp_path / "images/a.png", draw(0)[0])
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        open_dataset(tmp_path / "m.csv")


def paired(names, files):
    return {name: path.name for name, path in pair(names, {file: Path(file) for file in files}).items()}


def test_pairing_allows_added_words_but_never_another_number():
    files = ["pred_eye1.png", "eye1_left_seg.png", "eye10.png", "eye2_2.png", "01_manual2.gif"]
    assert paired(["eye1", "eye1_left", "eye2", "01_test"], files) == {
        "eye1": "pred_eye1.png",
        "eye1_left": "eye1_left_seg.png",
        "01_test": "01_manual2.gif",
    }
    with pytest.raises(UsageError, match="more than one file fits a"):
        paired(["a"], ["a_mask.png", "a_probability.png"])


@pytest.mark.parametrize(
    ("name", "training", "test"),
    [("DRIVE", 20, 20), ("RITE", 20, 20), ("STARE", 0, 20), ("CHASE_DB1", 20, 8), ("HRF", 30, 15), ("HRF-AV", 30, 15)],
)
def test_public_sets(data, name, training, test):
    dataset = open_dataset(data / name)
    assert (dataset.name, len(dataset.training), len(dataset.test)) == (name, training, test)


@pytest.mark.parametrize(("column", "text"), [("fit_for_width", "thick"), ("kind", "blurred")])
def test_a_manifest_says_which_labels_are_unfit_for_width_and_which_pictures_to_refuse(tmp_path, column, text):
    for name in "ab":
        (tmp_path / f"{name}.png").touch()
    (tmp_path / "good.csv").write_text("image,fit_for_width,kind\na.png,No,\nb.png,,Angiogram\n")
    dataset = open_dataset(tmp_path / "good.csv")
    assert [(one.fit_for_width, one.kind) for one in dataset.examples] == [(False, None), (True, "angiogram")]
    assert not any(one.fit_for_width for one in dataset.unfit_for_width().examples)
    (tmp_path / "bad.csv").write_text(f"image,{column}\na.png,{text}\n")
    with pytest.raises(UsageError, match=text):
        open_dataset(tmp_path / "bad.csv")
