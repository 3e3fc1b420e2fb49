"""Fractal dimension, branching and tortuosity describe the vessels, and not the disc."""

from dataclasses import replace

import numpy as np
import pytest
from drawing import Stroke, draw, eye_strokes, ray, sine_wave, stretch_ratio
from hypothesis import given
from hypothesis import strategies as st

import retivas
from retivas.core.flags import Flag
from retivas.graph import forest_of
from retivas.measure import fractal_dimension, measure
from retivas.measure.tortuosity import mean_arc_over_chord
from retivas.measure.unit import usual_radius_px


def values(analysis, *names):
    return np.array([analysis.measurements[name].value for name in names], float)


def test_a_larger_disc_moves_no_measure_of_shape(retina_analysis):
    findings, disc = retina_analysis.findings, retina_analysis.landmarks.disc
    small, large = (
        measure(replace(findings, landmarks=replace(findings.landmarks, disc=replace(disc, diameter_px=size))))
        for size in disc.diameter_px * np.array([0.9, 1.1])
    )
    assert values(large, "fractal_dimension") == values(small, "fractal_dimension")
    assert values(large, "branch_count") == pytest.approx(values(small, "branch_count"), rel=0.06)
    excess = (values(eye, "tortuosity_artery", "tortuosity_vein") - 1 for eye in (large, small))
    assert next(excess) == pytest.approx(next(excess), rel=0.05)
    assert values(large, "curvature") == pytest.approx(values(small, "curvature"), rel=0.03)


def test_the_usual_radius_is_near_a_real_disc_and_hardly_follows_the_vessels(retina_analysis):
    findings = retina_analysis.findings
    wider = replace(findings, graph=replace(findings.graph, width_px=1.21 * findings.graph.width_px))
    usual = usual_radius_px(forest_of(findings))
    assert usual == pytest.approx(findings.landmarks.disc.radius_px, rel=0.15)
    assert usual_radius_px(forest_of(wider)) == pytest.approx(1.049 * usual, rel=0.01)


@pytest.mark.parametrize(("width", "disc_px"), [(5, 80), (10, 130)])
def test_a_drawn_wave_has_its_true_tortuosity_whatever_its_width_and_disc(width, disc_px):
    points, (_, curvature, squared, density) = sine_wave(22, 180, 3, (350, 80))
    drawing = draw([Stroke(points, width, "artery")], 700, noise=2, margin=1, round_field=True)
    found = retivas.analyze(drawing.pixels, av_mask=drawing.av, disc=(350, 200, disc_px))
    diameter = 672 / 6.4
    assert values(found, "tortuosity_artery") == pytest.approx([stretch_ratio(points, 0.75 * diameter)], abs=0.01)
    expected = [diameter * curvature, diameter**2 * squared, diameter * density]
    assert values(found, "curvature", "squared_curvature", "tortuosity_density") == pytest.approx(expected, rel=0.06)
    assert found.measurements["tortuosity_vein"].value is None


def test_one_kink_does_not_decide_the_mean():
    assert mean_arc_over_chord(np.full(50, 1.04)) == pytest.approx(1.04)
    assert mean_arc_over_chord(np.append(np.full(49, 1.04), 2)) == pytest.approx(1.0467, abs=1e-4)


@given(st.floats(0, 180), st.floats(0.01, 1))
def test_points_count_by_their_weight(angle, weight):
    line = ray(np.zeros(2), angle, -450, 450)
    dust = np.random.default_rng(0).uniform(-300, 300, (20_000, 2))
    both, on_line = np.vstack([line, dust]), np.arange(len(line) + len(dust)) < len(line)
    assert fractal_dimension(both, finest=64, weights=on_line * weight) == pytest.approx(1, abs=0.04)
    assert fractal_dimension(both, finest=64, weights=np.full(len(both), weight)) > 1.7


def test_a_zone_without_forks_does_not_lack_vessel():
    strokes, size, disc = eye_strokes(12)
    drawing = draw(strokes, size, noise=1, round_field=True)
    found = retivas.analyze(drawing.pixels, av_mask=drawing.av, disc=disc)
    assert found.measurements["branch_count_zone_b"].value == 0
    assert found.measurements["branching_angle_deg_zone_b"].notes[0].flag == Flag.NO_FORK
    assert Flag.TOO_LITTLE_VESSEL not in found.flags


def test_holes_in_the_view_hardly_move_the_fractal_dimension(retina_analysis):
    findings = retina_analysis.findings
    holes = np.ones((256, 256), bool)
    holes[(np.indices(holes.shape) % 48 < 20).all(axis=0)] = False  # a sixth of the retina
    whole, holed = (values(measure(replace(findings, visible=seen)), "fractal_dimension") for seen in (None, holes))
    assert holed == pytest.approx(whole, abs=0.02)
