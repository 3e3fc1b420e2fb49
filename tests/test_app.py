"""The app's table, its commands and its server. test_app_browser.py has what a person does in the page."""

import importlib
import json
import shlex
import threading
import urllib.error
import urllib.request
from contextlib import closing
from functools import partial
from pathlib import Path

import hypothesis.strategies as st
import openpyxl
import pytest
import stand_in
from hypothesis import given
from stand_in import called, photographs, wait_for
from visits import command as run_command

from retivas.cohort import run
from retivas.cohort.inputs.manifest import read_manifest
from retivas.cohort.table import read_rows
from retivas.errors import UsageError
from retivas.io import atomic
from retivas.model import load_model
from retivas.review.app import steps
from retivas.review.app.api import App
from retivas.review.app.commands import command
from retivas.review.app.pasting import paste
from retivas.review.app.project import Project
from retivas.review.app.table import read_table, save_table
from retivas.review.editor.server import serving

FORM = {"out": "", "scale": "", "by": "", "reference": "", "adjust": []}
TABLE = [["image", "subject", "eye"], ["x/1.jpg", "", ""], ["x/2.jpg", "", ""], ["y/2.jpg", "", ""]]


class Client:
    def __init__(self, address):
        self.address = address

    def get(self, path, body=None, **headers):
        sent = urllib.request.Request(self.address + path, body, {"Content-Type": "application/json"} | headers)
        try:
            answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, answer.read()

    def __call__(self, action, **body):
        return json.loads(self.get(f"api/app/{action}", json.dumps(body).encode())[1])

    def state(self):
        return self("state", showing=0, have=0)

    def analyze(self, **form):
        assert self("analyze", **FORM | form) == {}
        return wait_for(lambda: (state := self.state())["work"]["running"] is False and state)


@pytest.fixture
def app(tmp_path, monkeypatch):
    """The app, with a stand-in for the analysis."""
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / "settings")
    monkeypatch.setattr(steps, "_PRELOAD", ())
    for module in (steps, run):
        monkeypatch.setattr(module, "analyze_cohort", partial(module.analyze_cohort, stage=stand_in.stage))
    with serving(None, extend=(app := App()).routes) as (server, address), closing(app):
        (thread := threading.Thread(target=server.serve_forever, args=(0.02,))).start()
        yield Client(address)
        server.shutdown()
        thread.join()


@pytest.fixture
def folder(tmp_path):
    return photographs(tmp_path / "Ann's $HOME & 眼", {"=a.jpg": "one", "sub/b.jpg": "three"})


def save(app, table, path, replace=False):
    return app("save-table", table=table, path=str(path), replace=replace, source=app.state()["project"]["source"])


@pytest.mark.parametrize(
    ("text", "place", "expected"),
    [
        ("P1\tOD\r\n\t\r\nP3\tOS\r\n", (1, 1), "P1 OD| |P3 OS"),
        ("L\nR", (2, 2), " | L| R"),
        ("Y\\2.JPG\tP3\n1.jpg\tP1\n", (3, 0), "P1 | |P3 "),
        ("P3\ty/2.jpg\nP1\t1.jpg\n", (1, 1), "P1 | |P3 "),
        ("Eye\tFile name\tAge\nL\t1\t61\nR\ty/2.jpg\t70\n", (2, 1), " L 61|  | R 70"),
        ('subject\tnote\n2\t"two\nlines"\n1\tx\n', (1, 2), "2  two\nlines|1  x|  "),
    ],
)
def test_pasted_cells_go_by_their_files_and_headers_or_else_by_their_place(text, place, expected):
    table, _ = paste(TABLE, text, *place)
    assert [row[0] for row in table] == [row[0] for row in TABLE]
    assert "|".join(" ".join(row[1:]) for row in table[1:]) == expected


