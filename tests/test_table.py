"""The table of the vessels around the disc: hidden trunks, doubts, framing, a person's word and the strict protocol."""

from dataclasses import replace

import alterations
import cv2
import numpy as np
import pytest
from drawing import ARTERY_MICRONS, VEIN_MICRONS, Stroke, draw, eye_strokes, line, ray
from hypothesis import given, settings
from hypothesis import strategies as st

import retivas
from retivas import Label
from retivas.core.flags import Flag
from retivas.graph import forest_of
from retivas.measure import knudtson, measure
from retivas.measure.suite import Survey

STROKES, SIZE, DISC = eye_strokes(12)
CENTRE, RADIUS = np.array(DISC[1::-1]), DISC[2] / 2
ARTERIES, VEINS = (np.divide(widths, 12) for widths in (ARTERY_MICRONS, VEIN_MICRONS))
CRAE, CRVE = knudtson(ARTERIES, Label.ARTERY), knudtson(VEINS, Label.VEIN)


def at(degrees, radii):
    return ray(CENTRE, degrees, radii * RADIUS, radii * RADIUS)[0]


def analysed(strokes, crop=np.s_[:], **options):
    drawing = draw(strokes, SIZE, noise=1, round_field=True)
    return retivas.analyze(drawing.pixels[crop], av_mask=drawing.av[crop], disc=DISC, eye="left", **options)


@pytest.fixture(scope="module")
def whole():
    """The drawn eye with a seventh artery, which is too thin to count."""
    return analysed([*STROKES, Stroke(line(at(15, 0.8), at(15, 4.1)), 3.2, "artery")])


def with_vessel(analysis, degrees, **values):
    """The eye measured again, with values given to every point or segment of the vessel at a bearing."""
    graph, forest = analysis.graph, forest_of(analysis.findings)
    own = forest.vessel_of_point == forest.vessel_of_point[np.hypot(*(graph.points - at(degrees, 2.5)).T).argmin()]
    places = {len(own): own, len(graph): np.isin(np.arange(len(graph)), graph.segment_of_point[own])}
    old = {name: getattr(graph, name) for name in values}
    changed = {name: np.where(places[len(old[name])], value, old[name]) for name, value in values.items()}
    return measure(replace(analysis.findings, graph=replace(graph, **changed)))


def test_a_clear_eye_has_one_reading_and_no_factor(whole):
    assert [vessel.correction for vessel in whole.calibre_vessels] == pytest.approx([1] * 28, abs=1e-3)
    assert whole.doubt is None and whole["avr_doubt"] == 0


@pytest.mark.parametrize(
    "crop", [np.s_[: round(CENTRE[0] + 1.3 * RADIUS)], np.s_[:, : round(CENTRE[1] + 1.3 * RADIUS)]]
)
def test_a_cut_that_loses_no_vessel_changes_no_equivalent(crop):
    cut = analysed(STROKES, crop)
    assert [cut["crae_px"], cut["crve_px"]] == pytest.approx([CRAE, CRVE], rel=0.025)
    assert [vessel.correction for vessel in cut.measured_vessels] == pytest.approx([1] * 12, abs=0.01)
    assert Flag.FRAMING_CORRECTED not in cut.flags


def test_a_cut_that_loses_vessels_is_allowed_for_and_is_blank_in_the_strict_protocol():
    """Which vessels are lost depends on how the eye is turned, so the allowance is right only on average."""
    crop, fovea = np.s_[:, : round(CENTRE[1] + 0.7 * RADIUS)], tuple(at(180, 4)[::-1])
    cuts = [analysed(eye_strokes(12, turn)[0], crop, fovea=fovea) for turn in (13, 133, 253)]
    shares = np.array([[cut["crae_px"] / CRAE, cut["crve_px"] / CRVE] for cut in cuts])
    assert shares.mean(axis=0) == pytest.approx(1, abs=0.05)
    for cut in cuts:
        arteries = [vessel for vessel in cut.measured_vessels if vessel.label == Label.ARTERY]
        assert Flag.FRAMING_CORRECTED in cut.flags and arteries[0].correction > 1.08
        assert abs(cut["crae_px"] - CRAE) < 3 * cut["crae_px_sd"] < 0.15 * CRAE
        assert knudtson([v.width_px for v in arteries], Label.ARTERY) == pytest.approx(cut["crae_px"], rel=1e-5)
    assert measure(replace(cuts[0].findings, protocol="strict"))["crae_px"] is None


def test_the_temporal_equivalents_need_both_arcades():
    cut = analysed(STROKES, np.s_[: round(CENTRE[0] + 0.6 * RADIUS)])
    assert cut["crve_px_temporal"] is None and Flag.ARCADE_MISSING in cut.flags


def test_a_trunk_that_is_hidden_in_the_zone_counts_once_with_its_own_width():
    width = STROKES[6].width
    hidden = [Stroke(line(at(30, 0.8), at(30, 1.7)), width), Stroke(line(at(30, 3.2), at(30, 4.2)), width)]
    found = analysed([*STROKES[:6], *hidden, *STROKES[7:]])
    assert found["crve_px"] == pytest.approx(CRVE, rel=0.025)
    strict = measure(replace(found.findings, protocol="strict"))
    assert strict["crve_px"] is None and Flag.VESSEL_LOST in strict.flags and strict["crae_px"]
    assert [vessel.entered for vessel in strict.calibre_vessels[:11]] == [True] * 6 + [False] * 5


