import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest
from reviewing import STROKES, analyse, at, editor, fresh_run, open_eye, row_of, segment_at, served, write_eye

from retivas.corrections.log import log_path
from retivas.errors import FileInUse, RetivasError, UsageError
from retivas.review.editor import publisher, session
from retivas.review.editor.server import serving
from retivas.store.table import read_rows


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def call(address, path, body=None, **headers):
    """The status and content of one request. A path with a leading slash is not put under the token."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=120)
    path = path if path.startswith("/") else parts.path + path
    content = None if body is None else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, content, {"Content-Type": "application/json"} | headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def flip(out):
    eye = open_eye(out)
    segments = [segment_at(eye.automatic.graph, at(0, 2.5))]
    return {"folder": eye.folder, "revision": eye.revision, "kind": "vessel", "segments": segments, "class": "vein"}


def test_only_its_own_page_with_the_token_is_answered(out):
    edit = flip(out)
    with served(out) as address:
        assert call(address, "report/index.html")[0] == 200
        for path in ("/", "/report/index.html", "/wrong/report/index.html", "/%E7%9C%BC/"):
            assert call(address, path)[0] == 403
        assert call(address, "/api/edit", edit)[0] == 403
        for headers in (
            {"Host": "other.test"},
            {"Origin": "http://other.test"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
        ):
            assert call(address, "report/index.html", **headers)[0] == 403
            assert call(address, "api/edit", edit, **headers)[0] == 403
        assert call(address, "api/edit", edit, **{"Content-Type": "text/plain"})[0] == 415
    assert not (out / "corrections").exists()


def test_only_the_pictures_and_report_of_this_run_are_served(out):
    folder = row_of(out)["folder"]
    with served(out) as address:
        (out / "report" / "notes.js").write_text("private")
        (out / folder / "overlay.jpg").unlink()
        (out / folder / "overlay.jpg").symlink_to(out.parent / "manifest.csv")
        assert call(address, f"{folder}/photo.jpg") == (200, (out / folder / "photo.jpg").read_bytes())
        for path in (
            "results.csv",
            "../manifest.csv",
            "report/..%2F..%2Fmanifest.csv",
            "report/notes.js",
            "editor/..%2Fserver.py",
            f"{folder}/overlay.jpg",
        ):
            assert call(address, path)[0] == 404, path
        assert call(address, "api/eye", {"folder": f"../out/{folder}"})[0] == 400


def test_a_wrong_edit_is_refused_and_changes_nothing(out):
    edit, before = flip(out), row_of(out)
    disc = {"kind": "disc", "x": 1, "y": 1}
    with served(out) as address:
        for wrong in (
            {"segments": [-1]},
            {"segments": [[0]]},
            {"segments": []},
            {"class": "nerve"},
            {"kind": "reviewed"},
            {"revision": None},
            {"kind": "trace", "x": 1, "y": 1, "toX": 1e9, "toY": 1},
            {"kind": "trace", "x": 1, "y": 1, "toX": float("nan"), "toY": 1},
            {"kind": "set-aside", "x": float("nan"), "y": 1, "toX": 1, "toY": 1},
            {"kind": "measure-again", "x": 1, "y": 1},
            {"kind": "fovea", "x": float("inf"), "y": 1},
            disc | {"diameter": "90"},
            disc | {"diameter": float("nan")},
        ):
            status, content = call(address, "api/edit", edit | wrong)
            assert status == 400 and json.loads(content)["error"], wrong
    assert row_of(out) == before and not log_path(out, edit["folder"]).exists()


def test_an_edit_of_a_result_that_was_replaced_meanwhile_is_refused(out):
    edit = flip(out)
    with served(out) as address:
        assert call(address, "api/eye", edit)[0] == 200
        write_eye(out.parent, "plain", labelled=STROKES[2:])
        analyse(out.parent, {"plain": "plain"})
        status, content = call(address, "api/edit", edit)
    assert status == 409 and b"analysed again" in content


def test_an_edit_of_a_state_that_another_has_changed_is_refused(out):
    edit = flip(out)
    with served(out) as address:
        revision = json.loads(call(address, "api/edit", edit)[1])["revision"]
        for kind in ("undo", "accept"):
            assert call(address, "api/edit", edit | {"kind": kind})[0] == 409
        open_eye(out).reject()
        assert call(address, "api/edit", edit | {"kind": "undo", "revision": revision})[0] == 409
    assert [edit["kind"] for edit in open_eye(out).reviewed().edits] == ["vessel", "reject"]


def test_the_table_of_regions_follows_an_edit(out):
    def arterial_density():
        wanted = {"id": "plain", "region": "field", "vessels": "artery", "measurement": "vessel_density"}
        (row,) = (row for row in read_rows(out, "regions.csv") if wanted.items() <= row.items())
        return float(row["value"])

    analyse(out.parent, {"plain": "plain"}, regions=True)
    before = arterial_density()
    with served(out) as address:
        call(address, "api/edit", flip(out))
    assert arterial_density() == float(row_of(out)["vessel_density_artery"]) < 0.9 * before


@pytest.mark.parametrize("rows_at_once", [1000, 0])
def test_the_table_and_report_hold_an_edit_when_the_editor_stops(out, monkeypatch, rows_at_once):
    monkeypatch.setattr(session, "_SMALL_TABLE", rows_at_once)
    edit, before = flip(out), row_of(out)
    with served(out) as address:
        avr = json.loads(call(address, "api/edit", edit)[1])["cells"]["avr"]
    row = row_of(out)
    assert (row["corrected"], float(row["avr"]), row["site"]) == ("true", avr, before["site"]) and row["avr"] != before[
        "avr"
    ]
    assert row["avr"] in (out / "report" / "data" / "rows-0.js").read_text()


def test_an_edit_that_could_not_reach_the_table_reaches_it_at_the_next_start(out, monkeypatch):
    def locked(*_):
        raise PermissionError("results.csv is open in a spreadsheet")

    edit = flip(out)
    monkeypatch.setattr(publisher, "update_row", locked)
    with pytest.raises(RetivasError, match="not up to date"), served(out) as address:
        assert "open in a spreadsheet" in json.loads(call(address, "api/edit", edit)[1])["trouble"]
    assert row_of(out)["corrected"] == "false"
    monkeypatch.undo()
    with serving(out):
        assert row_of(out)["corrected"] == "true"


def test_the_table_catches_up_once_a_spreadsheet_lets_go_of_it(out, monkeypatch):
    def locked(*_):
        raise FileInUse("results.csv is open in another program")

    with served(out) as address:
        with monkeypatch.context() as patch:
            patch.setattr(publisher, "update_row", locked)
            call(address, "api/edit", flip(out))
            assert "such as Excel" in json.loads(call(address, "api/edited", {})[1])["trouble"]
            assert call(address, "api/methods", {})[0] == 400
        assert json.loads(call(address, "api/edited", {})[1])["trouble"] == ""
        assert row_of(out)["corrected"] == "true"


def test_a_wrong_folder_a_busy_port_and_a_second_editor_are_named(out, tmp_path):
    with pytest.raises(UsageError, match="has no results"), serving(tmp_path):
        pass
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"port {port}"), serving(out, port):
            pass
    with editor(out) as (process, address):
        with pytest.raises(UsageError, match="another 'retivas review'"), serving(out):
            pass
        assert call(address, "report/index.html")[0] == 200
        process.terminate()
        assert process.wait() == 0 and urlsplit(address).path not in process.stderr.read()
