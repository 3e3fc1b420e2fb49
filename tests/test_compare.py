"""`retivas compare`: its pairs, its tables, resuming, staleness and its page."""

import io
import shutil
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import visits
from PIL import Image
from playwright.sync_api import expect
from reviewing import PATIENCE_MS, chromium, open_eye, row_of
from visits import ODD_SUBJECT, VISITS

import retivas
from retivas.cohort.workers.pool import Pool
from retivas.errors import UsageError
from retivas.review.changes import write_changes_page
from retivas.store.table import read_rows, write_rows
from retivas.study.change.measure import measure_change
from retivas.study.pairs import pairs_of
from retivas.study.registration import register
from retivas.study.subjects import Subjects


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
    for record in (out / ".retivas/pairs").rglob("*.jsonl"):
        record.write_bytes(record.read_bytes()[:-2])
    assert retivas.compare(str(out), workers=HERE).reused == 0
    assert (out / "changes.csv").read_bytes() == before


def test_a_correction_withdraws_the_tables_and_the_next_run_honours_it(out):
    retivas.summarize(out)
    page = write_changes_page(out)
    eye = open_eye(out, "wider")
    eye.classify([s for s, label in enumerate(eye.automatic.graph.label) if label == retivas.Label.ARTERY], "excluded")
    for name in ("changes.csv", "vessel_changes.csv", "people.csv"):
        assert not (out / name).exists() and len(list(out.glob(f"earlier/*/{name}"))) == 1
    assert not page.with_name("pairs.js").exists()
    assert retivas.compare(out, workers=HERE).reused == 4
    row = changes(out)["wider"]
    assert row["crae_change_pct"] == "" and row["flags"].startswith("too_few_vessels")
    assert abs(float(row["crve_change_pct"])) < 2.5

    open_eye(out, "first").reject()
    assert "1 photograph(s) are unusable" in retivas.compare(out, workers=HERE).notes[0]
    assert {row["baseline"] for row in changes(out).values()} == {"wider", "=odd 1"}


def test_a_correction_made_during_the_run_is_in_its_result(out):
    waiting = [open_eye(out, "again")]
    retivas.compare(out, workers=HERE, progress=lambda *_: waiting and waiting.pop().reject())
    assert (changes(out)["again"]["status"], changes(out)["again"]["flags"]) == ("ungradable", "rejected")


def test_only_an_analysis_that_changes_the_table_withdraws_the_changes(out):
    manifest = out.parent / "manifest.csv"
    retivas.analyze_cohort(out=out, manifest=manifest, workers=HERE)
    assert (out / "changes.csv").exists()
    manifest.write_text(manifest.read_text(encoding="utf-8").replace("007,left,2,", "007,left,20,"), encoding="utf-8")
    retivas.analyze_cohort(out=out, manifest=manifest, workers=HERE)
    assert not (out / "changes.csv").exists()
    retivas.compare(out, workers=HERE)
    assert float(changes(out)["first"]["crae_change_pct"]) == pytest.approx(-9, abs=2.5)


@pytest.mark.parametrize("name", ["graph.npz", "field.png", "result.json"])
def test_a_damaged_file_costs_one_pair_until_it_is_mended(out, name):
    path = out / row_of(out, "again")["folder"] / name
    content = path.read_bytes()
    shutil.rmtree(out / ".retivas/pairs")
    path.write_bytes(content[:100])
    assert retivas.compare(out, workers=HERE).failed == 1
    assert changes(out)["again"]["status"] == "ungradable" and name in changes(out)["again"]["reason"]
    path.write_bytes(content)
    assert retivas.compare(out, workers=HERE).reused == 4 and changes(out)["again"]["status"] == "ok"


def test_nobody_elses_table_is_lost(out, run):
    (out / "changes.csv").write_text("my notes")
    retivas.compare(out, workers=HERE)
    assert [path.read_text() for path in out.glob("earlier/*/changes.csv")] == ["my notes"]
    (out / "people.csv").write_text("my people")
    status, _, messages = run("summarize", out)
    assert status == 2 and "people.csv, which retivas did not write" in messages
    open_eye(out, "first").reject()
    assert (out / "people.csv").read_text() == "my people"


