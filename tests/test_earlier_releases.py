"""Output folders that releases 0.5.0 and 0.6.0 wrote open whole, can be reviewed, and resume with their corrections."""

import json
import shutil
import zlib

import pytest
from cached_runs import FIXTURES, rows, run
from stand_in import contents

import retivas
from retivas import store
from retivas.cohort.table import read_rows, refresh
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import Log
from retivas.review import write_report
from retivas.review.editor.session import reviewing
from retivas.store import table

FIXTURE = FIXTURES / "release-0.5.0"
RELEASES = ["0.5.0", "0.6.0"]
each_release = pytest.mark.parametrize("out", RELEASES, indirect=True)
release_5, release_6 = (pytest.mark.parametrize("out", [release], indirect=True) for release in RELEASES)


@pytest.fixture
def out(tmp_path, request):
    return shutil.copytree(FIXTURES / f"release-{request.param}", tmp_path / "study") / "out"


def stored(out, name="results.csv"):
    return list(table.read_rows(out, name))


def holds(found, expected):
    return all(row.items() >= old.items() for row, old in zip(found, expected, strict=True))


@each_release
@pytest.mark.parametrize("hidden", [True, False])
def test_every_stored_value_is_read_and_nothing_is_measured_or_written(out, monkeypatch, hidden):
    monkeypatch.setattr("retivas.corrections.row._reviewed", None)
    if not hidden:
        shutil.rmtree(out / ".retivas")
    before = contents(out)
    assert holds(read_rows(out), stored(out))
    assert retivas.read_results(out)["avr"].dropna().tolist() == [float(r["avr"]) for r in stored(out) if r["avr"]]
    for folder in out.glob("images/*/*"):
        result, analysis = json.loads((folder / "result.json").read_bytes()), store.read_analysis(folder)
        row = store.values(analysis)
        numbers = {column: value for column, value in result["values"].items() if column not in ("flags", "notes")}
        assert {column: row[column] for column in numbers} == numbers
        assert {column: analysis.measurements[column].note for column in result["blank"]} == result["blank"]
        assert row["cup_disc_ratio"] is None and "older_result" in row["flags"]
        assert bool(analysis.measured_vessels) == (row["avr"] is not None)
    assert contents(out) == before and (out / ".retivas").exists() == hidden


@release_6
@pytest.mark.parametrize("name", ["changes", "vessel_changes", "people", "regions"])
def test_the_tables_of_a_study_open_until_an_edit_outdates_them(out, name):
    before = stored(out, f"{name}.csv")
    for _ in range(2):
        assert holds(read_rows(out, f"{name}.csv"), before) and len(retivas.read_results(out, name)) == len(before)
        with reviewing(out):
            pass
    ReviewedEye(out, rows(out)["later"]["folder"]).reject()
    if name == "regions":
        assert not any(row["value"] for row in read_rows(out, "regions.csv") if row["id"] == "later")
    else:
        assert [
            stored(place, f"{name}.csv") for place in out.glob("earlier/*") if (place / f"{name}.csv").exists()
        ] == [before]


@release_6
def test_tables_that_are_older_than_restored_corrections_are_outdated(out):
    log = Log(out, rows(out)["first"]["folder"])
    log.path.write_text(json.dumps({"format": 2, "edits": log.edits()[:1]}))
    with pytest.raises(retivas.UsageError, match=r"no current changes\.csv"):
        retivas.read_results(out, "changes")


@release_6
def test_tables_stay_current_where_only_results_csv_had_yet_to_get_an_edit(out):
    found = stored(out)
    automatic = json.loads((out / found[-1]["folder"] / "result.json").read_bytes())["values"]
    table.write_csv(
        out / "results.csv", [found[0], *(r.values() for r in found[:-1]), (found[-1] | automatic).values()]
    )
    (out / ".retivas" / "results.csv.crc32").write_text(f"[{zlib.crc32((out / 'results.csv').read_bytes())}]")
    assert rows(out)["rejected"]["verdict"] == "rejected" and len(retivas.read_results(out, "people")) == 4


