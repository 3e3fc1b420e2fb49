"""The numbers describe the eye, and not the focus, the framing or the shadows of one photograph."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawing import Stroke, draw, eye_strokes, ray

import retivas
from retivas import store
from retivas.core.flags import Flag
from retivas.measure import measure

TRUTH = np.array([134.42, 212.87, 134.42 / 212.87])
MICRONS = 10


def numbers(analysis, *names):
    row = store.values(analysis)
    return np.array([row[name] for name in names or ("crae_px", "crve_px", "avr")], float)


def drawn(strokes=None, *, columns=np.s_[:], **camera):
    usual, size, disc = eye_strokes(MICRONS, 13)
    drawing = draw(strokes or usual, size, noise=2, margin=1, round_field=True, **camera)
    return retivas.analyze(drawing.pixels[:, columns], av_mask=drawing.av[:, columns], disc=disc, eye="right")


@pytest.mark.parametrize("reflex", [0, 0.2])
def test_a_drawn_eye_is_true_under_a_blur_of_a_hundredth_of_the_disc(reflex):
    analysis = drawn(blur=1.8, reflex=reflex)
    assert numbers(analysis) * (MICRONS, MICRONS, 1) == pytest.approx(TRUTH, rel=0.04)
    assert numbers(analysis, "blur") == pytest.approx([0.01], rel=0.3)


def test_a_real_change_of_width_shows_under_blur():
    wider = [replace(stroke, width=1.1 * stroke.width) for stroke in eye_strokes(MICRONS, 13)[0]]
    assert numbers(drawn(wider, blur=1.8)) / numbers(drawn(blur=1.8)) == pytest.approx([1.1, 1.1, 1], abs=0.025)


def test_the_temporal_angle_is_that_between_the_arcades():
    _, _, disc = eye_strokes(MICRONS)
    arcades = [Stroke(ray(np.array(disc[1::-1]), 180 + turn, 70, 385), 12) for turn in (-50, 62)]
    arcades += [Stroke(ray(np.array(disc[1::-1]), 180 + turn, 70, 385), 12, "artery") for turn in (-60, 52)]
    assert numbers(drawn(arcades), "temporal_angle_deg") == pytest.approx([112], abs=2)


CAMERAS = {
    "blur": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 2),
    "sharpening": lambda pixels: cv2.addWeighted(pixels, 2, cv2.GaussianBlur(pixels, (0, 0), 2), -1, 0),
    "512 px": lambda pixels: cv2.resize(pixels, (512, 512), interpolation=cv2.INTER_AREA),
    "JPEG 50": lambda pixels: cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], [1, 50])[1], 1)[..., ::-1],
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_another_camera_gives_the_demo_photograph_its_numbers(retina, retina_analysis, camera):
    copy = CAMERAS[camera](retina)
    analysis, zoom = retivas.analyze(copy), len(copy) / len(retina)
    assert numbers(analysis) / (zoom, zoom, 1) == pytest.approx(numbers(retina_analysis), rel=0.06)
    for name, within in (("vessel_density", 0.08), ("fractal_dimension", 0.025), ("tortuosity", 0.005)):
        assert numbers(analysis, name) == pytest.approx(numbers(retina_analysis, name), rel=within)


def test_a_shadow_is_not_retina_without_vessels_and_does_not_cost_the_avr(retina_analysis):
    findings = retina_analysis.findings
    places = findings.frame.resized(256).points_to_source(np.moveaxis(np.indices((256, 256)), 0, -1))
    av = findings.av.copy()
    av[:, 900:] = 0
    signs = findings.quality.signs | {"visible_share": 0.68}
    shadowed = replace(findings, av=av, visible=places[..., 1] < 900, quality=replace(findings.quality, signs=signs))
    seen = findings.av[:, :900][findings.field[:, :900]]
    assert numbers(measure(shadowed), "vessel_density") == pytest.approx([np.mean(seen > 0)], rel=0.03)
    assert numbers(measure(shadowed), "avr", "avr_sd") == pytest.approx(
        numbers(retina_analysis, "avr", "avr_sd"), rel=0.01
    )


def test_a_value_that_would_be_too_uncertain_is_blank_with_its_cause(retina_analysis):
    quality = retina_analysis.findings.quality
    hidden = replace(quality, signs=quality.signs | {"visible_share": 0.2})
    found = measure(replace(retina_analysis.findings, quality=hidden)).measurements
    assert found["vessel_density"].value is None and found["vessel_density"].notes[0].flag == Flag.TOO_LITTLE_VISIBLE
    assert found["avr"].value == retina_analysis.measurements["avr"].value


def test_no_ratio_is_given_of_a_calibre_that_is_withheld(retina_analysis):
    quality = retina_analysis.findings.quality
    poorer = (replace(quality, signs=quality.signs | {"vessels": few}) for few in np.geomspace(4, 1, 12))
    measured = (measure(replace(retina_analysis.findings, quality=each)) for each in poorer)
    found = next(each for each in measured if each.measurements["crae_px"].value is None)
    assert found.measurements["crae_px"].notes[0].flag == Flag.TOO_UNCERTAIN
    assert (
        found.measurements["avr"].value is None
        and found.measurements["avr"].notes == found.measurements["crae_px"].notes
    )
    assert retivas.Label.ARTERY not in {vessel.label for vessel in found.calibre_vessels if vessel.entered}
