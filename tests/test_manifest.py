import re
from dataclasses import astuple
from pathlib import Path

import openpyxl
import pandas
import pytest

from retivas.cohort.inputs.manifest import read_manifest
from retivas.core.columns import COLUMNS
from retivas.errors import UsageError

CLEAN = (
    "image,id,eye,microns_per_pixel,av_mask,disc_x,disc_y,disc_diameter_px,Age\n"
    "photos/a.jpg,007,left,6.5,labels/a.png,100.5,200,80,054\n"
    "photos/b.jpg,8,right,,,,,,\n"
)


def read(folder, text):
    (folder / "m.csv").write_bytes(text.encode())
    return read_manifest(folder / "m.csv", COLUMNS)


def test_each_row_keeps_its_own_files_and_options(tmp_path):
    entries, carried = read(tmp_path, CLEAN)
    assert carried == ["Age"]
    assert [astuple(entry) for entry in entries] == [
        (
            "007",
            {"photograph": str(tmp_path / "photos/a.jpg"), "av_mask": str(tmp_path / "labels/a.png")},
            {"eye": "left", "microns_per_pixel": 6.5, "disc": (100.5, 200, 80)},
            '["054"]',
        ),
        ("8", {"photograph": str(tmp_path / "photos/b.jpg")}, {"eye": "right"}, '[""]'),
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "The eye study\n\n" + CLEAN,
        CLEAN.replace("image,id,eye,microns_per_pixel", "Image,ID,EYE,Microns per pixel"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("left", "OS").replace("right", "R"),
    ],
)
def test_other_spellings_read_as_the_clean_file(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, CLEAN)


def test_a_workbook_reads_as_the_clean_file(tmp_path):
    book = openpyxl.Workbook()
    for line in CLEAN.splitlines():
        book.active.append([cell or None for cell in line.split(",")])
    book.active["D2"] = 6.5
    book.save(tmp_path / "m.xlsx")
    assert read_manifest(tmp_path / "m.xlsx", COLUMNS) == read(tmp_path, CLEAN)


def test_a_column_named_like_one_of_ours_is_renamed(tmp_path):
    entries, carried = read(tmp_path, "image,Status,avr,manifest_avr,site\na.jpg,1,2,3,4\n")
    assert carried == ["manifest_Status", "manifest_manifest_avr", "manifest_avr", "site"]
    assert entries[0].carried == '["1","2","3","4"]'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,id\na.jpg,1\n", "no column named image"),
        ("image\n", "no rows"),
        ("image,id\na.jpg,1\n,2\n", "row 3, column image: it is blank"),
        ("image,id\na.jpg,1\n\nb.jpg,1\n", "row 4, column id: '1' is a duplicate of row 2"),
        ("image\na.jpg\n./a.jpg\n", "row 3, column image: a duplicate of row 2"),
        ("image,id\na.jpg,../up\n", "row 2, column id: .* climbs"),
        ("image,id\na.jpg,a\\..\\..\\up\n", "row 2, column id: .* climbs"),
        ("image,id\na.jpg,/root\n", "row 2, column id: .* climbs"),
        ("image,id\na.jpg,C:\\up\n", "row 2, column id: .* climbs"),
        ('image,id\na.jpg,"a\nb"\n', "row 2, column id: .* line break"),
        ("image,eye\na.jpg,both\n", "row 2, column eye"),
        ("image,microns_per_pixel\na.jpg,6\nb.jpg,0.006\n", "row 3, column microns_per_pixel: .*implausible.*write 6"),
        ("image,microns_per_pixel\na.jpg,0\n", "row 2, column microns_per_pixel: .*implausible"),
        ("image,microns_per_pixel\na.jpg,six\n", "row 2, column microns_per_pixel: 'six'"),
        ("image,disc_x,disc_y\na.jpg,1,2\n", "row 2, column disc_diameter_px: it is missing"),
        ("image,disc_x,disc_y,disc_diameter_px\na.jpg,1,2,-1\n", "row 2, column disc_diameter_px: .*above 0"),
    ],
)
def test_a_wrong_manifest_is_refused_by_row_and_column(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text)