def test_the_strict_protocol_takes_widths_from_inside_the_zone_alone():
    parts = [(0.8, 1.85, 1.2), (1.85, 3.15, 1), (3.15, 4.1, 1.1)]
    swollen = [Stroke(line(at(30, a), at(30, b)), factor * STROKES[6].width) for a, b, factor in parts]
    found = analysed([*STROKES[:6], *swollen, *STROKES[7:]], protocol="strict")
    assert found.measured_vessels[6].width_px == pytest.approx(VEINS[0], rel=0.02)
    assert {(vessel.correction, vessel.share_outside_zone) for vessel in found.calibre_vessels} == {(1, 0)}


def test_a_doubtful_class_widens_the_error_bar_and_is_the_question(whole):
    doubtful = with_vessel(whole, 30, artery_probability=0.45)
    swapped = with_vessel(whole, 30, artery_probability=1.0, label=Label.ARTERY)
    doubt = doubtful.doubt
    assert (doubt.read_as, doubt.alternative) == ("vein", "artery") and 0.35 < doubt.probability < 0.5
    assert doubt.avr == pytest.approx(swapped["avr"], rel=0.01) and Flag.VESSEL_IN_DOUBT in doubtful.flags
    assert whole["avr"] < doubtful["avr"] < swapped["avr"] < doubtful["avr"] + 2 * doubtful["avr_sd"]
    other_side = with_vessel(whole, 30, artery_probability=0.55, label=Label.ARTERY)
    assert other_side["avr"] - doubtful["avr"] < 0.2 * (swapped["avr"] - whole["avr"])


def test_a_persons_width_and_choice_are_taken_as_they_are(whole):
    widths = [vessel.width_px for vessel in whole.measured_vessels[:6]]
    by_hand = with_vessel(whole, 0, hand_width_px=12.0)
    assert by_hand["crae_px"] == pytest.approx(knudtson([12, *widths[1:]], Label.ARTERY), rel=1e-3)
    assert by_hand.measured_vessels[0].by_hand and Flag.WIDTH_BY_HAND in by_hand.flags
    assert by_hand["crve_px"] == whole["crve_px"]
    for degrees, mark, kept in ((0, -1, widths[1:]), (15, 1, widths[:-1])):
        chosen = with_vessel(whole, degrees, counted=mark)
        assert chosen["crae_px"] == pytest.approx(knudtson([*kept, 3.2], Label.ARTERY), rel=0.01)
        assert Flag.CHOSEN_BY_HAND in chosen.flags


def test_two_arteries_that_touch_are_not_read_as_one():
    aside = ray(np.zeros(2), 90, 0, (ARTERIES[0] + ARTERIES[1]) / 2 - 0.5)[-1]
    together = line(at(0, 0.8) + aside, at(0, 2.7) + aside)
    second = [Stroke(points, ARTERIES[1], "artery") for points in (together, line(together[-1], at(16, 4.2)))]
    found = analysed([STROKES[0], *second, *STROKES[2:]])
    assert found["crae_px"] == pytest.approx(CRAE, rel=0.04)
    assert np.nanmax(forest_of(found.findings).width_px) < 1.4 * VEINS[0]


@settings(max_examples=10, deadline=None)
@given(st.floats(0.7, 1.3))
def test_arteries_that_change_alike_move_crae_as_much_and_crve_not_at_all(retina_analysis, factor):
    graph = retina_analysis.graph
    scale = np.where(graph.label[graph.segment_of_point] == Label.ARTERY, factor, 1)
    scaled = replace(graph, **{name: scale * getattr(graph, name) for name in ("width_px", "width_sd_px", "radius_px")})
    survey = Survey(replace(retina_analysis.findings, graph=scaled))
    crae, crve = (reading.value for reading in survey.calibres.readings("zone_b")[:2])
    assert [crae / factor, crve] == pytest.approx([retina_analysis["crae_px"], retina_analysis["crve_px"]], rel=0.01)
    probabilities = survey.calibres.table.probabilities
    assert probabilities.min() >= 0 and probabilities.sum(axis=1) == pytest.approx(1)


def test_blood_over_a_main_vein_leaves_crve_right_or_blank(retina):
    eye = cv2.resize(retina, (900, 900), interpolation=cv2.INTER_AREA)
    cover = cv2.GaussianBlur(cv2.ellipse(np.zeros((900, 900)), ((225, 260), (220, 170), 0), 1, -1), (0, 0), 6)[
        ..., None
    ]
    blood = np.random.default_rng(0).normal(0, 1.2, (900, 900, 1)) + np.array([150, 45, 30])
    clear, bled = retivas.analyze(eye), retivas.analyze(alterations.as_bytes(eye * (1 - cover) + cover * blood))
    if bled["crve_px"] is None:
        assert {Flag.VESSEL_LOST, Flag.TOO_LITTLE_VISIBLE} & set(bled.flags)
    else:
        assert bled["crve_px"] == pytest.approx(clear["crve_px"], rel=0.05)


@pytest.mark.parametrize("fault", [Flag.HAZY, Flag.BLURRED, Flag.NOISY])
def test_a_poor_photograph_has_one_cause_and_the_true_one(retina, fault):
    eye = cv2.resize(retina, (800, 800), interpolation=cv2.INTER_AREA)
    spoilt = {
        Flag.HAZY: 0.06 * eye + np.array([170, 125, 100]),
        Flag.BLURRED: alterations.blurred(eye, 7),
        Flag.NOISY: eye + np.random.default_rng(0).normal(0, 55, eye.shape),
    }
    found = retivas.analyze(alterations.as_bytes(spoilt[fault] * (eye.max(axis=2, keepdims=True) > 12)))
    assert found["reason"] == fault.sentence
