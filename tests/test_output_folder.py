"""Tables that are saved, copied, restored, damaged or left half made never pass for the truth."""

import csv
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Barrier

import cv2
import numpy as np
import pytest
import stand_in
from cached_runs import analyse, compare, new_study, rows, run
from stand_in import contents, photographs

import retivas
from retivas import UsageError, read_results, read_vessels, summarize
from retivas.cohort.jobs import Entry
from retivas.cohort.results import Run
from retivas.cohort.table import read_rows
from retivas.cohort.task import analysis_stage
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import Log
from retivas.review import write_report
from retivas.review.editor.session import reviewing
from retivas.store import table

IMAGES = {"a": ("first", "01", 1), "b": ("later", "01", 2), "c": ("other", "02", 1)}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("study"))
    analyse(folder, IMAGES, microns_per_pixel=18)
    compare(folder / "out")
    summarize(folder / "out")
    return folder


@pytest.fixture
def out(template, tmp_path):
    """A run that was compared and summarized."""
    return shutil.copytree(template, tmp_path / "study") / "out"


def again(out, **options):
    return run(manifest=out.parent / "m.csv", out=out, **{"microns_per_pixel": 18} | options)


def eye(out, name):
    return ReviewedEye(out, rows(out)[name]["folder"])


def studied(out):
    return [list(read_rows(out, name)) for name in ("changes.csv", "people.csv")]


def require_outdated(out):
    for name, command in (("changes", "compare"), ("people", "summarize")):
        with pytest.raises(UsageError, match=f"no current {name}.csv: run 'retivas {command}'"):
            read_results(out, name)


@pytest.mark.parametrize(
    "save", [lambda text: text.replace(",01,", ",1,"), lambda text: "".join(text.splitlines(True)[::2]), lambda _: ""]
)
def test_no_command_takes_a_value_from_results_csv(out, save):
    before, frame = studied(out), read_results(out)
    (out / "results.csv").write_text(saved := save((out / "results.csv").read_text()))
    compare(out)
    summarize(out)
    write_report(out)
    assert studied(out) == before and read_results(out).equals(frame)
    assert "another program had changed results.csv" in again(out).notes[0]
    assert [path.read_text() for path in out.glob("earlier/*/results.csv")] == [saved] and studied(out) == before


def test_an_edit_from_python_shows_in_the_next_thing_that_is_read(out):
    eye(out, "a").reject()
    row = read_results(out).iloc[0]
    assert row["verdict"] == "rejected" and row.isna()["avr"]
    assert not (out / "people.csv").exists()
    require_outdated(out)
    summarize(out)
    assert list(table.read_rows(out)) == list(read_rows(out))


