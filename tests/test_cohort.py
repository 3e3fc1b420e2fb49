"""Inputs, ids, resuming and the table, with a stand-in for the analysis."""

import csv
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet
import pytest
import stand_in
from hypothesis import given, strategies
from stand_in import called, contents, photographs

import retivas
from retivas.cohort import run
from retivas.cohort.inputs.search import find_photographs
from retivas.cohort.jobs import Entry
from retivas.cohort.table import refresh
from retivas.core.columns import COLUMNS
from retivas.corrections.log import Log
from retivas.errors import UsageError
from retivas.io.escaping import escape, unescape
from retivas.store.records import Record, read_record
from retivas.store.runs import read_run
from retivas.store.table import read_rows

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs names or links that Windows does not allow")


@pytest.fixture(scope="module")
def executor():
    """One worker for the whole module, which saves starting one for each run."""
    with ThreadPoolExecutor(1) as threads:
        yield threads


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def analyse(out, executor):
    def analyse(inputs=(), **options):
        return retivas.analyze_cohort(inputs, **{"out": out, "workers": executor, "stage": stand_in.stage} | options)

    return analyse


@pytest.fixture
def photos(tmp_path):
    return photographs(tmp_path / "photos", {"a.jpg": "x", "b.jpg": "xx", "c.jpg": "xxx"})


def rows(out):
    return {row["id"]: row for row in read_rows(out)}


def earlier_tables(out):
    return [rows(folder) for folder in out.glob("earlier/*")]


def ids(*inputs):
    return sorted(entry.id for entry in find_photographs(inputs)[0])


def test_only_photographs_are_found(tmp_path):
    names = ["1.2.3.png", "1.2.4.png", "a.JPG", "a.png", "sub/a.png", "im.ppm.gz", "broken.dcm"]
    clutter = ["Thumbs.db", ".DS_Store", "._a.jpg", "notes.txt", ".git/a.png", "raw.CR2"]
    photographs(tmp_path, dict.fromkeys(names + clutter, "x") | dict.fromkeys(["IM01", "DICOMDIR"], " " * 128 + "DICM"))
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    entries, passed_over = find_photographs([tmp_path])
    assert sorted(entry.id for entry in entries) == sorted([*names, "IM01"])
    assert passed_over == {".txt": 1, ".cr2": 1}


def test_several_inputs_are_led_by_what_tells_them_apart(tmp_path):
    photographs(tmp_path, dict.fromkeys(["x/left/1.jpg", "x/right/1.jpg", "y/left/1.jpg", "y/left/2.jpg"], "x"))
    assert ids(tmp_path / "x/left/1.jpg") == ["1.jpg"]
    assert ids(tmp_path / "x/right", tmp_path / "y/left") == ["left/1.jpg", "left/2.jpg", "right/1.jpg"]
    assert ids(tmp_path / "x/left", tmp_path / "y/left") == ["x/left/1.jpg", "y/left/1.jpg", "y/left/2.jpg"]
    assert ids(tmp_path / "x/left/1.jpg", tmp_path / "x/right/1.jpg") == ["left/1.jpg", "right/1.jpg"]
    assert ids(tmp_path / "y", tmp_path / "y/../y", tmp_path / "y/left") == ["y/left/1.jpg", "y/left/2.jpg"]


def test_folders_are_safe_readable_and_distinct():
    names = [
        "a.jpg",
        "A.jpg",
        "a_jpg",
        "a/jpg",
        "CON",
        "nul.txt",
        "眼底",
        "视网膜",
        "é",
        "e\u0301",
        "x" * 999,
        "..",
        "a ",
    ]
    folders = [Entry(name, {}).folder for name in names]
    assert len({folder.lower() for folder in folders}) == len(names)
    assert all(folder.isascii() and len(folder) < 100 and not set(folder) & set('. \\:*?"<>|') for folder in folders)
    assert Entry("site 2/Müller.jpg", {}).folder == "images/84/site_2_Muller_jpg-57561d969982"


