"""`retivas compare`: its pairs, its tables, resuming and staleness."""

import shutil
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import visits
from reviewing import open_eye, row_of
from visits import ODD_SUBJECT, analysed, grey, run_of

import retivas
from retivas.cohort.results import Run
from retivas.cohort.table import read_rows
from retivas.cohort.workers.pool import Pool
from retivas.errors import UsageError
from retivas.study.change import read_eyes
from retivas.study.change.measure import Change
from retivas.study.registration import register

FIXTURES = Path(__file__).parent / "fixtures"
WIDER = {"arteries": 1.1, "degrees": 7, "shift": 30j}


class Here(Executor):
    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


HERE = Pool(Here(), lambda function, argument, timeout: function(argument))
"""A pool that starts no process."""


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return visits.fresh_run(tmp_path, tmp_path_factory)


@pytest.fixture
def run(monkeypatch, capsys):
    return partial(visits.command, monkeypatch, capsys)


def changes(out):
    return {row["follow_up"]: row for row in read_rows(out, "changes.csv")}


def test_each_later_photograph_is_compared_with_its_eyes_first(out):
    rows = changes(out)
    assert [(row["baseline"], id, row["status"]) for id, row in rows.items()] == [
        ("first", "wider", "ok"),
        ("first", "again", "ok"),
        ("first", "stranger", "unmatched"),
        ("first", "broken", "ungradable"),
        ("=odd 1", "=odd 0", "ok"),
    ]
    assert float(rows["wider"]["crae_change_pct"]) == pytest.approx(10, abs=2.5)
    assert float(rows["again"]["crae_change_pct"]) == pytest.approx(0, abs=1.5)
    assert float(rows["=odd 0"]["crve_change_pct"]) == 0 < float(rows["=odd 0"]["crve_change_pct_sd"])
    assert float(rows["wider"]["rotation_deg"]) == pytest.approx(7, abs=0.2)
    assert (rows["wider"]["subject"], rows["=odd 0"]["subject"]) == ("007", ODD_SUBJECT)
    assert "\n'=odd 1,'=odd 0," in (out / "changes.csv").read_text(encoding="utf-8")
    for id in ("stranger", "broken"):
        assert rows[id]["reason"] and not any(cell for name, cell in rows[id].items() if "change" in name)
    vessels = [row for row in read_rows(out, "vessel_changes.csv") if row["follow_up"] == "wider"]
    assert sorted((row["class"], float(row["width_change_pct"]) > 5) for row in vessels) == [
        *[("artery", True)] * 6,
        *[("vein", False)] * 6,
    ]


def test_a_second_run_reuses_every_pair_and_needs_no_photograph(out, run):
    before = (out / "changes.csv").read_bytes()
    for photograph in out.parent.glob("*.png"):
        photograph.unlink()
    status, _, messages = run("compare", out)
    assert status == 0 and "5 pair(s): 3 ok, 1 unmatched, 1 ungradable\n5 already done" in messages
    for record in (out / ".retivas/eyes").glob("*/*.jsonl"):
        record.write_bytes(record.read_bytes()[:-2])
    assert retivas.compare(str(out), workers=HERE).reused == 0
    assert (out / "changes.csv").read_bytes() == before


def test_a_correction_withdraws_the_tables_and_the_next_run_honours_it(out):
    retivas.summarize(out)
    eye = open_eye(out, "wider")
    eye.classify([s for s, label in enumerate(eye.automatic.graph.label) if label == retivas.Label.ARTERY], "excluded")
    for name in ("changes", "vessel_changes", "trends", "people"):
        with pytest.raises(UsageError, match=f"no current {name}.csv"):
            retivas.read_results(out, name)
    assert retivas.compare(out, workers=HERE).reused == 1
    row = changes(out)["wider"]
    assert row["crae_change_pct"] == "" and row["flags"].startswith("too_few_vessels")
    assert abs(float(row["crve_change_pct"])) < 2.5

    open_eye(out, "first").reject()
    assert "2 photograph(s) ('fellow', 'first') are in no pair" in retivas.compare(out, workers=HERE).notes[0]
    assert {row["baseline"] for row in changes(out).values()} == {"wider", "=odd 1"}


