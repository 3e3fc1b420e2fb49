"""A width depends on the photograph at that place, and on nothing else."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawing import BACKGROUND, Stroke, draw, line, ray
from hypothesis import given
from hypothesis import strategies as st

from retivas.core import curves
from retivas.fundus import prepare
from retivas.graph import build_graph, sample_profiles, width_model, widths_along, with_widths
from retivas.graph.build import graph_of_lines
from retivas.graph.place import field_circle
from retivas.training.widths.drawn import drawing as training_drawing
from retivas.training.widths.fit import fit
from retivas.training.widths.real import eye_views

CENTRE = np.array([150.3, 149.6])


def measured(drawing):
    fundus = prepare(drawing.pixels)
    graph = build_graph(fundus.frame.to_working(drawing.vessels) > 0.4, fundus.frame)
    return with_widths(graph, sample_profiles(graph, drawing.pixels, drawing.vessels, fundus.field))[0]


def again(analysis, graph, pixels=None):
    fundus = analysis.fundus
    pixels = fundus.pixels if pixels is None else pixels
    return with_widths(graph, sample_profiles(graph, pixels, analysis.vessels, fundus.field))


def wide(graph):
    return graph.rough_width_px[graph.segment_of_point] > np.nanquantile(graph.width_px, 0.6)


def mean_errors(weights, drawings):
    errors = []
    for view, truth in ((one.view, one.true_log_width) for one in drawings):
        shares = np.full((1, len(view.probes)), 1 / len(view.probes))
        correction = width_model.run(weights, np.float32(view.features), np.float32(view.probes), shares)[0]
        errors.append(np.nanmedian(view.log_width + correction - truth))
    return np.abs(errors)


@pytest.fixture(scope="module")
def drawings():
    """Their seeds are beyond those that the bundled weights were fitted on."""
    return [
        one for one in map(training_drawing, range(10**6, 10**6 + 40)) if np.isfinite(one.view.log_width).sum() > 20
    ]


def test_an_empty_mask_has_no_widths():
    assert measured(draw([], 100)).width_px.shape == (0,)


@given(st.floats(4, 30), st.floats(0, 360), st.floats(0.6, 1.0), st.floats(0, 4), st.floats(0, 0.25))
def test_width_is_true_whatever_the_mask_says(width, angle, blur, noise, reflex):
    stroke = Stroke(ray(CENTRE, angle, -120, 120), width)
    graph = measured(draw([stroke], 300, blur=blur, noise=noise, reflex=reflex, margin=1.5, tilt=0.3))
    assert graph.segment_width_px == pytest.approx([width], abs=max(0.3, 0.03 * width))


@pytest.mark.parametrize("noise", [12, 16])
def test_noise_does_not_narrow_a_vessel(noise):
    stroke = Stroke(ray(CENTRE, 20, -120, 120), 8, "artery")
    widths = [measured(draw([stroke], 300, noise=noise, margin=1, seed=seed)).segment_width_px for seed in range(6)]
    assert np.mean(widths) == pytest.approx(8, rel=0.04)


def test_deep_reflex_does_not_split_a_vessel():
    graph = measured(draw([Stroke(ray(CENTRE, 20, -120, 120), 18)], 300, reflex=0.8, margin=1.5))
    assert graph.segment_width_px == pytest.approx([18], abs=0.3)


@pytest.mark.parametrize("masked", [1, 2])
def test_a_close_neighbour_changes_no_width_whether_or_not_it_is_in_the_mask(masked):
    strokes = [Stroke(line((140, 30), (150, 270)), 8), Stroke(line((156, 30), (166, 270)), 14)]
    drawing = replace(draw(strokes, 300), vessels=draw(strokes[:masked], 300, margin=1).vessels)
    assert sorted(measured(drawing).segment_width_px) == pytest.approx([8, 14][:masked], abs=0.3)


def test_mask_with_no_vessel_under_it_gets_no_width():
    drawing = draw([], 300, noise=3)
    drawing.vessels = draw([Stroke(ray(CENTRE, 20, -120, 120), 8)], 300).vessels
    assert np.isfinite(measured(drawing).width_px).mean() < 0.05


def two_lines(reflex, *offsets):
    """The graph of lines along two dark stripes, 12 px over all, with the ground or a white reflex between them."""
    across = np.abs(np.arange(1000) - 500.0)
    walls, between = np.clip(2.5 - np.abs(across - 4), 0, 1), np.clip(2.5 - across, 0, 1)
    profile = BACKGROUND * (1 - walls[:, None] * (0.04, 0.14, 0.1) + reflex * between[:, None] * (0.5, 1, 2))
    pixels = cv2.GaussianBlur(np.repeat(profile[:, None], 500, axis=1), (0, 0), 0.8)
    pixels = (pixels + np.random.default_rng(0).normal(0, 1, pixels.shape)).round().astype(np.uint8)
    lines = [np.linspace((500 + offset, 50), (500 + offset, 450 - 9 * n), 200) for n, offset in enumerate(offsets)]
    points, starts = curves.flatten(lines)
    graph, field = (
        graph_of_lines(points, starts, np.full(len(points), 2.0 if offsets[0] else 6)),
        np.ones((1000, 500), bool),
    )
    return with_widths(graph, sample_profiles(graph, pixels, ~field, field))[0]


@pytest.mark.parametrize("offsets", [(0,), (4,), (-4,), (4, -4)])
def test_a_pale_artery_is_measured_once_between_its_outer_walls(offsets):
    graph = two_lines(0.08, *offsets)
    assert graph.segment_width_px == pytest.approx([12, np.nan][: len(offsets)], rel=0.1, nan_ok=True)
    assert np.median(graph.points[graph.span(0), 0]) == pytest.approx(500, abs=0.3)


def test_two_thin_vessels_side_by_side_are_not_one_pale_artery():
    assert two_lines(0, 4, -4).segment_width_px == pytest.approx([4, 4], abs=0.6)


@pytest.mark.parametrize("thicker_px", [-1.5, 1.5])
def test_the_thickness_of_the_mask_changes_no_width(retina_analysis, thicker_px):
    graph = retina_analysis.graph
    before = again(retina_analysis, graph)[0].width_px
    after = again(retina_analysis, replace(graph, radius_px=np.maximum(graph.radius_px + thicker_px, 0.7)))[0].width_px
    change = np.log(after / before)[wide(graph)]
    assert abs(np.nanmean(change)) < 0.004 and np.nanquantile(np.abs(change), 0.9) < 0.02


def test_a_line_has_the_same_width_alone_as_among_all_vessels(retina_analysis):
    graph, fundus = retina_analysis.graph, retina_analysis.fundus
    span = graph.span(int(np.argmax(graph.length_px * graph.rough_width_px)))
    ((alone, _),) = widths_along([graph.points[span]], [graph.radius_px[span]], fundus.pixels, fundus.field)
    among = again(retina_analysis, graph)[0].width_px[span]
    assert np.nanmedian(np.abs(alone / among - 1)) < 1e-4


def test_half_a_pixel_of_shift_changes_no_width(retina_analysis):
    graph, pixels = retina_analysis.graph, retina_analysis.fundus.pixels
    shifted = cv2.warpAffine(pixels, np.float32([[1, 0, 0.5], [0, 1, 0.5]]), pixels.shape[1::-1], flags=cv2.INTER_CUBIC)
    before = again(retina_analysis, graph)[0].width_px
    after = again(retina_analysis, replace(graph, points=graph.points + 0.5), shifted)[0].width_px
    assert abs(np.nanmean(np.log(after / before)[wide(graph)])) < 0.007


def test_a_vessel_at_the_rim_is_raised_by_what_cameras_take_there():
    strokes = [Stroke(line((row, 270), (row, 430)), 9) for row in (350, 350 + 0.85 * 336)]
    central, outer = measured(draw(strokes, 700, noise=1, round_field=True)).segment_width_px
    assert 1.02 < outer / central < 1.05
    central, outer = measured(draw(strokes, 700, noise=1)).segment_width_px
    assert outer == pytest.approx(central, rel=0.01)


@given(st.integers(0, 60), st.integers(0, 60), st.integers(0, 50))
def test_the_circle_of_a_cut_field_is_found(top, left, cut):
    field = np.hypot(*(np.indices((400, 400)) - 199.5)) < 190
    field[:cut] = field[400 - cut :] = False
    circle = field_circle(np.pad(field, ((top, 0), (left, 0))))
    assert (circle.row - top, circle.column - left, circle.diameter_px) == pytest.approx((199.5, 199.5, 380), abs=1.5)
    assert circle.has_rim and not field_circle(np.ones((300, 300 + cut), bool)).has_rim


def test_the_bundled_weights_beat_the_apparent_width_on_new_drawings(drawings):
    apparent = np.abs([np.nanmedian(one.view.log_width - one.true_log_width) for one in drawings])
    errors, swollen = mean_errors(width_model.bundled_weights(), drawings), apparent > 0.08
    assert np.median(errors) < 0.04 and errors[swollen].mean() < 0.55 * apparent[swollen].mean()


def test_the_width_model_learns(drawings, retina, retina_analysis):
    eyes = [eye_views([(retina, retina_analysis.findings)], 0)]
    first, later = (fit(drawings, eyes, steps, 0, lambda *_: None) for steps in (5, 150))
    assert mean_errors(later, drawings).mean() < 0.7 * mean_errors(first, drawings).mean()