@given(strategies.text("'=+-@\t\r 1.,ea"))
def test_escaping_has_an_inverse(text):
    assert unescape(escape(text)) == text


def test_formulas_stay_text_and_numbers_stay_exact():
    assert [escape(text) for text in ("=1+1", "-1+1", "@a", "+cmd", " =1", "'=1")] == [
        *("'=1+1", "'-1+1", "'@a", "'+cmd", "' =1", "''=1")
    ]
    assert all(escape(text) == text for text in ("007", "-3.25", "+1,5", "-1e-05", "a-b", "'tis", ""))


@posix_only
def test_the_table_has_a_sorted_row_for_each_input(tmp_path, out, analyse):
    words = {"=1+1.jpg": "x", "<b> é 眼.jpg": "xx", "bad.jpg": "bad", "soft.jpg": "blurred", "a\nb.jpg": "xxx"}
    folder = photographs(tmp_path / "photos", words)
    os.mkfifo(folder / "pipe.jpg")
    (folder / "link.jpg").symlink_to("nowhere")
    summary = analyse(folder)
    table = rows(out)
    assert list(table) == sorted([*words, "pipe.jpg", "link.jpg"])
    assert list(table["bad.jpg"]) == list(COLUMNS)
    assert {name: row["reason"] for name, row in table.items() if row["status"] == "failed"} == {
        "bad.jpg": "the image is truncated or damaged",
        "pipe.jpg": "the photograph is not a regular file",
        "link.jpg": "the photograph is missing",
    }
    assert table["bad.jpg"]["folder"] == table["bad.jpg"]["crae_px"] == ""
    assert [table["=1+1.jpg"][name] for name in ("crae_px", "disc_x", "corrected")] == ["1", "-1.5", "false"]
    assert "\n'=1+1.jpg,ok," in (out / "results.csv").read_text()
    assert json.loads((out / table["=1+1.jpg"]["folder"] / "result.json").read_bytes())["id"] == "=1+1.jpg"
    assert [summary.count(status) for status in ("ok", "ungradable", "failed")] == [3, 1, 3]
    assert [row["name"] for row in read_rows(out, "data_dictionary.csv")] == list(COLUMNS)


def test_a_name_that_is_not_utf8_gets_a_row(photos, out, analyse):
    try:
        (photos / os.fsdecode(b"caf\xe9.jpg")).write_text("x")
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    analyse(photos)
    assert rows(out)["caf\\xe9.jpg"]["status"] == "ok"


def test_outputs_inside_the_input_are_not_photographs(photos, analyse):
    for name in ("first", "second", "first", "."):
        analyse(photos, out=photos / name)
        assert list(rows(photos / name)) == ["a.jpg", "b.jpg", "c.jpg"]
    assert analyse(photos, out=photos).reused == 3


def test_resuming_skips_what_is_done_and_retries_failures(photos, out, analyse):
    (photos / "b.jpg").write_text("bad")
    analyse(photos)
    before = contents(out)
    assert called(photos) == ["a.jpg", "b.jpg", "c.jpg"]
    summary = analyse(photos)
    assert (called(photos), summary.reused, summary.notes, contents(out)) == (["b.jpg"], 2, (), before)


def test_content_decides_what_is_outdated_and_not_time(photos, out, analyse, tmp_path):
    analyse(photos)
    moved = shutil.copytree(photos, tmp_path / "moved")
    called(moved)
    assert (analyse(moved).reused, called(moved)) == (3, [])
    status = (moved / "c.jpg").stat()
    (moved / "new").write_text("bad")
    (moved / "new").replace(moved / "c.jpg")
    os.utime(moved / "c.jpg", ns=(status.st_atime_ns, status.st_mtime_ns))
    folder = out / rows(out)["c.jpg"]["folder"]
    analyse(moved)
    assert (called(moved), rows(out)["c.jpg"]["status"], folder.exists()) == (["c.jpg"], "failed", False)
    assert [table["c.jpg"]["crae_px"] for table in earlier_tables(out)] == ["3"]


