"""`retivas summarize`, on tables whose right answers can be worked out by hand."""

import json
from functools import partial
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import visits
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from stand_in import store_rows

import retivas
from retivas.cohort.table import read_rows
from retivas.errors import UsageError
from retivas.study.summary.graders import agreements
from retivas.study.summary.regression import contrasts


def run_of(out, *photographs, carried=("subject", "visit", "group", "camera")):
    usual = {"status": "ok", "eye": "left", "field_diameter_px": 1500}
    usual |= {name: {"subject": "a", "visit": "1"}.get(name, "") for name in carried}
    store_rows(out, [usual | {"id": str(id), "folder": f"images/00/{id}"} | own for id, own in enumerate(photographs)])
    return out


def people(out):
    return list(read_rows(out, "people.csv"))


def test_photographs_count_by_their_precision_and_eyes_equally(tmp_path):
    run_of(
        tmp_path,
        {"crae_px": 20, "crae_px_sd": 0.2, "avr": 0.6, "avr_sd": 0.03, "group": "x", "camera": "one"},
        {"crae_px": 25, "crae_px_sd": 0.5, "flags": "too_few_vessels", "camera": "two"},
        {"crae_px": 30, "crae_px_sd": 0.3, "curvature_zone_c": 0.5, "avr": 0.7, "avr_sd": 0.04, "eye": "right"},
        {"crae_px": 99, "crae_px_sd": 0.1, "eye": ""},
        {"status": "ungradable", "flags": "blurred;no_disc", "eye": "right"},
    )
    retivas.summarize(str(tmp_path))
    (row,) = people(tmp_path)
    left, left_sd = 0.8 * 20 + 0.2 * 25, (0.16**2 + 0.1**2) ** 0.5
    assert float(row["crae_px"]) == pytest.approx((left + 30) / 2)
    assert float(row["crae_px_sd"]) == pytest.approx((left_sd**2 + 0.3**2) ** 0.5 / 2, rel=1e-5)
    assert (row["avr"], row["avr_sd"], row["crve_px"]) == ("0.65", "0.025", "")
    assert row["curvature_zone_c"] == "0.5" and "branching_angle_deg_vein" in row
    assert (row["n_eyes"], row["n_photographs"], row["n_excluded"]) == ("2", "3", "2")
    assert (row["flags"], row["group"], row["camera"]) == ("blurred;no_eye;too_few_vessels", "x", "")


def test_the_flow_adds_up_and_each_person_counts_once_in_a_group(tmp_path, monkeypatch, capsys):
    odd = "=a|b\n\x1b[2J"
    run_of(
        tmp_path,
        {"subject": "01", "visit": "10", "avr": 0.9, "group": "x"},
        {"subject": "01", "visit": "9", "avr": 0.6, "group": "x"},
        {"subject": "2", "status": "ungradable", "flags": "rejected", "group": "x"},
        {"subject": "2", "visit": "2", "avr": 0.7, "group": "x"},
        {"subject": odd, "avr": 0.5, "group": odd},
        {"subject": "gone", "status": "failed", "flags": "missing_file", "group": "x"},
        {"subject": "", "avr": 0.1, "group": "x"},
    )
    found = retivas.summarize(tmp_path, by="Group")
    assert found.excluded == {"rejected": 1, "missing_file": 1, "no_subject": 1}
    assert [found.flow[step] for step in ("photographs", "used", "subjects", "measured_subjects")] == [7, 4, 4, 3]
    assert [(row["subject"], row["visit"], row["avr"]) for row in people(tmp_path)] == [
        ("01", "9", "0.6"),
        ("01", "10", "0.9"),
        ("2", "1", ""),
        ("2", "2", "0.7"),
        (odd, "1", "0.5"),
        ("gone", "1", ""),
    ]
    assert "\"'=a|b" in (tmp_path / "people.csv").read_text()
    assert (found.flow["eyes"], found.flow["distinct_eyes"]) == (4, 3)
    assert retivas.summarize(tmp_path, by="visit").people == {"1": 1, "2": 1, "9": 1, "10": 1}

    run = partial(visits.command, monkeypatch, capsys)
    status, output, _ = run("summarize", tmp_path, "--by", "group")
    assert status == 0 and "0.650 (0.071), n = 2" in output and "Excluded: missing_file" in output
    assert "=a\\|b  [2J" in output
    status, _, messages = run("summarize", tmp_path, "--by", "arm")
    assert status == 2 and "Choose from: eye, subject, visit, group, camera" in messages


