"""Whose correction it is: it follows the very same pixels to a new id, and reaches others only if a person agrees."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import stand_in
from cached_runs import FIXTURES, analyse, new_study, rows, run
from PIL import Image

from retivas import InputError
from retivas.cohort.jobs import Entry
from retivas.cohort.table import read_rows, refresh
from retivas.corrections import corrected_values, second_gradings
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import Log
from retivas.images import identity, looks_the_same, read_photograph


class Words:
    """Runs of {id: word}, each id its own subject. Words that differ only in case look alike."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"

    def run(self, **words):
        """Give the ids that are rejected, and those that are flagged as waiting."""
        stand_in.photographs(self.folder, {f"{name}.jpg": word for name, word in words.items()})
        (self.folder / "m.csv").write_text("id,image,subject\n" + "".join(f"{n},{n}.jpg,{n}\n" for n in words))
        self.summary = run(manifest=self.folder / "m.csv", out=self.out, stage=stand_in.stage)
        return self.read()

    def read(self):
        return tuple(self.flagged(flag) for flag in ("rejected", "correction_waiting"))

    def flagged(self, flag):
        return "".join(name for name, row in rows(self.out).items() if flag in row["flags"])

    def log(self, name, *grading):
        return Log(self.out, Entry(name, {}).folder, *grading)

    def reject(self, name):
        self.log(name).add({"kind": "reject"})


@pytest.fixture
def words(tmp_path):
    """A run in which `a` is rejected."""
    words = Words(tmp_path)
    words.run(a="eye", b="other")
    words.reject("a")
    return words


def test_a_rejection_outlasts_a_new_id_a_failure_a_subset_and_a_swap(words):
    assert words.run(c="bad", b="other") == ("", "")
    assert words.run(c="eye", b="other") == ("c", "")
    assert words.run(b="other") == ("", "")
    assert words.run(c="other", b="eye") == ("b", "")
    assert [path.parent.name[0] for path in words.out.glob("corrections/*/*/*/*")] == ["b"]


def test_it_is_not_copied_to_a_row_that_stood_beside_it(words):
    assert words.run(a="eye", b="eye") == ("a", "")
    assert words.flagged("duplicate_photograph") == "ab"
    for _ in range(2):
        assert words.run(b="eye") == ("", "")
    assert words.flagged("duplicate_photograph") == ""
    assert words.run(b="eye", c="eye") == ("c", "")


def test_twins_keep_their_own_verdicts_in_another_folder_too(tmp_path):
    words = Words(tmp_path)
    words.run(a="eye", b="eye")
    words.reject("b")
    fresh = Words(tmp_path / "fresh")
    shutil.copytree(words.out / "corrections", fresh.out / "corrections")
    assert words.run(a="eye") == fresh.run(a="eye") == ("", "")
    assert words.run(a="eye", b="eye") == fresh.run(a="eye", b="eye") == ("b", "")


def test_a_person_says_which_of_two_renamed_twins_it_is(words):
    words.run(a="eye", b="eye")
    for _ in range(2):
        assert words.run(c="eye", d="eye") == ("", "cd")
    assert "not applied for c, d" in words.summary.notes[-1]
    words.log("c").answer(False)
    words.log("d").answer(True)
    assert words.read() == words.run(c="eye", d="eye") == ("d", "")
    assert words.run(c="eye") == ("", "")


def test_a_twin_that_left_long_ago_does_not_hold_up_a_new_id(words):
    words.run(a="eye", b="eye")
    words.run(a="eye")
    assert words.run(c="eye") == ("c", "")


@pytest.mark.parametrize("name", ["a", "c"])
@pytest.mark.parametrize("agree", [True, False])
def test_pixels_that_look_alike_get_it_only_if_a_person_agrees(words, name, agree):
    assert words.run(**{name: "EYE"}) == ("", name)
    assert [edit["kind"] for edit in words.log(name).offered()] == ["reject"]
    words.log(name, "Ann").answer(agree)
    assert words.read() == words.run(**{name: "EYE"}) == (name * agree, "")
    assert words.log(name).edits()[0]["agreed_by" if agree else "undone_by"] == "Ann"
    assert words.run(e="eye") == ("e", "")


def test_a_retake_that_stood_beside_it_is_left_alone(words):
    words.run(a="eye", b="EYE")
    for _ in range(2):
        assert words.run(b="EYE") == ("", "")