def test_a_photograph_that_changes_while_it_is_read_fails(photos, out, analyse):
    (photos / "a.jpg").write_text("grow")
    analyse(photos)
    assert rows(out)["a.jpg"]["reason"] == "the file changed while it was being analysed"


def test_a_drive_that_is_away_costs_no_results(photos, out, analyse, tmp_path):
    manifest = tmp_path / "m.csv"
    manifest.write_text("image\nphotos/a.jpg\n")
    analyse(manifest=manifest)
    away = photos.rename(tmp_path / "away")
    assert analyse(manifest=manifest).count("failed") == 1
    assert rows(out)["photos/a.jpg"]["folder"] == rows(out)["photos/a.jpg"]["crae_px"] == ""
    away.rename(photos)
    assert analyse(manifest=manifest).reused == 1


def test_a_changed_row_or_mask_is_redone_and_a_carried_cell_is_not(photos, out, analyse):
    manifest, mask = photos / "m.csv", photos / "mask.png"
    mask.write_text("one")
    text = "image,microns_per_pixel,vessel_mask,age\na.jpg,{},,50\nb.jpg,,mask.png,60\nc.jpg,9,,{}\n"
    manifest.write_text(text.format(6, 70))
    analyse(manifest=manifest, microns_per_pixel=5)
    called(photos)
    manifest.write_text(text.format(7, 71))
    mask.write_text("other")
    assert analyse(manifest=manifest, microns_per_pixel=5).replaced == 2
    assert called(photos) == ["a.jpg", "b.jpg"]
    table = [(row["microns_per_pixel"], row["age"]) for row in read_rows(out)]
    assert table == [("7.0", "50"), ("5.0", "60"), ("9.0", "71")]


@pytest.mark.parametrize("change", [{"av": "colour"}, {"microns_per_pixel": 6}, {"model": "another"}])
def test_a_changed_setting_redoes_all_and_keeps_the_earlier_table(photos, out, analyse, tmp_path, change):
    if "model" in change:
        change = {"model": tmp_path / "another.onnx"}
        # One more field, the documentation string, makes another valid model.
        change["model"].write_bytes(run.load_model().path.read_bytes() + b"\x32\x01x")
    analyse(photos)
    before = rows(out)
    summary = analyse(photos, **change)
    assert (summary.replaced, earlier_tables(out)) == (3, [before])
    assert "changed" in summary.notes[0]
    analyse(photos, out=tmp_path / "fresh", **change)
    assert {k: v for k, v in contents(out).items() if not k.startswith("earlier")} == contents(tmp_path / "fresh")


def test_pictures_are_added_on_request_and_never_taken_away(photos, out, analyse):
    def names(**options):
        analyse(photos / "a.jpg", **options)
        return len(called(photos)), sorted(path.name for path in out.glob("images/*/*/*.png"))

    assert names(tables_only=True) == (1, [])
    assert names() == (1, ["av.png", "vessels.png"])
    assert names(tables_only=True) == (0, ["av.png", "vessels.png"])
    assert names(tables_only=True, probability=True) == (1, ["av.png", "probability.png", "vessels.png"])
    next(out.glob("images/*/*/av.png")).unlink()
    assert names() == (1, ["av.png", "probability.png", "vessels.png"])
    next(out.glob("images/*/*/av.png")).write_text("")
    assert names(tables_only=True) == (1, ["av.png", "probability.png", "vessels.png"])
    assert names(tables_only=True, av="colour") == (1, [])


def test_results_that_leave_the_table_are_kept_and_announced(photos, out, analyse):
    analyse(photos)
    before = rows(out)
    summary = analyse(photos / "a.jpg")
    assert (list(rows(out)), earlier_tables(out)) == (["a.jpg"], [before])
    assert summary.notes[0].startswith("2 earlier result(s) are not among this run's inputs")
    assert (analyse(photos).reused, rows(out)) == (3, before)