def test_a_row_for_each_person_fills_all_their_photographs_and_what_fits_no_row_is_named():
    named = paste(TABLE, "P1\nP2\nP1", 1, 1)[0]
    table, words = paste(named, "Subject\tGroup\nP2\tcontrol\nP1\tcase\nP9\tcase", 1, 1)
    assert [row[3] for row in table] == ["Group", "case", "control", "case"]
    assert words == "Filled 3 of 3 rows, matched by name. 1 matched no row, or several: 'P9'."
    table, words = paste(TABLE, "2.jpg\tP2\n1.jpg\tP1", 1, 0)
    assert [row[1] for row in table[1:]] == ["P1", "", ""] and words.endswith("or several: '2.jpg'.")


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("a\nb\nc", (2, 1), "3 rows do not fit from row 3"),
        ("a\tb", (1, 2), "2 columns do not fit"),
        ("a\nb", (1, 0), "paste into a later column"),
        ("7.jpg\tP7\n8.jpg\tP8", (1, 1), "not among the photographs"),
        ("1.jpg\tP1\n1.jpg\tP2", (1, 0), "two of the pasted rows are for '1.jpg'"),
    ],
)
def test_a_paste_that_would_put_cells_beside_the_wrong_photographs_is_refused(text, place, cause):
    with pytest.raises(UsageError, match=cause):
        paste(TABLE, text, *place)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_a_shell_reads_a_command_as_it_was_meant(word):
    assert shlex.split(command("review", [word], {}, "linux")) == ["retivas", "review", word]


def test_a_command_is_quoted_for_windows():
    shown = command("analyze", ["C:\\R&D (new)", "C:\\Ann's $1"], {"out": "D:\\out", "regions": True}, "win32")
    assert shown == "retivas analyze \"C:\\R&D (new)\" 'C:\\Ann''s $1' -o D:\\out --regions"


def test_a_worker_that_waits_has_opened_the_networks():
    """A worker passes over a module that it cannot import, so nothing else would show that."""
    for module in steps._PRELOAD:
        importlib.import_module(module)
    assert "session" in vars(load_model("default"))


