"""A correction belongs to its photograph's pixels, whatever its id, masks, settings or the runs between."""

import csv
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from PIL import Image

import retivas
from retivas import store
from retivas.cohort.workers.pool import Pool
from retivas.corrections import corrected_regions, corrected_values
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.log import log_path, read_edits
from retivas.images import read_photograph
from retivas.store.table import read_rows, update_row

FIXTURE = Path(__file__).parent / "fixtures" / "release-0.5.0"
PHOTOGRAPHS = ["accepted", "corrected", "rejected"]
OLD = {row["id"]: row for row in read_rows(FIXTURE / "out")}


@cache
def analysis_of(content, masked, regions):
    """A field mask a little inside the field and off its centre changes the frame and the fingerprint."""
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    height, width = pixels.shape[:2]
    mask = cv2.circle(np.zeros((height, width), np.uint8), (width // 2 + 8, height // 2), int(0.46 * height), 1, -1)
    return store.analysis_files(retivas.analyze(pixels, field_mask=mask if masked else None), regions=regions)


def stage(job):
    """The real analysis, made once for each photograph. An `eye` in the manifest stands for a field mask."""
    content = Path(job.entry.files["photograph"]).read_bytes()
    if content == b"broken":
        raise retivas.InputError("the image is truncated or damaged")
    return analysis_of(content, "eye" in job.options, job.settings.regions)


def analyse(folder, images, masked=(), **options):
    """Run on {id: photograph}, in this process, and give the rows by id."""
    with (folder / "m.csv").open("w", newline="") as file:
        rows = [[name, f"photos/{image}.jpg", "left" * (image in masked)] for name, image in images.items()]
        csv.writer(file).writerows([["id", "image", "eye"], *rows])
    with ThreadPoolExecutor(1) as thread:
        here = Pool(thread, lambda function, job, _: function(job))
        retivas.analyze_cohort(manifest=folder / "m.csv", out=folder / "out", workers=here, stage=stage, **options)
    return {row["id"]: row for row in read_rows(folder / "out")}


def new_study(folder):
    shutil.copytree(FIXTURE / "photos", folder / "photos")
    (folder / "photos" / "broken.jpg").write_bytes(b"broken")
    return folder


RUNS = {
    "images": st.dictionaries(st.sampled_from("abcd"), st.sampled_from([*PHOTOGRAPHS, "typo", "broken"]), min_size=1),
    "masked": st.sets(st.sampled_from(PHOTOGRAPHS)),
    "av": st.sampled_from(["network", "network", "colour"]),
}


class Study(RuleBasedStateMachine):
    """Runs with any ids, failures, subsets, masks and settings, between edits. A photograph has one list of edits."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = new_study(Path(self.scratch.name))
        self.edits = {name: [] for name in PHOTOGRAPHS}
        self.open = {}

    def teardown(self):
        self.scratch.cleanup()

    @initialize()
    def first_run(self):
        self.run(dict(zip("abc", PHOTOGRAPHS, strict=True)), (), "network")

    @rule(**RUNS)
    def run(self, images, masked, av):
        rows = analyse(self.folder, images, masked, av=av)
        self.open = {image: rows[name]["folder"] for name, image in images.items() if image in PHOTOGRAPHS}
        for name, image in images.items():
            if image not in PHOTOGRAPHS:
                assert rows[name]["status"] == "failed"
                continue
            row, edits = rows[name], self.edits[image]
            logged = [edit for edit in read_edits(self.folder / "out", row["folder"]) if "undone" not in edit]
            digest = store.read_result(self.folder / "out" / row["folder"])["provenance"]["photograph"]["digest"]
            assert [edit["kind"] for edit in logged if edit["photograph"]["digest"] == digest] == [k for k, _ in edits]
            verdicts = [kind for kind, _ in edits if kind in ("accept", "reject")]
            assert (row["verdict"] == "rejected") == (verdicts[-1:] == ["reject"])
            discs = [x for kind, x in edits if kind == "disc"]
            assert float(row["disc_x"]) == discs[-1] if discs else row["disc_confidence"] or not row["disc_x"]

    @precondition(lambda self: self.open)
    @rule(
        which=st.integers(0, 2),
        kinds=st.lists(st.sampled_from(["reject", "accept", "disc", "vessel", "undo"]), min_size=1, max_size=3),
    )
    def edit(self, which, kinds):
        image = sorted(self.open)[which % len(self.open)]
        eye, edits = ReviewedEye(self.folder / "out", self.open[image]), self.edits[image]
        for kind in kinds:
            if edits and edits[-1][0] == kind != "disc":
                continue  # the editor drops an edit that repeats the last
            x = 150 + len(edits)
            arguments = {"disc": (x, 300, 90), "vessel": ([0], "excluded")}.get(kind, ())
            getattr(eye, {"disc": "place_disc", "vessel": "classify"}.get(kind, kind))(*arguments)
            edits[:] = edits[:-1] if kind == "undo" else [*edits, (kind, x)]


TestStudy = Study.TestCase
TestStudy.settings = settings(max_examples=12, stateful_step_count=12, phases=[Phase.generate])


def rejected(rows):
    return [name for name, row in rows.items() if row["verdict"] == "rejected"]


@pytest.fixture
def study(tmp_path):
    rows = analyse(new_study(tmp_path), {"a": "rejected", "b": "accepted"})
    ReviewedEye(tmp_path / "out", rows["a"]["folder"]).reject()
    return tmp_path


def test_a_rejection_outlasts_a_new_id_with_a_typo_a_swap_and_a_field_mask(study):
    assert rejected(analyse(study, {"new": "typo", "b": "accepted"})) == []
    assert rejected(analyse(study, {"new": "rejected", "b": "accepted"})) == ["new"]
    swapped = analyse(study, {"new": "accepted", "b": "rejected"})
    assert rejected(swapped) == ["b"] and "correction_waiting" not in swapped["new"]["flags"]
    assert rejected(analyse(study, {"new": "accepted", "b": "rejected"}, masked=["rejected"])) == ["b"]


def test_a_copy_saved_again_takes_the_correction_unless_the_original_is_there(study):
    Image.fromarray(read_photograph(study / "photos/rejected.jpg").pixels).save(study / "photos/copy.jpg", quality=80)
    assert rejected(analyse(study, {"a": "copy"})) == ["a"]
    assert rejected(analyse(study, {"c": "copy"})) == ["c"]
    assert rejected(analyse(study, {"c": "copy", "d": "rejected"})) == ["d"]


@pytest.mark.parametrize("nonsense", [{"photograph": "x"}, {"time": 1}, {"frame": {}}, {"kind": "disc", "x": "x"}])
def test_a_log_that_holds_nonsense_fails_its_row(study, nonsense):
    (path,) = study.glob("out/corrections/*/*/*/correction.json")
    log = json.loads(path.read_bytes())
    path.write_text(json.dumps(log | {"edits": [log["edits"][0] | nonsense]}))
    assert analyse(study, {"a": "rejected"})["a"]["flags"] == "damaged_correction"


def test_a_damaged_log_is_never_replaced_and_loses_no_other_logs_edits(study):
    folder = analyse(study, {"b": "accepted"})["b"]["folder"]
    log_path(study / "out", folder).parent.mkdir(parents=True)
    log_path(study / "out", folder).write_text("{")
    assert analyse(study, {"a": "accepted", "b": "rejected"})["b"]["flags"] == "damaged_correction"
    assert rejected(analyse(study, {"c": "rejected"})) == ["c"]
    assert log_path(study / "out", folder).read_text() == "{"


@pytest.mark.parametrize("masked", [(), PHOTOGRAPHS])
def test_the_corrections_of_release_0_5_follow_their_photographs(tmp_path, masked):
    study = shutil.copytree(FIXTURE, tmp_path / "study")
    assert "photograph" not in json.loads(log_path(study / "out", OLD["rejected"]["folder"]).read_bytes())["edits"][0]
    analyse(study, {"accepted": "accepted", "x": "typo"}, masked)
    rows = analyse(study, {"accepted": "rejected", "rejected": "accepted", "x": "corrected"}, masked)
    assert rejected(rows) == ["accepted"]
    assert (rows["x"]["disc_x"], rows["x"]["corrected"]) == (OLD["corrected"]["disc_x"], "true")
    assert "acceptance_outdated" in rows["rejected"]["flags"]


def test_regions_follow_edits_and_rejections(tmp_path):
    def values(name):
        return [row["value"] for row in read_rows(out, "regions.csv") if row["id"] == name]

    images, out = {"a": "accepted", "a,b": "corrected"}, new_study(tmp_path) / "out"
    folder = analyse(tmp_path, images, regions=True)["a"]["folder"]
    automatic, other, eye = values("a"), values("a,b"), ReviewedEye(out, folder)
    found = []
    for change in (lambda: eye.classify(list(range(20)), "excluded"), eye.reject, eye.undo, eye.undo):
        change()
        update_row(out, folder, corrected_values(out, folder), lambda: corrected_regions(out, folder))
        updated = (out / "regions.csv").read_bytes()
        analyse(tmp_path, images, regions=True)
        assert (out / "regions.csv").read_bytes() == updated and values("a,b") == other
        found.append(values("a"))
    assert any(found[0]) and found[0] != automatic
    assert found[1:] == [[""] * len(automatic), found[0], automatic]
    eye.reject()
    (out / folder / "graph.npz").unlink()
    analyse(tmp_path, images, regions=True, tables_only=True)
    assert values("a") == found[1]