@release_6
@pytest.mark.parametrize("checksum", ["", "[0]"])
def test_a_table_that_a_spreadsheet_saved_is_not_taken_for_the_list(out, checksum):
    (out / ".retivas" / "results.csv.crc32").write_text(checksum)
    (out / "results.csv").write_text((out / "results.csv").read_text().replace(",01,", ",1,").replace("true", "TRUE"))
    with pytest.raises(retivas.UsageError, match="run the same 'retivas analyze' again"):
        retivas.summarize(out)
    run(manifest=out.parent / "manifest.csv", out=out)
    assert [row["subject"] for row in read_rows(out)] == ["03", "01", "01", "02"]


@release_5
def test_the_sentences_of_release_0_5_become_codes(out):
    found = rows(out)
    assert {name: (row["verdict"], row["flags"]) for name, row in found.items()} == {
        "accepted": ("accepted", "no_scale;zone_partial"),
        "blurred": ("", found["blurred"]["flags"]),
        "broken": ("", "unreadable_file"),
        "corrected": ("", "zone_partial"),
        "rejected": ("rejected", "rejected"),
    }
    assert found["blurred"]["flags"].startswith("blurred")
    measurements = store.read_analysis(out / found["accepted"]["folder"]).measurements
    assert measurements["avr"].note == "only 75% of zone B is inside the field"
    assert measurements["vessel_density"].note == ""


@each_release
def test_it_can_be_reviewed_and_summarized_with_its_values(out):
    before = stored(out)
    assert write_report(out).is_file()
    with reviewing(out) as session:
        for row in (row for row in before if row["folder"]):
            cells = session.open(row["folder"])["cells"]
            assert [table.as_text(cells[name]) for name in ("avr", "disc_x")] == [row["avr"], row["disc_x"]]
    retivas.summarize(out)
    assert holds(stored(out), before) and holds(read_rows(out), before)


@each_release
def test_an_eye_that_is_corrected_anew_is_not_pooled_with_the_others(out):
    name = next(name for name in ("accepted", "later") if name in rows(out))
    since = refresh(out)
    ReviewedEye(out, rows(out)[name]["folder"]).place_fovea(350, 345)
    refresh(out, since)
    assert stored(out) == list(read_rows(out))
    assert "measured_again" in rows(out)[name]["flags"] and rows(out)[name]["avr_temporal"]
    with pytest.raises(retivas.UsageError, match=f"{name} was measured again .* cannot be pooled"):
        retivas.summarize(out)
    run(manifest=out.parent / "manifest.csv", out=out)
    retivas.summarize(out)
    assert float(rows(out)[name]["fovea_x"]) == 350


@each_release
def test_it_resumes_with_its_corrections(out):
    def kinds():
        return {name: [edit["kind"] for edit in Log(out, row["folder"]).standing()[0]] for name, row in edited.items()}

    table_before, edited = (out / "results.csv").read_bytes(), {n: r for n, r in rows(out).items() if r["folder"]}
    before = kinds()
    run(manifest=out.parent / "manifest.csv", out=out)
    found = rows(out)
    assert kinds() == before and sum(map(len, before.values())) >= 4
    assert (found["rejected"]["status"], found["rejected"]["verdict"]) == ("ungradable", "rejected")
    moved, accepted = ("corrected", "accepted") if "corrected" in found else ("later", "first")
    assert (found[moved]["disc_x"], found[moved]["corrected"]) == (edited[moved]["disc_x"], "true")
    assert "correction_waiting" not in found[moved]["flags"]
    assert (found[accepted]["verdict"] == "accepted") != ("acceptance_outdated" in found[accepted]["flags"])
    (earlier,) = (out / "earlier").iterdir()
    assert (earlier / "results.csv").read_bytes() == table_before and not (out / "people.csv").exists()


def test_the_stage_by_stage_snippet_of_release_0_5_still_runs():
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
