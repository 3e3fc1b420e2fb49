"""Tracing a missed vessel, setting its width, choosing the six, setting a stretch aside, and placing the fovea."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from drawing import Stroke, draw, line
from PIL import Image
from reviewing import (
    DISC,
    ODD_ID,
    RADIUS,
    SIZE,
    STROKES,
    analyse,
    at,
    fresh_run,
    open_eye,
    row_of,
    segment_at,
    write_eye,
    xy,
)

from retivas import analyze_cohort
from retivas.core.landmarks import Cup, Fovea, Landmarks
from retivas.core.vessels import Label
from retivas.corrections.landmark_edits import Unlikely
from retivas.errors import InputError
from retivas.graph import forest_of


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    return fresh_run(tmp_path, tmp_path_factory)


def without_widest_artery(out, strokes=STROKES):
    write_eye(out.parent, "plain", strokes, labelled=strokes[1:])
    return open_eye(analyse(out.parent, {"plain": "plain"}))


def six_arteries(eye):
    vessels = [vessel for vessel in eye.reviewed().analysis.measured_vessels if vessel.label == Label.ARTERY]
    return [(round(vessel.measured_width_px, 2), vessel.by_hand) for vessel in vessels]


def point_at(graph, place):
    return np.hypot(*(graph.points - place).T).argmin()


@pytest.mark.parametrize("stored_side", [SIZE, round(0.7 * SIZE)])
def test_a_traced_vessel_measures_as_if_it_had_been_found(out, stored_side):
    whole = row_of(out)
    eye = without_widest_artery(out)
    eye.vessel_editor.picture = np.array(Image.fromarray(eye.vessel_editor.picture).resize((stored_side,) * 2))
    assert float(row_of(out)["crae_px"]) < 0.92 * float(whole["crae_px"])
    eye.trace(np.add(xy(0, 0.9), 2), np.add(xy(0, 4.05), -2), "artery")
    row = eye.reviewed().analysis

    assert row["n_arteries"] == 6 and row["corrected"]
    for name, tolerance in (("crae_px", 0.015), ("vessel_density_artery", 0.06), ("tortuosity_artery", 0.001)):
        assert row[name] == pytest.approx(float(whole[name]), rel=tolerance), name


def test_a_trace_follows_a_bend_and_crosses_a_darker_vessel(out):
    along = np.linspace(0.8, 4.1, 500)
    bent = np.array([at(0, radii) for radii in along]) + np.outer(0.25 * RADIUS * np.sin(3 * along), (1, 0))
    crosser = Stroke(line(at(-18, 3.4), at(18, 3.4)), 9, "vein")
    eye = without_widest_artery(out, [Stroke(bent, 6, "artery"), crosser, *STROKES[1:]])
    eye.trace(bent[20, ::-1], bent[-10, ::-1], "artery")
    analysis = eye.reviewed().analysis
    traced = slice(len(eye.automatic.graph.points), None)

    assert max(np.hypot(*(bent - point).T).min() for point in analysis.graph.points[traced]) < 2
    assert np.nanmedian(analysis.graph.width_px[traced]) == pytest.approx(6, rel=0.06)
    assert len(set(forest_of(analysis.findings).vessel_of_point[traced]) - {-1}) == 1
    assert (analysis.av == Label.CROSSING).any()


def test_a_trace_passes_through_its_clicks_where_two_ways_lead_between_its_ends(out):
    bow = np.outer(0.6 * RADIUS * np.sin(np.linspace(0, np.pi, 400)), (1, 0)) + np.linspace(at(0, 1), at(0, 4), 400)
    write_eye(out.parent, "plain", [Stroke(bow, 4, "artery"), *STROKES], labelled=STROKES[1:])
    eye = open_eye(analyse(out.parent, {"plain": "plain"}))
    for through, wanted in (([], STROKES[0].points), ([bow[200, ::-1]], bow)):
        drawn = eye.follow([xy(0, 1), *through, xy(0, 4)], "artery").line[:, 1::-1]
        assert max(np.hypot(*(wanted - point).T).min() for point in drawn) < 4
    assert not eye.log.path.exists()


def test_a_pale_artery_is_followed_and_counts_once_its_width_is_set(out):
    bent = np.array([at(6 * np.sin(2 * radii), radii) for radii in np.linspace(0.9, 4, 500)])
    write_eye(out.parent, "plain", labelled=STROKES[1:])
    pixels = draw(STROKES[1:], SIZE, round_field=True, noise=2).pixels.astype(float)
    pixels[draw([Stroke(bent, 6)], SIZE).vessels] *= 1.12
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(out.parent / "plain.png")
    eye = open_eye(analyse(out.parent, {"plain": "plain"}))
    eye.trace(bent[0, ::-1], bent[-1, ::-1], "artery")
    analysis = eye.reviewed().analysis
    assert max(np.hypot(*(bent - p).T).min() for p in analysis.graph.points[len(eye.automatic.graph.points) :]) < 3
    assert analysis["n_arteries"] == 5 and "trace_unmeasured" in analysis.flags
    eye.set_width(bent[250, ::-1], 6.8)
    assert six_arteries(eye)[0] == (6.8, True) and "trace_unmeasured" not in eye.reviewed().analysis.flags


def test_a_line_over_bare_retina_counts_only_with_edges_that_were_set_by_hand(out):
    eye = open_eye(out)
    with pytest.raises(InputError, match="no vessel can be followed"):
        eye.trace(xy(15, 1), xy(15, 4), "artery")
    eye.trace(xy(15, 1), xy(15, 4), "artery", [xy(15, 2), xy(15, 3)], width_px=9)
    assert six_arteries(eye)[0] == (9, True) and "width_by_hand" in eye.reviewed().analysis.flags
    eye.set_width(xy(15, 3.8), 8)
    assert six_arteries(eye)[0] == (8, True)


def test_a_width_and_a_choice_by_hand_change_one_vessel_and_survive_a_later_run(out):
    twig = Stroke(line(at(15, 0.8), at(15, 4.1)), 2.8, "artery")
    write_eye(out.parent, "plain", [*STROKES, twig])
    eye = open_eye(analyse(out.parent, {"plain": "plain"}))
    before = six_arteries(eye)
    eye.set_width(xy(60, 1.5), 6)
    assert six_arteries(eye) == [before[0], (6, True), *before[2:]]
    eye.count(xy(15, 2.5), True)
    *kept, (put_in, _) = six_arteries(eye)
    assert kept == [before[0], (6, True), *before[2:5]] and put_in == pytest.approx(twig.width, rel=0.15)
    eye.count(xy(0, 3.5), False)
    chosen = six_arteries(eye)
    assert chosen == [(6, True), *before[2:], (put_in, False)]
    assert {"width_by_hand", "chosen_by_hand"} <= set(eye.reviewed().analysis.flags)

    write_eye(out.parent, "plain", [*STROKES, twig], margin=0.5)
    later = six_arteries(open_eye(analyse(out.parent, {"plain": "plain"})))
    assert later[0] == (6, True) and np.array(later) == pytest.approx(np.array(chosen), rel=0.05)


def test_a_trace_never_reclasses_another_vessel(out):
    beside = Stroke(np.concatenate([line(at(30, 0.9), at(30, 2)), line(at(30, 2), at(15, 4))]), 6, "artery")
    trunk, onward = (Stroke(line(at(30, a), at(30, b)), 9, "vein") for a, b in ((0.8, 2), (2, 4.1)))
    others = [trunk, onward, Stroke(line(at(30, 2), at(45, 3)), 4, "vein"), *STROKES[:6], *STROKES[7:]]
    write_eye(out.parent, "plain", [beside, *others], labelled=others)
    eye = open_eye(analyse(out.parent, {"plain": "plain"}))
    eye.trace(xy(30, 0.9), xy(15, 4), "artery", through=[xy(30, 2)], width_px=6)
    for margin in (None, 0.5):
        if margin:
            write_eye(out.parent, "plain", [beside, *others], labelled=others, margin=margin)
            eye = open_eye(analyse(out.parent, {"plain": "plain"}))
        before, after = eye.automatic.graph.label.tolist(), eye.findings().graph.label.tolist()
        assert after[: len(before)] == before and set(after[len(before) :]) == {Label.ARTERY}


def test_a_trace_is_not_doubled_when_a_later_run_finds_its_vessel(out):
    whole = row_of(out)
    without_widest_artery(out).trace(xy(0, 0.9), xy(0, 4), "artery")
    write_eye(out.parent, "plain", labelled=[replace(STROKES[0], kind="vein"), *STROKES[1:]])
    row = row_of(analyse(out.parent, {"plain": "plain"}))
    assert len(open_eye(out).findings().graph) == len(STROKES)
    assert (row["crae_px"], row["crve_px"]) == (whole["crae_px"], whole["crve_px"])


def test_a_traced_vessel_survives_a_later_run_and_can_be_edited(out):
    eye = without_widest_artery(out)
    eye.trace(xy(0, 0.9), xy(0, 4), "artery")
    eye.classify([len(eye.automatic.graph)], "vein")
    write_eye(out.parent, "plain", labelled=STROKES[2:], margin=0.5)
    row = row_of(analyse(out.parent, {"plain": "plain"}))
    assert open_eye(out).findings().av[tuple(at(0, 2.5).round().astype(int))] == Label.VEIN
    assert row["n_arteries"] == "4" and "correction_" not in row["flags"]


def test_what_is_no_missed_vessel_is_refused(out):
    eye = open_eye(out)
    for start, stop, why in (
        (xy(15, 2), xy(15, 4), "no vessel can be followed"),
        (xy(0, 1.2), xy(0, 3.8), "found already"),
        (xy(0, 2), xy(0, 2.02), "too close"),
        (xy(0, 2), (-5, 3), "in the photograph"),
    ):
        with pytest.raises(InputError, match=why):
            eye.trace(start, stop, "artery")
    assert not eye.reviewed().edits


def test_a_stretch_that_is_set_aside_gives_no_width_and_cuts_nothing_off(out):
    swollen = [*STROKES, Stroke(line(at(0, 2.05), at(0, 2.95)), 11, "artery")]
    true = float(row_of(out)["crae_px"])
    write_eye(out.parent, "plain", swollen)
    eye = open_eye(analyse(out.parent, {"plain": "plain"}))
    assert float(row_of(out)["crae_px"]) > 1.05 * true
    eye.set_aside(xy(0, 1.9), xy(0, 3.1))

    for margin in (None, 0.6):
        if margin:
            write_eye(out.parent, "plain", swollen, margin=margin)
            eye = open_eye(analyse(out.parent, {"plain": "plain"}))
        analysis = eye.reviewed().analysis
        vessel = forest_of(analysis.findings).vessel_of_point
        assert analysis.measurements["crae_px"].value == pytest.approx(true, rel=0.015)
        assert vessel[point_at(analysis.graph, at(0, 1.5))] == vessel[point_at(analysis.graph, at(0, 3.8))] >= 0
        assert np.array_equal(analysis.av, eye.automatic.av)


def test_a_stretch_runs_through_junctions_and_can_be_taken_back(out):
    eye = open_eye(out, ODD_ID)
    eye.set_aside(xy(0, 3.1), xy(0, 1.2))
    graph = eye.findings().graph
    places = at(0, 1.25), at(0, 2), at(0, 3), at(0, 1.05), at(-18, 2.1), at(10, 2.7), at(7, 4)
    assert [graph.set_aside[point_at(graph, place)] for place in places] == [True] * 3 + [False] * 4
    with pytest.raises(InputError, match="not on one vessel"):
        eye.set_aside(xy(0, 2), xy(120, 2))
    eye.measure_again(xy(0, 2))
    assert np.array_equal(eye.findings().graph.width_px, eye.automatic.graph.width_px, equal_nan=True)


def test_a_placed_fovea_sets_the_temporal_side_and_survives_a_later_run(out):
    eye = open_eye(out)
    eye.place_fovea(*xy(180, 4))
    with pytest.raises(InputError, match="optic disc"):
        eye.place_fovea(*DISC[:2])
    write_eye(out.parent, "plain", margin=0.5)
    row = row_of(analyse(out.parent, {"plain": "plain"}))
    assert (float(row["fovea_x"]), float(row["disc_fovea_px"])) == pytest.approx((xy(180, 4)[0], 4 * RADIUS), abs=0.01)
    assert row["eye"] == "right" and row["avr_temporal"] and "no_fovea" not in row["flags"]


def test_a_given_eye_and_a_given_fovea_outlast_the_edits_of_other_landmarks(out):
    eye = open_eye(out)
    given = Landmarks(eye.automatic.landmarks.disc, Fovea(*at(0, 4), None), "left", None)
    eye.automatic = replace(eye.automatic, findings=replace(eye.automatic.findings, landmarks=given))
    eye.place_disc(*xy(90, 2.5), DISC[2])
    assert eye.findings().landmarks.fovea == given.fovea
    eye.place_fovea(*xy(180, 4), sure=True)
    assert eye.findings().landmarks.eye == "left"


def test_a_disc_on_the_fovea_and_a_fovea_on_the_nasal_side_are_queried(out):
    eye = open_eye(out)
    found = Landmarks(eye.automatic.landmarks.disc, Fovea(*at(0, 4), 0.9), "left", 0.9)
    eye.automatic = replace(eye.automatic, findings=replace(eye.automatic.findings, landmarks=found))
    with pytest.raises(Unlikely, match="on the fovea"):
        eye.place_disc(*xy(0, 3.8), DISC[2])
    with pytest.raises(Unlikely, match="nasal side of this left eye"):
        eye.place_fovea(*xy(180, 4))
    assert not eye.reviewed().edits
    eye.place_fovea(*xy(180, 4), sure=True)
    assert eye.findings().landmarks.eye == "right"
    with pytest.raises(InputError, match="cannot lie on the optic disc"):
        eye.place_disc(*xy(180, 3.8), DISC[2], sure=True)


def test_the_cup_follows_a_disc_that_is_adjusted_and_is_withdrawn_from_another(out):
    eye = open_eye(out)
    found = replace(eye.automatic.landmarks, cup=Cup(0.5, 0.04, np.zeros((0, 2))))
    eye.automatic = replace(eye.automatic, findings=replace(eye.automatic.findings, landmarks=found))
    eye.place_disc(*DISC[:2], 1.1 * DISC[2])
    assert eye.reviewed().analysis["cup_disc_ratio"] == pytest.approx(0.5 / 1.1, abs=1e-5)
    eye.place_disc(*xy(0, 1), DISC[2])
    assert eye.reviewed().analysis["cup_disc_ratio"] is None and "no_cup" in eye.reviewed().analysis.flags


def test_traces_and_exclusions_on_real_eyes_with_pale_arteries(data, tmp_path):
    names = "70_OS_5.jpg", "70_OD_1.jpg", "12_OD_4.jpg"
    with ThreadPoolExecutor(1) as here:
        analyze_cohort([data / "GRAPE" / "images" / name for name in names], out=tmp_path / "out", workers=here)
    pale, beside_vein, unmeasured = (open_eye(tmp_path / "out", name) for name in names)

    with pytest.raises(InputError, match="no vessel can be followed"):
        pale.trace((465, 921), (426, 1077), "artery")
    start, stop = np.array([(565, 894), (665, 989)])
    across = (stop - start)[::-1] * (1, -1) / np.hypot(*(stop - start))
    assert np.abs((pale.follow([start, stop], "artery").line[:, :2] - start) @ across).max() < 12

    beside_vein.trace((1130, 643), (1029, 542), "artery", width_px=10)
    before = beside_vein.automatic.graph.label
    assert np.array_equal(beside_vein.findings().graph.label[: len(before)], before)

    graph, vessel = unmeasured.automatic.graph, forest_of(unmeasured.automatic.findings).vessel_of_segment
    unmeasured.classify(np.flatnonzero(vessel == vessel[segment_at(graph, (1337, 1535))]).tolist(), "excluded")
    before, after = (
        {own.points[0]: own.measured_width_px for own in analysis.measured_vessels}
        for analysis in (unmeasured.automatic, unmeasured.reviewed().analysis)
    )
    assert len(kept := before.keys() & after.keys()) >= len(before) - 1
    assert [after[point] for point in kept] == pytest.approx([before[point] for point in kept], rel=1e-4)
