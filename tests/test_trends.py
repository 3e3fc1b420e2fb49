"""Slopes and cameras' offsets, on simulated eyes whose truth is known."""

import numpy as np
import pytest

from retivas.study.cameras import Camera, Cameras
from retivas.study.change.levels import _solved
from retivas.study.change.trends import Trends
from retivas.study.change.uncertainty import Estimate, fitted
from retivas.training.changes import fit

OLD, NEW = Camera("old", 1500), Camera("new", 2000)
NOISE = 0.015


def simulated(random, years, cameras, slope=-0.02, offset=-0.06):
    """An eye as a record holds it. The new camera shifts every eye by `offset`, and each by a little of its own."""
    own = random.normal(0, (fitted()["crve"]["other_camera"] / 2) ** 0.5, 2)
    visits = []
    for number, (year, camera) in enumerate(zip(years, cameras, strict=True)):
        level = slope * year + offset * (camera == NEW) + own[int(camera == NEW)] + random.normal(0, NOISE)
        reading = {"camera": camera, "setting": cameras.index(camera), "visit": number, "day": 365.25 * year}
        reading["levels"] = dict.fromkeys(("crae", "crve", "avr"), (level, NOISE**2))
        status = "ok" if number else "baseline"
        visits.append({"id": str(number), "date": str(year), "status": status, "pair": None, "reading": reading})
    return {"subject": "a", "eye": "left", "visits": visits}


def trends_of(eyes):
    trends = Trends([OLD, NEW])
    for eye in eyes:
        trends.see(eye)
    rows = [trends.finished(eye)["trend"] for eye in eyes]
    slopes, sds = np.array([(row["crve_pct_per_year"], row["crve_pct_per_year_sd"]) for row in rows], float).T
    return rows, slopes, sds, list(trends.camera_rows())


def test_a_cameras_offset_is_found_and_taken_out_of_the_slopes():
    random = np.random.default_rng(0)
    switches = random.integers(1, 5, 150)
    eyes = [simulated(random, range(4), [OLD] * switch + [NEW] * (4 - switch)) for switch in switches]
    rows, slopes, sds, (camera,) = trends_of(eyes)
    assert camera["crve_offset_pct"] == pytest.approx(-5.8, abs=1.2) and camera["n_eyes"] == (switches < 4).sum()
    assert slopes[switches < 4].mean() == pytest.approx(-1.98, abs=0.25)
    assert np.mean(abs(slopes + 1.98) < 2 * sds) >= 0.92 and np.std((slopes + 1.98) / sds) > 0.8
    assert [row["flags"] for row in rows] == ["camera_changed" * int(switch < 4) for switch in switches]


def test_a_camera_that_changes_for_all_at_once_cannot_be_told_from_time_unless_some_see_both():
    random = np.random.default_rng(1)
    eyes = [simulated(random, [0, 2], [OLD, NEW], slope=0) for _ in range(60)]
    rows, slopes, sds, (camera,) = trends_of(eyes)
    assert camera["flags"] == "camera_confounded" and "crve_offset_pct" not in camera
    assert all("camera_confounded" in row["flags"] for row in rows) and sds.min() > 3.5
    assert slopes == pytest.approx(
        [50 * np.diff([v["reading"]["levels"]["crve"][0] for v in e["visits"]])[0] for e in eyes], rel=0.06
    )
    eyes += [simulated(random, [0, 2, 2], [OLD, OLD, NEW], slope=0) for _ in range(25)]
    rows, slopes, _, (camera,) = trends_of(eyes)
    assert rows[0]["flags"] == "camera_changed" and slopes[:60].mean() == pytest.approx(0, abs=0.7)


def test_dates_that_are_days_apart_give_no_rate():
    row = Trends([OLD]).finished(simulated(np.random.default_rng(0), [0, 0.01], [OLD, OLD]))["trend"]
    assert "crve_pct_per_year" not in row and row["flags"] == "too_uncertain"


def test_a_poor_photograph_bears_its_own_error_and_leaves_the_others_levels():
    truth, own = [0, 0.05, 0.1, 0.15], [40, 1, 1, 1]
    pairs = [(a, b) for b in range(4) for a in range(b)]
    changes = {(a, b): Estimate(truth[b] - truth[a], "crae", {"floor": own[a] + own[b]}) for a, b in pairs}
    levels, variances = np.array(list(_solved(changes).values())).T
    assert levels == pytest.approx(truth) and variances / fitted()["crae"]["floor"] == pytest.approx(own)


def test_cameras_differ_by_name_or_by_field_and_an_unnamed_one_joins_its_like():
    cameras, seen = Cameras(), [("A", 1524), ("A", 1524), ("a", 1523), ("", 1525), ("", 1567), ("B", 1524), ("A", 2000)]
    for own in seen:
        cameras.see(*own)
    assert [cameras.of(*own) for own in seen] == [*[("A", 1524)] * 4, *seen[4:]]


def test_the_fit_covers_the_noisiest_set_and_takes_no_real_change_for_a_cameras():
    def changes(sd):
        return [(1.0, Estimate(ratio, "crae", {"floor": 2.0})) for ratio in random.normal(0, sd, 1500)]

    random = np.random.default_rng(0)
    found = fit([changes(0.01), changes(0.02)], changes(0.04), changes(0.05))["crae"]
    assert 0.02 <= (2 * found["floor"]) ** 0.5 < 0.026
    assert found["other_camera"] ** 0.5 == pytest.approx(0.03, abs=0.005)
