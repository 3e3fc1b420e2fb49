"""One forest under every number: no hairpins, no stubs, and no trunk counted with its daughter."""

import csv
import io
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from drawing import ARTERY_MICRONS, VEIN_MICRONS, Stroke, draw, eye_strokes, line, ray, sine_wave, stretch_ratio
from hypothesis import given, settings
from hypothesis import strategies as st

import retivas
from retivas import Label, store
from retivas.artery_vein import with_merged
from retivas.core.flags import Flag, Note
from retivas.core.frame import Frame
from retivas.core.landmarks import Disc, Landmarks
from retivas.core.types import Findings, Quality, Scale
from retivas.graph import Ruler, build_forest, build_graph, forest_of
from retivas.graph.thinning import thin
from retivas.measure import knudtson, measure

STROKES, SIZE, DISC = eye_strokes(12)
CENTRE, RADIUS = np.array(DISC[1::-1]), DISC[2] / 2
CRAE, CRVE = (knudtson(widths, label) / 12 for widths, label in ((ARTERY_MICRONS, 1), (VEIN_MICRONS, 2)))


def at(degrees, radii):
    return ray(CENTRE, degrees, radii * RADIUS, radii * RADIUS)[0]


def path(*corners, width=6, kind="vein"):
    return [Stroke(line(start, stop), width, kind) for start, stop in pairwise(corners)]


def analysed(strokes, disc=DISC, labelled=None):
    drawing = draw(strokes, SIZE, noise=1, round_field=True)
    labels = drawing.av if labelled is None else draw(labelled, SIZE, round_field=True).av
    return retivas.analyze(drawing.pixels, av_mask=labels, disc=disc)


HAIRPINS = {
    "on the disc": path(at(-12, 4), at(0, 0.3), at(12, 4)),
    "just off the disc": path(at(-20, 4), at(0, 1.4), at(20, 4)),
    "a fork whose trunk is missing": path(at(-25, 4), at(0, 2.5), at(25, 4)),
    "at the field's edge": path(at(-25, 0.9), at(0, 4.2), at(25, 0.9)),
    "a fork of equal widths": [*path(at(0, 0.8), at(0, 2.2), at(20, 4)), *path(at(0, 2.2), at(-20, 4))],
    "a fork whose trunk is an artery": [
        *path(at(0, 0.8), at(0, 2), kind="artery"),
        *path(at(-20, 4), at(0, 2), at(20, 4)),
    ],
}


@pytest.mark.parametrize("with_disc", [True, False])
@pytest.mark.parametrize("name", HAIRPINS)
def test_straight_vessels_that_meet_are_straight(name, with_disc):
    findings = analysed(HAIRPINS[name]).findings
    if not with_disc:
        findings = replace(findings, landmarks=replace(findings.landmarks, disc=None))
    assert measure(findings).measurements["tortuosity_vein"].value == pytest.approx(1, abs=0.004)


@pytest.mark.parametrize("label", [Label.ARTERY, Label.BACKGROUND])
def test_an_edit_of_the_trunk_leaves_its_daughters_two_straight_vessels(label):
    findings = analysed(HAIRPINS["a fork of equal widths"]).findings
    trunk = forest_of(findings).vessel_of_segment == 0
    edited = replace(findings, graph=replace(findings.graph, label=np.where(trunk, label, findings.graph.label)))
    assert [vessel.label for vessel in forest_of(edited).vessels].count(Label.VEIN) == 2
    assert measure(edited).measurements["tortuosity_vein"].value == pytest.approx(1, abs=0.004)


def test_a_really_tortuous_vessel_is_one_vessel_and_scores_high():
    points, _ = sine_wave(22, 80, 3, at(0, 1))
    analysis = analysed([Stroke(points, 5)])
    assert len(forest_of(analysis.findings).vessels) == 1
    truth = stretch_ratio(points, 1.5 * forest_of(analysis.findings).ruler.unit_px)
    assert analysis.measurements["tortuosity_vein"].value == pytest.approx(truth, rel=0.05) and truth > 1.3


@pytest.mark.parametrize(
    "stray",
    [
        path(at(12, 2.2), at(14, 2.9), width=14),
        path(at(6, 2.5), at(24, 2.6), width=14),
        path(at(15, 2.6), at(15, 3.9), width=14),
    ],
    ids=["stub", "choroidal", "lash"],
)
def test_what_belongs_to_no_tree_enters_no_equivalent(stray):
    assert analysed([*STROKES, *stray]).measurements["crve_px"].value == pytest.approx(CRVE, rel=0.02)


def test_a_daughter_that_a_gap_parts_from_its_trunk_is_not_counted_beside_it():
    daughter = path(at(38, 2.65), at(48, 4.1), width=8.5)
    assert analysed([*STROKES, *daughter]).measurements["crve_px"].value == pytest.approx(CRVE, rel=0.02)


def test_a_trunk_ends_where_its_main_daughter_leaves_from_under_another_vessel():
    trunk, onward = Stroke(line(at(30, 0.8), at(30, 2.3)), STROKES[6].width), Stroke(line(at(30, 2.3), at(30, 4.1)), 6)
    daughter = path(at(36, 2.55), at(50, 4.1), width=9)
    analysis = analysed([*STROKES[:6], trunk, onward, *daughter, *STROKES[7:]])
    assert analysis.measurements["crve_px"].value == pytest.approx(CRVE, rel=0.03)