def test_pixels_of_two_sizes_are_never_averaged_and_each_camera_gets_a_scale(tmp_path):
    small = [{"field_diameter_px": 1500 + i, "disc_diameter_px": disc} for i, disc in enumerate((190, 200, 260, None))]
    large = {"field_diameter_px": 3000, "disc_diameter_px": 450, "crae_px": 40, "crae_um": 160, "eye": "right"}
    run_of(tmp_path, *(row | {"crae_px": 16, "crae_um": 144} for row in small), large, large | {"subject": "b"})
    found = retivas.summarize(tmp_path)
    assert [(camera.photographs, camera.microns_per_pixel) for camera in found.cameras] == [(4, 9), (2, 4)]
    assert [(row["crae_px"], row["crae_um"], row["flags"]) for row in people(tmp_path)] == [
        ("", "152.0", "mixed_pixels"),
        ("40.0", "160.0", ""),
    ]
    assert list(found.groups["All"]) == ["crae_um"] and "pixels differ in size" in found.notes[0]


def test_without_subjects_each_photograph_is_a_person(tmp_path):
    found = retivas.summarize(run_of(tmp_path, {"avr": 0.6}, {"avr": 0.7}, carried=()))
    assert [row["subject"] for row in people(tmp_path)] == ["0", "1"] and "no subject column" in found.notes[0]


def test_a_column_that_dates_the_visits_is_used_and_one_that_may_is_named(tmp_path):
    days = {"5 March 2024": 0.7, "13/02/2022": 0.6}
    rows = [{"Visit date": day, "avr": avr} for day, avr in days.items()]
    retivas.summarize(run_of(tmp_path / "a", *rows, carried=("subject",)))
    assert [(row["visit"], row["avr"]) for row in people(tmp_path / "a")] == [
        ("2022-02-13", "0.6"),
        ("2024-03-05", "0.7"),
    ]
    found = retivas.summarize(run_of(tmp_path / "b", {"Wave": "x"}, {"Wave": "y"}, carried=("subject",)))
    assert "differ in 'Wave'" in found.notes[0]


@given(seed=st.integers(0, 10**6), sizes=st.tuples(st.integers(2, 30), st.integers(2, 30), st.integers(0, 5)))
def test_a_plain_difference_is_welchs_and_that_of_the_same_people_is_paired(seed, sizes):
    random, groups = np.random.default_rng(seed), np.repeat([0, 1, 2], sizes)
    values = random.normal(groups, 1 + groups)
    found = contrasts(values, groups, np.arange(len(groups)))[1]
    known = stats.ttest_ind(values[groups == 1], values[groups == 0], equal_var=False)
    assert (found.low, found.high, found.p) == pytest.approx((*known.confidence_interval(), known.pvalue))
    n = sizes[0] + 1
    both = random.normal(size=n) * 5 + random.normal(size=(2, n))
    found = contrasts(both.ravel(), np.repeat([0, 1], n), np.tile(np.arange(n), 2))[1]
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_rel(both[1], both[0]).confidence_interval()))


def test_one_adjusted_interval_in_twenty_excludes_zero_when_only_age_differs():
    random, groups, clear = np.random.default_rng(0), np.repeat([0, 1], [28, 12]), []
    for _ in range(1000):
        age = random.normal(50 + 10 * groups, 10)
        clear.append(contrasts(age / 10 + random.normal(0, 1 + groups), groups, np.arange(40), [age])[1].clear)
    assert 0.035 < np.mean(clear) < 0.07


def study(out, n=40, **columns):
    """People in two groups. A column's function takes a generator, whether the person is a case, and their row."""
    random, rows = np.random.default_rng(1), []
    for person in range(n):
        row = {"subject": f"p{person}", "group": ("control", "case")[person % 2], "avr": random.normal(0.7, 0.01)}
        row |= {"blur": random.uniform(0.005, 0.01), "visible_share": random.uniform(0.9, 1)}
        for name, make in columns.items():
            row[name] = make(random, person % 2, row)
        rows.append(row)
    return run_of(out, *rows)