def test_a_fovea_and_a_disc_mask_are_given_and_subject_and_visit_are_carried(tmp_path):
    (entry,), carried = read(tmp_path, "image,fovea_x,fovea_y,disc_mask,subject,visit\na.jpg,10.5,20,d.png,007,01\n")
    assert (entry.options, entry.files["disc_mask"]) == ({"fovea": (10.5, 20)}, str(tmp_path / "d.png"))
    assert (carried, entry.carried) == (["subject", "visit"], '["007","01"]')
    with pytest.raises(UsageError, match="row 2, column fovea_y: it is missing"):
        read(tmp_path, "image,fovea_x,fovea_y\na.jpg,10,\n")


def test_a_data_frame_reads_as_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = read(tmp_path, CLEAN.replace("007", "7").replace("054", "54"))
    frame = pandas.read_csv("m.csv")
    frame["id"] = frame["id"].astype(float)  # as pandas makes of numbers with a gap
    for form in (frame, frame.set_index("image"), frame.convert_dtypes(), frame.assign(image=frame.image.map(Path))):
        assert read_manifest(form, COLUMNS) == expected
    with pytest.raises(UsageError, match="the DataFrame, row 1, column eye"):
        read_manifest(frame.assign(eye=["L", "both"]), COLUMNS)


def test_one_blank_id_among_given_ones_is_refused(tmp_path):
    with pytest.raises(UsageError, match="row 2, column id: it is blank, although row 3 has one"):
        read(tmp_path, "image,id\nJane Doe.jpg,\nb.jpg,2\n")


@pytest.mark.parametrize(
    ("first", "second"), [("p01", "P01"), ("1", "01"), ("P-7", "P 007"), ("12", "12.0"), ("0", "00"), ("é", "e\u0301")]
)
def test_subjects_that_are_nearly_alike_are_refused(tmp_path, first, second):
    with pytest.raises(UsageError, match=f"row 3, column subject: '{second}' is nearly '{first}' of row 2"):
        read(tmp_path, f"image,subject\na.jpg,{first}\nb.jpg,{second}\n")


def test_distinct_and_blank_subjects_pass(tmp_path):
    subjects = ["1-11", "11-1", "111", "10", "1", "1", "", "", "A1", "B1", "#1a", "王", "李"]
    entries, _ = read(tmp_path, "image,subject\n" + "".join(f"{n}.jpg,{name}\n" for n, name in enumerate(subjects)))
    assert len(entries) == len(subjects)


@pytest.mark.parametrize("cell", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "Err:502", "########"])
@pytest.mark.parametrize("column", ["id", "subject", "visit", "date", "camera"])
def test_an_error_cell_joins_no_rows(tmp_path, column, cell):
    with pytest.raises(UsageError, match=f"row 2, column {column}: '{re.escape(cell)}'"):
        read(tmp_path, f"image,{column}\na.jpg,{cell}\n")


def test_a_word_for_no_value_is_no_subject(tmp_path):
    with pytest.raises(UsageError, match="'NA' is no subject"):
        read(tmp_path, "image,subject\na.jpg,NA\n")


def test_the_eyes_length_and_refraction_are_read_and_carried(tmp_path):
    text = "image;Axial length (mm);refraction_d\na.jpg;26,5;\u22124,25\nb.jpg;NA;+1\n"
    entries, carried = read(tmp_path, text)
    assert carried == ["Axial length (mm)", "refraction_d"]
    assert [e.options for e in entries] == [{"axial_length_mm": 26.5, "refraction_d": -4.25}, {"refraction_d": 1}]


@pytest.mark.parametrize(("column", "cell"), [("axial_length_mm", 2.4), ("axial_length_mm", 0), ("refraction_d", -425)])
def test_an_eye_that_cannot_be_is_refused(tmp_path, column, cell):
    with pytest.raises(UsageError, match=f"row 2, column {column}: .* is implausible"):
        read(tmp_path, f"image,{column}\na.jpg,{cell}\n")