def test_other_peoples_files_survive(photos, out, analyse):
    analyse(photos)
    a, b = (out / rows(out)[name]["folder"] for name in ("a.jpg", "b.jpg"))
    theirs = [a / "notes.txt", b / "notes.txt", a / "vessels.png", a / "probability.png", out / "corrections" / "x"]
    theirs += [out / "results.csv", out / "results.parquet"]
    for number, path in enumerate(theirs):
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"theirs {number}")
    photographs(photos, {"a.jpg": "changed", "b.jpg": "bad"})
    analyse(photos, probability=True)
    assert {f"theirs {number}".encode() for number in range(len(theirs))} <= set(contents(out).values())
    assert (a / "vessels.png").read_text() == "vessels.png of changed"
    assert [path.name for path in b.iterdir()] == ["notes.txt"]
    with pytest.raises(UsageError, match=r"results\.parquet, which retivas did not write"):
        analyse(photos, parquet=True)


@pytest.mark.parametrize("name", ["results.csv", "run.json", "images/a.jpg", "report/index.html"])
def test_a_strangers_folder_is_refused(photos, out, analyse, name):
    photographs(out, {name: "theirs"})
    for _ in range(2):
        with pytest.raises(UsageError, match="which retivas did not write"):
            analyse(photos)
    assert contents(out) == {name: b"theirs"}


def test_a_run_cannot_overwrite_its_own_input(photos, out, analyse):
    analyse(photos)
    (photos / "m.csv").write_text(f"image,vessel_mask\na.jpg,{out / rows(out)['a.jpg']['folder']}/vessels.png\n")
    with pytest.raises(UsageError, match="where results go"):
        analyse(manifest=photos / "m.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"microns_per_pixel": 0.006}, "implausible.*write 6"),
        ({"microns_per_pixel": float("nan")}, "implausible"),
        ({"shard": (3, 2)}, "no shard 3/2"),
        ({"workers": 0}, "workers must be"),
        ({"timeout": 0}, "timeout must be"),
        ({"av": "color"}, "av must be"),
        ({"model": "nothing.onnx"}, "no model"),
        ({"inputs": "nowhere"}, "no file or folder"),
        ({"inputs": ()}, "give photographs"),
    ],
)
def test_a_wrong_call_writes_nothing(photos, out, analyse, options, message):
    with pytest.raises(UsageError, match=message):
        analyse(**{"inputs": photos} | options)
    assert not out.exists()


@pytest.mark.parametrize("numbers", [(1, 2), (0, 1)])
def test_shards_share_the_work_and_a_last_run_gathers_it(photos, out, analyse, tmp_path, numbers):
    assert sorted(analyse(photos, shard=(number, 2)).count("ok") for number in numbers) == [1, 2]
    assert called(photos) == ["a.jpg", "b.jpg", "c.jpg"]
    assert not (out / "results.csv").exists()
    assert (analyse(photos).reused, called(photos)) == (3, [])
    analyse(photos, out=tmp_path / "whole")
    assert contents(out) == contents(tmp_path / "whole")


def test_only_an_edited_row_is_made_again_and_every_table_follows(photos, out, analyse, monkeypatch):
    folder = Entry("008", {}).folder
    with (photos / "m.csv").open("w", newline="") as file:
        lines = [["image", "id", "said"], ["a.jpg", "007", '"two\n008,lines"'], ["b.jpg", "008", "=A1"]]
        csv.writer(file).writerows([*lines, ["none.jpg", "009", "-3"]])
    analyse(manifest=photos / "m.csv", parquet=True, regions=True)
    before, since = rows(out), refresh(out)
    Log(out, folder).add({"kind": "reject"})
    with monkeypatch.context() as patch:
        patch.delattr("retivas.cohort.results.Run.results")
        refresh(out, since)
    assert rows(out)["008"]["verdict"] == "rejected" and rows(out) | {"008": before["008"]} == before
    assert [row["value"] for row in read_rows(out, "regions.csv")] == ["1", ""]
    typed = pyarrow.parquet.read_table(out / "results.parquet").to_pydict()
    assert list(typed) == [*COLUMNS, "said"]
    assert [typed[name] for name in ("id", "crae_px", "corrected", "said")] == [
        *(["007", "008", "009"], [1.0, None, None], [False, True, False], [lines[1][2], "=A1", "-3"])
    ]
    patched = contents(out)
    for name in ("results.csv", "regions.csv"):
        (out / name).unlink()
    assert (analyse(manifest=photos / "m.csv", regions=True).notes, contents(out)) == ((), patched)


