"""The geometry from which the report draws."""

import json
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from drawing import draw, eye_strokes

import retivas
from retivas.measure import knudtson
from retivas.store.shapes import shapes, shapes_script


def painted(lines, shape):
    picture = np.zeros(shape, np.uint8)
    for line in lines:
        points = np.reshape(line, (-1, 3)) / 10
        for start, stop in pairwise(points):
            ends = (np.rint(point[:2]).astype(int).tolist() for point in (start, stop))
            cv2.line(picture, *ends, 1, max(round(start[2] + stop[2] - 1), 1))
    return picture > 0


def test_the_segments_draw_the_vessel_mask(retina_analysis):
    drawn, mask = painted(shapes(retina_analysis)["segments"], retina_analysis.av.shape), retina_analysis.vessels
    assert 2 * (drawn & mask).sum() / (drawn.sum() + mask.sum()) > 0.85


def test_the_widths_listed_give_the_equivalent(retina_analysis):
    stored = json.loads(shapes_script(retina_analysis).partition(b"=")[2].rstrip(b";\n"))
    arteries = [vessel for vessel in stored["measured"] if (vessel["region"], vessel["label"]) == ("zone_b", 1)]
    crae = retina_analysis.measurements["crae_px"].value
    assert knudtson([vessel["width"] for vessel in arteries], 1) == pytest.approx(crae, rel=1e-3)
    for vessel in arteries:
        radii = np.concatenate(vessel["lines"])[2::3] / 10
        assert 2 * np.median(radii) * vessel["correction"] == pytest.approx(vessel["width"], rel=0.15)


@pytest.mark.parametrize("mirrored", [False, True])
def test_unseen_retina_is_outlined_where_it_lies_in_the_field(retina_analysis, mirrored):
    frame = replace(retina_analysis.findings.frame, mirrored=mirrored)
    visible = np.ones((256, 256), bool)
    visible[:100, :128] = False
    findings = replace(retina_analysis.findings, frame=frame, visible=visible)
    (outline,) = shapes(replace(retina_analysis, findings=findings))["unseen"]
    corners = np.rint(np.reshape(outline, (-1, 3))[:, :2] / 10).astype(np.int32)
    drawn = cv2.fillPoly(np.zeros(findings.field.shape, np.uint8), [corners], 1) > 0
    true = (frame.resized(256).to_source((~visible).view(np.uint8), labels=True) > 0) & findings.field
    assert (drawn & true).sum() / (drawn | true).sum() > 0.93


def test_vessels_are_listed_with_the_cause_when_too_few_give_no_equivalent():
    strokes, size, disc = eye_strokes(14)
    arteries = [stroke for stroke in strokes if stroke.kind == "artery"]
    drawing = draw([stroke for stroke in strokes if not any(stroke is own for own in arteries[3:])], size)
    found = shapes(retivas.analyze(drawing.pixels, av_mask=drawing.av, disc=disc))
    listed = [(each["label"], each["unused"]) for each in found["measured"] if each["region"] == "zone_b"]
    assert sorted(listed) == [(1, True)] * 3 + [(2, False)] * 6
    assert "3 arteries" in found["causes"]["avr"] and "crve_px" not in found["causes"]


def test_a_width_set_by_hand_is_drawn_along_its_vessel(retina_analysis):
    vessel = replace(retina_analysis.calibre_vessels[0], width_px=30.0, correction=1.0, by_hand=True)
    (drawn,) = shapes(replace(retina_analysis, calibre_vessels=(vessel,)))["measured"]
    assert drawn["byHand"] and set(np.concatenate(drawn["lines"])[2::3]) == {150}
