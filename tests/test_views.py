"""The sizes and windows in which the vessel network sees a field."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retivas.core.frame import Frame
from retivas.core.types import Fundus
from retivas.fundus import prepare
from retivas.model import load_model
from retivas.segment import segment
from retivas.segment.network import network_input
from retivas.segment.views import view_diameters, window
from retivas.training.default.recipe import SETTINGS


def cut_field(side, share, upright=True):
    """A round field of which the camera keeps the middle `share` of the rows, or of the columns."""
    circle = cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), side // 2, 1, -1) > 0
    lost = round(side * (1 - share) / 2)
    field = circle[lost : side - lost] if upright else np.ascontiguousarray(circle[:, lost : side - lost])
    frame = Frame(field.shape, -lost * upright, -lost * (not upright), side, 1024)
    return Fundus(np.zeros((*field.shape, 3), np.uint8), field, frame, False)


@pytest.mark.parametrize(
    ("side", "share", "diameters"),
    [(600, 1, [1024, 1024]), (1470, 0.7, [1024, 1024]), (2000, 1, [1472]), (1600, 0.7, [1600]), (3000, 0.6, [1792])],
)
def test_a_field_is_seen_as_large_as_its_pixels_and_the_windows_allow(side, share, diameters):
    assert view_diameters(cut_field(side, share), SETTINGS) == diameters
    assert view_diameters(cut_field(side, share, upright=False), SETTINGS) == diameters


def test_a_card_without_windows_keeps_its_one_detailed_size():
    settings = {"field_diameters": [1024, 1024], "detailed_diameter": 1472}
    assert view_diameters(cut_field(3000, 0.6), settings) == [1472]


@given(st.integers(1472, 2200), st.floats(0.5, 1), st.booleans())
def test_the_window_holds_the_whole_field_and_is_never_larger_than_the_largest(side, share, upright):
    fundus = cut_field(side, share, upright)
    field = network_input(fundus, *view_diameters(fundus, SETTINGS))[3] > 0
    rows, columns = window(field)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    assert field[rows, columns].sum() == field.sum()
    assert height % 64 == width % 64 == 0 and height * width <= 1280 * 1792


@pytest.mark.parametrize("turns", [0, 1])
def test_vessels_stay_in_place_whatever_the_window(retina, turns):
    pixels = np.rot90(cv2.resize(retina, (1900, 1900))[240:-240], turns)
    fundus, model = prepare(pixels), load_model()
    found, plain = (
        segment(fundus, replace(model, card=replace(model.card, settings=settings)))
        for settings in (SETTINGS, SETTINGS | {"detailed_windows": []})
    )
    assert found.frame.size % 64 and found.frame.size > plain.frame.size == 1472
    assert 2 * (found.mask & plain.mask).sum() / (found.mask.sum() + plain.mask.sum()) > 0.9
    assert np.hypot(*cv2.phaseCorrelate(plain.probability, found.probability)[0]) < 0.3
