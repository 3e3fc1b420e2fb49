"""Hemifields, the ETDRS grid, sparsity and the multifractal dimensions."""

import csv
import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import retivas
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Fovea, Landmarks
from retivas.core.types import Scale
from retivas.measure.fractal import multifractal_dimensions
from retivas.measure.regions import macular_regions
from retivas.measure.sparsity import distances_px
from retivas.store import analysis_files, region_rows


def placed(analysis, degrees, microns=None, notes=()):
    """Findings whose fovea is at (500, 500), 476 px from the disc in the given direction."""
    turn = np.radians(degrees)
    disc = Disc(500 - 476 * np.sin(turn), 500 - 476 * np.cos(turn), 180)
    landmarks = Landmarks(disc, Fovea(500, 500, None), notes=notes)
    return replace(analysis.findings, landmarks=landmarks, scale=Scale(microns, "given" if microns else ""))


def holding(findings, row, column):
    regions = macular_regions(findings).items()
    return {name for name, region in regions if region.contains(np.array([[row, column]], float))[0]}


def table(analysis):
    return {(row["region"], row["vessels"], row["measurement"]): row for row in region_rows(analysis)}


def test_the_sides_of_a_left_and_a_right_eye(retina_analysis):
    left, right = placed(retina_analysis, 0), placed(retina_analysis, 180)
    assert holding(left, 490, 600) == {"superior", "etdrs_inner_temporal"}
    assert holding(right, 490, 600) == {"superior", "etdrs_inner_nasal"}
    for eye in (left, right):
        assert holding(eye, 300, 510) == {"superior", "etdrs_outer_superior"}
        assert holding(eye, 640, 510) == {"inferior", "etdrs_inner_inferior"}
        assert holding(eye, 545, 500) == {"inferior", "etdrs_centre"}
        assert holding(eye, 810, 500) == {"inferior"}
    doubtful = placed(retina_analysis, 0, notes=(Note(Flag.UPSIDE_DOWN),))
    assert holding(doubtful, 300, 510) == {"superior", "etdrs_outer_superior"}
    assert macular_regions(doubtful)["superior"].doubts == (Note(Flag.UPSIDE_DOWN),)
    upside_down = replace(doubtful, landmarks=replace(doubtful.landmarks, eye="right"))
    assert holding(upside_down, 300, 510) == {"inferior", "etdrs_outer_inferior"}


def test_a_scale_sizes_the_grid_and_its_absence_is_flagged(retina_analysis):
    assert holding(placed(retina_analysis, 0, microns=5), 420, 500) == {"superior", "etdrs_centre"}
    assert macular_regions(placed(retina_analysis, 0, microns=5))["etdrs_centre"].doubts == ()
    assert macular_regions(placed(retina_analysis, 0))["etdrs_centre"].doubts == (Note(Flag.GRID_ASSUMED),)
    assert macular_regions(placed(retina_analysis, 85))["superior"].flag == Flag.NO_EYE


@given(degrees=st.floats(-55, 55), right=st.booleans())
def test_the_grid_tiles_its_circle_with_the_areas_that_it_states(retina_analysis, degrees, right):
    regions = macular_regions(placed(retina_analysis, degrees + 180 * right))
    points = np.random.default_rng(0).uniform(200, 800, (40_000, 2))
    inside = {name: region.contains(points) for name, region in regions.items()}
    assert (inside.pop("superior") ^ inside.pop("inferior")).all()
    assert np.array_equal(sum(inside.values()), np.hypot(*(points - 500).T) < 300)
    for name, found in inside.items():
        assert found.mean() * 600**2 == pytest.approx(regions[name].area_px, rel=0.1)


def test_sparsity_between_parallel_vessels_is_a_quarter_of_their_spacing():
    lines = np.concatenate([np.linspace((row, 0), (row, 1023), 1024) for row in range(0, 1024, 100)])
    places = np.random.default_rng(0).uniform(0, 1000, (20_000, 2))
    assert distances_px(places, lines, Frame((1024, 1024), 0, 0, 1024, 768)).mean() == pytest.approx(25, abs=0.5)


@pytest.mark.parametrize("shares", [(1 / 3, 1 / 3, 1 / 3), (0.6, 0.25, 0.15)])
def test_multifractal_dimensions_of_a_weighted_sierpinski_triangle(shares):
    corners = np.array([(0, 0), (0, 1), (np.sqrt(0.75), 0.5)])
    steps = corners[np.random.default_rng(0).choice(3, (300_000, 10), p=shares)]
    points, shares = (steps * 0.5 ** np.arange(1, 11)[:, None]).sum(axis=1), np.array(shares)
    truth = np.log2(3), -shares @ np.log2(shares), -np.log2(shares @ shares)
    assert multifractal_dimensions(points) == pytest.approx(truth, abs=0.08)


def test_the_file_agrees_with_results_and_every_blank_has_a_flag(retina_analysis):
    rows = table(retina_analysis)
    for region, column in (("field", "vessel_density_vein"), ("zone_c", "vessel_density_vein_zone_c")):
        value = retina_analysis.measurements[column].value
        assert rows[region, "vein", "vessel_density"]["value"] == pytest.approx(value, rel=1e-5)
    assert rows["etdrs_centre", "all", "sparsity"]["value"] > 1.5 * rows["field", "all", "sparsity"]["value"]
    assert all(row["flag"] for row in rows.values() if row["value"] is None)
    assert "regions.csv" not in analysis_files(retina_analysis, pictures=False)
    written = analysis_files(retina_analysis, pictures=False, regions=True)["regions.csv"].decode()
    assert [tuple(row.values())[:3] for row in csv.DictReader(io.StringIO(written))] == list(rows)


def test_without_a_fovea_or_gradable_photograph_the_same_rows_are_blank(retina_analysis):
    findings, whole = retina_analysis.findings, table(retina_analysis)
    no_fovea = replace(findings, landmarks=replace(findings.landmarks, fovea=None))
    rejected = replace(findings, quality=replace(findings.quality, fault=Note(Flag.REJECTED)))
    first, second = (table(replace(retina_analysis, findings=each)) for each in (no_fovea, rejected))
    assert list(first) == list(second) == list(whole)
    assert first["superior", "all", "vessel_density"]["flag"] == "no_fovea"
    assert first["field", "all", "sparsity"] == whole["field", "all", "sparsity"]
    assert {(row["value"], row["flag"]) for row in second.values()} == {(None, "rejected")}


def test_regional_densities_hold_when_the_photograph_is_turned(retina, retina_analysis):
    turn = cv2.getRotationMatrix2D((705, 705), 12, 1)
    before, after = table(retina_analysis), table(retivas.analyze(cv2.warpAffine(retina, turn, (1411, 1411))))
    for region in ("superior", "inferior", "etdrs_outer_superior", "etdrs_outer_inferior"):
        key = region, "all", "vessel_density"
        assert after[key]["value"] == pytest.approx(before[key]["value"], rel=0.08)