def test_a_dim_retake_is_not_rejected_with_its_twin(tmp_path, data):
    for name in ("09_3", "09_4"):
        (path,) = (data / "RIDB").rglob(f"*{name}.*")
        Image.fromarray(read_photograph(path).pixels // 2).save(tmp_path / f"{name}.png", compress_level=1)
    assert looks_the_same(*(identity(read_photograph(path).pixels) for path in tmp_path.glob("*.png")))
    run(tmp_path, out=tmp_path / "out")
    before = rows(tmp_path / "out")
    ReviewedEye(tmp_path / "out", before["09_3.png"]["folder"]).reject()
    (tmp_path / "09_3.png").unlink()
    run(tmp_path, out=tmp_path / "out")
    assert rows(tmp_path / "out") == {"09_4.png": before["09_4.png"]}


def test_a_copy_that_was_saved_again_is_offered_the_correction(tmp_path):
    folder = analyse(new_study(tmp_path), {"a": "first"})["a"]["folder"]
    ReviewedEye(tmp_path / "out", folder).reject()
    Image.fromarray(np.asarray(Image.open(tmp_path / "photos/first.jpg"))).save(
        tmp_path / "photos/copy.jpg", quality=80
    )
    row = analyse(tmp_path, {"b": "copy"})["b"]
    assert row["status"] == "ok" and "correction_waiting" in row["flags"]
    Log(tmp_path / "out", row["folder"]).answer(True)
    assert rows(tmp_path / "out")["b"]["verdict"] == "rejected"


@pytest.mark.parametrize("again", [{"c": "eye"}, {"a": "other", "b": "eye"}])
def test_an_edit_is_refused_once_its_row_has_gone_or_has_other_pixels(words, again):
    log = words.log("a")
    log.standing()
    words.run(**again)
    with pytest.raises(InputError, match="has since given this photograph another id"):
        log.add({"kind": "accept", "overrules": False})


def test_a_second_grader_is_kept_apart_and_follows_too(words):
    words.log("b", "Bob/眼", True).add({"kind": "reject"})
    assert words.run(a="eye", c="other") == ("a", "")
    ((folder, grader),) = second_gradings(words.out)
    assert (folder, grader) == (rows(words.out)["c"]["folder"], "Bob/眼")
    assert corrected_values(words.out, folder, grader)["verdict"] == "rejected"


def test_a_backup_laid_over_a_new_id_repeats_no_edit_and_brings_none_back(words, tmp_path):
    backup = shutil.copytree(words.out / "corrections", tmp_path / "backup")
    words.run(c="eye")
    words.log("c").undo()
    shutil.copytree(backup, words.out / "corrections", dirs_exist_ok=True)
    assert words.run(c="eye") == ("", "") and len(words.log("c").edits()) == 1


def test_if_it_is_lost_who_stood_beside_whom_a_person_is_asked(words):
    words.run(a="eye", b="eye")
    (words.out / "corrections" / "alike.json").write_text("{")
    for _ in range(2):
        assert words.run(b="eye")[0] == ""


def test_a_kill_while_an_edit_moves_loses_none(words, monkeypatch):
    def killed(path, *_, **__):
        if path.name == "correction.json":
            raise KeyboardInterrupt
        unlink(path, missing_ok=True)

    unlink = Path.unlink
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "unlink", killed)
        words.run(c="eye")
    assert words.run(c="eye") == ("c", "") and len(words.log("c").edits()) == 1


@pytest.mark.parametrize("nonsense", [{"photograph": "x"}, {"time": 1}, {"kind": "disc", "x": "x"}])
def test_a_log_that_holds_nonsense_fails_its_row(words, nonsense):
    log = json.loads(words.log("a").path.read_bytes())
    words.log("a").path.write_text(json.dumps(log | {"edits": [log["edits"][0] | nonsense]}))
    words.run(a="eye")
    assert words.flagged("damaged_correction") == "a"


def test_a_damaged_log_is_never_replaced_and_loses_no_other_logs_edits(words):
    damaged = words.log("b").path
    damaged.parent.mkdir(parents=True)
    damaged.write_text("{")
    words.run(a="other", b="eye")
    assert words.flagged("damaged_correction") == "b"
    assert words.run(c="eye") == ("c", "") and "restore it from a backup" in words.summary.notes[-1]
    assert damaged.read_text() == "{"


@pytest.mark.parametrize("masked", [(), ("accepted", "corrected", "rejected")])
def test_the_corrections_of_release_0_5_follow_their_photographs(tmp_path, masked):
    study = shutil.copytree(FIXTURES / "release-0.5.0", tmp_path / "study")
    old = rows(study / "out")
    assert "photograph" not in Log(study / "out", old["rejected"]["folder"]).edits()[0]
    analyse(study, {"accepted": "accepted", "x": "typo"}, masked)
    new = analyse(study, {"accepted": "rejected", "rejected": "accepted", "x": "corrected"}, masked)
    assert [name for name, row in new.items() if row["verdict"] == "rejected"] == ["accepted"]
    assert (new["x"]["disc_x"], new["x"]["corrected"]) == (old["corrected"]["disc_x"], "true")
    assert "acceptance_outdated" in new["rejected"]["flags"]


def test_regions_follow_edits_and_rejections(tmp_path):
    def values(name):
        return [row["value"] for row in read_rows(out, "regions.csv") if row["id"] == name]

    images, out = {"a": "first", "a,b": "later"}, new_study(tmp_path) / "out"
    folder = analyse(tmp_path, images, regions=True)["a"]["folder"]
    automatic, other, eye, since = values("a"), values("a,b"), ReviewedEye(out, folder), refresh(out)
    found = []
    for change in (lambda: eye.classify(list(range(20)), "excluded"), eye.reject, eye.undo, eye.undo):
        change()
        since = refresh(out, since)
        patched = (out / "regions.csv").read_bytes()
        (out / "regions.csv").unlink()
        refresh(out)
        assert (out / "regions.csv").read_bytes() == patched and values("a,b") == other
        found.append(values("a"))
    assert any(found[0]) and found[0] != automatic
    assert found[1:] == [[""] * len(automatic), found[0], automatic]
    eye.reject()
    for path in [*(out / folder).glob("*.png"), out / folder / "graph.npz"]:
        path.unlink()
    analyse(tmp_path, images, regions=True, tables_only=True)
    assert values("a") == found[1] and not (out / folder / "graph.npz").exists()
