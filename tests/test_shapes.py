"""The geometry from which the report draws."""

import json
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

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
