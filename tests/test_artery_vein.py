"""The colour method, and classes made consistent along the graph."""

from dataclasses import replace

import numpy as np
import pytest
from drawing import BACKGROUND, DARKENING, Stroke, draw, eye_strokes, line
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans2

import retivas
from retivas import Label, artery_vein
from retivas.artery_vein.colour import LUMA, two_means
from retivas.core.frame import Frame
from retivas.graph import build_graph, sample_profiles, with_widths
from retivas.images import read_av

FRAME = Frame((300, 300), 0, 0, 300, 300)


def features_of(strokes, size=300, **options):
    drawing = draw(strokes, size, blur=0.3, margin=1)
    graph = build_graph(drawing.vessels)
    profiles = sample_profiles(graph, drawing.pixels, drawing.vessels, np.ones((size, size), bool))
    graph, edges = with_widths(graph, profiles)
    return graph, artery_vein.colour_features(profiles, edges.offsets_px, **options)


@pytest.mark.parametrize("weights", [LUMA, (0, 1, 0)])
def test_features_are_the_vessel_over_its_flanks(weights):
    _, features = features_of([Stroke(line((40, 30), (260, 270)), 20, "vein")], weights=weights)
    vein = BACKGROUND * (1 - 0.97 * DARKENING["vein"])  # the pixel at each edge is only partly dark
    expected = vein[0] / BACKGROUND[0], vein @ weights / (BACKGROUND @ weights)
    assert np.median(features.ratios, axis=0) == pytest.approx(expected, abs=0.012)


def test_a_vessel_under_three_pixels_has_no_features():
    graph, features = features_of([Stroke(line((40, 30), (260, 270)), 2)])
    assert len(features.points) == 0
    assert not artery_vein.local_votes(graph, features, 300).any()
    assert not artery_vein.plain_votes(graph, features).any()


@given(st.integers(0, 1000))
def test_two_means_is_no_worse_than_lloyds_algorithm(seed):
    values = np.random.default_rng(seed).gamma(2, size=60)

    def spread(upper):
        return sum(((part - part.mean()) ** 2).sum() for part in (values[upper], values[~upper]))

    ours = values > two_means(values, np.ones((1, 60)))
    assert spread(ours) <= spread(kmeans2(values, 2, minit="++", seed=seed)[1] == 1) + 1e-9


def test_plain_method_calls_the_brighter_cluster_artery():
    kinds = ["artery", "vein", "vein", "artery"]
    graph, features = features_of(
        [Stroke(line((50 + 60 * i, 20), (50 + 60 * i, 280)), 9, k) for i, k in enumerate(kinds)]
    )
    votes = artery_vein.plain_votes(graph, features)
    labels = artery_vein.classify_by_votes(replace(graph, colour_votes=votes)).label
    assert labels[np.argsort(graph.points[graph.starts[:-1], 0])].tolist() == [Label[k.upper()] for k in kinds]
    assert votes.sum() == 2 * len(features.points)


def test_a_tie_is_unclassified():
    graph, _ = features_of([Stroke(line((50 + 60 * i, 20), (50 + 60 * i, 280)), 9) for i in range(4)])
    voted = artery_vein.classify_by_votes(replace(graph, colour_votes=np.array([[5, 4], [4, 5], [7, 7], [0, 0]])))
    assert voted.label.tolist() == [Label.ARTERY, Label.VEIN, Label.UNCLASSIFIED, Label.UNCLASSIFIED]


def test_colour_method_on_a_drawn_eye_with_a_crossing():
    strokes, size, _ = eye_strokes(10, 15)
    strokes = [replace(stroke, width=9) for stroke in strokes] + [Stroke(line((425, 649), (540, 615)), 9, "vein")]
    drawing = draw(strokes, size, noise=2, tilt=0.2, round_field=True)
    found, truth = retivas.analyze(drawing.pixels, vessel_mask=drawing.vessels, av="colour").av, read_av(drawing.av)
    assert (found == truth)[drawing.vessels].mean() > 0.98
    assert (found[truth == Label.CROSSING] == Label.CROSSING).mean() > 0.7


def test_a_doubtful_stretch_takes_its_vessels_class_through_a_crossing():
    graph = build_graph(
        draw([Stroke(line((150, 10), (150, 290)), 7), Stroke(line((10, 200), (290, 200)), 7)], 300).vessels
    )
    artery = np.full((300, 300), 0.02, np.float32)
    artery[140:160, :195], artery[140:160, 205:] = 0.98, 0.45
    classed = artery_vein.classify_by_network(graph, artery, FRAME)
    across = np.abs(graph.points[graph.starts[:-1], 0] - graph.points[graph.starts[1:] - 1, 0]) < 5
    assert np.array_equal(classed.label, np.where(across, Label.ARTERY, Label.VEIN))
    assert sorted(classed.network_probability[across]) == pytest.approx([0.45, 0.98], abs=0.03)


@pytest.mark.parametrize("certain", [0, 1])
def test_the_network_is_never_as_certain_as_a_person(certain):
    graph = build_graph(draw([Stroke(line((150, 10), (150, 290)), 7)], 300).vessels)
    classed = artery_vein.classify_by_network(graph, np.full((300, 300), certain, np.float32), FRAME).as_stored()
    assert 1e-4 < abs(classed.artery_probability[0] - certain) < 0.05


def test_a_mask_is_parted_along_a_seam_but_not_across_a_vessel():
    artery = np.full((60, 100), 0.05, np.float32)
    artery[:20], artery[40:, :50] = 0.95, 0.95
    vessels = np.zeros(artery.shape, bool)
    vessels[12:28], vessels[45:53] = True, True
    parted = artery_vein.parted(vessels, artery)
    assert np.flatnonzero((vessels & ~parted).all(axis=1)).tolist() == [19, 20]
    assert np.array_equal(parted[30:], vessels[30:])


def test_a_segment_is_cut_where_its_class_surely_changes():
    graph = build_graph(draw([Stroke(line((150, 10), (150, 290)), 7)], 300).vessels)
    artery = np.full((300, 300), 0.02, np.float32)
    artery[:, :120] = 0.98
    cut = artery_vein.split_at_changes(graph, artery, FRAME)
    assert len(cut) == 2 and cut.points[cut.starts[1], 1] == pytest.approx(120, abs=2)
    artery[:, :114] = 0.02
    assert len(artery_vein.split_at_changes(graph, artery, FRAME)) == 1
