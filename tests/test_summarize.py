"""`retivas summarize`, on tables whose right answers can be worked out by hand."""

import json
from functools import partial

import pytest
import visits

import retivas
from retivas.core.columns import COLUMNS
from retivas.errors import UsageError
from retivas.store.table import read_rows, write_rows


def run_of(out, *photographs, carried=("subject", "visit", "group", "camera")):
    usual = {"status": "ok", "eye": "left", "subject": "a", "visit": "1", "field_diameter_px": 1500}
    (out / ".retivas").mkdir(exist_ok=True)
    (out / "run.json").write_text(json.dumps({"format": 2, "retivas_version": retivas.__version__, "settings": {}}))
    header = [*COLUMNS, *carried]
    rows = (map((usual | {"id": str(id)} | cells).get, header) for id, cells in enumerate(photographs))
    write_rows(out, "results.csv", [header, *rows])
    return out


def people(out):
    return list(read_rows(out, "people.csv"))


def test_photographs_count_by_their_precision_and_eyes_equally(tmp_path):
    run_of(
        tmp_path,
        {"crae_px": 20, "crae_px_sd": 0.2, "avr": 0.6, "avr_sd": 0.03, "group": "x", "camera": "one"},
        {"crae_px": 25, "crae_px_sd": 0.5, "flags": "too_few_vessels", "camera": "two"},
        {"crae_px": 30, "crae_px_sd": 0.3, "avr": 0.7, "avr_sd": 0.04, "eye": "right"},
        {"crae_px": 99, "crae_px_sd": 0.1, "eye": ""},
        {"status": "ungradable", "flags": "blurred;no_disc", "eye": "right"},
    )
    retivas.summarize(str(tmp_path))
    (row,) = people(tmp_path)
    left, left_sd = 0.8 * 20 + 0.2 * 25, (0.16**2 + 0.1**2) ** 0.5
    assert float(row["crae_px"]) == pytest.approx((left + 30) / 2)
    assert float(row["crae_px_sd"]) == pytest.approx((left_sd**2 + 0.3**2) ** 0.5 / 2, rel=1e-5)
    assert (row["avr"], row["avr_sd"], row["crve_px"]) == ("0.65", "0.025", "")
    assert (row["n_eyes"], row["n_photographs"], row["n_excluded"]) == ("2", "3", "2")
    assert (row["flags"], row["group"], row["camera"]) == ("blurred;no_eye;too_few_vessels", "x", "")


def test_the_flow_adds_up_and_each_person_counts_once_in_a_group(tmp_path, monkeypatch, capsys):
    odd = "=a|b\n\x1b[2J"
    run_of(
        tmp_path,
        {"subject": "01", "visit": "10", "avr": 0.9, "group": "x"},
        {"subject": "01", "visit": "9", "avr": 0.6, "group": "x"},
        {"subject": "1", "status": "ungradable", "flags": "rejected", "group": "x"},
        {"subject": "1", "visit": "2", "avr": 0.7, "group": "x"},
        {"subject": odd, "avr": 0.5, "group": odd},
        {"subject": "gone", "status": "failed", "flags": "missing_file", "group": "x"},
        {"subject": "", "avr": 0.1, "group": "x"},
    )
    found = retivas.summarize(tmp_path, by="Group")
    assert found.excluded == {"rejected": 1, "missing_file": 1, "no_subject": 1}
    assert [found.flow[step] for step in ("photographs", "used", "subjects", "measured_subjects")] == [7, 4, 4, 3]
    assert [(row["subject"], row["visit"], row["avr"]) for row in people(tmp_path)] == [
        ("01", "9", "0.6"),
        ("01", "10", "0.9"),
        ("1", "1", ""),
        ("1", "2", "0.7"),
        (odd, "1", "0.5"),
        ("gone", "1", ""),
    ]
    assert "\"'=a|b" in (tmp_path / "people.csv").read_text()
    assert retivas.summarize(tmp_path, by="visit").people == {"1": 1, "2": 1, "9": 1, "10": 1}

    run = partial(visits.command, monkeypatch, capsys)
    status, output, _ = run("summarize", tmp_path, "--by", "group")
    assert status == 0 and "0.650 (0.071), n = 2" in output and "Excluded: missing_file" in output
    assert "=a\\|b  [2J" in output
    status, _, messages = run("summarize", tmp_path, "--by", "arm")
    assert status == 2 and "Choose from: eye, subject, visit, group, camera" in messages


def test_pixels_of_two_sizes_are_never_averaged_and_each_camera_gets_a_scale(tmp_path):
    small = [{"field_diameter_px": 1500 + i, "disc_diameter_px": disc} for i, disc in enumerate((190, 200, 260, None))]
    large = {"field_diameter_px": 3000, "disc_diameter_px": 450, "crae_px": 40, "crae_um": 160, "eye": "right"}
    run_of(tmp_path, *(row | {"crae_px": 16, "crae_um": 144} for row in small), large, large | {"subject": "b"})
    found = retivas.summarize(tmp_path)
    assert [(camera.photographs, camera.microns_per_pixel) for camera in found.cameras] == [(4, 9), (2, 4)]
    assert [(row["crae_px"], row["crae_um"], row["flags"]) for row in people(tmp_path)] == [
        ("", "152.0", "mixed_pixels"),
        ("40.0", "160.0", ""),
    ]
    assert list(found.groups["All"]) == ["crae_um"] and "pixels differ in size" in found.notes[0]


def test_without_subjects_each_photograph_is_a_person(tmp_path):
    found = retivas.summarize(run_of(tmp_path, {"avr": 0.6}, {"avr": 0.7}, carried=()))
    assert [row["subject"] for row in people(tmp_path)] == ["0", "1"] and "no subject column" in found.notes[0]


def test_what_cannot_be_summarized_is_refused_and_leaves_no_table(tmp_path):
    with pytest.raises(UsageError, match="avr of 0 is '0,6'"):
        retivas.summarize(run_of(tmp_path, {"avr": "0,6"}))
    with pytest.raises(UsageError, match="over 50 different values"):
        retivas.summarize(run_of(tmp_path, *({"subject": str(n), "group": str(n)} for n in range(60))), by="group")
    assert not (tmp_path / "people.csv").exists()
