"""Measurements against known truth."""

import numpy as np
import pytest
from drawing import ARTERY_MICRONS, VEIN_MICRONS, Stroke, draw, eye_strokes, line, ray, sine_wave
from hypothesis import given
from hypothesis import strategies as st

import retivas
from retivas import Label
from retivas.measure import fractal_dimension, knudtson, parr_hubbard, tortuosity

CRAE, CRVE = 134.42, 212.87


def analysed(strokes, size, disc, *, crop=np.s_[:], **options):
    drawing = draw(strokes, size, noise=2, reflex=0.2, margin=1, round_field=True)
    return retivas.analyze(drawing.pixels[crop], av_mask=drawing.av[crop], disc=disc, **options).measurements


def value(measurements, *names):
    return [measurements[name].value for name in names]


def test_published_formulas():
    assert knudtson(ARTERY_MICRONS, Label.ARTERY) == pytest.approx(CRAE, abs=0.005)
    assert knudtson(VEIN_MICRONS, Label.VEIN) == pytest.approx(CRVE, abs=0.005)
    assert parr_hubbard(ARTERY_MICRONS, Label.ARTERY) == pytest.approx(152.67, abs=0.005)
    assert parr_hubbard(VEIN_MICRONS, Label.VEIN) == pytest.approx(198.18, abs=0.005)


@given(st.lists(st.floats(3, 200), min_size=6, max_size=9), st.floats(0.1, 10))
def test_knudtson_has_no_unit_no_order_and_uses_six(widths, unit):
    expected = knudtson(sorted(widths)[-6:], Label.VEIN)
    assert knudtson([unit * width for width in widths], Label.VEIN) == pytest.approx(unit * expected)


@pytest.mark.parametrize(("microns", "rotation"), [(6, 11), (10, 0), (10, 47)])
def test_drawn_eye(microns, rotation):
    found = analysed(*eye_strokes(microns, rotation), microns_per_pixel=microns)
    assert value(found, "crae_um", "crve_um", "avr") == pytest.approx([CRAE, CRVE, CRAE / CRVE], rel=0.03)
    assert value(found, "crae_hubbard_um", "crve_hubbard_um") == pytest.approx([152.67, 198.18], rel=0.03)
    assert value(found, "n_arteries", "n_veins", "branch_count") == [6, 6, 0]
    assert value(found, "tortuosity_artery", "tortuosity_vein") == pytest.approx([1, 1], abs=0.005)
    assert found["width_um_vein_zone_b"].value == pytest.approx(np.mean(VEIN_MICRONS), rel=0.03)
    covered = (sum(ARTERY_MICRONS) + sum(VEIN_MICRONS) + 24 * microns) / (2 * np.pi * 2.5 * 900)
    assert found["vessel_density_zone_b"].value == pytest.approx(covered, rel=0.02)
    assert 0 < found["avr"].sd < 0.03


def test_a_vessel_counts_once_when_it_forks_is_crossed_or_breaks():
    strokes, size, disc = eye_strokes(10)
    centre, radius = np.array([disc[1], disc[0]]), disc[2] / 2
    fork = ray(centre, 0, 0.8 * radius, 2.4 * radius)
    strokes[0] = Stroke(fork, 10, "artery")
    strokes += [Stroke(ray(fork[-1], turn, 0, 1.4 * radius), 8, "artery") for turn in (-28, 28)]
    strokes[6] = Stroke(ray(centre, 30, 0.8 * radius, 2.4 * radius), 13)
    strokes.append(Stroke(ray(centre, 30, 2.75 * radius, 4 * radius), 13))
    strokes[2] = Stroke(line(ray(centre, 120, 0, 1.5 * radius)[-1], ray(centre, 165, 0, 3.9 * radius)[-1]), 8, "artery")
    found = analysed(strokes, size, disc)
    assert value(found, "n_arteries", "n_veins", "branch_count_artery", "branch_count_vein") == [6, 6, 1, 0]
    assert value(found, "crae_px", "crve_px") == pytest.approx([CRAE / 10, CRVE / 10], rel=0.03)
    assert found["branching_angle_deg"].value == pytest.approx(56, abs=3)
    assert found["branching_coefficient"].value == pytest.approx(1.28, abs=0.08)


def forked_eye(at, trunk, daughters):
    """The drawn eye with its narrowest artery replaced by one that forks `at` disc radii from the centre."""
    strokes, size, disc = eye_strokes(10)
    centre, radius = np.array([disc[1], disc[0]]), disc[2] / 2
    stem = ray(centre, 300, 0.8 * radius, at * radius)
    strokes[5] = Stroke(stem, trunk, "artery")
    strokes += [Stroke(ray(stem[-1], 300 + turn, 0, 1.6 * radius), width, "artery") for turn, width in daughters]
    return strokes, size, disc


