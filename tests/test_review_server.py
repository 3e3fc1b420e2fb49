import http.client
import io
import json
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from reviewing import (
    DISC,
    ODD_ID,
    STROKES,
    analyse,
    at,
    editor,
    fresh_run,
    open_eye,
    row_of,
    segment_at,
    served,
    write_eye,
    xy,
)

from retivas.cohort.results import Run
from retivas.errors import RetivasError, UsageError
from retivas.review.editor import publisher
from retivas.review.editor.server import serving
from retivas.review.editor.sitting import Sitting
from retivas.store.formats import STAMPS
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
        (out / "report" / "data" / "notes.js").write_text("private")
        (out / folder / "overlay.jpg").unlink()
        (out / folder / "overlay.jpg").symlink_to(out.parent / "manifest.csv")
        assert call(address, f"{folder}/photo.jpg") == (200, (out / folder / "photo.jpg").read_bytes())
        for path in (
            "results.csv",
            "../manifest.csv",
            "report/..%2F..%2Fmanifest.csv",
            "report/data/notes.js",
            "editor/..%2Fserver.py",
            f"{folder}/overlay.jpg",
        ):
            assert call(address, path)[0] == 404, path
        assert call(address, "api/eye", {"folder": f"../out/{folder}"})[0] == 400


def test_a_wrong_edit_is_refused_and_changes_nothing(out):
    edit, before = flip(out), row_of(out)
    corner, nowhere = {"x": 1, "y": 1}, {"x": float("nan"), "y": 1}
    disc, artery = {"kind": "disc", "points": [corner]}, dict(zip("xy", xy(0, 2.5), strict=True))
    with served(out) as address:
        for wrong in (
            {"segments": [-1]},
            {"segments": [[0]]},
            {"segments": []},
            {"class": "nerve"},
            {"kind": "reviewed"},
            {"revision": None},
            {"kind": "trace", "points": [corner]},
            {"kind": "trace", "points": [corner, {"x": 1e9, "y": 1}]},
            {"kind": "trace", "points": [corner, nowhere]},
            {"kind": "trace", "points": [corner, [2, 3]]},
            {"kind": "trace", "points": [corner, artery] * 26},
            {"kind": "set-aside", "points": [nowhere, corner]},
            {"kind": "measure-again", "points": [corner]},
            {"kind": "width", "points": [artery], "width": 0},
            {"kind": "width", "points": [artery], "width": 300},
            {"kind": "width", "points": [nowhere], "width": 5},
            {"kind": "six", "points": [artery], "among": "yes"},
            {"kind": "doubt", "yes": True},
            {"kind": "fovea", "points": [{"x": float("inf"), "y": 1}]},
            disc | {"diameter": "90"},
            disc | {"diameter": float("nan")},
        ):
            status, content = call(address, "api/edit", edit | wrong)
            assert status == 400 and json.loads(content)["error"], wrong
    assert row_of(out) == before and not open_eye(out).log.path.exists()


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
    monkeypatch.setattr(publisher, "_SMALL_TABLE", rows_at_once)
    edit, before = flip(out), row_of(out)
    with served(out) as address:
        avr = json.loads(call(address, "api/edit", edit)[1])["cells"]["avr"]
    row = row_of(out)
    assert (row["corrected"], float(row["avr"]), row["site"]) == ("true", avr, before["site"]) and row["avr"] != before[
        "avr"
    ]
    assert row["avr"] in (out / "report" / "data" / "rows-0.js").read_text()


@contextmanager
def held_by_excel(out, monkeypatch):
    """Windows refuses to replace a file that another program has open."""

    def refusing(path, target):
        if target == out / "results.csv":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    replace = Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refusing)
        patch.setattr("retivas.io.atomic._PAUSES", ())
        yield


def test_an_edit_that_could_not_reach_the_table_reaches_it_at_the_next_start(out, monkeypatch):
    edit = flip(out)
    with held_by_excel(out, monkeypatch), pytest.raises(RetivasError, match="not up to date"), served(out) as address:
        assert "such as Excel" in answer(address, "edit", **edit)["trouble"]
    assert row_of(out)["corrected"] == "false" and true_rows(out)["plain"]["corrected"] == "true"
    with serving(out):
        assert row_of(out) == true_rows(out)["plain"]


def test_the_table_catches_up_once_a_spreadsheet_lets_go_of_it(out, monkeypatch):
    with served(out) as address:
        with held_by_excel(out, monkeypatch):
            answer(address, "edit", **flip(out))
            edited(address, row_of(out)["folder"], kind="accept")
            assert "such as Excel" in answer(address, "edited")["trouble"]
        assert answer(address, "edited")["trouble"] == ""
        assert (row_of(out)["corrected"], row_of(out)["verdict"]) == ("true", "accepted")


def true_rows(out):
    return {row["id"]: row for row in Run(out).rows()}


def answer(address, action, **body):
    status, content = call(address, f"api/{action}", body)
    assert status == 200, content
    return json.loads(content)


def edited(address, folder, **edit):
    return answer(address, "edit", folder=folder, revision=answer(address, "eye", folder=folder)["revision"], **edit)


def test_a_verdict_after_new_ids_were_given_is_refused_and_can_be_given_under_the_new_id(out):
    edit = flip(out) | {"kind": "reject"}
    with served(out) as address:
        answer(address, "eye", **edit)
        analyse(out.parent, {"renamed": "plain"})
        status, content = call(address, "api/edit", edit)
        assert status == 400 and b"another id" in content and row_of(out, "renamed")["verdict"] == ""
        edited(address, row_of(out, "renamed")["folder"], kind="reject")
        assert row_of(out, "renamed")["verdict"] == "rejected"


