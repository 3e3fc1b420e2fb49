"""Microns: the eye's magnification, and a new scale or protocol for a stored result."""

import json

import cv2
import pytest

import retivas
from retivas import store
from retivas.store.remeasuring import measured_again


@pytest.fixture(scope="module")
def small(retina):
    return cv2.resize(retina, (800, 800), interpolation=cv2.INTER_AREA)


def stored(folder, analysis, **options):
    for name, content in store.analysis_files(analysis, **options).items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize(
    ("eye", "factor"),
    [({}, 1), ({"axial_length_mm": 28, "refraction_d": 3}, 26.18 / 21.68), ({"refraction_d": -10}, 1.17)],
)
def test_magnification_is_in_every_value_in_microns(small, eye, factor):
    analysis = retivas.analyze(small, microns_per_pixel=15, **eye)
    assert (analysis["microns_per_pixel"], analysis["magnification"]) == (15, pytest.approx(factor, rel=1e-5))
    in_microns = [name for name in analysis if "_um" in name and "hubbard" not in name and analysis[name]]
    assert len(in_microns) > 15
    for name in in_microns:
        assert analysis[name] == pytest.approx(analysis[name.replace("_um", "_px")] * 15 * factor, rel=1e-4)


def test_a_scale_from_the_disc_is_not_magnified_twice(small):
    analysis = retivas.analyze(small, microns_per_pixel="disc", axial_length_mm=30)
    assert analysis["magnification"] == 1
    assert analysis["crae_um"] == pytest.approx(analysis["crae_px"] * 1800 / analysis["disc_diameter_px"], rel=1e-4)


@pytest.mark.parametrize(
    ("before", "after"),
    [(None, {"microns_per_pixel": 15, "refraction_d": -3}), ("disc", {}), (15, {"microns_per_pixel": "disc"})],
)
def test_a_new_scale_needs_only_the_stored_values(tmp_path, small, before, after):
    folder = stored(tmp_path, retivas.analyze(small, microns_per_pixel=before), pictures=False)
    (content,) = measured_again(folder, **after).values()
    again, fresh = json.loads(content), json.loads(store.analysis_files(retivas.analyze(small, **after))["result.json"])
    for result in (again, fresh):
        result["measurement_notes"].sort(key=str)
    assert again == fresh


def test_another_protocol_and_regions_need_the_graph(tmp_path, small):
    options = {"microns_per_pixel": 15, "protocol": "strict"}
    analysis = retivas.analyze(small)
    assert measured_again(stored(tmp_path, analysis, pictures=False), **options) is None
    again = measured_again(stored(tmp_path, analysis), regions=True, **options)
    fresh = store.analysis_files(retivas.analyze(small, **options), regions=True)
    assert json.loads(again.pop("result.json")) == json.loads(fresh["result.json"])
    assert {name for name in again if again[name] != fresh[name]} == {"overlay.jpg"}  # drawn on the stored JPEG