def test_edits_at_the_same_time_are_all_kept(photos, out, analyse):
    def edit(number):
        Log(out, Entry("a.jpg", {}).folder, f"grader {number}").add({"kind": "reject"})
        refresh(out)

    analyse(photos)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(edit, range(6)))
    assert sorted(edit["grader"][-1] for edit in Log(out, Entry("a.jpg", {}).folder).edits()) == list("012345")
    assert [row["verdict"] for row in read_rows(out)] == ["rejected", "", ""]


def test_a_manifests_id_hides_the_path_even_from_a_bug(tmp_path, out, analyse, capfd):
    photographs(tmp_path / "SECRET", {"SECRET1.jpg": "x", "SECRET2.jpg": "bug"})
    (tmp_path / "m.csv").write_text("image,id\n" + "".join(f"SECRET/SECRET{n}.jpg,p{n}\n" for n in (1, 2, 3)))
    summary = analyse(manifest=tmp_path / "m.csv", workers=1)
    assert rows(out)["p2"]["reason"].startswith("an unexpected KeyError at stand_in.py:")
    assert "SECRET" not in f"{contents(out)} {summary} {capfd.readouterr()}"


def test_inputs_add_what_the_manifest_does_not_name(photos, out, analyse):
    (photos / "m.csv").write_text("image,id,vessel_mask,age\na.jpg,first,b.jpg,50\n")
    analyse(Path(os.path.relpath(photos)), manifest=photos / "m.csv")
    assert [(row["id"], row["age"]) for row in read_rows(out)] == [("c.jpg", ""), ("first", "50")]


def test_a_failed_row_has_the_flag_of_its_cause_and_its_given_eye(tmp_path, out, analyse):
    photographs(tmp_path, {"bad.jpg": "bad", "bug.jpg": "bug", "m.csv": "image,eye\nbad.jpg,L\nbug.jpg,\nnone.jpg,R\n"})
    analyse(manifest=tmp_path / "m.csv")
    assert [(row["flags"], row["eye"]) for row in read_rows(str(out))] == [
        *(("unreadable_file", "left"), ("analysis_failed", ""), ("missing_file", "right"))
    ]


@posix_only
def test_a_link_to_itself_is_a_failed_row(photos, out, analyse):
    for name in ("loop", "loop.jpg"):
        (photos / name).symlink_to(name)
    assert analyse(photos).count("ok") == 3
    assert {rows(out)[name]["reason"] for name in ("loop", "loop.jpg")} == {
        "the photograph is a symbolic link that leads to itself"
    }


def test_two_spellings_are_one_photograph_if_the_disk_says_so(photos, out, analyse):
    if not (photos / "A.JPG").exists():
        (photos / "A.JPG").hardlink_to(photos / "a.jpg")  # as on a disk that ignores case
        (photos / "B.JPG").write_text("another")
    (photos / "m.csv").write_text("image,id\nA.JPG,first\n")
    analyse(photos, manifest=photos / "m.csv")
    assert sorted(rows(out)) == sorted({path.name for path in photos.glob("[bcB].*")} | {"first"})
    (photos / "m.csv").write_text("image\na.jpg\nA.JPG\n")
    with pytest.raises(UsageError, match="row 3, column image: a duplicate of row 2"):
        analyse(manifest=photos / "m.csv")


