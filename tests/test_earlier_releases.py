"""An output folder that release 0.5.0 wrote opens whole, can be reviewed, and resumes with its corrections."""

import json
import shutil
from pathlib import Path

import pytest

import retivas
from retivas import store
from retivas.cohort.table import read_rows
from retivas.corrections.eye import ReviewedEye
from retivas.review import write_report
from retivas.review.editor.session import reviewing
from retivas.store.migrations import current_row

FIXTURE = Path(__file__).parent / "fixtures" / "release-0.5.0"
STORED = {row["id"]: row for row in read_rows(FIXTURE / "out")}


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "study") / "out"


@pytest.mark.parametrize("name", ["accepted", "blurred", "corrected", "rejected"])
def test_every_stored_value_is_read_and_nothing_is_measured(name, monkeypatch):
    monkeypatch.delattr("retivas.graph.forest.build_forest")
    folder = FIXTURE / "out" / STORED[name]["folder"]
    stored, analysis = json.loads((folder / "result.json").read_bytes()), store.read_analysis(folder)
    row = store.values(analysis)
    assert {column: row[column] for column in stored["values"]} == stored["values"]
    assert {column: analysis.measurements[column].note for column in stored["blank"]} == stored["blank"]
    assert row["avr_temporal"] is None and "older_result" in row["flags"]
    assert bool(analysis.measured_vessels) == (row["avr"] is not None)


def test_a_doubt_stays_with_its_measurement():
    measurements = store.read_analysis(FIXTURE / "out" / STORED["accepted"]["folder"]).measurements
    assert measurements["avr"].note == "only 75% of zone B is inside the field"
    assert measurements["vessel_density"].note == ""


def test_the_old_tables_sentences_become_codes():
    rows = {name: current_row(row) for name, row in STORED.items()}
    assert {name: (row["verdict"], row["flags"]) for name, row in rows.items()} == {
        "accepted": ("accepted", "no_scale;zone_partial"),
        "blurred": ("", rows["blurred"]["flags"]),
        "broken": ("", "unreadable_file"),
        "corrected": ("", "zone_partial"),
        "rejected": ("rejected", "rejected"),
    }
    assert rows["blurred"]["flags"].startswith("blurred")


def test_it_can_be_reviewed(out):
    assert write_report(out).is_file()
    with reviewing(out) as session:
        accepted, corrected, rejected = (
            session.open(STORED[name]["folder"])["cells"] for name in ("accepted", "corrected", "rejected")
        )
    assert (accepted["verdict"], accepted["avr"]) == ("accepted", float(STORED["accepted"]["avr"]))
    assert (rejected["verdict"], rejected["avr"]) == ("rejected", None)
    assert corrected["corrected"] and corrected["disc_x"] == float(STORED["corrected"]["disc_x"])
    assert corrected["avr"] == float(STORED["corrected"]["avr"])
    assert [row["avr"] for row in read_rows(out)] == [row["avr"] for row in STORED.values()]


def test_an_old_result_keeps_its_values_until_it_is_corrected(out):
    eye = ReviewedEye(out, STORED["accepted"]["folder"])
    assert "measured_again" not in eye.reviewed().analysis.flags
    eye.classify([0], "excluded")
    corrected = store.values(eye.reviewed().analysis)
    assert "measured_again" in corrected["flags"] and corrected["avr_temporal"] is not None


def test_it_resumes_with_its_corrections(out):
    retivas.analyze_cohort(out=out, manifest=out.parent / "manifest.csv", workers=1)
    rows = {row["id"]: row for row in read_rows(out)}
    assert (rows["rejected"]["status"], rows["rejected"]["verdict"]) == ("ungradable", "rejected")
    assert rows["corrected"]["corrected"] == "true" and "correction_waiting" not in rows["corrected"]["flags"]
    assert rows["corrected"]["disc_x"] == STORED["corrected"]["disc_x"]
    assert "acceptance_outdated" in rows["accepted"]["flags"]
    (earlier,) = (out / "earlier").iterdir()
    assert (earlier / "results.csv").read_bytes() == (FIXTURE / "out" / "results.csv").read_bytes()


def test_its_stage_by_stage_snippet_still_runs():
    from retivas.artery_vein import classify_by_network
    from retivas.fundus import prepare
    from retivas.graph import build_graph, sample_profiles, with_widths
    from retivas.images import read_photograph
    from retivas.landmarks import find_landmarks
    from retivas.model import load_model
    from retivas.quality import assess
    from retivas.segment import segment

    model = load_model("default")
    fundus = prepare(read_photograph(FIXTURE / "photos/corrected.jpg").pixels)
    found = segment(fundus, model)
    graph = build_graph(found.mask)
    graph, edges = with_widths(graph, sample_profiles(graph, fundus.pixels, found.mask, fundus.field))
    graph = classify_by_network(graph, found.artery, found.frame, found.crossing)
    assert len(graph) > 50 and assess(fundus, graph, edges, find_landmarks(fundus, model).disc).score > 0.5