def test_wrong_calls_name_their_cause(out, run, tmp_path):
    assert "is not an output folder" in run("compare", tmp_path / "none")[2] and not (tmp_path / "none").exists()
    for graph in out.rglob("graph.npz"):
        graph.unlink()
    with pytest.raises(UsageError, match="without --tables-only"):
        retivas.compare(out, workers=HERE)
    table = out / "results.csv"
    table.write_text(table.read_text(encoding="utf-8").replace(",subject,", ",person,"), encoding="utf-8")
    status, _, messages = run("compare", out)
    assert status == 2 and "subject, eye and visit" in messages


def test_a_run_of_release_0_5_can_be_compared_and_summarized(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "fixtures/release-0.5.0/out", tmp_path / "out")
    (out / "results.csv").write_bytes((out / "results.csv").read_bytes().replace(b",site", b",Subject"))
    retivas.compare(out, workers=HERE)
    # The baseline is the corrected photograph flipped from top to bottom.
    assert [row["status"] for row in changes(out).values()] == ["ungradable", "ungradable", "unmatched"]
    findings = open_eye(out, "accepted").automatic.findings
    assert measure_change(register(findings, findings)).estimates["crae"].pct_sd > 4
    assert retivas.summarize(out).excluded.total() == 3


@pytest.mark.parametrize(
    "order",
    [
        ["-1", "1.5", "2", "10", ""],
        ["2019-12-31", "2020-01-02T08:00", "2020-01-02T10:00+01:00", "2020-11-01"],
        ["10", "2", "baseline"],
    ],
)
def test_visits_sort_as_numbers_or_dates_where_all_are(tmp_path, order):
    header = ["id", "status", "reason", "notes", "folder", "eye", "corrected", "subject", "visit"]
    (tmp_path / ".retivas").mkdir()
    write_rows(tmp_path, "results.csv", [header, *([v, "ok", "", "", "", "", "", "s", v] for v in reversed(order))])
    subjects = Subjects(tmp_path)
    assert [[row["visit"] for row in rows] for _, rows in subjects.grouped()] == [order]
    assert bool(subjects.sorted_as_text) == ("baseline" in order)


def test_a_photograph_of_unknown_side_is_tried_against_both_eyes():
    def paired(*photographs):
        rows = [{"id": id, "eye": eye, "status": status} for id, (eye, status) in enumerate(photographs)]
        pairs, left_out = pairs_of(Path(), rows)
        return [([row["id"] for row in pair.baselines], pair.follow_up["id"]) for pair in pairs], left_out

    assert paired(("", "ok"), ("left", "ok"), ("right", "ok"), ("", "ok")) == ([([1, 2], 3)], 1)
    assert paired(("left", "ungradable"), ("", "ok"), ("", "ok")) == ([([1], 2)], 1)


def test_the_page_shows_each_pair_aligned_and_says_when_it_is_out_of_date(out):
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or faults.append(sent))
        page.goto(write_changes_page(out).as_uri())
        expect(page.locator("#counts")).to_have_text("5 pairs: 3 ok, 1 unmatched, 1 ungradable")
        expect(page.locator("#stage svg g")).to_have_count(12)
        expect(page.locator("#changes td").nth(1)).to_contain_text(
            f"+{float(changes(out)['wider']['crae_change_pct']):.1f}%"
        )

        page.uncheck("#colours")
        vessels = []
        for button in ("#show-baseline", "#show-follow-up"):
            page.click(button)
            green = np.array(Image.open(io.BytesIO(page.locator("#stage").screenshot())))[100:-100, 100:-100, 1]
            vessels.append((green > 40) & (green < 90))
        assert (vessels[0] & vessels[1]).sum() / vessels[0].sum() > 0.85 and vessels[1].sum() > vessels[0].sum()
        page.click("#flicker")
        expect(page.locator("#caption")).to_have_text("Baseline: first")

        page.fill("#search", "眼")
        page.reload()
        expect(page.locator("#title")).to_have_text(f"{ODD_SUBJECT}, left eye")
        page.fill("#search", "stranger")
        expect(page.locator("#reason")).to_contain_text("unmatched")
        open_eye(out, next(iter(VISITS))).accept()
        page.reload()
        expect(page.locator("#fault")).to_contain_text("out of date")
        assert not faults