def test_a_run_that_was_stopped_is_refused_but_can_be_watched(out):
    def stop(stage, done, total):
        if (stage, done) == ("Bringing up to date", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        again(out, microns_per_pixel=9, progress=stop)
    for command in (summarize, compare, read_results):
        with pytest.raises(UsageError, match="is unfinished: run the same 'retivas analyze' again"):
            command(out)
    assert not (out / "people.csv").exists() and not (out / "results.csv").exists()
    watched = Run(out, unfinished=True)
    assert (watched.finished, watched.total) == (False, 3)
    assert [row["microns_per_pixel"] for row in watched.rows()] == ["9.0"] * 2


def test_results_of_two_runs_are_never_taken_for_one(out):
    folder = out / rows(out)["a"]["folder"]
    backup = shutil.copytree(folder, out.parent / "backup")
    again(out, microns_per_pixel=9)
    summarize(out)
    shutil.copytree(backup, folder, dirs_exist_ok=True)
    for command in (summarize, read_results, lambda out: read_results(out, "people")):
        with pytest.raises(UsageError, match="from another run"):
            command(out)
    assert again(out, microns_per_pixel=9).measured_again == 1


def test_a_copy_without_hidden_files_knows_its_tables(out):
    before = studied(out)
    shutil.rmtree(out / ".retivas")
    assert studied(out) == before
    eye(out, "a").reject()
    again(out)
    assert not (out / "changes.csv").exists() and not (out / "people.csv").exists()
    require_outdated(out)


def test_restoring_the_corrections_outdates_the_tables(out):
    eye(out, "c").accept()
    backup = shutil.copytree(out / "corrections", out.parent / "backup")
    eye(out, "a").reject()
    compare(out)
    summarize(out)
    shutil.rmtree(out / "corrections")
    backup.rename(out / "corrections")
    require_outdated(out)
    assert [row["verdict"] for row in read_rows(out)] == ["", "", "accepted"]


def test_corrections_that_were_restored_under_an_earlier_id_are_not_passed_over(out):
    eye(out, "c").reject()
    backup = shutil.copytree(out / "corrections", out.parent / "backup")
    analyse(out.parent, {"new": "other"})
    shutil.rmtree(out / "corrections")
    backup.rename(out / "corrections")
    with pytest.raises(UsageError, match="follow their photographs"):
        read_results(out)
    assert analyse(out.parent, {"new": "other"})["new"]["verdict"] == "rejected"


def test_a_second_grading_outdates_only_what_rests_on_it(out):
    before = studied(out)
    Run(out).write_rows("kappa.csv", [["kappa"], [1]], second=True)
    Log(out, rows(out)["a"]["folder"], "Bob", second=True).add({"kind": "reject"})
    assert studied(out) == before and not (out / "kappa.csv").exists()


def test_an_editor_that_is_open_while_the_ids_change_refuses_an_edit(out):
    folder = rows(out)["a"]["folder"]
    with reviewing(out) as session:
        revision = session.open(folder)["revision"]
        analyse(out.parent, {"new": "first"}, microns_per_pixel=18)
        with pytest.raises(retivas.RetivasError, match="another id"):
            session.edit(folder, revision, ReviewedEye.reject)
    assert not list(out.glob("corrections/*/*/*/*"))


@pytest.mark.parametrize("name", ["regions.csv", "graph.npz", "result.json", "av.png", ".record.json"])
def test_a_file_that_was_zeroed_is_made_again(tmp_path, name):
    folder = analyse(new_study(tmp_path), {"a": "first"}, regions=True)["a"]["folder"]
    before, path = contents(out := tmp_path / "out"), tmp_path / "out" / folder / name
    status = path.stat()
    path.write_bytes(bytes(status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    if name in ("regions.csv", "result.json"):
        with pytest.raises(UsageError, match=f"{name} in .* is damaged"):
            read_results(out, "regions") if name == "regions.csv" else read_results(out)
    analyse(tmp_path, {"a": "first"}, regions=True)
    assert contents(out) == before


@pytest.mark.parametrize("name", ["run.json", "photographs.jsonl", "tables.json", ".retivas/run.lock"])
@pytest.mark.parametrize("content", [b"", b"[]", b"\0" * 200])
def test_a_damaged_file_of_the_run_is_named_or_harmless_and_is_repaired(out, name, content):
    before = rows(out)
    (out / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"{name} is missing or damaged") if name[0] in "rp" else nullcontext():
        assert rows(out) == before
    assert (again(out).reused, rows(out)) == (3, before)
    summarize(out)


def test_a_table_of_vessels_that_was_cut_short_is_refused_and_repaired(out):
    whole, path = read_vessels(out, "a"), out / rows(out)["a"]["folder"] / "segments.csv"
    path.write_text("".join(path.read_text().splitlines(True)[:14]))
    with pytest.raises(retivas.RetivasError, match=r"segments\.csv in .* is damaged"):
        read_vessels(out, "a")
    again(out)
    assert read_vessels(out, "a").equals(whole)


@pytest.mark.parametrize("renamed", [False, True])
def test_a_patients_name_goes_when_a_manifest_gives_ids(tmp_path, renamed):
    photos, out = new_study(tmp_path) / "photos", tmp_path / "out"
    names = {"first": "Meier 1", "later": "Meier 2", "other": "=Müller", "broken": "Meier 3"}
    for old, new in names.items():
        (photos / f"{old}.jpg").rename(photos / f"{new}.jpg")
    (tmp_path / "m.csv").write_text("image,subject,visit\nphotos/Meier 1.jpg,1,1\nphotos/Meier 2.jpg,1,2\n")
    run(manifest=tmp_path / "m.csv", out=out)
    compare(out)
    run(photos, out=out, parquet=True)
    eye(out, "=Müller.jpg").reject()
    (out / rows(out)["Meier 1.jpg"]["folder"] / "notes.txt").write_text("mine")
    run(photos, out=out, microns_per_pixel=18)
    write_report(out)
    (out / Entry("photos/Meier 3.jpg", {}).folder).mkdir(parents=True)  # as a killed run leaves it
    (out / "results.csv").write_bytes((out / "results.csv").read_bytes().replace(b",", b";"))
    if renamed:
        names["other"] = (photos / "=Müller.jpg").rename(photos / "anonymous.jpg").stem
    (tmp_path / "m.csv").write_text(
        "image,id\n" + "".join(f"photos/{n}.jpg,{id}\n" for id, n in names.items()), "utf-8"
    )

    assert "7 file name(s) that were ids are gone" in " ".join(run(manifest=tmp_path / "m.csv", out=out).notes)
    found = {path.relative_to(out): path.read_bytes() if path.is_file() else b"" for path in out.rglob("*")}
    assert not [path for path in found for name in ("Meier", "ller.jpg", "ller_jpg") if name in f"{path} {found[path]}"]
    assert rows(out)["other"]["verdict"] == "rejected" and b"mine" in found.values()
    kept = [list(csv.reader(path.read_text("utf-8").splitlines())) for path in out.glob("earlier/*/changes.csv")]
    assert [cells[:2] for _, cells in kept] == [["first", "later"]]


def test_a_blank_id_among_given_ones_is_refused(tmp_path):
    photographs(tmp_path, {"m.csv": "image,id\na.jpg,p1\nMeier.jpg,\n"})
    with pytest.raises(UsageError, match="row 3, column id"):
        run(manifest=tmp_path / "m.csv", out=tmp_path / "out")


def test_shards_start_together_where_locks_hold_for_one_node_only(tmp_path, monkeypatch):
    def shard(number):
        start.wait()
        return run(photos, out=out, shard=(number, 60), av="colour", stage=stand_in.stage).count("ok")

    photos, out = photographs(tmp_path / "photos", {f"{n}.jpg": "x" * n for n in range(1, 61)}), tmp_path / "out"
    run(photos, out=out, stage=stand_in.stage)
    monkeypatch.setattr("retivas.cohort.output.lock", lambda *_, **__: nullcontext())
    start = Barrier(60)
    with ThreadPoolExecutor(60) as nodes:
        assert list(nodes.map(shard, range(60))) == [1] * 60
    assert run(photos, out=out, av="colour", stage=stand_in.stage).reused == 60


@pytest.mark.parametrize("change", [{"microns_per_pixel": 9}, {"microns_per_pixel": "disc"}, {"protocol": "strict"}])
def test_a_new_scale_or_protocol_needs_no_analysis_and_gives_a_fresh_runs_values(out, monkeypatch, change):
    def tables(name):
        return {path: content for path, content in contents(out.parent / name).items() if path.endswith(".csv")}

    options = {"microns_per_pixel": 18} | change
    fresh = analyse(out.parent, {"a": IMAGES["a"]}, out="fresh", **options)
    monkeypatch.setattr("cached_runs._analysis", None)
    monkeypatch.setattr("retivas.pipeline.analyze", None)
    assert again(out, **options).measured_again == 1
    assert rows(out) == fresh and tables("fresh").items() <= tables("out").items()
    assert json.loads((out / "run.json").read_bytes())["settings"].items() >= options.items()


def test_an_eyes_length_and_a_cup_reach_the_analysis_and_a_new_length_needs_none(tmp_path, monkeypatch):
    def analysed(length):
        (tmp_path / "m.csv").write_text(f"image,axial_length_mm,cup_mask\nphotos/first.jpg,{length},cup.png\n")
        run(
            manifest=tmp_path / "m.csv",
            out=tmp_path / "out",
            microns_per_pixel=18,
            tables_only=True,
            stage=analysis_stage,
        )
        return next(read_rows(tmp_path / "out"))

    cup = cv2.circle(np.zeros((700, 700), np.uint8), (107, 322), 20, 255, -1)
    cv2.imwrite(new_study(tmp_path) / "cup.png", cup)
    usual = analysed(23.5)
    assert float(usual["cup_disc_ratio"]) == pytest.approx(41 / float(usual["disc_diameter_px"]), rel=0.15)
    monkeypatch.setattr("retivas.pipeline.analyze", None)
    long = analysed(27)
    assert float(long["crae_um"]) / float(usual["crae_um"]) == pytest.approx((27 - 1.82) / (23.5 - 1.82), rel=1e-4)
    assert (long["axial_length_mm"], long["avr"]) == ("27", usual["avr"])