def test_a_correction_made_during_the_run_is_in_its_result(out):
    waiting = [open_eye(out, "again")]
    retivas.compare(out, workers=HERE, progress=lambda *_: waiting and waiting.pop().reject())
    assert (changes(out)["again"]["status"], changes(out)["again"]["flags"]) == ("ungradable", "rejected")


def test_only_an_analysis_that_changes_the_table_withdraws_the_changes(out):
    manifest = out.parent / "manifest.csv"
    retivas.analyze_cohort(out=out, manifest=manifest, workers=HERE)
    assert (out / "changes.csv").exists()
    manifest.write_text(manifest.read_text(encoding="utf-8").replace("2012-03-01", "2032-03-01"), encoding="utf-8")
    retivas.analyze_cohort(out=out, manifest=manifest, workers=HERE)
    assert not (out / "changes.csv").exists()
    retivas.compare(out, workers=HERE)
    assert float(changes(out)["first"]["crae_change_pct"]) == pytest.approx(-9, abs=2.5)


@pytest.mark.parametrize("name", ["graph.npz", "field.png"])
def test_a_damaged_file_costs_one_pair_until_it_is_mended(out, name):
    path = out / row_of(out, "again")["folder"] / name
    content = path.read_bytes()
    shutil.rmtree(out / ".retivas/eyes")
    path.write_bytes(content[:100])
    assert retivas.compare(out, workers=HERE).failed == 1
    assert changes(out)["again"]["status"] == "ungradable" and name in changes(out)["again"]["reason"]
    path.write_bytes(content)
    assert retivas.compare(out, workers=HERE).reused == 1 and changes(out)["again"]["status"] == "ok"


def test_nobody_elses_table_is_lost(out, run):
    (out / "changes.csv").write_text("my notes")
    retivas.compare(out, workers=HERE)
    assert [path.read_text() for path in out.glob("earlier/*/changes.csv")] == ["my notes"]
    (out / "people.csv").write_text("my people")
    status, _, messages = run("summarize", out)
    assert status == 2 and "people.csv, which retivas did not write" in messages
    open_eye(out, "first").reject()
    assert (out / "people.csv").read_text() == "my people"


def test_a_results_csv_that_a_spreadsheet_saved_changes_nothing(out):
    before, table = (out / "changes.csv").read_bytes(), out / "results.csv"
    table.write_bytes(b"\n".join(table.read_bytes().replace(b",007,", b",7,").splitlines()[:-2]))
    shutil.rmtree(out / ".retivas/eyes")
    with pytest.raises(UsageError, match="run it again"):
        list(read_eyes(Run(out)))
    retivas.compare(out, workers=HERE)
    assert (out / "changes.csv").read_bytes() == before
    assert len(retivas.read_results(out)) == retivas.summarize(out).flow["photographs"] == 8


def test_wrong_calls_name_their_cause(out, run, tmp_path):
    assert "not an output folder" in run("compare", tmp_path / "none")[2] and not (tmp_path / "none").exists()
    for graph in out.rglob("graph.npz"):
        graph.unlink()
    with pytest.raises(UsageError, match="without --tables-only"):
        retivas.compare(out, workers=HERE)
    status, _, messages = run("compare", shutil.copytree(FIXTURES / "release-0.5.0/out", tmp_path / "nobody"))
    assert status == 2 and "subject, eye and date" in messages