def test_adjusting_takes_away_what_age_explains_and_writes_the_files_of_a_paper(tmp_path, monkeypatch, capsys):
    out = study(
        tmp_path,
        age=lambda random, case, row: f"{random.normal(50 + 15 * case, 8):.1f}".replace(".", ","),
        sex=lambda random, case, row: "NA" if row["subject"] == "p0" else random.choice(["f", "F", "<m>"]),
        avr=lambda random, case, row: row["avr"] - 0.003 * float(row["age"].replace(",", ".")),
    )
    run = partial(visits.command, monkeypatch, capsys, "summarize")
    status, output, messages = run(out, "--adjust", "age", "sex", "--by", "group", "--reference", "control")
    plain, adjusted = read_rows(out, "summary/differences.csv")
    assert status == 0 and "1 measured people lack a value" in messages and "Nothing that was checked" in output
    assert float(plain["95% CI from"]) < -0.045 < float(plain["95% CI to"]) < 0 and plain["Group"] == "case"
    assert -0.02 < float(adjusted["95% CI from"]) < 0 < float(adjusted["95% CI to"]) < 0.02
    assert (adjusted["Adjusted for"], adjusted["People"]) == ("age, sex", "39")
    control, case = read_rows(out, "summary/table.csv")
    assert (control["Measurement"], control["Difference"], case["Difference"]) == ("AVR", "", plain["Difference"])
    figure, flow = (ElementTree.parse(out / f"summary/{name}.svg").getroot() for name in ("figure", "flow"))
    assert (
        f"{float(plain['Difference']):+.3f} (" in "".join(figure.itertext())
        and len(figure.findall("*/{*}circle")) == 40
    )
    assert "".join(flow.itertext()).count("20 people measured") == 2
    assert run("--by", "group", "--adjust", "age", out)[0] == 0
    retivas.summarize(out)
    assert not list(read_rows(out, "summary/differences.csv"))
    assert json.loads((out / "summary/summary.json").read_text())["by"] is None


def test_a_difference_that_blur_makes_is_named_and_goes_when_blur_is_allowed_for(tmp_path):
    out = study(
        tmp_path,
        120,
        blur=lambda random, case, row: row["blur"] + 0.002 * case,
        avr=lambda random, case, row: row["avr"] + 20 * row["blur"],
        tortuosity_vein=lambda random, case, row: random.normal(1.02 + 0.01 * case, 0.002),
    )
    found = retivas.summarize(out, "group", reference="control")
    assert [factor.cause for factor in found.factors if factor.differs] == ["blur"]
    avr, tortuosity = found.differences
    assert avr.plain.estimate == pytest.approx(0.04, abs=0.012) and abs(avr.allowed["blur",].estimate) < 0.012
    assert tortuosity.allowed["blur",].clear and not avr.allowed["blur",].clear
    words = " ".join(found.findings)
    assert "also differ in blur," in words and "may explain it" in words and "so it remains" in words


def test_a_difference_is_not_said_to_remain_where_the_groups_share_no_blur(tmp_path):
    columns = {"blur": lambda random, case, row: row["blur"] + 0.006 * case}
    out = study(tmp_path, **columns, avr=lambda random, case, row: row["avr"] + 0.05 * case)
    assert "cannot be ruled out as its cause" in retivas.summarize(out, "group").findings[-1]


