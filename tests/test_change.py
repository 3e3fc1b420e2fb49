"""Registration, and the change that is measured between two registered photographs."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from visits import RADIUS, analysed, grey

import retivas
from retivas.core.flags import Flag
from retivas.core.frame import Frame
from retivas.core.landmarks import Landmarks
from retivas.core.vessels import Label
from retivas.study.change.measure import Change
from retivas.study.change.measure import given as given_changes
from retivas.study.change.uncertainty import Estimate
from retivas.study.registration import register


def moved(findings, degrees=0.0, zoom=1.0, shift=(0.0, 0.0), bulge=0.0, mirror=False, disc=True):
    """The findings that another camera would give, and the true map. The field keeps its size, in its own pixels."""
    frame, graph, turn = findings.frame, findings.graph, np.radians(degrees)
    middle = frame.points_to_source(np.full(2, (frame.size - 1) / 2))

    def forward(points):
        places = (points - middle) / frame.side * (1, -1 if mirror else 1)
        places = places @ np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * zoom + shift
        return places * (1 + bulge * (places**2).sum(axis=-1, keepdims=True)) * 1000 + 499.5

    scale, old = zoom * 1000 / frame.side, findings.landmarks.disc
    row, column = forward(old.centre)
    # A disc whose size is wrong must not matter.
    landmarks = Landmarks(replace(old, row=row, column=column, diameter_px=old.diameter_px * scale * 1.2))
    points, field = forward(graph.points), np.hypot(*(np.indices((1000, 1000)) - 499.5)) < 500
    outside = np.bincount(graph.segment_of_point, np.hypot(*(points - 499.5).T) > 500) > np.diff(graph.starts) / 2
    graph = replace(
        graph,
        points=points,
        nodes=forward(graph.nodes),
        width_px=graph.width_px * scale,
        radius_px=graph.radius_px * scale,
        label=np.where(outside, Label.BACKGROUND, graph.label).astype(np.uint8),
    )
    changed = {"frame": Frame((1000, 1000), 0, 0, 1000, frame.size), "field": field, "visible": None, "graph": graph}
    return replace(findings, **changed, landmarks=landmarks if disc else Landmarks()), forward


def changes(baseline, follow_up):
    return Change(register(baseline.findings, follow_up.findings))


@settings(max_examples=16)
@given(
    turn=st.floats(-1, 1),
    zoom=st.floats(0.7, 1.5),
    shift=st.tuples(st.floats(-0.2, 0.2), st.floats(-0.2, 0.2)),
    bulge=st.floats(-0.08, 0.08),
    disc=st.booleans(),
)
def test_the_true_map_is_found(retina_analysis, turn, zoom, shift, bulge, disc):
    findings = retina_analysis.findings
    later, forward = moved(findings, turn * (180 if disc else 22), zoom, shift, bulge, disc=disc)
    registration = register(findings, later)
    points = findings.graph.points[registration.matched[0]]
    assert np.quantile(np.hypot(*(registration.to_follow_up(points) - forward(points)).T), 0.9) < 1.5
    assert np.median(np.hypot(*(registration.to_baseline(forward(points)) - points).T)) < 1.5
    assert registration.scale == pytest.approx(zoom * 1000 / findings.frame.side, rel=0.005 + abs(bulge) / 2)


def test_a_mirror_image_another_eye_and_an_empty_graph_do_not_match(retina_analysis):
    findings = retina_analysis.findings
    for disc in (True, False):
        assert register(findings, moved(findings, mirror=True, disc=disc)[0]) is None
    # The spokes of the last two nearly coincide at half the scale, which their discs rule out.
    assert not any(register(analysed(seed).findings, analysed(seed + 1).findings) for seed in (0, 1))
    nothing = replace(findings, graph=replace(findings.graph, label=0 * findings.graph.label))
    assert register(findings, nothing) is None and register(nothing, findings) is None


def test_only_the_class_that_widened_changes_across_cameras():
    change = changes(analysed(0), analysed(0, arteries=1.1, zoom=1.3, degrees=9, shift=60 + 20j))
    found = {name: estimate.pct for name, estimate in change.estimates.items()}
    assert (found["crae"], found["crve"], found["avr"]) == pytest.approx((10, 0, 10), abs=2.5)
    assert (found["tortuosity_artery"], found["tortuosity_vein"]) == pytest.approx((0, 0), abs=0.15)
    assert found["vessel_density"] == pytest.approx(4.5, abs=4)
    assert change.overlap == pytest.approx(0.885, abs=0.02)
    for label, truth in ((Label.ARTERY, 10), (Label.VEIN, 0)):
        own = [vessel for vessel in change.vessels if vessel.label == label]
        assert [vessel.width.pct for vessel in own] == pytest.approx([truth] * 6, abs=4)
        assert sum(vessel.share_of_calibre for vessel in own) == pytest.approx(1)


def test_new_bends_count_although_they_leave_the_old_centreline():
    before, after = analysed(0), analysed(0, wiggle=3.0)
    truth = 100 * (after.measurements["tortuosity_vein"].value / before.measurements["tortuosity_vein"].value - 1)
    found = changes(before, after).estimates
    assert truth > 1.5 and found["tortuosity_vein"].pct == pytest.approx(truth, rel=0.2)
    assert abs(found["tortuosity_artery"].pct) < 0.1


def test_a_real_photograph_at_another_size_and_angle_has_not_changed(retina, retina_analysis):
    turned = cv2.warpAffine(retina, cv2.getRotationMatrix2D((705, 705), 8, 1), (1411, 1411), flags=cv2.INTER_CUBIC)
    later = retivas.analyze(cv2.resize(turned, (1100, 1100), interpolation=cv2.INTER_AREA))
    registration = register(retina_analysis.findings, later.findings)
    assert (registration.scale, registration.rotation_deg) == pytest.approx((1100 / 1411, -8), rel=0.01)
    forward, back = changes(retina_analysis, later).estimates, changes(later, retina_analysis).estimates
    for name in ("crae", "crve", "avr"):
        assert abs(forward[name].pct) < min(3.5, 2 * forward[name].pct_sd)
        assert forward[name].pct == pytest.approx(-back[name].pct, abs=1)


def test_what_a_person_set_aside_or_classed_otherwise_is_not_compared():
    findings = analysed(0).findings
    graph = findings.graph
    artery = graph.label[graph.segment_of_point] == Label.ARTERY
    for edited in (replace(graph, set_aside=artery), replace(graph, label=np.full_like(graph.label, Label.VEIN))):
        found = Change(register(findings, replace(findings, graph=edited))).estimates
        assert (found["crae"].flag, found["avr"].flag) == (Flag.TOO_FEW_VESSELS,) * 2
        assert found["tortuosity_artery"].flag == Flag.TOO_LITTLE_VESSEL
        assert found["crve"].pct == pytest.approx(0, abs=0.01)


def test_density_is_compared_only_where_both_photographs_see(retina_analysis):
    findings = retina_analysis.findings
    graph, visible = findings.graph, np.ones((256, 256), bool)
    visible[150:] = False
    hidden = findings.frame.resized(256).points_to_working(graph.points)[:, 0] > 152
    quality = replace(findings.quality, signs=findings.quality.signs | {"visible_share": 0.6})
    shadowed = replace(
        findings,
        quality=quality,
        visible=visible,
        graph=replace(graph, radius_px=graph.radius_px * np.where(hidden, 0.1, 1)),
    )
    change = Change(register(findings, shadowed))
    assert 0.5 < change.overlap < 0.7
    assert change.estimates["vessel_density"].pct == pytest.approx(0, abs=2)


def test_a_change_between_very_unlike_photographs_is_withheld(retina_analysis):
    findings = retina_analysis.findings
    signs = findings.quality.signs | {"blur_px": 0.03 * findings.landmarks.disc.diameter_px}
    change = Change(register(findings, replace(findings, quality=replace(findings.quality, signs=signs))))
    assert change.estimates["crae"].flag == Flag.TOO_UNCERTAIN


def test_a_ratio_is_withheld_with_either_of_its_calibres():
    sure, unsure = {"floor": 1, "scatter": 0, "few": 0}, {"floor": 1e9, "scatter": 0, "few": 0}
    found = {
        "crae": Estimate(0.3, "crae", unsure),
        "crve": Estimate(0, "crve", sure),
        "avr": Estimate(0.3, "avr", sure),
    }
    assert given_changes(found)["avr"].flag == Flag.TOO_UNCERTAIN and given_changes(found)["crve"].pct == 0


def test_a_few_pixels_of_a_vessel_give_no_change():
    findings = analysed(0).findings
    first, *others = Change(register(findings, findings)).vessels
    hidden = np.zeros(len(findings.graph.points), bool)
    hidden[first.points[round(0.2 * RADIUS / findings.graph.spacing_px) :]] = True
    later = replace(findings, graph=replace(findings.graph, set_aside=hidden))
    assert [own.vessel for own in Change(register(findings, later)).vessels] == [own.vessel for own in others]


def test_a_grey_pair_has_a_change_of_all_vessels_and_says_why_it_has_no_other():
    found = Change(register(analysed(0).findings, grey(analysed(0, arteries=1.1, degrees=7, shift=30j)).findings))
    assert {found.estimates[name].flag for name in ("crae", "crve", "avr", "tortuosity_vein")} == {Flag.NO_COLOUR}
    assert 1.5 < found.estimates["width"].pct < 7


def test_fractal_dimension_follows_lost_vessels_and_not_the_view(retina_analysis):
    findings = retina_analysis.findings
    graph, shifted = findings.graph, moved(findings, 12, 1.0, (0.1, 0.25))[0]
    assert Change(register(findings, shifted)).estimates["fractal_dimension"].pct == pytest.approx(0, abs=1)
    lost = (graph.rough_width_px < np.quantile(graph.rough_width_px, 0.8)) | (np.arange(len(graph)) % 4 == 0)
    pruned = replace(findings, graph=replace(graph, label=np.where(lost, Label.BACKGROUND, graph.label)))
    assert Change(register(findings, pruned)).found["fractal_dimension"].pct < -2