def test_an_artery_that_is_drawn_as_part_of_a_vein_does_not_widen_it():
    vein, aside = STROKES[6], ray(np.zeros(2), 120, 0, 8.5)[-1]
    together = Stroke(line(at(30, 0.8) + aside, at(30, 2.6) + aside), 8, "vein")
    parted = Stroke(line(together.points[-1], at(46, 4.1)), STROKES[0].width, "artery")
    found = analysed([vein, together, parted, *STROKES[1:6], *STROKES[7:]]).measurements
    assert [found["crae_px"].value, found["crve_px"].value] == pytest.approx([CRAE, CRVE], rel=0.04)


def test_a_fork_on_the_zones_edge_does_not_make_the_value_jump():
    def crae(radii):
        trunk = path(at(300, 0.8), at(300, radii), width=10, kind="artery")
        daughters = [Stroke(ray(at(300, radii), 300 + turn, 0, 1.9 * RADIUS), 8, "artery") for turn in (-20, 20)]
        return analysed([*STROKES[:5], *trunk, *daughters, *STROKES[6:]]).measurements["crae_px"].value

    values = np.array([crae(radii) for radii in (1.3, 1.6, 1.7, 1.8, 1.9, 2.0, 2.4)])
    assert np.abs(np.diff(values[1:-1])).max() < 0.015 * values.mean()


def test_knudtsons_formula_on_calibre_csv_gives_every_equivalent(retina_analysis):
    rows = list(csv.DictReader(io.StringIO(store.analysis_files(retina_analysis)["calibre.csv"].decode())))
    for region, suffix in (("zone_b", ""), ("zone_c", "_zone_c"), ("temporal", "_temporal")):
        for kind, column in (("artery", "crae_px"), ("vein", "crve_px")):
            widths = [float(row["width_px"]) for row in rows if (row["region"], row["class"]) == (region, kind)]
            expected = retina_analysis.measurements[column + suffix].value
            assert knudtson(widths, Label[kind.upper()]) == pytest.approx(expected, rel=1e-5)


def tangle(seed):
    generator, mask = np.random.default_rng(seed), np.zeros((200, 200), np.uint8)
    for start, stop in generator.integers(200, size=(generator.integers(12), 2, 2)).tolist():
        cv2.line(mask, start, stop, 1, int(generator.integers(2, 7)))
    return mask > 0


@given(st.integers(0, 10_000), st.booleans())
def test_vessels_share_no_point_and_follow_their_parents_however_tangled_the_mask(seed, with_disc):
    graph, ruler = build_graph(tangle(seed)), Ruler(Disc(100, 90, 40) if with_disc else None, 256)
    graph = replace(graph, label=np.random.default_rng(seed).choice([0, 1, 1, 2, 4], len(graph)).astype(np.uint8))
    forest, label = build_forest(graph, ruler), graph.label[graph.segment_of_point]
    held = [point for vessel in forest.vessels for point in vessel.points]
    wanted = (label != Label.BACKGROUND) & (ruler.radii(graph.points) >= 1)
    assert len(held) == len(set(held)) >= 0.97 * wanted.sum() - 2 and wanted[held].all()
    for number, vessel in enumerate(forest.vessels):
        assert (label[[*vessel.points, vessel.origin]] == vessel.label).all()
        assert vessel.parent < number and (vessel.parent < 0 or vessel.origin in forest.vessels[vessel.parent].points)
    for segment in range(len(graph)):
        for _ in range(len(graph) + 1):
            segment = forest.parent_of_segment[segment] if segment >= 0 else -1
        assert segment == -1


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from(["default", "strict"]))
def test_any_tangle_has_equivalents_that_its_listed_vessels_give_or_none(seed, protocol):
    random, graph = np.random.default_rng(seed), build_graph(tangle(seed))
    chance, widths = random.random(len(graph)), 2 * graph.radius_px
    widths[random.random(len(widths)) < random.random()] = np.nan
    graph = replace(graph, label=np.uint8(1 + (chance < 0.5)), artery_probability=chance, width_px=widths)
    field, landmarks = np.ones((200, 200), bool), Landmarks(Disc(100, 90, 30), eye="left")
    parts = Frame((200, 200), 0, 0, 200, 200), field, np.uint8(tangle(seed)), with_merged(graph), landmarks
    analysis = measure(Findings(*parts, Scale(), Quality(1), (Note(Flag.QUALITY_OVERRULED),), protocol=protocol))
    for label, column in ((Label.ARTERY, "crae_px"), (Label.VEIN, "crve_px")):
        listed = [
            v.width_px for v in analysis.calibre_vessels if (v.region, v.label, v.entered) == ("zone_b", label, True)
        ]
        assert analysis[column] == (pytest.approx(knudtson(listed, label), rel=1e-5) if listed else None)


@given(st.integers(0, 10_000))
def test_thinning_keeps_every_piece_and_hole(seed):
    mask = np.pad(tangle(seed), 1)
    skeleton = thin(mask)
    assert not (skeleton & ~mask).any() and np.array_equal(thin(skeleton), skeleton)
    for before, after, touching in ((mask, skeleton, 8), (~mask, ~skeleton, 4)):
        counts = (cv2.connectedComponents(m.view(np.uint8), connectivity=touching)[0] for m in (before, after))
        assert len(set(counts)) == 1