def test_a_camera_for_each_group_and_unequal_exclusions_are_named(tmp_path):
    lost = 70, 71, 72, 73, 75
    out = study(
        tmp_path,
        80,
        camera=lambda random, case, row: "AB"[case],
        # Both groups have the same values, but half of the cases are lost, and most of those are low.
        avr=lambda random, case, row: 0.7 + int(row["subject"][1:]) // 2 % 10 / 100,
        status=lambda random, case, row: "ungradable" if case and round(100 * row["avr"]) in lost else "ok",
        flags=lambda random, case, row: "hazy" if row["status"] != "ok" else "",
    )
    found = retivas.summarize(out, "group", reference="control")
    (avr,), words = found.differences, " ".join(found.findings)
    assert avr.plain.clear and avr.allowed == {("camera",): None} and avr.bounds == pytest.approx((-0.002, 0.048))
    assert "differ in exclusions and camera" in words and f"{found.excluded['hazy']} as hazy" in words
    assert "cannot be told apart" in words and "Who was excluded could by itself explain" in words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "subject"}, "over 50 different values"),
        ({"adjust": ["age"]}, "name their column with --by"),
        ({"by": "group", "adjust": "group"}, "holds the groups"),
        ({"by": "group", "adjust": "age"}, "such as '60' for 0, with text, such as '>90' for 1"),
        ({"by": "group", "adjust": "camera"}, "blank for everybody"),
        ({"by": "group", "reference": "placebo"}, "Choose from: case, control"),
    ],
)
def test_what_cannot_be_summarized_is_refused_and_leaves_no_table(tmp_path, options, message):
    out = study(tmp_path, 52, age=lambda random, case, row: ("60", ">90")[case])
    with pytest.raises(UsageError, match=message):
        retivas.summarize(out, **options)
    assert not (out / "people.csv").exists()


def test_graders_are_set_against_each_other_and_the_automatic_values():
    def gradings():
        for eye, avr in enumerate([0.6, 0.7, 0.8, 0.9] * 4):
            automatic = {"status": "ok", "avr": avr}
            graded = partial(SimpleNamespace, folder=str(eye), automatic=automatic)
            yield graded(grader="Ann", second=False, verdict="accepted", values=automatic)
            values, verdict = ({"avr": avr * 1.04}, "accepted") if eye % 4 else ({}, "rejected")
            yield graded(grader="Bo", second=True, verdict=verdict, values=values)

    found = {(own.grader[:2], own.against[:2], own.measurement): own for own in agreements(gradings())}
    between, verdicts = found["Bo", "An", "avr"], found["Bo", "An", "verdict"]
    assert (between.photographs, between.difference_pct) == (12, pytest.approx(400 / 102))
    assert between.limits_pct == pytest.approx((400 / 102,) * 2) and between.icc == pytest.approx(0.932, abs=0.002)
    assert (verdicts.photographs, verdicts.same_pct, verdicts.kappa) == (16, 75, 0)
    assert (found["An", "au", "avr"].icc, found["Bo", "au", "avr"].difference_pct) == (1, between.difference_pct)
    assert [own.icc for own in agreements(list(gradings())[:8]) if own.measurement == "avr"] == [None] * 3


@pytest.mark.parametrize("row", [{"subject": ""}, {"status": "failed", "folder": ""}, {"avr": 0.7}, {"group": ""}])
def test_a_study_with_nobody_or_nothing_to_compare_still_gives_its_files(tmp_path, row):
    rows = [{"subject": str(n), "group": "xy"[n % 2], "age": n + 1} | row for n in range(6)]
    found = retivas.summarize(run_of(tmp_path, *rows), "group")
    assert found.flow["photographs"] == 6 and not any(own.plain.clear for own in found.differences)
    assert "6" in (tmp_path / "summary/flow.csv").read_text() and ElementTree.parse(tmp_path / "summary/figure.svg")


@pytest.mark.parametrize(("given", "true"), [(7.0, False), (5.25, True)])
def test_one_scale_for_two_sizes_of_pixel_makes_no_difference_in_microns(tmp_path, given, true):
    def photograph(subject, large, **cells):
        zoom, scale = (4 / 3, given) if large else (1, 7.0)
        sizes = {"field_diameter_px": round(1500 * zoom), "disc_diameter_px": (215 + subject) * zoom}
        return (
            {"subject": str(subject), "microns_per_pixel": scale, "crve_um": (30 + subject % 3) * zoom * scale}
            | sizes
            | cells
        )

    rows = [photograph(n, n % 2, group="ab"[n % 2 or n < 4]) for n in range(24)]
    found = retivas.summarize(run_of(tmp_path, *rows, photograph(0, True, group="b", eye="right")), "group")
    assert [(own.measurement, own.plain.clear) for own in found.differences] == [("crve_um", False)] * true
    assert bool(people(tmp_path)[0]["crve_um"]) == true and "camera" in {f.cause for f in found.factors if f.differs}
    assert ("cannot all be true" in found.notes[0]) != true and ("give" in found.notes[0].lower()) != true