@pytest.mark.parametrize("again", ["image,age\na.jpg,51\n", "image,site\na.jpg,x\n", None])
def test_carried_cells_never_leave_the_table_without_a_copy(tmp_path, out, analyse, again):
    photos = photographs(tmp_path / "photos", {"a.jpg": "x", "m.csv": "image,age\na.jpg,50\n"})
    analyse(manifest=photos / "m.csv")
    (photos / "m.csv").write_text("image,age,site\na.jpg,50,\n")
    assert analyse(manifest=photos / "m.csv").notes == ()
    (photos / "m.csv").write_text(again or "")
    summary = analyse(manifest=photos / "m.csv") if again else analyse(photos)
    assert "carried column(s) age;" in summary.notes[-1]
    assert [table["a.jpg"]["age"] for table in earlier_tables(out)] == ["50"]


def test_regions_are_gathered_on_request_and_never_left_stale(photos, out, analyse):
    def densities():
        return [(row["id"], row["value"]) for row in read_rows(out, "regions.csv")]

    photographs(photos, {"=d, e.jpg": "xxxx", "b.jpg": "bad"})
    analyse(photos)
    analyse(photos, regions=True)
    assert densities() == [("=d, e.jpg", "4"), ("a.jpg", "1"), ("c.jpg", "3")]
    photographs(photos, {"a.jpg": "xx"})
    assert "without --regions" in analyse(photos).notes[-1]
    assert not (out / "regions.csv").exists() and len(list(out.glob("earlier/*/regions.csv"))) == 1
    assert analyse(photos, regions=True).reused == 2
    assert densities() == [("=d, e.jpg", "4"), ("a.jpg", "2"), ("c.jpg", "3")]


@pytest.mark.parametrize("change", [{}, {"av": "colour"}])
def test_a_table_that_is_open_in_excel_is_named_and_nothing_is_lost(photos, out, analyse, monkeypatch, change):
    def refusing(function):
        def refuse(path, *target, **options):
            if out / "results.csv" in (path, *target):
                raise PermissionError(13, "Access is denied")
            return function(path, *target, **options)

        return refuse

    analyse(photos)
    before = (out / "results.csv").read_bytes()
    photographs(photos, {"d.jpg": "x"})
    with monkeypatch.context() as patch, pytest.raises(retivas.RetivasError, match=r"results\.csv is open .* Close it"):
        patch.setattr("retivas.io.atomic._PAUSES", ())
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, refusing(getattr(Path, name)))
        analyse(photos, **change)
    assert (out / "results.csv").read_bytes() == before and not list(out.glob(".*.part"))
    assert (analyse(photos, **change).reused, len(rows(out))) == (0 if change else 4, 4)


@pytest.mark.parametrize("save", [lambda text: text.encode("cp1252"), lambda text: text.replace(",", ";").encode()])
def test_a_table_that_excel_saved_is_named_and_then_kept(photos, out, analyse, save):
    photographs(photos, {"é.jpg": "x"})
    analyse(photos)
    (out / "results.csv").write_bytes(saved := save((out / "results.csv").read_text("utf-8")))
    with pytest.raises(UsageError, match=r"results\.csv .* another program changed it"):
        rows(out)
    analyse(photos)
    assert "é.jpg" in rows(out) and saved in contents(out).values()


def test_the_run_records_the_libraries_that_made_its_results(photos, out, analyse):
    analyse(photos)
    assert read_run(out)["libraries"] == {"numpy": "2.4"}
    photographs(photos, {"d.jpg": "older"})
    assert "several versions of a library (numpy 2.0, 2.4)" in analyse(photos).notes[0]
    assert read_run(out)["libraries"] == {"numpy": "2.0, 2.4"}


def test_the_run_and_records_of_release_0_5_are_read():
    out = Path(__file__).parent / "fixtures" / "release-0.5.0" / "out"
    assert read_run(out).items() >= {"retivas_version": "0.5.0", "libraries": {}}.items()
    folder = out / rows(out)["accepted"]["folder"]
    stored = json.loads((folder / ".record.json").read_bytes())
    assert read_record(folder) == Record(stored["key"], stored["glance"], "", "", stored["files"])