@pytest.mark.parametrize(("at", "counted"), [(1.6, [11, 7.5]), (1.8, [11, 7.5]), (2.3, [11.3])])
def test_a_side_branch_counts_only_if_it_leaves_before_the_zone(at, counted):
    found = analysed(*forked_eye(at, 12, [(-5, 11), (35, 7.5)]))
    assert found["crae_px"].value == pytest.approx(knudtson([10, 9, 8, 7, 6, *counted], Label.ARTERY), rel=0.02)


def test_a_trunk_that_goes_on_unclassified_is_still_measured():
    strokes, size, disc = forked_eye(2.6, 12, [(-5, 12), (35, 5)])
    drawing = draw(strokes, size, noise=2, round_field=True)
    beyond = draw(strokes[-2:-1], size).av.any(axis=2)
    av = np.where(beyond[..., None], np.uint8(255), drawing.av)
    found = retivas.analyze(drawing.pixels, av_mask=av, disc=disc).measurements
    assert found["crae_px"].value == pytest.approx(knudtson([12, 10, 9, 8, 7, 6], Label.ARTERY), rel=0.02)


def test_an_artery_beside_a_vein_is_measured_although_their_masks_touch():
    strokes, size, disc = eye_strokes(10)
    aside = ray(np.zeros(2), 30 + 90, 0, 16)[-1]
    strokes[0] = Stroke(strokes[6].points + aside, 10, "artery")
    drawing = draw(strokes, size, noise=2, margin=2.5, round_field=True)
    found = retivas.analyze(drawing.pixels, av_mask=drawing.av, disc=disc).measurements
    assert value(found, "n_arteries", "n_veins") == [6, 6]
    assert value(found, "crae_px", "crve_px") == pytest.approx([CRAE / 10, CRVE / 10], rel=0.03)


def test_few_vessels_are_noted_or_blank():
    strokes, size, disc = eye_strokes(10)
    found = analysed(strokes[3:-1], size, disc)
    assert value(found, "crae_px", "avr", "n_arteries") == [None, None, 3]
    assert "only 3 arteries" in found["avr"].note
    assert found["crve_px"].value == pytest.approx(knudtson(VEIN_MICRONS[:5], Label.VEIN) / 10, rel=0.03)
    assert "only 5 veins" in found["crve_px"].note


def test_zone_mostly_outside_the_field_is_blank():
    strokes, size, disc = eye_strokes(10)
    found = analysed(strokes, size, disc, crop=np.s_[:, : size // 2 - 30])
    assert found["zone_coverage"].value == pytest.approx(0.457, abs=0.01)
    assert found["avr"].value is None and "45% of zone B" in found["avr"].note
    assert found["vessel_density"].value > 0


def test_microns_only_from_a_scale():
    eye = eye_strokes(10)
    found = analysed(*eye)
    assert all(measurement.value is None for measurement in found.values() if measurement.unit == "um")
    assert analysed(*eye, microns_per_pixel="disc")["crae_um"].value == pytest.approx(10 * found["crae_px"].value, 1e-5)
    with pytest.raises(retivas.UsageError, match="write 6"):
        analysed(*eye, microns_per_pixel=0.006)


@given(st.floats(60, 400), st.floats(0.6, 3))
def test_arcs(radius, sweep):
    angle = np.linspace(0, sweep, 800)
    found = tortuosity([radius * np.column_stack([np.cos(angle), np.sin(angle)])], smoothing=40)
    assert found.arc_over_chord == pytest.approx([sweep / 2 / np.sin(sweep / 2)], abs=0.002)
    assert found.mean_curvature == pytest.approx([1 / radius], rel=0.04)
    assert found.mean_squared_curvature == pytest.approx([1 / radius**2], rel=0.08)
    assert found.grisan_density == [0]


@given(st.floats(8, 25), st.floats(160, 300), st.integers(2, 4))
def test_sine_waves(amplitude, wavelength, waves):
    points, truth = sine_wave(amplitude, wavelength, waves)
    found = tortuosity([points], smoothing=40)
    assert found.arc_over_chord == pytest.approx([truth[0]], abs=0.002)
    assert [*found.mean_curvature, *found.mean_squared_curvature, *found.grisan_density] == pytest.approx(
        truth[1:], rel=0.05
    )


@given(st.floats(0, 180))
def test_a_line_has_dimension_one(angle):
    assert fractal_dimension(ray(np.zeros(2), angle, 0, 900)) == pytest.approx(1, abs=0.03)


def test_sierpinski_triangle():
    rows, columns = np.indices((1024, 1024))
    assert fractal_dimension(np.argwhere(rows & columns == 0)) == pytest.approx(1.585, abs=0.04)