def test_a_workbook_is_saved_as_a_manifest_with_its_true_numbers_wherever_it_is_put(folder, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Subject", "Image", "Microns per pixel"], [7, "sub\\b.jpg", 6.54]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["C2"].number_format = '"P"000', '0" um"'
    book.save(source := folder / "list.xlsx")
    project = Project(str(tmp_path / "out"), manifest=str(source))
    for path in (folder / "list.csv", tmp_path / "elsewhere.csv"):
        save_table(project, read_table(project), path)
        assert read_manifest(path, ()) == read_manifest(source, ())


def test_the_table_becomes_a_manifest_and_the_command_on_show_does_the_same(app, folder, monkeypatch, capsys):
    app("choose", path=f' "{folder}" ')
    assert app.analyze(scale="6,5")["run"]["subjects"] is False and called(folder) == ["=a.jpg"]
    table, path = app("table").values()
    table[1][1:5], table[2][1] = ["007", "", "2024-03-05", "+ve"], "Zoë, 2"
    assert save(app, table, path) == {} and app.state()["run"]["behind"]
    assert Path(path).read_text("utf-8").splitlines() == [
        "\ufeffimage,subject,date,group",
        "'=a.jpg,007,2024-03-05,'+ve",
        'sub/b.jpg,"Zoë, 2",,',
    ]
    assert not app.analyze(scale="6,5")["run"]["behind"] and not called(folder)
    rows = list(read_rows(out := folder / "retivas-results"))
    assert [rows[0][name] for name in ("id", "subject", "group", "microns_per_pixel")] == [
        "=a.jpg",
        "007",
        "+ve",
        "6.5",
    ]

    words = shlex.split(app("commands", **FORM | {"scale": "6,5"})["analyze"])
    status, _, said = run_command(monkeypatch, capsys, *words[1:])
    assert (status, "2 already done" in said, list(read_rows(out))) == (0, True, rows)


def test_a_file_of_the_user_is_replaced_only_when_they_say_so(app, folder):
    (path := folder / "manifest.csv").write_text(theirs := "my own notes")
    app("choose", path=str(folder))
    table = app("table")["table"]
    assert save(app, table, path) == {"exists": "manifest.csv"} and path.read_text() == theirs
    assert save(app, table, path, replace=True) == {} and save(app, table, path) == {}
    path.write_text(theirs := "image,age\nsub/b.jpg,61\n")
    assert save(app, table, path) == {"exists": "manifest.csv"} and path.read_text() == theirs
    assert "must end in .csv" in save(app, table, folder / "=a.jpg", replace=True)["error"]
    assert [row[:2] for row in app("table")["table"]] == [["image", "age"], ["sub/b.jpg", "61"], ["=a.jpg", ""]]


@pytest.mark.parametrize("name", ["missing", "empty", "eyes.csv", "notes.csv"])
def test_a_wrong_folder_or_manifest_gets_the_message_of_the_command(app, tmp_path, name, monkeypatch, capsys):
    photographs(tmp_path, {"empty/notes.txt": "", "eyes.csv": "image,eye\na.jpg,both", "notes.csv": "a,b\n1,2"})
    app("choose", path=str(tmp_path / name))
    given = ["--manifest"] * name.endswith(".csv")
    status, _, said = run_command(monkeypatch, capsys, "analyze", *given, tmp_path / name, "-o", tmp_path)
    assert (status, said) == (2, f"retivas: {app.state()['problem']}\n")


def test_going_on_keeps_the_settings_and_a_wrong_scale_or_output_folder_changes_nothing(app, folder):
    run.analyze_cohort(folder, out=(out := folder / "retivas-results"), av="colour", microns_per_pixel=7, workers=1)
    called(folder)
    app("choose", path=str(folder))
    assert "write 6" in app("analyze", **FORM | {"scale": "0.006"})["error"]
    assert "such as 6.5" in app("analyze", **FORM | {"scale": "six"})["error"]
    state = app.analyze(out=str(folder / "=a.jpg" / "out"))
    assert "cannot make the output folder" in state["work"]["error"]
    assert (state["project"]["out"], state["scale"], state["run"]["finished"]) == (str(out), 7, True)
    assert app.analyze(scale="7")["run"]["finished"] and not called(folder)


def test_a_table_that_another_program_holds_is_named_and_never_served_out_of_date(app, folder, monkeypatch):
    app("choose", path=str(folder))
    app.analyze(scale="6")
    replace = Path.replace

    def as_on_windows(source, target):
        if {"results.csv", "manifest.csv"} & {source.name, target.name}:
            raise PermissionError
        return replace(source, target)

    with monkeypatch.context() as excel:
        excel.setattr(Path, "replace", as_on_windows)
        excel.setattr(atomic, "_PAUSES", ())
        assert "manifest.csv is open in another program" in save(app, *app("table").values())["error"]
        photographs(folder, {"c.jpg": "new"})
        assert "results.csv is open in another program, such as Excel" in app.analyze(scale="6")["work"]["error"]
        assert "such as Excel" in app("settle")["error"] and app.get("app/tables/results.csv")[0] == 400
    assert b"\r\nc.jpg," in app.get("app/tables/results.csv")[1]


def test_the_app_is_guarded_like_the_editor_and_serves_no_file_but_its_tables(app, folder):
    photographs(folder, {"private.csv": "secret", ".hidden/a.csv": ""})
    listing, body = app("folder", path=str(folder)), json.dumps({"path": str(folder)}).encode()
    assert ([name for name, *_ in listing["inside"]], listing["pictures"]) == (["private.csv", "sub"], 1)
    assert "cannot be read" in app("folder", path=str(folder / "private.csv"))["error"]
    app("choose", path=str(folder / "private.csv"))
    assert "secret" not in str([app("table"), app.state()])
    app("choose", path=str(folder))
    app.analyze()
    assert Client(app.address[:-2] + "/").get("api/app/folder", body)[0] == 403
    for headers in ({"Origin": "null"}, {"Host": "retivas.invalid"}):
        assert app.get("api/app/folder", body, **headers)[0] == 403
    for name in ("../private.csv", "..%2Fprivate.csv", "run.json", "../sub/b.jpg", "people.csv"):
        assert app.get(f"app/tables/{name}")[0] == 404
    assert app.get("app/..%2Fapi.py")[0] == 404 and app.get("app/tables/data_dictionary.csv")[0] == 200
