"""`retivas analyze` and `retivas demo` with the real analysis and report."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
from dicom_files import MARKERS, jpeg, write_dicom
from PIL import Image
from stand_in import contents, ended, started

import retivas
from retivas import store
from retivas.cli import main
from retivas.model import load_model
from retivas.store.table import read_rows

PROGRAM = """
import sys
from retivas.cli import main
try:
    main()
finally:
    heavy = {"torch", "dask", "distributed", "pandas", "scipy", "skimage", "cv2", "onnxruntime", "numpy"}
    print("imported:", *sorted(heavy & sys.modules.keys()), file=sys.stderr)
"""


def command(*arguments, **options):
    with started("-c", PROGRAM, *arguments, **options) as process:
        return ended(process)


@pytest.fixture(scope="module")
def study(tmp_path_factory, retina):
    """A manifest with ids, whose paths and DICOM tags name the patients."""
    folder = tmp_path_factory.mktemp("study") / MARKERS[0]
    folder.mkdir()
    small = np.asarray(Image.fromarray(retina).resize((500, 500)))
    Image.fromarray(small).save(folder / "MARKER.png")
    write_dicom(folder / "MARKER1", small, ImageLaterality="R", PixelSpacing=[0.026, 0.026], Manufacturer="Acme")
    write_dicom(folder / "MARKER2", small, NumberOfFrames=2)
    (folder / "MARKER.jpg").write_bytes(jpeg(small)[:9000])
    Image.new("L", (100, 80)).save(folder / "MARKER_mask.png")
    (folder / "m.csv").write_text(
        "image;id;microns_per_pixel;vessel_mask;status\n"
        "MARKER.png;007;20,5;;case\n"
        "MARKER.jpg;half;21;;=1+1\n"
        "MARKER1;dicom;;;-3\n"
        "MARKER2;frames;;;\n"
        "MARKER3;missing;;;\n"
        "MARKER.png;wrong mask;;MARKER_mask.png;\n"
    )
    out = folder.parent / "out"
    status, messages = command("analyze", "--manifest", folder / "m.csv", "-o", out, "--workers", 1, "--probability")
    return folder, out, status, messages


def test_each_row_has_its_own_fate_and_scale(study):
    _, out, status, messages = study
    rows = {row["id"]: row for row in read_rows(out)}
    assert status == 1
    assert "6 image(s): " in messages
    assert "1 failed: the photograph is missing" in messages
    assert [name for name, row in rows.items() if row["status"] != "failed"] == ["007", "dicom"]
    assert "truncated" in rows["half"]["reason"]
    assert "100 x 80" in rows["wrong mask"]["reason"]
    shown = ("microns_per_pixel", "scale_source", "manifest_status")
    assert [rows["007"][name] for name in shown] == ["20.5", "given", "case"]
    assert [rows["dicom"][name] for name in (*shown, "eye")] == ["26.0", "dicom", "-3", "right"]
    assert (out / "report" / "index.html").is_file()


def test_no_path_or_tag_reaches_an_output_or_a_message(study):
    _, out, _, messages = study
    said = f"{contents(out)} {contents(out / '.retivas')} {messages}"
    assert "Acme" in said
    assert not [marker for marker in MARKERS if marker in said]


def test_a_folder_holds_what_the_image_gives_alone(study):
    folder, out, _, _ = study
    row = next(read_rows(out))
    alone = store.analysis_files(retivas.analyze(folder / "MARKER.png", microns_per_pixel=20.5), probability=True)
    values = json.loads(alone.pop("result.json"))["values"]
    assert alone.items() < contents(out / row["folder"]).items()
    assert store.read_result(out / row["folder"])["values"] == values
    numbers = {name: value for name, value in values.items() if type(value) is float}
    assert {name: float(row[name]) for name in numbers} == numbers
    run = json.loads((out / "run.json").read_bytes())
    assert (run["model"]["sha256"], run["libraries"]["numpy"]) == (load_model().sha256, np.__version__)


def test_the_coordinator_imports_no_heavy_library(study):
    assert study[3].endswith("imported:\n")


def test_a_copy_of_the_output_resumes(study, tmp_path):
    folder, out, _, _ = study
    copy = shutil.copytree(out, tmp_path / "copy")
    summary = retivas.analyze_cohort(manifest=folder / "m.csv", out=copy, workers=1, probability=True)
    assert (summary.reused, summary.count("failed")) == (2, 4)
    assert summary.notes == ("the very same pixels are listed more than once: 007, dicom",)
    assert contents(copy) == contents(out)


def test_the_demo(tmp_path):
    assert command("demo", cwd=tmp_path)[0] == 0
    (row,) = read_rows(tmp_path / "retivas-demo")
    with Image.open(tmp_path / "retivas-demo" / row["folder"] / "vessels.png") as vessels:
        assert (row["id"], vessels.size, vessels.getextrema()) == ("retina.jpg", (1411, 1411), (0, 255))


def test_help_imports_nothing_heavy():
    assert command("analyze", "--help") == (0, "imported:\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give photographs"),
        (["."], "there are no photographs"),
        (["--manifest", "m.csv"], "row 3, column id"),
        (["--manifest", "none.csv"], "there is no file"),
        ([".", "--microns-per-pixel", "6,5"], "takes a number"),
        ([".", "--microns-per-pixel", "0.006"], "implausible"),
        ([".", "--shard", "3"], "takes I/N"),
        ([".", "--workers", "0"], "--workers"),
        ([".", "--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "either"),
        ([".", "--scheduler", "nonsense://127.0.0.1"], "cannot reach a Dask scheduler"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    (tmp_path / "m.csv").write_text("image,id\na.jpg,1\nb.jpg,1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(sys, "argv", ["retivas", "analyze", "-o", "out", *arguments])
    with pytest.raises(SystemExit) as raised:
        main()
    assert raised.value.code == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
