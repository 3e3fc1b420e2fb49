"""Centrelines and junctions of drawn vessels."""

import cv2
import numpy as np
import pytest
from drawing import Stroke, draw, ray
from hypothesis import given
from hypothesis import strategies as st

from retivas.core import curves
from retivas.core.nearby import pairs_within
from retivas.core.vessels import Junction
from retivas.graph import Ruler, build_forest, build_graph
from retivas.graph.thinning import thin
from retivas.graph.trace import trace

CENTRE = np.array([150.3, 149.6])
angles = st.floats(0, 360)


def graph_of(*strokes, size=300):
    return build_graph(draw(strokes, size).vessels)


def vessel_numbers(graph):
    return build_forest(graph, Ruler(None, 1024)).vessel_of_segment


def test_empty_mask():
    graph = graph_of(size=100)
    assert len(graph) == 0 and graph.length_px.shape == (0,)


def test_loop():
    turn = np.linspace(0, 2 * np.pi, 2000)
    graph = graph_of(Stroke(CENTRE + 90 * np.column_stack([np.sin(turn), np.cos(turn)]), 7))
    assert len(graph) == 1
    assert graph.length_px[0] == pytest.approx(2 * np.pi * 90, rel=0.02)


def test_vessel_along_the_edge():
    mask = np.zeros((100, 200), bool)
    mask[:5] = True
    assert build_graph(mask).length_px == pytest.approx([195], abs=8)


@given(angles)
def test_centreline_is_ordered_and_sub_pixel(angle):
    graph = graph_of(Stroke(ray(CENTRE, angle, -120, 120), 8))
    direction = np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    along, aside = (graph.points - CENTRE) @ direction, (graph.points - CENTRE) @ (direction[::-1] * (1, -1))
    assert len(graph) == 1
    assert abs(np.sign(np.diff(along)).mean()) == 1
    assert np.median(np.abs(aside)) < 1


@given(angles, st.floats(28, 90), st.floats(4, 12), st.floats(4, 12))
def test_crossing_is_two_whole_vessels(angle, between, one, other):
    graph = graph_of(Stroke(ray(CENTRE, angle, -130, 130), one), Stroke(ray(CENTRE, angle + between, -130, 130), other))
    assert graph.node_kind.tolist() == [Junction.CROSSING]
    for vessel in (0, 1):
        points = graph.points[vessel_numbers(graph)[graph.segment_of_point] == vessel]
        assert points.mean(axis=0) == pytest.approx(CENTRE, abs=8)


@given(angles, st.floats(20, 50))
def test_fork_is_a_branching(angle, spread):
    arms = (angle + 180, 10), (angle - spread, 8), (angle + spread, 7)
    graph = graph_of(*(Stroke(ray(CENTRE, heading, 0, 120), width) for heading, width in arms))
    assert graph.node_kind.tolist() == [Junction.BRANCHING]
    (fork,) = build_forest(graph, Ruler(None, 500)).forks
    assert graph.points[fork.trunk[-1]] == pytest.approx(ray(CENTRE, angle + 180, 0, 120)[-1], abs=8)


def test_two_nearby_forks_are_no_crossing():
    branches = Stroke(ray(CENTRE - (0, 8), 55, 0, 100), 6), Stroke(ray(CENTRE + np.array([0, 8]), -55, 0, 100), 6)
    assert Junction.CROSSING not in graph_of(Stroke(ray(CENTRE, 0, -130, 130), 9), *branches).node_kind


def test_spurs_and_pinholes_leave_one_segment():
    mask = draw([Stroke(ray(CENTRE, 0, -120, 120), 11)], 300).vessels
    mask[141:146, 100:103] = True
    mask[150:152, 180:184] = False
    assert len(build_graph(mask)) == 1


@pytest.mark.parametrize(("gap", "vessels"), [(14, 1), (70, 2)])
def test_short_gaps_are_joined(gap, vessels):
    graph = graph_of(Stroke(ray(CENTRE, 30, -130, -gap / 2), 5), Stroke(ray(CENTRE, 30, gap / 2, 130), 5))
    assert len(set(vessel_numbers(graph))) == vessels


@given(st.integers(0, 1000), st.floats(0.2, 0.7))
def test_any_mask_gives_a_consistent_graph(seed, share):
    graph = build_graph(np.random.default_rng(seed).random((16, 16)).repeat(4, 0).repeat(4, 1) < share)
    linked = np.flatnonzero(graph.end_link >= 0)
    assert np.array_equal(graph.end_link[graph.end_link[linked]], linked)
    assert all(len(arms) >= 3 for arms in graph.arms)
    assert np.isfinite(graph.points).all() and (np.diff(graph.starts) >= 2).all()


@given(st.lists(st.integers(2, 300), min_size=1, max_size=5), st.floats(-0.1, 0.1))
def test_smoothing_keeps_parabolas_and_curves_apart(lengths, bend):
    parabolas = [np.column_stack([np.arange(n), 50 * i + bend * np.arange(n) ** 2]) for i, n in enumerate(lengths)]
    points, starts = curves.flatten(parabolas)
    assert curves.smooth(points, starts, 24) == pytest.approx(points, abs=1e-4)


@given(st.integers(0, 1000), st.floats(0.5, 40))
def test_nearby_pairs_are_all_of_those_within_reach(seed, reach):
    generator = np.random.default_rng(seed)
    first, second = (generator.uniform(-50, 50, (generator.integers(60), 2)) for _ in range(2))
    one, other, distance = pairs_within(first, second, reach)
    every = np.linalg.norm(first[:, None] - second, axis=2)
    assert sorted(zip(one, other, strict=True)) == list(zip(*np.nonzero(every <= reach), strict=True))
    assert distance == pytest.approx(every[one, other])


@given(st.integers(0, 1000), st.floats(0.2, 0.7))
def test_the_traced_paths_step_through_every_pixel_of_a_skeleton(seed, share):
    mask = np.pad(np.random.default_rng(seed).random((16, 16)).repeat(4, 0).repeat(4, 1) < share, (0, 30))
    mask[70:90, 70:90] = np.abs(np.hypot(*(np.indices((20, 20)) - 9.5)) - 7) < 1.5  # a ring with no junction
    skeleton = thin(mask)
    assert cv2.connectedComponents(np.uint8(skeleton))[0] == cv2.connectedComponents(np.uint8(mask))[0]
    paths, junctions = trace(skeleton)
    visits = np.zeros(mask.shape, int)
    for path in paths:
        assert (np.abs(np.diff(path.pixels, axis=0)).max(axis=1) == 1).all()
        np.add.at(visits, tuple(path.pixels[int(path.nodes[0] >= 0) : len(path.pixels) - (path.nodes[1] >= 0)].T), 1)
    assert visits.max() == 1 and not (visits & ~skeleton).any()
    for pixel in np.argwhere(skeleton & (visits == 0)):
        alone = skeleton[max(pixel[0] - 1, 0) : pixel[0] + 2, max(pixel[1] - 1, 0) : pixel[1] + 2].sum() == 1
        assert alone or min(np.hypot(*(pixel - centre)) for centre in junctions.values()) < 4