def test_the_tables_of_release_0_6_open_and_its_run_can_be_compared_again(tmp_path):
    out = shutil.copytree(FIXTURES / "release-0.6.0/out", tmp_path / "out")
    old = {name: retivas.read_results(out, name) for name in ("changes", "vessel_changes", "people")}
    assert all(len(table) and set(table["format"]) == {1} for table in old.values())
    retivas.compare(out, workers=HERE)
    retivas.summarize(out)
    changes, people = (retivas.read_results(out, name) for name in ("changes", "people"))
    assert list(changes.status) == list(old["changes"].status) and set(old["people"]) < set(people)
    assert list(changes.crve_change_pct) == pytest.approx(list(old["changes"].crve_change_pct), abs=1, nan_ok=True)
    assert list(people.avr.fillna(0)) == pytest.approx(list(old["people"].avr.fillna(0)))


def test_the_widths_of_release_0_5_get_a_wider_uncertainty(tmp_path):
    findings = open_eye(
        shutil.copytree(FIXTURES / "release-0.5.0/out", tmp_path / "out"), "accepted"
    ).automatic.findings
    assert Change(register(findings, findings)).estimates["crae"].pct_sd > 4


def test_an_eye_has_a_trend_over_its_dates_and_its_levels_for_the_page(out):
    trends = retivas.read_results(out, "trends").set_index("subject")
    assert list(trends.loc["007", ["eye", "n_visits", "baseline"]]) == ["left", 3, "first"]
    assert trends.years["007"] == pytest.approx(8, abs=0.01)
    # Arteries were 0, 10 and 0% wider after 0, 7 and 8 years, so they scatter about their line.
    assert trends.crae_pct_per_year["007"] == pytest.approx(0.5, abs=0.25)
    assert trends.crve_pct_per_year["007"] == pytest.approx(0, abs=0.2)
    assert trends.crae_pct_per_year_sd["007"] > 1.5 * trends.crve_pct_per_year_sd["007"]
    assert float(changes(out)["=odd 0"]["years"]) == pytest.approx(62 / 365.25, abs=1e-4)
    first, wider, *_ = next(read_eyes(Run(out)))["visits"]
    assert (first["status"], first["crae_pct"], first["pair"]) == ("baseline", 0, None)
    assert wider["crae_pct"] == pytest.approx(10, abs=2.5) and len(wider["pair"]["vessels"]) == 12


def compared(folder, *photographs):
    notes = retivas.compare(run_of(folder, *photographs), workers=HERE).notes
    return changes(folder), " ".join(notes)


@pytest.mark.parametrize("names", [("baseline", "6 months"), ("V2", "V10"), ("11.2023", "05.2024")])
def test_the_sign_of_a_change_follows_the_true_order(tmp_path, names):
    later, earlier = ({"date": "", "visit": name} for name in names[::-1])
    rows, _ = compared(tmp_path, ("a", analysed(0, **WIDER), later), ("b", analysed(0), earlier))
    assert float(rows["a"]["crae_change_pct"]) == pytest.approx(10, abs=2.5)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (({"visit": ""}, {"visit": "2"}), "one is blank"),
        (({"date": "05/03/2024"}, {"date": "04/06/2024"}), "ambiguous"),
        (({"Time point": "late"}, {"Time point": "early"}), "If that is in 'Time point', rename"),
    ],
)
def test_an_order_that_is_not_known_is_refused(tmp_path, cells, message):
    out = run_of(tmp_path, *((id, analysed(0), {"date": ""} | own) for id, own in zip("ab", cells, strict=True)))
    with pytest.raises(UsageError, match=message):
        retivas.compare(out, workers=HERE)