def test_the_page_can_tell_by_its_stamps_that_an_edit_has_outdated_it(out):
    with served(out) as address:
        call(address, "api/edit", flip(out))
        before = [call(address, name) for name in STAMPS]
        edited(address, row_of(out)["folder"], kind="reject")
        after = [call(address, name) for name in STAMPS]
    assert [status for status, _ in after] == [200, 200] and before[0] == after[0] and before[1] != after[1]


def test_no_edit_changes_which_segments_a_click_takes(out):
    folder = row_of(out, ODD_ID)["folder"]
    middle = segment_at(open_eye(out, ODD_ID).automatic.graph, at(0, 2))
    with served(out) as address:
        first = answer(address, "eye", folder=folder)
        for name in ("vein", "excluded"):
            state = edited(address, folder, kind="vessel", segments=[middle], **{"class": name})
            assert (state["vessel"], state["parent"]) == (first["vessel"], first["parent"])
    assert first["vessel"].count(first["vessel"][middle]) == 3


def test_a_kill_in_the_middle_of_edits_loses_none_that_was_answered(out):
    folder, answered, enough = row_of(out)["folder"], [], threading.Event()

    def move_disc(address):
        with suppress(OSError, http.client.HTTPException):
            for step in range(1, 50):
                edited(address, folder, kind="disc", points=[{"x": DISC[0] + step, "y": DISC[1]}], diameter=DISC[2])
                answered.append(DISC[0] + step)
        enough.set()

    with editor(out) as (process, address):
        (thread := threading.Thread(target=move_disc, args=(address,))).start()
        while len(open_eye(out).log.edits()) < 3 and not enough.is_set():  # the third is stored, but not yet measured
            pass
        process.kill()
        thread.join()
    stored = [edit["x"] for edit in open_eye(out).log.edits()]
    assert len(stored) >= 3 and answered in (stored, stored[:-1])
    with serving(out):
        assert float(row_of(out)["disc_x"]) == stored[-1]


def test_a_masked_grader_is_told_no_id_group_or_value(out):
    photograph = Image.open(out.parent / "plain.png")
    photograph.paste("white", (4, 4, 30, 10))  # where cameras print a name
    photograph.save(out.parent / "plain.png")
    rows = list(read_rows(analyse(out.parent, {"Smith": "plain", "Jones": "tangled"})))
    said = []
    with served(out, grader="Ana", masked=True) as address:
        for folder in ("eyes/1", "eyes/2"):
            said += [edited(address, folder, kind="accept"), answer(address, "shapes", folder=folder)]
            assert np.array(Image.open(io.BytesIO(call(address, f"{folder}/photo.jpg")[1])))[:20, :40].max() < 10
            assert call(address, f"{folder}/shapes.js")[0] == call(address, f"{folder}/overlay.jpg")[0] == 404
        said += [
            answer(address, "edited"),
            *(call(address, f"api/{name}", {}) for name in ("methods", "export", "effects")),
        ]
        for name in ("index.html", "page.js", "data/run.js", "data/index-0.js", "data/rows-0.js"):
            said.append(call(address, f"report/{name}"))
            assert said[-1][0] == 200
        assert call(address, f"{rows[0]['folder']}/photo.jpg")[0] == 404
        assert call(address, "api/eye", {"folder": rows[0]["folder"]})[0] == 400
        assert all(edit["masked"] and edit["grader"] == "Ana" for edit in open_eye(out, "Smith").log.edits())
        open_eye(out, "Smith").log.path.write_text("{")
        said += [call(address, "api/eye", {"folder": folder}) for folder in ("eyes/1", "eyes/2")]
        assert {status for status, _ in said[-2:]} == {200, 400}

    hidden = ["Leeds", "'width'", *(row[name] for row in rows for name in ("id", "avr", "crae_px", "vessel_density"))]
    assert [word for word in hidden if word in repr(said)] == []
    assert row_of(out, "Jones")["verdict"] == "accepted"


def test_masked_orders_differ_between_graders_and_samples_do_not():
    ids = {f"images/{number:03}": f"{number:03}" for number in range(200)}

    def folders(*sitting):
        return [folder for _, folder in Sitting(*sitting).eyes(ids).values()]

    assert folders("Ana", True) == folders(" Ana ", True) != folders("Bo", True)
    assert sorted(folders("Ana", True)) == list(ids)
    assert abs(np.corrcoef(range(200), np.argsort(folders("Ana", True)))[0, 1]) < 0.2
    assert set(folders("Ana", False, 10)) < set(folders("Ana", True, 30)) == set(folders("Bo", False, 30))
    assert 60 < np.mean([int(ids[folder]) for folder in folders("Bo", False, 30)]) < 140
    with pytest.raises(UsageError, match="--grader"):
        Sitting("", False, 10)


def test_a_second_grader_works_beside_the_first_and_sees_nothing_of_them(out):
    automatic, edit = row_of(out), flip(out)
    with served(out, grader="Ana") as first:
        corrected = str(answer(first, "edit", **edit)["cells"]["avr"])
        with served(out, grader="Bo", second=5) as second:
            said = repr([call(second, f"report/data/{name}.js") for name in ("run", "index-0", "rows-0")])
            assert automatic["avr"] in said and corrected not in said and "Ana" not in said
            assert edited(second, edit["folder"], kind="undo")["cells"]["avr"] == float(automatic["avr"])
            edited(second, edit["folder"], kind="reject")
    assert [row_of(out)[name] for name in ("avr", "verdict", "grader")] == [corrected, "", "Ana"]


def test_a_wrong_folder_a_busy_port_and_a_second_editor_are_named(out, tmp_path):
    with pytest.raises(UsageError, match="retivas analyze"), serving(tmp_path):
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
