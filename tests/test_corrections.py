import json
import subprocess
import sys
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from drawing import Stroke, draw, eye_strokes, line
from reviewing import (
    DISC,
    ODD_ID,
    SIZE,
    STROKES,
    TANGLED,
    analyse,
    at,
    flip_widest_artery,
    fresh_run,
    open_eye,
    real_run,
    row_of,
    segment_at,
    write_eye,
)

import retivas
from retivas.cohort.table import refresh
from retivas.core.columns import COLUMNS
from retivas.core.flags import Flag, Note
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.core.types import Quality
from retivas.core.vessels import Label
from retivas.corrections import corrected_values, matching
from retivas.corrections.eye import ReviewedEye
from retivas.corrections.gradings import gradings
from retivas.errors import InputError
from retivas.graph import forest_of
from retivas.images import read_av
from retivas.store import read_result, values

MEASURED = [name for name, column in COLUMNS.items() if column.region]


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def pixel(analysis, place):
    return analysis.av[tuple(place.round().astype(int))]


def test_an_image_without_corrections_costs_no_heavy_import(tmp_path):
    program = (
        "import sys, pathlib, retivas.corrections, retivas.review;"
        "assert retivas.corrections.corrected_values(pathlib.Path(sys.argv[1]), 'images/a') is None;"
        "assert not {'numpy', 'flask'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path]).returncode == 0


def test_a_flipped_vessel_measures_as_if_it_had_been_labelled_so(out):
    eye = flip_widest_artery(out)
    relabelled = draw([replace(STROKES[0], kind="vein"), *STROKES[1:]], SIZE, round_field=True).av
    expected = retivas.analyze(out.parent / "plain.png", av_mask=relabelled, disc=DISC)
    row = corrected_values(out, eye.folder)

    assert row["corrected"] and row["n_arteries"] == 5 and row["avr"] < float(row_of(out)["avr"]) - 0.05
    assert {name: row[name] for name in MEASURED} == pytest.approx({name: values(expected)[name] for name in MEASURED})
    assert np.array_equal(eye.reviewed().analysis.av, expected.av)


def test_undo_restores_the_automatic_row_and_the_log_keeps_both_times(out):
    folder = out / row_of(out)["folder"]
    before = {path: path.read_bytes() for path in folder.iterdir()}
    eye = flip_widest_artery(out)
    eye.undo()

    assert corrected_values(out, eye.folder) == read_result(folder)["values"]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    log = json.loads(eye.log.path.read_bytes())
    assert log["format"] == 3
    assert datetime.fromisoformat(log["edits"][0]["time"]) <= datetime.fromisoformat(log["edits"][0]["undone"])


def test_redo_retraces_the_undoings_until_there_is_a_new_edit(out):
    eye = flip_widest_artery(out)
    eye.accept()
    eye.accept()
    row = corrected_values(out, eye.folder)
    assert [eye.undo() for _ in range(3)] == ["accepting", "making a vessel a vein", ""]
    assert [eye.redo() for _ in range(3)] == ["making a vessel a vein", "accepting", ""]
    assert corrected_values(out, eye.folder) == row
    eye.undo()
    open_eye(out).reject()
    assert eye.redo() == "" and eye.reviewed().verdict == "rejected"


@pytest.mark.parametrize("other", ["vein", "excluded"])
def test_a_vessel_that_gets_its_class_back_is_as_it_first_was(out, other):
    eye = open_eye(out, ODD_ID)
    segments = [segment_at(eye.automatic.graph, at(0, radii)) for radii in (1, 2, 3)]
    eye.classify(segments, other)
    assert eye.reviewed().analysis["crae_px"] < 0.98 * eye.automatic["crae_px"]
    eye.classify(segments, "artery")
    assert dict(eye.reviewed().analysis) == dict(eye.automatic)


def test_answering_a_doubt_has_the_effect_that_was_shown_and_settles_it(tmp_path):
    eye, asked = open_eye(real_run(tmp_path), "demo.jpg"), []
    while (doubt := (before := eye.reviewed().analysis).doubt) and len(asked) < 4:
        assert (doubt.point, doubt.alternative) not in asked
        asked.append((doubt.point, doubt.alternative))
        shown = eye.if_settled(True)["avr"]
        eye.settle_doubt(True)
        assert before["avr"] != eye.reviewed().analysis["avr"] == shown == pytest.approx(doubt.avr, rel=0.1)
        eye.undo()
        eye.settle_doubt(False)
        assert eye.reviewed().analysis["n_arteries"] == before["n_arteries"]
    assert asked and eye.reviewed().analysis["avr_doubt"] < eye.automatic["avr_doubt"]


def test_an_edit_reopens_an_acceptance_but_not_a_rejection(out):
    eye = open_eye(out)
    eye.accept()
    eye.place_disc(DISC[0] + 5, *DISC[1:])
    assert eye.reviewed().verdict == "" and "acceptance_outdated" not in eye.reviewed().analysis.flags
    eye.undo()
    assert eye.reviewed().verdict == "accepted"
    eye.reject()
    eye.place_disc(DISC[0] + 5, *DISC[1:])
    assert eye.reviewed().verdict == "rejected"


def test_a_second_grader_starts_from_the_automatic_result_and_never_reaches_the_table(out):
    automatic = row_of(out)
    first, second = (ReviewedEye(out, automatic["folder"], *who) for who in (["Ana"], ["Bo Li", True]))
    first.classify([segment_at(first.automatic.graph, at(0, 2.5))], "vein")
    assert second.reviewed().analysis["avr"] == float(automatic["avr"]) and not list(gradings(out, [first.folder]))
    first.accept()
    second.reject()

    row = row_of(refresh(out).out)
    assert (row["grader"], row["verdict"], row["n_arteries"]) == ("Ana", "accepted", "5")
    assert [edit["grader"] for edit in first.log.edits()] == ["Ana", "Ana"]
    assert [
        (one.grader, one.second, one.verdict, one.values["avr"], one.automatic["avr"])
        for one in gradings(out, [first.folder])
    ] == [
        ("Ana", False, "accepted", float(row["avr"]), float(automatic["avr"])),
        ("Bo Li", True, "rejected", None, float(automatic["avr"])),
    ]


def test_a_reviewed_eye_is_measured_again_only_when_its_log_or_result_changes(out, monkeypatch):
    eye = flip_widest_artery(out)
    row = corrected_values(out, eye.folder)
    with monkeypatch.context() as patch:
        patch.setattr("retivas.corrections.row._values", None)
        assert corrected_values(out, eye.folder) == row
    eye.reject()
    assert corrected_values(out, eye.folder)["avr"] is None


def test_a_vessel_runs_past_a_twig_and_a_crossing_and_its_branches_are_downstream(out):
    analysis = open_eye(out, ODD_ID).automatic
    forest = forest_of(analysis.findings)
    vessel, parent = forest.vessel_of_segment, forest.parent_of_segment
    places = at(0, 1), at(0, 2), at(0, 3), at(-18, 2.1), at(7, 4), at(10, 2.7)
    root, middle, far, twig, daughter, crosser = (segment_at(analysis.graph, place) for place in places)

    assert len({root, middle, far}) == 3
    assert set(np.flatnonzero(vessel == vessel[root])) == {root, middle, far}
    assert [parent[s] for s in (root, middle, far, twig, daughter)] == [-1, root, middle, root, far]
    assert parent[crosser] not in (root, middle, far)


def test_excluding_a_vessel_leaves_the_one_that_it_crossed_whole(out):
    eye = open_eye(out, ODD_ID)
    assert pixel(eye.automatic, at(0, 2.63)) == Label.CROSSING
    eye.classify([segment_at(eye.automatic.graph, at(degrees, 2.7)) for degrees in (-10, 10)], "excluded")
    av = eye.reviewed().analysis.av

    without = read_av(draw([*TANGLED[:2], *TANGLED[3:]], SIZE, round_field=True).av)
    assert np.count_nonzero(av != without) < 0.05 * np.count_nonzero(eye.automatic.av != without)
    assert not (av == Label.CROSSING).any()


def test_a_moved_disc_measures_as_if_it_had_been_given(out):
    eye, disc = open_eye(out), (DISC[0] + 9, DISC[1] - 6, DISC[2] * 0.9)
    eye.place_disc(*disc)
    expected = values(retivas.analyze(out.parent / "plain.png", av_mask=out.parent / "plain-av.png", disc=disc))
    row = corrected_values(out, eye.folder)
    for name in ("disc_x", "disc_y", "disc_diameter_px", "disc_confidence", *MEASURED):
        assert row[name] == expected[name], name
    for wrong in ((DISC[0], DISC[1], 2), (DISC[0], 9000, DISC[2]), (float("nan"), DISC[1], DISC[2])):
        with pytest.raises(InputError):
            eye.place_disc(*wrong)


def test_what_followed_from_a_misplaced_disc_is_withdrawn(out):
    eye = open_eye(out)
    misplaced = Landmarks(Disc(80, 80, DISC[2], 0.9), Fovea(90, 380, 0.9), "left", 0.95)
    eye.automatic = replace(eye.automatic, findings=replace(eye.automatic.findings, landmarks=misplaced))
    eye.place_disc(85, 82, DISC[2])
    assert values(eye.reviewed().analysis)["eye"] == "left"
    eye.place_disc(*DISC)
    row = values(eye.reviewed().analysis)
    assert (row["eye"], row["fovea_x"]) == (None, None) and "misplaced disc" in row["notes"]


def test_accepting_changes_no_number_unless_it_overrules_the_quality_check(out):
    eye = open_eye(out)
    eye.accept()
    row = corrected_values(out, eye.folder)
    assert "accepted in review" in row["notes"] and not row["corrected"] and row["avr"] == float(row_of(out)["avr"])

    eye.automatic = replace(
        eye.automatic, findings=replace(eye.automatic.findings, quality=Quality(0.4, Note(Flag.BLURRED)))
    )
    assert eye.reviewed().analysis.status == "ungradable"
    eye.accept()
    overruled = values(eye.reviewed().analysis)
    assert (overruled["status"], overruled["corrected"], overruled["avr"]) == ("ok", True, row["avr"])
    assert "although it is too blurred" in overruled["notes"]


def test_a_rejected_image_has_no_measurements_even_after_a_run_with_tables_only(out):
    open_eye(out).reject()
    flip_widest_artery(out)
    tangled = open_eye(out, ODD_ID)
    tangled.classify([0], "excluded")
    for tables_only, av in ((False, "network"), (True, "colour")):
        analyse(out.parent, {"plain": "plain", ODD_ID: "tangled"}, tables_only=tables_only, av=av)
        row = row_of(out)
        assert (row["status"], row["reason"], row["corrected"]) == ("ungradable", "rejected in review", "true")
        assert not any(row[name] for name in MEASURED)
    assert row_of(out, ODD_ID)["corrected"] == "false"
    assert "not applied: the image was analysed with --tables-only" in row_of(out, ODD_ID)["notes"]


def test_a_correction_finds_its_vessel_in_a_result_that_numbers_segments_differently(out):
    before = flip_widest_artery(out)
    before.accept()
    cut = [
        Stroke(line(at(0, 0.8), at(0, 4.1)), STROKES[0].width, "artery"),
        Stroke(line(at(0, 3.4), at(12, 4)), 4, "artery"),
    ]
    write_eye(out.parent, "plain", labelled=[*cut, *STROKES[1:5], *STROKES[6:]], margin=1)
    analyse(out.parent, {"plain": "plain"})
    reviewed = (after := open_eye(out)).reviewed()

    changed = set(np.flatnonzero(reviewed.analysis.graph.label != after.automatic.graph.label))
    assert changed == {segment_at(after.automatic.graph, at(0, radii)) for radii in (2, 3.9)} and len(changed) == 2
    assert pixel(reviewed.analysis, at(0, 2.5)) == Label.VEIN
    assert row_of(out)["corrected"] == "true" and "not applied" not in row_of(out)["notes"]
    assert reviewed.verdict == "" and "changed since it was accepted" in row_of(out)["notes"]


def test_a_correction_never_moves_to_the_vessel_alongside_or_across(out):
    graph = open_eye(out).automatic.graph
    segment = segment_at(graph, at(0, 2.5))
    (points,) = np.array(matching.lines_of(graph, [segment]))
    middle = points[len(points) // 2]
    beside = points + np.array([0, 2 * middle[2], 0])
    across = np.column_stack([np.full(len(points), middle[0]), middle[1] + points[:, 0] - middle[0], points[:, 2]])[
        40:-40
    ]

    assert matching.find(graph, [(points + np.array([0.6, -0.7, 0])).tolist()], Label.VEIN, 0.6)[0].tolist() == [
        segment
    ]
    for other in (beside, across, points * (1, 1, 0.3) + 0.1, points[:30]):
        segments, share = matching.find(graph, [other.tolist()], Label.VEIN, 0.6)
        assert (segments.tolist(), share) == ([], 0)


@pytest.mark.parametrize(
    ("eye", "cause"),
    [
        ({"labelled": STROKES[1:]}, "the vessel is not found"),
        ({"strokes": [STROKES[0], *eye_strokes(14, rotation=17)[0][1:]]}, "the photograph has changed"),
    ],
)
def test_a_correction_that_no_longer_fits_is_named_and_waits(out, eye, cause):
    folder = flip_widest_artery(out).folder
    corrected = corrected_values(out, folder)
    write_eye(out.parent, "other", **eye)
    row = row_of(analyse(out.parent, {"plain": "other"}))
    assert row["corrected"] == "false" and "correction_waiting" in row["flags"] and cause in row["notes"]
    assert float(row["avr"]) == read_result(out / folder)["values"]["avr"]

    assert float(row_of(analyse(out.parent, {"plain": "plain"}))["avr"]) == corrected["avr"]


@pytest.mark.parametrize("content", ['{"format": 1, "edits": [{"kind": "rej', '{"format": 99, "edits": []}'])
def test_a_log_that_cannot_be_read_blanks_the_row_and_is_never_overwritten(out, content):
    eye = flip_widest_artery(out)
    eye.log.path.write_text(content)
    row = corrected_values(out, eye.folder)
    assert (row["status"], row["avr"]) == ("failed", None) and eye.folder.split("/")[-1] in row["reason"]
    with pytest.raises(InputError):
        eye.accept()
    assert eye.log.path.read_text() == content


def test_corrections_follow_a_photograph_to_a_new_id(out):
    open_eye(out).reject()
    analyse(out.parent, {"renamed": "plain", ODD_ID: "tangled"})
    assert (row_of(out, "renamed")["reason"], row_of(out, ODD_ID)["reason"]) == ("rejected in review", "")
    open_eye(out, "renamed").undo()
    analyse(out.parent, {"plain": "plain"})
    assert row_of(out)["status"] == "ok"


@pytest.mark.parametrize("nonsense", [{"class": "nerve"}, {"lines": "x"}, {"lines": []}, {"lines": [[[1, 2, None]]]}])
def test_an_edit_that_holds_nonsense_is_a_damaged_correction(out, nonsense):
    eye = flip_widest_artery(out)
    path, folder = eye.log.path, eye.folder
    log = json.loads(path.read_bytes())
    log["edits"][0] |= nonsense
    path.write_text(json.dumps(log))
    assert corrected_values(out, folder)["flags"] == Flag.DAMAGED_CORRECTION