def test_a_misfiled_first_photograph_is_named_and_costs_no_other(tmp_path):
    right = [(id, analysed(0, **drawn), {}) for id, drawn in (("b", {}), ("c", WIDER), ("d", {}))]
    swapped = ("e", analysed(2), {}), ("f", analysed(2), {"eye": "right"})
    rows, notes = compared(tmp_path, ("a", analysed(1), {}), *right, *swapped, ("g", analysed(0), {"subject": "typo"}))
    assert [(row["baseline"], id, row["status"], row["flags"]) for id, row in rows.items() if id in "ae"] == [
        ("b", "a", "unmatched", "odd_one_out"),
        ("b", "e", "unmatched", "odd_one_out"),
    ]
    assert rows["a"]["reason"].startswith("a is the odd one out") and "shows the right eye" in rows["e"]["reason"]
    assert float(rows["c"]["crae_change_pct"]) == pytest.approx(10, abs=2.5) and rows["d"]["status"] == "ok"
    assert "2 photograph(s) ('a', 'e') do not show the eye" in notes and "('f', 'g') are in no pair" in notes
    assert [row["id"] for row in read_rows(tmp_path, "unpaired.csv")] == ["f", "g"]
    assert [row["n_visits"] for row in read_rows(tmp_path, "trends.csv")] == ["3"]


@pytest.mark.parametrize("fault", ["blurred", "grey"])
def test_a_poor_first_photograph_is_passed_over(tmp_path, fault):
    first = analysed(0)
    quality = replace(first.findings.quality, signs=first.findings.quality.signs | {"blur_px": 8.0})
    poor = grey(first) if fault == "grey" else replace(first, findings=replace(first.findings, quality=quality))
    rows, notes = compared(tmp_path, ("a", poor, {}), ("b", first, {}), ("c", analysed(0, **WIDER), {}))
    assert rows["a"]["status"] == "ungradable" and "('a') came first, but could not be a baseline" in notes
    assert rows["c"]["baseline"] == "b" and float(rows["c"]["crae_change_pct"]) == pytest.approx(10, abs=2.5)
    (trend,) = read_rows(tmp_path, "trends.csv")
    assert float(trend["crae_pct_per_year"]) == pytest.approx(float(rows["c"]["crae_change_pct"]), abs=0.02)


def test_a_photograph_of_unknown_side_joins_the_eye_that_it_matches(tmp_path):
    sides = [("a", 2, ""), ("b", 0, "left"), ("c", 2, "right"), ("d", 0, ""), ("e", 1, "")]
    rows, _ = compared(tmp_path, *((id, analysed(seed), {"eye": eye}) for id, seed, eye in sides))
    found = {id: (row["baseline"], row["status"], row["eye"]) for id, row in rows.items()}
    assert found == {"c": ("a", "ok", "right"), "d": ("b", "ok", "left"), "e": ("b", "unmatched", "")}


def test_a_change_of_camera_is_flagged_by_name_or_by_the_photograph_and_sets_the_scales(tmp_path):
    zoomed = analysed(0, arteries=1.1, zoom=1.3, degrees=9, shift=60 + 20j)
    cameras = [("a", analysed(0), "One"), ("b", analysed(0), "one"), ("c", analysed(0), "Two"), ("d", zoomed, "One")]
    # The discs are drawn alike, but that of the larger photograph is said to be a fifth larger than it is.
    cells = [{"camera": camera, "disc_diameter_px": 124 * (1.56 if id == "d" else 1)} for id, _, camera in cameras]
    out = run_of(tmp_path, *((id, analysis, own) for (id, analysis, _), own in zip(cameras, cells, strict=True)))
    scales = retivas.summarize(out).cameras
    notes, rows = " ".join(retivas.compare(out, workers=HERE).notes), changes(out)
    assert ["camera_changed" in rows[id]["flags"] for id in "bcd"] == [False, True, True]
    assert float(rows["c"]["crve_change_pct_sd"]) > 1.5 * float(rows["b"]["crve_change_pct_sd"])
    assert (
        "cannot be told apart from time" in notes and "camera_confounded" in next(read_rows(out, "trends.csv"))["flags"]
    )
    by_size = [camera.microns_per_pixel for camera in sorted(scales, key=lambda camera: camera.field_diameter_px)]
    assert by_size == pytest.approx([1800 / 124, 1800 / 124, 1800 / 124 / 1.3], rel=0.01)
    assert retivas.summarize(out).cameras == scales
